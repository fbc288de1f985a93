package match

import "slices"

// kinship is how far two findings agree on the weakness.
type kinship int

const (
	otherKind kinship = iota
	// unknownKind means that a title's weakness is unknown or vague.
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
		if a.family == familyXSS && opposed(found.title.roles, old.title.roles, isStored, isReflected) {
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
	case wa != nil && wb != nil && wa.family == wb.family, a != nil && b != nil && a.family == b.family:
		if specific(wb) {
			return relatedKind, wb
		}
		return relatedKind, wa
	case !specific(wa) && slices.Contains(old.title.others, a):
		return relatedKind, a
	case !specific(wb) && slices.Contains(found.title.others, b):
		return relatedKind, b
	case !specific(a) || !specific(b):
		return unknownKind, nil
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

// opposed says that one title has only the one role, and the other only the other.
func opposed(a, b, one, other role) bool {
	a, b = a&(one|other), b&(one|other)
	return a != 0 && b != 0 && a&b == 0
}

// coversFaults says whether the old finding names every fault of a new one that names several.
func coversFaults(old, found *Traits) bool {
	named := append([]*weakness{old.title.weakness}, old.title.others...)
	return slices.Contains(named, found.title.weakness) &&
		!slices.ContainsFunc(found.title.others, func(w *weakness) bool { return specific(w) && !slices.Contains(named, w) })
}

// open says whether a title names only a family, or several of its members.
func (t *Traits) open() bool {
	w := t.title.weakness
	return w != nil && (!specific(t.weakness()) || w == umbrellaOf(w.family))
}
