package match

import "slices"

// nearness is how far two findings agree on where the fault is.
type nearness int

const (
	elsewhere nearness = iota
	// unplaced means that one of the findings does not say.
	unplaced
	// baseLeftOut is a route of one segment, and one that ends in it.
	baseLeftOut
	// linkedRoute is another route, but one that the other finding mentions, or a guess.
	linkedRoute
	// nearby is a feature with some words in common.
	nearby
	// sameFeature is one place, which at least one finding names in words.
	sameFeature
	sameRoute
	// everywhere is for a weakness that an application has once, wherever it was seen.
	everywhere
)

// comparePlace compares where two findings of a weakness with the given reach are. Likeness is that of their texts.
func comparePlace(a, b *Traits, r reach, likeness int) nearness {
	_, _, shared := shareRoute(a.routes(), b.routes())
	sure := a.sureOfRoute() && b.sureOfRoute()
	switch {
	case r == wholeSite:
		return everywhere
	case r == oneThing:
		return compareThings(a, b, shared && sure)
	case r == placeOrSite && a.general() && b.general():
		return sameFeature
	case shared && sure:
		return sameRoute
	case shared && likeness >= fair:
		return sameFeature
	case shared:
		return max(nearby, compareFeatures(a, b, likeness))
	case r == placeOrSite && (a.general() || b.general()):
		return max(unplaced, compareFeatures(a, b, likeness))
	case sure && a.routes()[0].indirect == b.routes()[0].indirect:
		return compareOtherRoutes(a, b, r)
	case r != oneFeature && len(a.routes()) > 0 && len(b.routes()) > 0 && a.routes()[0].indirect == b.routes()[0].indirect:
		// A guess at another route is too little to part two findings, and enough to doubt their words.
		near := compareFeatures(a, b, likeness)
		if near >= nearby {
			near--
		}
		return near
	}
	return compareFeatures(a, b, likeness)
}

// compareOtherRoutes compares two findings that surely name routes, and not the same one.
func compareOtherRoutes(a, b *Traits, r reach) nearness {
	_, _, mentions := shareRoute(a.routes(), b.body.mentioned)
	_, _, mentioned := shareRoute(b.routes(), a.body.mentioned)
	linked := mentions || mentioned
	switch {
	case r == oneFeature && (linked || oneFlow(a.routes(), b.routes())):
		return sameFeature
	case butForBase(a.routes(), b.routes()):
		return baseLeftOut
	case linked && (len(a.title.routes) == 0 || len(b.title.routes) == 0):
		return linkedRoute
	}
	return elsewhere
}

// butForBase says whether a route of one segment may be one of the others without its base path, as /signup may be /shop/signup.
func butForBase(a, b []route) bool { return lacksBase(a, b) || lacksBase(b, a) }

func lacksBase(short, long []route) bool {
	return slices.ContainsFunc(short, func(s route) bool {
		return len(s.segments) == 1 && slices.ContainsFunc(long, func(l route) bool {
			return len(l.segments) == 2 && slices.Equal(l.shape[1:], s.shape) && l.source == s.source && !l.otherMethod(s) && l.fit(privileged) == 0
		})
	})
}

// oneFlow says whether a route of one finding has all the words of one of the other's, as the steps of a flow do.
func oneFlow(a, b []route) bool {
	return slices.ContainsFunc(a, func(mine route) bool {
		return slices.ContainsFunc(b, func(theirs route) bool {
			x, y := newSet(mine.words), newSet(theirs.words)
			return x.shared(y) >= 2 && !x.crosses(y)
		})
	})
}

// compareThings compares the secrets, files or services that two titles name.
func compareThings(a, b *Traits, sharedRoute bool) nearness {
	x, y := a.title.thing(), b.title.thing()
	// One file can hold many secrets.
	secrets := a.weakness() != nil && a.weakness().family == familySecret
	otherRoutes := !sharedRoute && a.sureOfRoute() && b.sureOfRoute()
	switch {
	case sharedRoute && (!secrets || !x.crosses(y)):
		return sameRoute
	case otherRoutes && len(a.title.routes) > 0 && len(b.title.routes) > 0:
		return elsewhere
	case !x.crosses(y) && !otherRoutes && a.usesAll(y) && b.usesAll(x):
		return sameFeature
	case len(x) == 0 || len(y) == 0:
		return unplaced
	case 2*x.shared(y) > min(len(x), len(y)) || sharedRoute:
		return nearby
	}
	return elsewhere
}

// thing returns the words of a title's subject and routes, without a version.
func (h *heading) thing() set {
	words := slices.Clone(h.subject)
	for _, r := range h.routes {
		words = append(words, r.words...)
	}
	return newSet(words).without(h.numbers)
}

// general says that a title names no one place, so that its route is only an example.
func (t *Traits) general() bool {
	return !t.namesRoute() && (len(t.title.subject) == 0 || t.severalPlaces() || len(t.body.routes) > 0 && !t.title.located)
}

// namesRoute says whether a title has a route, or a word of the text's.
func (t *Traits) namesRoute() bool {
	subject := newSet(t.title.subject)
	return len(t.title.routes) > 0 || slices.ContainsFunc(t.body.routes, func(r route) bool { return r.fit(subject) > 0 })
}

// where returns the place of two findings as people should see it.
func where(found, old *Traits, r reach) string {
	_, route, shared := shareRoute(found.routes(), old.routes())
	switch {
	case r == wholeSite || r == placeOrSite && old.general():
		return ""
	case r == oneThing && len(old.title.routes) == 0:
		return old.title.place
	case shared:
		return route.String()
	case old.sureOfRoute():
		return old.routes()[0].String()
	case found.sureOfRoute():
		return found.routes()[0].String()
	}
	return old.title.place
}
