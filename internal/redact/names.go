package redact

import (
	"slices"
	"strings"
)

func wordSet(words string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		set[word] = true
	}
	return set
}

var (
	// passwordNames and keyNames are the last word of a name, or its last two joined, beyond those that roleOf knows.
	passwordNames = wordSet(`pass pw pword passcode psk passwort kennwort contrasena senha wachtwoord depasse
		securityanswer secretanswer recoverycode backupcode recoveryphrase seedphrase`)
	keyNames = wordSet(`jwt bearer sessionid sessionkey signingkey encryptionkey masterkey hmackey jwtkey appkey licensekey sharedkey`)
	// qualifiers may follow such a word, and the value is still the secret.
	qualifiers = strings.Fields(`repeat repeated retype again confirm confirmed confirmation verify verification new old current
		plain plaintext clear cleartext text raw value hash hashed digest encrypted encoded hex base`)
	// properties end a name whose value says something about a secret, as in password_policy.
	properties = wordSet(`id name type kind url uri endpoint path file field param header label policy regex pattern rule rules
		length size algorithm alg method format version error message hint status expiry expires at date time ttl user username email`)
)

// wordsOf splits a name at its humps and at all but letters, and puts the words in lower case.
func wordsOf(name string) []string { return appendWords(nil, name) }

func appendWords(words []string, name string) []string {
	name = name[:min(len(name), longestName)]
	for start := 0; start < len(name); {
		end := lowers.skip(name, uppers.skip(name, start))
		if end > start {
			words = append(words, strings.ToLower(name[start:end]))
		}
		start = max(end, start+1)
	}
	return words
}

// roleOfAnyForm is like roleOf, and also knows more words, and names such as passwordRepeat that go on after theirs.
func roleOfAnyForm(name string) role {
	if kind := roleOf(name); kind != ordinary || name == "PWD" || name == "OLDPWD" {
		return kind
	}
	var room [8]string // This is asked about most names in a text, and is not to allocate.
	for words := appendWords(room[:0], name); len(words) > 0; words = words[:len(words)-1] {
		last, lastTwo := words[len(words)-1], strings.Join(words[max(0, len(words)-2):], "")
		kind := roleOf(last)
		if kind == ordinary && len(words) > 1 {
			kind = roleOf(lastTwo)
		}
		switch {
		case kind == password, passwordNames[last], passwordNames[lastTwo]:
			return password
		case kind == apiKey, keyNames[last], keyNames[lastTwo]:
			return apiKey
		}
		if _, rest, ok := strings.Cut(last, "password"); ok && slices.Contains(qualifiers, rest) {
			return password
		}
		if !slices.Contains(qualifiers, last) {
			break
		}
	}
	return ordinary
}

func (sc *scanner) role(name string) role {
	if sc.baseline {
		return roleOf(name)
	}
	return roleOfAnyForm(name)
}

// mayNameSecret reports whether a name has a secret's word anywhere in it, as in db_password_staging.
func mayNameSecret(words []string) bool {
	for i := range words {
		if roleOfAnyForm(strings.Join(words[:i+1], "_")) != ordinary {
			return !properties[words[len(words)-1]]
		}
	}
	return false
}
