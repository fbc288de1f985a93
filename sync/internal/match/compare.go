package match

import "slices"

// A judgement is the result of comparing two findings.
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

// agreement is how well two findings agree on the weakness, or on the place.
type agreement int

const (
	conflict agreement = iota
	silent
	partly
	agreed
)

func compare(a, b Traits) judgement {
	if a.title.names.crosses(b.title.names) || twins(&a.title, &b.title) {
		return judgement{}
	}
	if len(a.title.all) > 0 && slices.Equal(a.title.all, b.title.all) && !a.cut && !b.cut {
		if _, _, ok := shareRoute(a.routes(), b.routes()); ok || len(a.routes()) == 0 || len(b.routes()) == 0 || a.weakness() != nil && a.weakness().reach == wholeSite {
			return judgement{verdict: Same, score: 1000, firm: true, what: "The titles have the same words"}
		}
	}
	// Text that two findings share word for word is a template, and says nothing of either.
	if a.body.words.likeness(b.body.words) >= 90 || len(a.body.words)+len(b.body.words) == 0 {
		a.body, b.body = body{}, body{}
	}
	wa, wb := a.weakness(), b.weakness()
	if wa == nil || wb == nil {
		return judgement{}
	}
	kind := compareWeakness(&a, &b)
	place, where := comparePlace(&a, &b)
	wording := a.body.words.likeness(b.body.words)
	j := judgement{what: wb.name, where: where, score: 30*int(kind) + 30*int(place) + wording + a.title.plain.likeness(b.title.plain)/3}
	switch {
	case kind == agreed && wa.reach == wholeSite:
		j.verdict, j.where = Same, ""
	case kind == agreed && place == agreed && wa.reach != vague:
		j.verdict = Same
	case kind == agreed && (place >= partly || place == silent && wording >= 20), kind == partly && (place == agreed || wa.reach == wholeSite || wb.reach == wholeSite):
		j.verdict = Possibly
	}
	if j.verdict == Same && (a.title.bundle || b.title.bundle || a.cut || b.cut) {
		j.verdict = Possibly
	}
	j.firm = wording >= 40
	return j
}

// twins says whether two titles are one but for a number, a route or a parameter.
func twins(a, b *heading) bool {
	if !slices.Equal(a.numbers, b.numbers) && slices.Equal(a.plain, b.plain) {
		return true
	}
	if _, _, shared := shareRoute(a.routes, b.routes); !shared && len(a.routes) > 0 && len(b.routes) > 0 {
		return a.weakness == b.weakness && slices.Equal(a.subject, b.subject) && (a.weakness == nil || a.weakness.reach != wholeSite)
	}
	if !slices.Equal(newSet(a.subject), newSet(b.subject)) {
		return a.parameters.disjoint(b.parameters) && len(a.all) == len(b.all) && a.all.shared(b.all) == len(a.all)-1
	}
	return false
}

func compareWeakness(a, b *Traits) agreement {
	wa, wb := a.weakness(), b.weakness()
	switch {
	case wa == wb, wa.family == familyAccess && wb.family == familyAccess && wa.reach != vague && wb.reach != vague:
		if ra, rb := a.title.roles&(isStored|isReflected), b.title.roles&(isStored|isReflected); wa.family == familyXSS && ra != 0 && rb != 0 && ra != rb {
			return partly
		}
		return agreed
	case slices.Contains(a.title.others, wb) || slices.Contains(b.title.others, wa):
		return partly
	case wa.family == wb.family && (wa.reach != wholeSite || wb.reach != wholeSite):
		return partly
	}
	return conflict
}

func comparePlace(a, b *Traits) (agreement, string) {
	ra, rb := a.routes(), b.routes()
	mine, theirs, shared := shareRoute(ra, rb)
	if !shared && a.sureOfRoute() && b.sureOfRoute() && ra[0].screen == rb[0].screen && a.weakness().reach != oneThing {
		_, _, ab := shareRoute(ra, b.body.mentioned)
		_, _, ba := shareRoute(rb, a.body.mentioned)
		if (ab || ba || newSet(a.placeWords()).likeness(newSet(b.placeWords())) >= 70) && (len(a.title.routes) == 0 || len(b.title.routes) == 0) {
			return partly, rb[0].String()
		}
		return conflict, ""
	}
	if shared && a.weakness().reach != oneThing {
		if mine.method != "" && theirs.method != "" && mine.method != theirs.method || mine.version != theirs.version && mine.version != 0 && theirs.version != 0 ||
			a.title.parameters.disjoint(b.title.parameters) || len(ra) != len(rb) {
			return partly, theirs.String()
		}
		return agreed, theirs.String()
	}
	where := b.title.place
	if len(rb) > 0 {
		where = rb[0].String()
	} else if len(ra) > 0 {
		where = ra[0].String()
	}
	pa, pb := newSet(a.placeWords()), newSet(b.placeWords())
	switch {
	case len(pa) == 0 || len(pb) == 0:
		return silent, ""
	case !pa.crosses(pb):
		return agreed, where
	case pa.shared(pb) > 0:
		return partly, where
	}
	return conflict, ""
}
