package match

import (
	"math"
	"slices"
)

// A judgement is the result of comparing a new finding with an old one.
type judgement struct {
	verdict Verdict
	score   int
	firm    bool
	// byWords says that the place was matched by its words, which may fit several routes.
	byWords bool
	undecided bool
	reason  string
}

// compare takes its findings by value, since it may set their bodies aside.
func compare(found, old Traits) judgement {
	cves := found.title.names.cves
	switch {
	case found.title.names.conflict(old.title.names) || twins(&found.title, &old.title):
		return judgement{}
	case sameWords(&found, &old):
		return judgement{verdict: Same, score: math.MaxInt, firm: true, reason: "The titles have the same words"}
	case len(cves) > 0 && cves.shared(old.title.names.cves) == len(cves):
		return judgement{verdict: Same, score: math.MaxInt - 1, firm: true, reason: "The titles name the same CVE"}
	}
	if templated(&found, &old) {
		found.body, old.body = body{}, body{}
	}
	e := weigh(&found, &old)
	if e.name == verboseErrors && found.general() != old.general() && e.likeness < strong || e.kind == otherKind || swapsOneWord(&found.title, &old.title) && e.untold || !e.untold && e.family == familyAccess && otherMethod(&found, &old) {
		return judgement{}
	}
	j := judgement{verdict: e.verdict(), score: e.score(), firm: e.firm(), byWords: e.place <= sameFeature && e.reach == onePlace, reason: e.name}
	j.undecided = e.place == sameRoute && (e.kind == relatedKind || !specific(found.weakness()) || !specific(old.weakness()))
	if j.verdict == Different && !j.undecided {
		return judgement{}
	}
	if j.verdict == Same && doubtful(&found, &old, e) {
		j.verdict = Possibly
	}
	if place := where(&found, &old, e.reach); place != "" {
		j.reason += ", " + place
	}
	return j
}

// Texts with templateWords or more come from one template if they have templateLikeness. Two reports of one bug share less.
const templateWords, templateLikeness = 20, 90

// templated says whether two texts are one but for their titles' words. Such a text says nothing of either finding.
func templated(a, b *Traits) bool {
	if _, _, shared := shareRoute(a.body.mentioned, b.body.mentioned); !shared && len(a.body.mentioned) > 0 && len(b.body.mentioned) > 0 {
		return false
	}
	if a.body.outline == b.body.outline {
		return true
	}
	titles := slices.Concat(a.title.telling, b.title.telling)
	return len(a.body.words) >= templateWords && a.body.words.without(titles).likeness(b.body.words.without(titles)) >= templateLikeness
}

// sameWords says whether the titles differ only in punctuation, order or a severity tag, and the texts agree on the route.
func sameWords(a, b *Traits) bool {
	if len(a.title.all) == 0 || !slices.Equal(a.title.all, b.title.all) || a.cut || b.cut {
		return false
	}
	if w := a.title.weakness; w != nil && w.reach == wholeSite || !a.sureOfRoute() || !b.sureOfRoute() {
		return true
	}
	mine, theirs, shared := shareRoute(a.routes(), b.routes())
	return shared && !mine.differs(theirs)
}

// twins says whether two titles are one but for a number, a route or a parameter.
func twins(a, b *heading) bool {
	sameWeakness := a.weakness == b.weakness
	if !slices.Equal(a.numbers, b.numbers) && slices.Equal(a.plain, b.plain) {
		return true
	}
	if x, y := newSet(a.subject), newSet(b.subject); sameWeakness && len(a.routes)+len(b.routes) == 0 && a.numbers.disjoint(b.numbers) &&
		x.crosses(y) && slices.Equal(x.without(a.numbers), y.without(b.numbers)) {
		return true
	}
	if _, _, shared := shareRoute(a.routes, b.routes); !shared && len(a.routes) > 0 && len(b.routes) > 0 {
		ignoresRoutes := a.weakness != nil && (a.weakness.reach == wholeSite || a.weakness.reach == oneFeature && oneFlow(a.routes, b.routes))
		return sameWeakness && slices.Equal(a.subject, b.subject) && !ignoresRoutes
	}
	return a.weakness == nil && differInOneWord(a, b) || a.parameters.disjoint(b.parameters) && swapsOneWord(a, b)
}

// swapsOneWord says whether two titles are one but for a word of the subject.
func swapsOneWord(a, b *heading) bool {
	return differInOneWord(a, b) && newSet(a.subject).crosses(newSet(b.subject))
}

func differInOneWord(a, b *heading) bool {
	return len(a.all) == len(b.all) && a.all.shared(b.all) == len(a.all)-1
}

// otherMethod says whether each finding names one route, with a method that the other does not mention for it.
func otherMethod(a, b *Traits) bool {
	only := func(t, other *Traits) bool {
		return len(t.routes()) == 1 && t.routes()[0].method != "" && !other.body.methods.has(hash(t.routes()[0].method))
	}
	return only(a, b) && only(b, a) && a.routes()[0].same(b.routes()[0]) && a.routes()[0].method != b.routes()[0].method
}
