package match

import "slices"

// kinship is how far two findings agree on the weakness.
type kinship int

const (
	otherKind kinship = iota
	// unsureKind is two weaknesses, one of which may be misread: it is from a description, or is only "unauthenticated".
	unsureKind
	// unknownKind means that a finding names no weakness, or only an effect.
	unknownKind
	// relatedKind is two weaknesses of one family, or one that the other finding mentions in passing.
	relatedKind
	// likelyKind is two names that reporters often give to one fault, or one vague name.
	likelyKind
	// inferredKind is one weakness, which a finding names only in its description, in a bundle or by its effect.
	inferredKind
	// sameKind is one weakness that both titles name.
	sameKind
)

// compareWeakness also returns the weakness that best describes both findings.
func compareWeakness(found, old *Traits) (kinship, *weakness) {
	a, b := found.weakness(), old.weakness()
	switch {
	case a == nil && b != nil && b.reach == wholeSite:
		return unknownKind, b
	case b == nil && a != nil && a.reach == wholeSite:
		return unknownKind, a
	case a == nil || b == nil:
		return unknownKind, unnamed
	case specific(found.title.weakness) && alike(found.title.weakness, old.title.weakness):
		return compareVariants(&found.title, &old.title), b
	case specific(a) && alike(a, b) && (found.body.cause.incidental() || old.body.cause.incidental()):
		return likelyKind, b
	case specific(a) && alike(a, b):
		return inferredKind, b
	case old.title.bundles(a):
		return inferredKind, a
	case found.title.bundles(b):
		return likelyKind, b
	case a.family == b.family:
		return compareRelatives(a, b)
	case found.exposes() && old.exposes():
		return likelyKind, b
	case old.mentions(a):
		return relatedKind, a
	case found.mentions(b):
		return relatedKind, b
	case found.standsFor(b):
		return likelyKind, b
	case old.standsFor(a):
		return likelyKind, a
	case mistaken(a, b) || mistaken(b, a):
		return relatedKind, b
	case !specific(a) || !specific(b):
		return unknownKind, unnamed
	case found.title.open() || old.title.open():
		return unsureKind, unnamed
	}
	return otherKind, unnamed
}

// compareVariants compares two titles that name one weakness.
func compareVariants(a, b *heading) kinship {
	const kinds = isStored | isReflected | isDOM
	x, y := a.roles&kinds, b.roles&kinds
	switch w := a.weakness; {
	case w.family == familyXSS && x != 0 && y != 0 && x&y == 0 && x|y != isReflected|isDOM:
		return relatedKind
	case w.isUmbrella() && a.members().disjoint(b.members()):
		return otherKind
	}
	return sameKind
}

// compareRelatives compares two weaknesses of one family.
func compareRelatives(a, b *weakness) (kinship, *weakness) {
	if !specific(b) {
		a, b = b, a
	}
	oneName := slices.Contains(confused, b.family)
	switch {
	case !specific(a) && oneName:
		// Code execution on a route is the command injection on that route.
		return inferredKind, b
	case a == b || oneName || a.isUmbrella() || b.isUmbrella() || !specific(a) && b.reach != wholeSite:
		return likelyKind, b
	case a.reach == wholeSite && b.reach == wholeSite:
		// Two cookie flags, or two faults of a token, are described in the same words and have different fixes.
		return otherKind, unnamed
	}
	return relatedKind, b
}

// standsFor says whether a title names only an effect, of which a weakness is the usual cause.
func (t *Traits) standsFor(w *weakness) bool {
	return t.title.weakness != nil && specific(w) && usualCauses[t.title.weakness.name] == w.family
}

func mistaken(a, b *weakness) bool { return slices.Contains(lookalikes, [2]string{a.name, b.name}) }

func specific(w *weakness) bool { return w != nil && w.reach != vague }

// incidental says whether descriptions of many other faults name a weakness: who can reach the route, and what error it gave.
func (w *weakness) incidental() bool {
	return w != nil && (w.name == missingAuthentication || w.name == verboseErrors)
}

// alike says whether two weaknesses are one. Reporters use the names for a missing access check interchangeably.
func alike(a, b *weakness) bool {
	return a == b || specific(a) && specific(b) && a.family == familyAccess && b.family == familyAccess
}

// members returns the weaknesses that a title lists under its family's umbrella.
func (h *heading) members() set {
	var names []uint32
	for _, w := range h.others {
		if w.family == h.weakness.family && w != h.weakness {
			names = append(names, hash(w.name))
		}
	}
	return newSet(names)
}

// bundles says whether a title lists a weakness beside its main one.
func (h *heading) bundles(w *weakness) bool {
	return specific(w) && slices.Contains(h.others, w) && (h.moreFaults || h.weakness.isUmbrella())
}

// mentions says whether a finding names a weakness in passing.
func (t *Traits) mentions(w *weakness) bool {
	return slices.Contains(t.title.others, w) || slices.Contains(t.body.named, w)
}

// open says whether a title leaves the cause open. "Unauthenticated" may only say who can use a fault that has no name here.
func (h *heading) open() bool {
	return !specific(h.weakness) || h.weakness.name == missingAuthentication
}

// exposes says whether a title is about a route that gives away too much. One reporter blames the data, and another the missing login.
func (t *Traits) exposes() bool {
	w := t.title.weakness
	if w == nil || t.weakness().reach == wholeSite || t.weakness().reach == placeOrSite {
		return false
	}
	return w.family == familyDisclosure || t.title.roles&isRead != 0 && (w.reach == oneThing || w.name == missingAuthentication)
}
