package match

import (
	"slices"
	"strconv"
)

// PerLookup is how many of the newest bugs the engine takes under each term.
const PerLookup = 6

// maxTerms keeps a finding's candidates to 36.
const maxTerms = 6

// placeTerms is how many terms may pair the family with a word of the place.
const placeTerms = 3

// Keys returns the terms under which a bug's first finding is indexed, and a new finding's candidates are looked for: for
// its title's words, its CVE, its family, its route, words of its place, and single words.
// They are short hashes, and hold no text of the finding.
func Keys(text Text) []string {
	title := readHeading(clip(text.Title, titleBytes))
	var opening []word
	if title.open() || !title.namesRoute() {
		// The opening's size leaves out the gaps within compounds, so it can reach further than openingBytes, but never twice as far.
		opening = openingOf(split(clip(text.Description, 2*openingBytes)))
	}
	described := findRoutes(clip(text.Description, descriptionBytes))
	return Traits{title: title, body: readFault(text, opening, described, &title)}.keys()
}

func (t Traits) keys() []string {
	terms := []string{term('t', t.title.all...)}
	if cves := t.title.names.cves; len(cves) > 0 {
		terms = append(terms, term('c', cves[0]))
	}
	w := t.weakness()
	if w != nil {
		terms = append(terms, term('f', hash(w.family)))
	}
	if w != nil && w.reach == wholeSite {
		return withWords(append(terms, term('w', hash(w.name))), t.title.first)
	}
	place := t.title.subject
	if routes := t.routes(); len(routes) > 0 {
		// Two segments are enough to tell routes apart, and leave out a base path.
		r := routes[0]
		terms = append(terms, term('r', slices.Concat(r.segments[max(0, len(r.segments)-2):], t.title.names.ids)...))
		if t.sureOfRoute() {
			place = slices.Concat(r.lastWords(), place)
		}
	}
	limit := len(terms) + placeTerms
	for _, word := range place {
		if w != nil && len(terms) < limit {
			terms = withTerm(terms, term('p', hash(w.family), word))
		}
	}
	return withWords(terms, slices.Concat(place, t.title.first))
}

// withWords fills the terms that are left with single words. These find a bug whose weakness was not read, or was read as another.
func withWords(terms []string, words []uint32) []string {
	for _, word := range words {
		terms = withTerm(terms, term('s', word))
	}
	return terms
}

func withTerm(terms []string, next string) []string {
	if len(terms) == maxTerms || slices.Contains(terms, next) {
		return terms
	}
	return append(terms, next)
}

func term(kind byte, hashes ...uint32) string {
	sum := uint64(14695981039346656037)
	for _, h := range hashes {
		sum = (sum ^ uint64(h)) * 1099511628211
	}
	return string(kind) + strconv.FormatUint(sum>>16, 36)
}
