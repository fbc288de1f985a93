package match

import "slices"

// nearness is how far two findings agree on where the fault is.
type nearness int

const (
	elsewhere nearness = iota
	// unplaced means that one of the findings does not say.
	unplaced
	// nearby is a route that the other finding mentions, or a feature with some words in common.
	nearby
	// sameFeature is one place, which at least one finding names in words.
	sameFeature
	sameRoute
)

// comparePlace also returns the place as people should see it.
func comparePlace(found, old *Traits, r reach) (nearness, string) {
	a, b := found.routes(), old.routes()
	_, route, shared := shareRoute(a, b)
	if shared && r != oneThing {
		switch {
		case found.sureOfRoute() && old.sureOfRoute():
			return sameRoute, route.String()
		case found.knows(old) && old.knows(found):
			return sameFeature, route.String()
		}
		return nearby, route.String()
	}
	if r == placeOrSite && found.general() && old.general() {
		return sameFeature, ""
	}
	where := old.where()
	if where == "" {
		where = found.where()
	}
	wordsA, wordsB := newSet(found.placeWords()), newSet(old.placeWords())
	if r == oneThing {
		return compareThings(found, old, shared), old.title.place
	}
	if found.sureOfRoute() && old.sureOfRoute() && a[0].screen == b[0].screen {
		_, _, mentions := shareRoute(a, old.body.mentioned)
		_, _, mentioned := shareRoute(b, found.body.mentioned)
		switch {
		case r == oneFeature && (oneFeatureHolds(a, b) || mentions || mentioned) && found.knows(old) && old.knows(found):
			return sameFeature, where
		case len(found.title.routes) > 0 && len(old.title.routes) > 0:
			return elsewhere, ""
		case storedAndShown(found, old) && (mentions || mentioned):
			return sameFeature, where
		case mentions || mentioned || wordsA.likeness(wordsB) >= 70:
			return nearby, where
		case r == placeOrSite && (found.general() || old.general()):
			return unplaced, ""
		}
		return elsewhere, ""
	}
	switch {
	case len(wordsA) == 0 || len(wordsB) == 0:
		if found.opensWith(old) || old.opensWith(found) {
			return nearby, where
		}
		return unplaced, ""
	case !wordsA.crosses(wordsB) && found.knows(old) && old.knows(found):
		return sameFeature, where
	case wordsA.shared(wordsB) > 0 || found.opensWith(old) || old.opensWith(found):
		return nearby, where
	case r == placeOrSite && (found.general() || old.general()):
		return unplaced, ""
	}
	return elsewhere, ""
}

// storedAndShown says whether two findings may name the two ends of one stored script: where it is sent, and where it runs.
func storedAndShown(a, b *Traits) bool {
	subjectA, subjectB := newSet(a.title.subject), newSet(b.title.subject)
	return a.title.roles&b.title.roles&isStored != 0 && subjectA.shared(subjectB) >= 2 && !subjectA.crosses(subjectB)
}

// compareThings compares the secrets, files or services that two titles name.
func compareThings(a, b *Traits, sharedRoute bool) nearness {
	wordsA, wordsB := newSet(a.title.subject), newSet(b.title.subject)
	switch {
	case slices.Equal(wordsA, wordsB) && (sharedRoute || !a.sureOfRoute() || !b.sureOfRoute() || len(a.title.routes)+len(b.title.routes) == 0):
		return sameFeature
	case sharedRoute && !wordsA.crosses(wordsB):
		return sameRoute
	case sharedRoute && a.title.weakness != nil && a.title.weakness.family != "secret":
		return sameRoute
	case len(wordsA) == 0 || len(wordsB) == 0:
		return unplaced
	case !wordsA.crosses(wordsB) && 2*wordsA.shared(wordsB) >= max(len(wordsA), len(wordsB)):
		return sameFeature
	case wordsA.shared(wordsB) > 0 || sharedRoute:
		return nearby
	}
	return elsewhere
}

// oneFeatureHolds says whether two findings' routes have half of their words in common, as the steps of one flow do.
func oneFeatureHolds(a, b []route) bool {
	return slices.ContainsFunc(a, func(mine route) bool {
		return slices.ContainsFunc(b, func(theirs route) bool { return newSet(mine.words).likeness(newSet(theirs.words)) >= 60 })
	})
}

// opensWith says whether a finding's description starts by naming the other's place.
func (t *Traits) opensWith(other *Traits) bool {
	words := newSet(other.title.subject)
	if other.sureOfRoute() {
		words = newSet(other.routes()[0].words)
	}
	return len(words) > 0 && words.shared(t.body.opening) == len(words)
}

// knows says whether a finding uses at least half of the words with which the other's title names its place.
func (t *Traits) knows(other *Traits) bool {
	n := 0
	for _, w := range other.title.subject {
		if t.uses(w) {
			n++
		}
	}
	return 2*n >= len(other.title.subject)
}

func (t *Traits) uses(word uint32) bool {
	return t.body.words.has(word) || t.title.telling.has(word) || slices.Contains(t.placeWords(), word)
}

// general says that a title names no one place, so that its route is only an example.
func (t *Traits) general() bool {
	subject := newSet(t.title.subject)
	if len(t.title.routes) > 0 || slices.ContainsFunc(t.body.routes, func(r route) bool { return r.fit(subject) > 0 }) {
		return false
	}
	return len(subject) == 0 || t.title.morePlaces || len(t.body.routes) > 0
}

func (t *Traits) where() string {
	if t.sureOfRoute() {
		return t.routes()[0].String()
	}
	return t.title.place
}

// detailsDiffer says whether two findings of one place differ in method, version or parameter, or one reads and the other writes.
func detailsDiffer(a, b *Traits, shared *weakness) bool {
	if shared != nil && shared.reach == oneThing {
		return false
	}
	mine, theirs, ok := shareRoute(a.routes(), b.routes())
	if ok && mine.differs(theirs) && (shared == nil || shared.reach != oneFeature) {
		return true
	}
	if shared != nil && shared.family == familyAccess && opposed(a.action(mine), b.action(theirs), isRead, isWrite) {
		return true
	}
	pa, pb := a.parameters(), b.parameters()
	return pa.disjoint(pb) && !(slices.ContainsFunc(pa, b.uses) && slices.ContainsFunc(pb, a.uses))
}

func (t *Traits) parameters() set {
	if len(t.title.parameters) > 0 {
		return t.title.parameters
	}
	return t.body.parameters
}

// action says whether a finding reads or writes, by its route's method or else its title's verbs.
func (t *Traits) action(r route) role {
	switch r.method {
	case "GET":
		return isRead
	case "PUT", "PATCH", "DELETE":
		return isWrite
	}
	return t.title.roles
}

// coversMore says whether the new finding has places that the old one may lack.
func coversMore(found, old *Traits) bool {
	routes := found.routes()
	if len(routes) > 1 {
		return slices.ContainsFunc(routes, func(r route) bool { return !slices.ContainsFunc(old.routes(), r.same) })
	}
	return found.title.morePlaces && !old.title.morePlaces && len(old.routes()) < 2
}

// strangers says whether each title's subject has words, beyond its route's, of which the other finding uses none.
func strangers(a, b *Traits) bool {
	foreign := func(t, other *Traits) bool {
		own := newSet(t.title.subject)
		for _, r := range t.routes() {
			own = own.without(r.words)
		}
		return len(own) > 0 && !slices.ContainsFunc(own, other.uses)
	}
	return foreign(a, b) && foreign(b, a)
}
