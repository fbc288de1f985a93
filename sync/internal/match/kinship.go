package match

import "slices"

// kinship is how far two findings agree on the weakness.
type kinship int

const (
	otherKind kinship = iota
	// relatedKind is two weaknesses of one family, or a finding whose weakness is unknown or vague.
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
	case alike(a, b):
		return likelyKind, b
	case wa != nil && wb != nil && wa.family == wb.family, a != nil && b != nil && a.family == b.family:
		if specific(wb) {
			return relatedKind, wb
		}
		return relatedKind, wa
	case !specific(a) || !specific(b):
		return relatedKind, nil
	}
	return otherKind, nil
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
