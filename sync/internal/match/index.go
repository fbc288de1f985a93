package match

import (
	"slices"
	"strconv"
)

// PerLookup is how many of the newest bugs the engine takes under each term.
const PerLookup = 5

// maxLookups keeps a finding's candidates to 30.
const maxLookups = 6

// Keys returns the terms under which a bug's first finding is indexed. They are short and hold no text of the finding.
func (t Traits) Keys() []string { return t.terms(2) }

// Lookups returns the terms under which to look for the finding's candidates, the most specific first.
func (t Traits) Lookups() []string { return t.terms(maxLookups - 3) }

// terms returns a term each for the title's words, the route and the weakness, and some for the words of the place.
func (t *Traits) terms(words int) []string {
	terms := []string{term('t', t.title.all...)}
	if routes := t.routes(); len(routes) > 0 {
		segments := routes[0].segments
		terms = append(terms, term('r', segments[max(0, len(segments)-2):]...))
	}
	w := t.weakness()
	if w == nil {
		return terms
	}
	family := hash(w.family)
	if w.reach == wholeSite {
		return append(terms, term('w', hash(w.name)), term('f', family))
	}
	for _, word := range t.placeWords() {
		if next := term('p', family, word); words > 0 && !slices.Contains(terms, next) {
			terms, words = append(terms, next), words-1
		}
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
