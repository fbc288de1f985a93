package match

import "slices"

// doubtful says whether something speaks against joining two findings that agree on the weakness and the place.
func doubtful(found, old *Traits, e evidence) bool {
	if found.cut || old.cut || found.title.moreFaults && !coversFaults(old, found) {
		return true
	}
	if e.place == nearby && hasOwnPlace(found, old) && hasOwnPlace(old, found) {
		return true
	}
	unlike := strangers(found, old) && e.likeness < fair
	switch e.reach {
	case wholeSite:
		return unlike
	case oneThing:
		return e.place != sameRoute && found.severalPlaces() && !old.severalPlaces()
	case oneFeature:
		return e.place != sameRoute && unlike
	case placeOrSite:
		if found.general() || old.general() {
			bare := len(found.title.subject)+len(old.title.subject) == 0
			return found.general() != old.general() || !bare && e.likeness < strong
		}
	case onePlace, vague:
	}
	// A route that a title bears out pins a bug down, whatever else the titles say. But each field may have its own script.
	pinned := e.place == sameRoute && e.family != familyXSS && (found.namesRoute() || old.namesRoute())
	if strangers(found, old) && (swapsOneWord(&found.title, &old.title) || !pinned && e.likeness < strong) {
		return true
	}
	return otherHandler(found, old, e.family) || otherParameter(found, old) || coversMore(found, old)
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

// hasOwnPlace says whether a finding names its place with further words, and the other uses none of them.
// That tells the avatar upload from the invoice upload.
func hasOwnPlace(t, other *Traits) bool {
	own := newSet(t.placeWords()).without(other.placeWords())
	return len(own) > 0 && !slices.ContainsFunc(own, other.uses)
}

// otherHandler says whether two findings of one place differ in method or version, or lack a check on different actions.
func otherHandler(a, b *Traits, family string) bool {
	mine, theirs, shared := shareRoute(a.routes(), b.routes())
	if shared && mine.differs(theirs) {
		return true
	}
	// A list that is open to all and an item that is not checked have different fixes.
	if family == familyAccess && shared && mine.item() != theirs.item() && a.weakness() != b.weakness() {
		return true
	}
	if family != familyAccess || mine.method != "" && mine.method == theirs.method {
		return false
	}
	x, y := a.action(mine), b.action(theirs)
	return x != 0 && y != 0 && x&y == 0
}

// action says whether a finding reads, writes or deletes, by its route's method or else its title's verbs.
func (t *Traits) action(r route) role {
	switch r.method {
	case "GET":
		return isRead
	case "PUT", "PATCH":
		return isWrite
	case "DELETE":
		return isDelete
	}
	return t.title.roles & (isRead | isWrite | isDelete)
}

// otherParameter says whether two findings name different parameters, and neither mentions the other's.
func otherParameter(a, b *Traits) bool {
	x, y := a.parameters(), b.parameters()
	return x.disjoint(y) && !slices.ContainsFunc(x, b.uses) && !slices.ContainsFunc(y, a.uses)
}

func (t *Traits) parameters() set {
	if len(t.title.parameters) > 0 {
		return t.title.parameters
	}
	return t.body.parameters
}

// coversMore says whether the new finding has places that the old one may lack.
// The reverse is no doubt: a bundle's ticket already describes each of its places.
func coversMore(found, old *Traits) bool {
	routes := found.routes()
	if len(routes) > 1 {
		return slices.ContainsFunc(routes, func(r route) bool { return !slices.ContainsFunc(old.routes(), r.same) })
	}
	return found.severalPlaces() && !old.severalPlaces() && len(old.routes()) < 2
}

// coversFaults says whether the old finding names every fault of a new one that names several.
func coversFaults(old, found *Traits) bool {
	named := append([]*weakness{old.title.weakness}, old.title.others...)
	return slices.Contains(named, found.title.weakness) &&
		!slices.ContainsFunc(found.title.others, func(w *weakness) bool { return specific(w) && !slices.Contains(named, w) })
}
