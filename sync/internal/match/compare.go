package match

import "slices"

// A judgement is the result of comparing a new finding with an old one.
type judgement struct {
	verdict Verdict
	// score ranks the candidates that have one verdict.
	score int
	// firm says that the evidence is enough to join even a second finding of one session.
	firm bool
	// what and where make the reason.
	what, where string
}

func (j judgement) reason() string {
	if j.where == "" {
		return j.what
	}
	return j.what + ", " + j.where
}

// How alike two findings' words are, in percent. Unrelated findings of one application have about 10.
const (
	someWording  = 20
	closeWording = 30
	// templateWording is more than two reports of one bug ever share.
	templateWording = 90
)

// How alike two titles' words are, in percent.
const (
	someTitles  = 25
	closeTitles = 50
)

// evidence is what two findings have in common.
type evidence struct {
	kind  kinship
	place nearness
	// reach is that of the weakness which they share.
	reach reach
	// wording and titles say how alike the texts and the titles are, in percent.
	wording, titles int
	// open says that one title names only the family, or several of its members.
	open bool
	// doubt says that some detail differs, or that the new finding may cover more than the old.
	doubt bool
}

func compare(found, old Traits) judgement {
	if found.title.names.conflict(old.title.names) || twins(&found.title, &old.title) {
		return judgement{}
	}
	if sameWords(&found, &old) {
		return judgement{verdict: Same, score: 1000, firm: true, what: "The titles have the same words"}
	}
	if cves := found.title.names.cves; len(cves) > 0 && cves.shared(old.title.names.cves) == len(cves) {
		return judgement{verdict: Same, score: 900, firm: true, what: "The titles name the same CVE"}
	}
	// Text that two findings share word for word is a template, and says nothing of either.
	if found.body.words.likeness(old.body.words) >= templateWording {
		found.body, old.body = body{}, body{}
	}
	if swapsOneWord(&found.title, &old.title) && (found.title.weakness == nil || len(found.body.words) == 0 || len(old.body.words) == 0) {
		return judgement{}
	}
	e, what, where := weigh(&found, &old)
	return judgement{verdict: e.verdict(), score: e.score(), firm: e.firm(), what: what, where: where}
}

func weigh(found, old *Traits) (e evidence, what, where string) {
	var shared *weakness
	e.kind, shared = compareWeakness(found, old)
	e.reach, what = vague, "Similar wording"
	if shared != nil {
		e.reach, what = shared.reach, shared.name
	}
	e.wording = found.body.words.likeness(old.body.words)
	e.titles = found.title.telling.likeness(old.title.telling)
	if route, _, ok := shareRoute(found.routes(), old.routes()); ok && e.kind < likelyKind {
		// Any two titles about one route have its words in common.
		e.titles = found.title.telling.without(route.words).likeness(old.title.telling.without(route.words))
	}
	e.open = found.open() || old.open()
	e.doubt = found.cut || old.cut || found.title.moreFaults && !coversFaults(old, found)
	if e.reach == wholeSite {
		e.place = unplaced
		e.doubt = e.doubt || strangers(found, old) && e.wording < someWording
		return e, what, ""
	}
	e.place, where = comparePlace(found, old, e.reach)
	e.doubt = e.doubt || strangers(found, old) && e.wording < closeWording || e.reach == placeOrSite && found.general() != old.general() && len(found.title.subject) > 0 && len(old.title.subject) > 0
	e.doubt = e.doubt || detailsDiffer(found, old, shared) || (e.reach == onePlace || e.reach == vague) && coversMore(found, old)
	return e, what, where
}

func (e evidence) verdict() Verdict {
	switch {
	case e.joins() && !e.doubt:
		return Same
	case e.joins() || e.suggests():
		return Possibly
	}
	return Different
}

func (e evidence) joins() bool {
	switch {
	case e.reach == wholeSite:
		return e.kind == sameKind || e.kind == likelyKind && e.wording >= closeWording && e.titles >= closeTitles
	case e.kind == sameKind:
		return e.place >= sameFeature
	case e.kind == likelyKind:
		return e.place == sameRoute && e.wording >= someWording || e.place == sameFeature && e.wording >= closeWording
	case e.kind >= unknownKind:
		return e.place == sameRoute && e.wording >= closeWording && e.titles >= closeTitles
	}
	return false
}

func (e evidence) suggests() bool {
	switch {
	case e.reach == wholeSite:
		return e.kind >= likelyKind || e.kind == relatedKind && (e.open || e.wording >= closeWording && e.titles >= closeTitles)
	case e.kind >= likelyKind:
		return e.place >= sameFeature || e.place >= unplaced && e.wording >= someWording || e.place == nearby && e.titles >= closeTitles ||
			e.place == unplaced && e.reach == placeOrSite
	case e.kind == relatedKind:
		return e.place >= sameFeature || e.place >= unplaced && e.wording >= closeWording
	case e.kind == unknownKind:
		return e.place >= unplaced && e.wording >= someWording && e.titles >= closeTitles || e.place >= sameFeature && e.wording >= closeWording && e.titles >= someTitles
	}
	return false
}

func (e evidence) firm() bool { return e.kind == sameKind && e.wording >= closeWording }

func (e evidence) score() int {
	place := e.place
	if e.reach == wholeSite {
		place = sameFeature
	}
	return 10*int(e.kind) + 10*int(place) + e.wording + e.titles/3
}

// sameWords says whether the titles differ only in punctuation, order or a severity tag, and the texts agree on the route.
func sameWords(a, b *Traits) bool {
	if len(a.title.all) == 0 || !slices.Equal(a.title.all, b.title.all) || a.cut || b.cut {
		return false
	}
	if w := a.title.weakness; w != nil && w.reach == wholeSite || !a.sureOfRoute() || !b.sureOfRoute() {
		return true
	}
	_, _, shared := shareRoute(a.routes(), b.routes())
	return shared
}

// twins says whether two titles are one but for a number, a route or a parameter.
func twins(a, b *heading) bool {
	sameFrame := a.weakness == b.weakness && slices.Equal(a.subject, b.subject)
	if !slices.Equal(a.numbers, b.numbers) && slices.Equal(a.plain, b.plain) {
		return true
	}
	if _, _, shared := shareRoute(a.routes, b.routes); !shared && len(a.routes) > 0 && len(b.routes) > 0 {
		return sameFrame && (a.weakness == nil || a.weakness.reach != wholeSite && a.weakness.reach != oneFeature)
	}
	return a.parameters.disjoint(b.parameters) && swapsOneWord(a, b)
}

// swapsOneWord says whether two titles are one but for a word of the subject.
func swapsOneWord(a, b *heading) bool {
	return len(a.all) == len(b.all) && a.all.shared(b.all) == len(a.all)-1 && newSet(a.subject).crosses(newSet(b.subject))
}
