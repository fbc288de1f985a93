package match

import (
	"slices"
	"strings"
)

// readSubject finds the words of a title that say where the fault is. Spent has a bit for each word that names a weakness.
func (h *heading) readSubject(words []word, head, spent uint64) {
	h.takeSubject(words, head&^spent&^h.predicate(words))
	if len(h.subject) == 0 {
		h.takeSubject(words, head&^spent)
	}
	w := h.weakness
	switch {
	case len(h.subject) > 0 || len(h.routes) > 0 || w == nil:
	case w.family == familyAccess && specific(w) || w.family == familyCSRF:
		// What a missing check allows is where it is missing.
		h.takeSubject(words, ^spent)
	case slices.Contains(loginFamilies, w.family) && slices.ContainsFunc(words, func(w word) bool { return w.is(isLogin) }):
		h.subject, h.place = []uint32{hash("login")}, "login"
	}
}

// predicate returns a bit for each word from a verb to the next "in", "on" or the like. Those words say what a place
// does or suffers, as in "The export is wide open to XSS" and "XSS in the export exposes payslips".
func (h *heading) predicate(words []word) (bits uint64) {
	// What an exposure gives away tells it from the next one.
	exposure := !specific(h.weakness) || h.weakness.reach != onePlace || h.weakness.family == familyDisclosure
	within := false
	for i, w := range words {
		switch {
		case w.is(isAuxiliary), i > 0 && !exposure && w.is(isTellingVerb) && (strings.HasSuffix(w.text, "s") || strings.HasSuffix(w.text, "ing")):
			within = true
		case w.is(isLocative):
			within = false
		}
		if within {
			bits |= 1 << i
		}
	}
	return bits
}

func (h *heading) takeSubject(words []word, among uint64) {
	var place []string
	last := len(words)
	for i, w := range words {
		if m := meanings(words[i : i+1]); among&(1<<i) != 0 && len(m) > 0 {
			h.subject, place = append(h.subject, m...), append(place, w.text)
			h.listed = h.listed || last == i-2 && words[i-1].is(isConjunction)
			h.located = h.located || slices.ContainsFunc(words[:i], func(w word) bool { return w.is(isLocative) })
			last = i
		}
	}
	h.place = strings.Clone(clip(strings.Join(place[:min(len(place), 4)], " "), 60))
}
