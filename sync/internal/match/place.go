package match

import "slices"

// nearness is how far two findings agree on where the fault is.
type nearness int

const (
	elsewhere nearness = iota
	// unplaced means that one of the findings does not say.
	unplaced
	// linkedRoute is another route, but one that the other finding mentions, or that has nearly the same words.
	linkedRoute
	// nearby is a feature with some words in common.
	nearby
	// sameFeature is one place, which at least one finding names in words.
	sameFeature
	sameRoute
)

// comparePlace compares where two findings of a weakness with the given reach are.
func comparePlace(a, b *Traits, r reach, wording int) nearness {
	_, _, shared := shareRoute(a.routes(), b.routes())
	sure := a.sureOfRoute() && b.sureOfRoute()
	switch {
	case r == oneThing:
		return compareThings(a, b, shared && sure)
	case shared && sure:
		return sameRoute
	case r == placeOrSite && a.general() && b.general():
		return sameFeature
	case shared && (wording >= closeWording && !newSet(a.title.subject).disjoint(newSet(b.title.subject)) || a.knows(b, wording) && b.knows(a, wording) && len(a.title.subject) > 0 && len(b.title.subject) > 0):
		return sameFeature
	}
	var near nearness
	if sure && a.routes()[0].indirect == b.routes()[0].indirect {
		near = compareOtherRoutes(a, b, r)
	} else {
		near = compareFeatures(a, b, wording)
	}
	switch {
	case shared:
		return max(near, nearby)
	case r == placeOrSite && (a.general() || b.general()):
		return max(near, unplaced)
	}
	return near
}

// compareOtherRoutes compares two findings that surely name routes, and not the same one.
func compareOtherRoutes(a, b *Traits, r reach) nearness {
	_, _, mentions := shareRoute(a.routes(), b.body.mentioned)
	_, _, mentioned := shareRoute(b.routes(), a.body.mentioned)
	linked := mentions || mentioned
	switch {
	case r == oneFeature && (linked || oneFlow(a.routes(), b.routes())):
		return sameFeature
	case len(a.title.routes) > 0 && len(b.title.routes) > 0:
		return elsewhere
	case linked && storedAndShown(a, b):
		return sameFeature
	case linked || newSet(a.placeWords()).likeness(newSet(b.placeWords())) >= 70:
		return linkedRoute
	}
	return elsewhere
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

// storedAndShown says whether two findings may name the two ends of one stored script: where it is sent, and where it runs.
func storedAndShown(a, b *Traits) bool {
	x, y := newSet(a.title.subject), newSet(b.title.subject)
	return a.title.roles&b.title.roles&isStored != 0 && x.shared(y) >= 2 && !x.crosses(y)
}

// compareFeatures compares places by their words, so that "the order export" is /api/orders/export.
func compareFeatures(a, b *Traits, wording int) nearness {
	x, y := newSet(a.placeWords()), newSet(b.placeWords())
	named := len(x) > 0 && len(y) > 0
	within := !x.crosses(y) || !x.without(a.title.parameters).crosses(y.without(b.title.parameters)) && x.shared(y) >= 2
	switch {
	case named && within && a.knows(b, wording) && b.knows(a, wording) && !a.onlyUsers(b) && !b.onlyUsers(a):
		return sameFeature
	case x.shared(y) > 0 || a.opensWith(b) || b.opensWith(a):
		return nearby
	case !named:
		return unplaced
	}
	return elsewhere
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
	case !x.crosses(y) && !otherRoutes && a.usesAll(y) && b.usesAll(x), slices.Equal(x, y) && len(x) > 0 && a.weakness().family != familyFiles:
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

// opensWith says whether a finding's description starts by naming the other's place.
func (t *Traits) opensWith(other *Traits) bool {
	words := newSet(other.title.subject)
	if other.sureOfRoute() {
		words = newSet(other.routes()[0].words)
	}
	return len(words) > 0 && words.shared(t.body.opening) == len(words)
}

// knows says whether a finding uses most of the words with which the other's title names its place.
// Half will do if the two are worded somewhat alike.
func (t *Traits) knows(other *Traits, wording int) bool {
	words := newSet(other.title.subject).without(other.title.parameters)
	unused := len(slices.DeleteFunc(slices.Clone(words), t.uses))
	return unused == 0 || 2*unused < len(words) || 2*unused == len(words) && wording >= someWording
}

var userWord = hash("user")

// onlyUsers tells "the user search" from "the order search". Elsewhere "user" is filler, since every finding has it.
func (t *Traits) onlyUsers(other *Traits) bool {
	aboutUsers := func(t *Traits) bool {
		return t.title.plain.has(userWord) || t.sureOfRoute() && slices.Contains(t.routes()[0].segments, userWord)
	}
	return aboutUsers(t) && !aboutUsers(other) && !t.usesAll(newSet(other.placeWords()).without(other.title.parameters))
}

func (t *Traits) uses(word uint32) bool {
	return t.body.words.has(word) || t.title.telling.has(word) || slices.Contains(t.title.subject, word) ||
		slices.ContainsFunc(t.routes(), func(r route) bool { return slices.Contains(r.words, word) })
}

func (t *Traits) usesAll(words set) bool {
	return !slices.ContainsFunc(words, func(word uint32) bool { return !t.uses(word) })
}

// general says that a title names no one place, so that its route is only an example.
func (t *Traits) general() bool {
	subject := newSet(t.title.subject)
	if len(t.title.routes) > 0 || slices.ContainsFunc(t.body.routes, func(r route) bool { return r.fit(subject) > 0 }) {
		return false
	}
	return len(subject) == 0 || t.title.morePlaces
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
