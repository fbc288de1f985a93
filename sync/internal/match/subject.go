package match

import (
	"slices"
	"strings"
)

// readSubject finds the words of a title that say where the fault is. Spent has a bit for each word that names a weakness.
func (h *heading) readSubject(words []word, head, spent uint64) {
	h.takeSubject(words, head&^spent&^h.remarks(words, spent))
	if len(h.subject) == 0 { // "Attackers can poison the cart with XSS" has its place in the remark.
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

// remarks returns a bit for each word that tells what a place does or suffers, as the last words do in
// "The export is wide open", "XSS in the export exposes payslips" and "XSS in the export (admin takeover)".
// A remark runs to the next "in", "on" or the like.
func (h *heading) remarks(words []word, spent uint64) (bits uint64) {
	// What an exposure gives away, or what a nameless fault does, tells it from the next one.
	fault := h.weakness
	if !specific(fault) || fault.reach != onePlace && fault.reach != oneFeature || fault.family == familyDisclosure {
		return 0
	}
	placed, within := false, false
	for i, w := range words {
		switch {
		// "Orders can be cancelled by others" and "Orders can be read by others" are two missing checks.
		case w.is(isAuxiliary) && fault.family != familyAccess, placed && (startsWithVerb(words[i:]) || startsWithAside(words[i:])):
			within = true
		case w.is(isLocative):
			within = false
		}
		if within {
			bits |= 1 << i
		}
		placed = placed || spent&(1<<i) == 0 && !w.is(isFiller)
	}
	return bits
}

// startsWithVerb tells "the search returns passwords" from "the product returns page".
func startsWithVerb(words []word) bool {
	text := strings.ToLower(words[0].text)
	return words[0].is(isEffectVerb) && (strings.HasSuffix(text, "s") || strings.HasSuffix(text, "ing")) && len(words) > 1 && !words[1].is(isPlace|isLocative)
}

// startsWithAside says whether the words start with a dash or a bracket that holds a technique or an effect.
func startsWithAside(words []word) bool {
	opens := func(w word) bool { return strings.ContainsAny(w.gap, "(:–—") || strings.Contains(w.gap, " - ") }
	if !opens(words[0]) {
		return false
	}
	if next := slices.IndexFunc(words[1:], opens); next >= 0 {
		words = words[:1+next]
	}
	return slices.ContainsFunc(words, func(w word) bool { return w.is(isEffect) })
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
