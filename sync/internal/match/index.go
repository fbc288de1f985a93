package match

import (
	"slices"
	"strconv"
)

// PerLookup is how many of the newest bugs the engine takes under each term.
const PerLookup = 6

// maxTerms keeps a finding's candidates to 36.
const maxTerms = 6

// Keys returns the terms under which a bug's first finding is indexed, and a new finding's candidates are looked for: for
// its title's words, its CVE, its route, a few words of its place, and its family. They are short hashes, and hold no text of the finding.
func (t Traits) Keys() []string {
	words := maxTerms - 3
	terms := []string{term('t', t.title.all...)}
	if cves := t.title.names.cves; len(cves) > 0 {
		terms, words = append(terms, term('c', cves[0])), words-1
	}
	w := t.weakness()
	if w != nil && w.reach == wholeSite {
		return append(terms, term('w', hash(w.name)), term('f', hash(w.family)))
	}
	place := slices.Clone(t.title.subject)
	if routes := t.routes(); len(routes) > 0 {
		// Two segments are enough to tell routes apart, and leave out a base path.
		r := routes[0]
		terms = append(terms, term('r', slices.Concat(r.segments[max(0, len(r.segments)-2):], t.title.names.ids)...))
		if t.sureOfRoute() {
			place = slices.Concat(r.lastWords(), place)
		}
	}
	var family uint32
	if w != nil {
		family = hash(w.family)
	}
	for _, word := range place {
		if next := term('p', family, word); words > 0 && !slices.Contains(terms, next) {
			terms, words = append(terms, next), words-1
		}
	}
	if w == nil {
		return terms
	}
	return append(terms, term('f', family))
}

func term(kind byte, hashes ...uint32) string {
	sum := uint64(14695981039346656037)
	for _, h := range hashes {
		sum = (sum ^ uint64(h)) * 1099511628211
	}
	return string(kind) + strconv.FormatUint(sum>>16, 36)
}
