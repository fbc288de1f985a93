package redact

import (
	"slices"
	"strings"
)

// maxAlike limits the secrets that start with the same word, which keeps the search linear.
const maxAlike = 16

// knownSecrets holds the secrets found so far by their first run of letters and digits. A report names a
// password once, and then quotes it in places that no rule would suspect.
type knownSecrets map[string][]string

// learn remembers what a scanner found, except plain words and numbers, which mean something else elsewhere.
func (known knownSecrets) learn(sc *scanner) {
	for _, found := range sc.found {
		secret := sc.text[found.start:found.end]
		if len(secret) > longestSecret || !looksSecret(secret) {
			continue
		}
		first := secret[lead(secret):alnums.skip(secret, lead(secret))]
		if alike := known[first]; len(alike) < maxAlike && !slices.Contains(alike, secret) {
			known[first] = append(alike, secret)
		}
	}
}

// lead counts the signs that a secret starts with.
func lead(secret string) int { return strings.IndexAny(secret, alnumChars) }

// repeats marks each known secret that stands as a whole word.
func (sc *scanner) repeats(known knownSecrets) {
	s := sc.text
	for at := 0; at < len(s) && len(known) > 0; {
		end := alnums.skip(s, at)
		for _, secret := range known[s[at:end]] {
			start := at - lead(secret)
			if start >= 0 && strings.HasPrefix(s[start:], secret) && !alnums.has(s, start+len(secret)) {
				sc.add(start, start+len(secret))
			}
		}
		at = end + 1
	}
}
