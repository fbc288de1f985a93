package match

import "slices"

// How alike two findings' texts are, in percent of their words. Unrelated findings of one application have about 8.
const (
	anyWording   = 12
	someWording  = 20
	closeWording = 30
	// templateWording is more than two reports of one bug share.
	templateWording = 90
)

// How alike two titles are, in percent of their words.
const (
	someTitles  = 25
	closeTitles = 50
)

// evidence is what two findings have in common.
type evidence struct {
	kind  kinship
	place nearness
	// name, family and reach are those of the weakness that best describes both.
	name, family string
	reach        reach
	// wording and titles say how alike the texts and the titles are.
	wording, titles int
	// untold says that one finding has no text but its title.
	untold bool
	// open says that one title names only a family, or several of its members.
	open bool
}

func weigh(found, old *Traits) evidence {
	e := evidence{name: "Similar wording", reach: vague, place: unplaced, open: found.open() || old.open()}
	var shared *weakness
	if e.kind, shared = compareWeakness(found, old); shared != nil {
		e.name, e.family, e.reach = shared.name, shared.family, shared.reach
	}
	e.untold = len(found.body.words) == 0 || len(old.body.words) == 0
	e.wording = found.body.words.likeness(old.body.words)
	a, b := found.title.telling, old.title.telling
	if route, _, ok := shareRoute(found.routes(), old.routes()); ok && e.kind < likelyKind {
		// Any two titles about one route have its words in common.
		a, b = a.without(route.words), b.without(route.words)
	}
	e.titles = a.likeness(b)
	if name := hash(e.name); e.kind == sameKind {
		// "SSRF" and "server-side request forgery" are one word.
		a, b = newSet(append([]uint32{name}, found.title.subject...)), newSet(append([]uint32{name}, old.title.subject...))
		e.titles = max(e.titles, a.likeness(b))
	}
	if e.reach != wholeSite {
		e.place = comparePlace(found, old, e.reach, e.wording)
	}
	return e
}

// joins says whether the evidence is enough for Same. The less sure the weakness, the more alike the words must be.
func (e evidence) joins() bool {
	alike := e.wording >= closeWording && e.titles >= closeTitles
	switch {
	case e.reach == wholeSite:
		return e.kind == sameKind || e.kind == likelyKind && alike
	case e.kind == sameKind:
		return e.place >= sameFeature || e.place >= linkedRoute && e.reach == oneFeature && e.wording >= someWording
	case e.kind == likelyKind:
		return e.place >= sameFeature && e.wording >= closeWording || e.place == sameRoute && e.wording >= someWording && e.titles > closeTitles
	case e.kind == unknownKind:
		return e.place == sameRoute && alike
	}
	return false
}

// suggests says whether the evidence is enough for Possibly.
func (e evidence) suggests() bool {
	alike := e.wording >= someWording && e.titles >= closeTitles
	switch {
	case e.reach == wholeSite:
		return e.kind >= likelyKind || e.kind == relatedKind && e.open && (umbrellaOf(e.family) != nil || e.wording >= closeWording && e.titles >= someTitles)
	case e.place == elsewhere:
		return false
	case e.place == linkedRoute:
		return e.kind >= likelyKind && e.wording >= someWording && e.titles >= closeTitles || e.kind == sameKind && e.wording >= closeWording
	case e.kind == sameKind && e.place == unplaced:
		return alike || e.wording >= closeWording || e.untold && e.titles >= closeTitles ||
			e.reach == placeOrSite && e.titles >= someTitles && e.wording >= anyWording
	case e.kind == sameKind:
		return e.place >= sameFeature || e.wording >= someWording || e.titles >= closeTitles
	case e.kind == likelyKind && e.place >= sameFeature:
		return e.untold || e.wording >= someWording || e.wording >= anyWording && e.titles >= someTitles
	case e.kind == likelyKind:
		return alike || e.wording >= closeWording
	case e.kind == relatedKind && e.place >= sameFeature && slices.Contains(confused, e.family):
		return true
	case e.kind > otherKind:
		return alike && (e.place >= sameFeature || e.wording >= closeWording)
	}
	return false
}

// firm says whether the evidence is enough to join a bug that another finding of the session has joined.
func (e evidence) firm() bool { return e.kind == sameKind && e.wording >= closeWording }

// score ranks the candidates that have one verdict.
func (e evidence) score() int {
	place := e.place
	if e.reach == wholeSite {
		place = sameFeature
	}
	return 10*int(e.kind) + 10*int(place) + e.wording + e.titles/3
}
