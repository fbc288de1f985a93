package match

import (
	"math/bits"
	"slices"
	"strings"
)

// readWeaknesses finds the weakness that a title is about, and the others that it names.
// It returns a bit for each word that was spent on naming them, and so says nothing of the place.
func (h *heading) readWeaknesses(words []word, head uint64) (spent uint64) {
	found := headFirst(words, head)
	if len(found) == 0 {
		return 0
	}
	main := mainOf(found, words)
	h.weakness = main.weakness()
	for _, m := range found {
		// Words that name a weakness only together, as in "weak reset token", also name its feature or thing.
		w := m.weakness()
		if !strings.Contains(w.says, "+") || m == main && w.reach != oneThing && w.reach != oneFeature && w.family != familyReset {
			spent |= m.words
		}
		h.addOther(m, main, specific(w) && m.words&^head == 0 && joined(words, main.words&^m.words, m.words&^main.words))
	}
	for i, w := range words {
		if slices.Contains(features, w.meaning()) {
			spent &^= 1 << i
		}
	}
	// A title that names several of a family is about the family.
	umbrella := umbrellaOf(h.weakness.family)
	if umbrella != nil && slices.ContainsFunc(h.others, func(w *weakness) bool { return w.family == umbrella.family && w != umbrella }) {
		h.others, h.weakness = append(h.others, h.weakness), umbrella
	}
	return spent
}

// headFirst returns a title's mentions: those before its effects, those in the rest of its head, and then the others.
// The head may go on after the effects, as in "XSS leads to theft via a readable cookie".
func headFirst(words []word, head uint64) (found []mention) {
	beforeEffects := head &^ (head + 1)
	for _, among := range slices.Compact([]uint64{beforeEffects, head, 1<<len(words) - 1}) {
		for _, m := range mentions(words, among) {
			if !slices.ContainsFunc(found, func(f mention) bool { return f.row == m.row }) {
				found = append(found, m)
			}
		}
	}
	return found
}

// addOther notes a mention that adds to the main one. Listed says that "and" stands between them.
func (h *heading) addOther(m, main mention, listed bool) {
	w := m.weakness()
	otherFamily := w.family != h.weakness.family
	// "Unauthenticated" only says who can use another fault, unless that fault is an exposure.
	onlyQualifies := w.family == familyAccess && specific(w) && !listed && h.roles&isRead == 0
	addsNothing := m.words&^main.words == 0 && (!specific(w) || !otherFamily)
	if onlyQualifies || addsNothing {
		return
	}
	h.others = append(h.others, w)
	ownFix := otherFamily || w.family == familyCode || w.reach == wholeSite && umbrellaOf(w.family) == nil
	h.moreFaults = h.moreFaults || listed && ownFix
}

// mainOf returns the first specific mention, unless that only says where another one is.
// "Stack traces in the Swagger page" is about the traces, and "IDOR in the backup download exposes files" about the IDOR.
func mainOf(found []mention, words []word) mention {
	main := found[max(0, slices.IndexFunc(found, func(m mention) bool { return specific(m.weakness()) }))]
	thing := main.weakness().reach == wholeSite || main.weakness().reach == oneThing
	for _, m := range found {
		w, end, start := m.weakness(), bits.Len64(m.words), bits.TrailingZeros64(main.words)
		leads := specific(w) && end < start && slices.ContainsFunc(words[end:start], func(w word) bool { return w.stem == "in" || w.stem == "on" || w.stem == "expos" })
		// "No authentication on the Swagger page", though, is how reporters say that it is exposed.
		if leads && (w.family == familyAccess && !adjacent(main.words) || w.family != familyAccess && thing) {
			return m
		}
	}
	return main
}

// joined says whether one mention ends before the other starts, with "and" or a sign like it between them.
func joined(words []word, a, b uint64) bool {
	from, to := bits.Len64(min(a, b)), bits.TrailingZeros64(max(a, b))
	return a != 0 && b != 0 && from <= to && slices.ContainsFunc(words[from:to+1], func(w word) bool {
		return w.is(isConjunction) || strings.ContainsAny(w.gap, "&,") || strings.Contains(w.gap, " + ")
	})
}
