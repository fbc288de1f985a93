package match

import "slices"

// kinship is how far two findings agree on the weakness.
type kinship int

const (
	otherKind kinship = iota
	// halfKnownKind means that one title's weakness is unknown or vague, and unknownKind that both are.
	halfKnownKind
	unknownKind
	// relatedKind is two weaknesses of one family, or with one effect.
	relatedKind
	// likelyKind is one weakness that a finding names only in passing, or in its description, or that is vague.
	likelyKind
	// sameKind is one weakness that both titles name.
	sameKind
)

// compareWeakness also returns the weakness that best describes both findings, if any does.
func compareWeakness(found, old *Traits) (kinship, *weakness) {
	a, b := found.title.weakness, old.title.weakness
	if specific(a) && alike(a, b) {
		const kinds = isStored | isReflected | isDOM
		if x, y := found.title.roles&kinds, old.title.roles&kinds; a.family == familyXSS && x != 0 && y != 0 && x&y == 0 && x|y != isReflected|isDOM {
			return relatedKind, b
		}
		if a == umbrellaOf(a.family) && members(&found.title).disjoint(members(&old.title)) {
			return otherKind, nil
		}
		return sameKind, b
	}
	wa, wb := found.weakness(), old.weakness()
	switch {
	case alike(wa, wb):
		return likelyKind, wb
	case specific(a) && slices.Contains(old.title.others, a):
		return likelyKind, a
	case specific(b) && slices.Contains(found.title.others, b):
		return likelyKind, b
	case alike(a, b) && (!specific(wa) || !specific(wb)):
		return likelyKind, b
	case found.exposes() && old.exposes():
		return likelyKind, b
	case wa != nil && wb != nil && wa.family == wb.family && wa.reach == onePlace && wb.reach == vague:
		return likelyKind, wa
	case wa != nil && wb != nil && wa.family == wb.family && wa.reach == vague && wb.reach == onePlace:
		return likelyKind, wb
	case wa != nil && wb != nil && wa.family == wb.family, a != nil && b != nil && a.family == b.family:
		if specific(wb) {
			return relatedKind, wb
		}
		return relatedKind, wa
	case !specific(wa) && slices.Contains(old.title.others, a):
		return relatedKind, a
	case !specific(wb) && slices.Contains(found.title.others, b):
		return relatedKind, b
	case !specific(a) && !specific(b):
		return unknownKind, nil
	case !specific(a) || !specific(b):
		return halfKnownKind, nil
	}
	return otherKind, nil
}

// members returns the weaknesses that a title lists under its family's umbrella.
func members(h *heading) set {
	var names []uint32
	for _, w := range h.others {
		if w.family == h.weakness.family && w != h.weakness {
			names = append(names, hash(w.name))
		}
	}
	return newSet(names)
}

func specific(w *weakness) bool { return w != nil && w.reach != vague }

// alike says whether two weaknesses are one. Reporters use the names for a missing access check interchangeably.
func alike(a, b *weakness) bool {
	return a != nil && a == b || specific(a) && specific(b) && a.family == familyAccess && b.family == familyAccess
}

// open says whether a title names only a family, or several of its members.
func (t *Traits) open() bool {
	w := t.title.weakness
	return w != nil && (!specific(t.weakness()) || w == umbrellaOf(w.family))
}

// exposes says whether a title is about a route that gives away too much. One reporter blames the data, and another the missing login.
func (t *Traits) exposes() bool {
	w := t.title.weakness
	if w == nil || t.weakness().reach == wholeSite || t.weakness().reach == placeOrSite {
		return false
	}
	return w.family == familyDisclosure || w.name == missingAuthentication && t.title.roles&isRead != 0
}
