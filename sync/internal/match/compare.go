package match

import (
	"math"
	"slices"
)

// A judgement is the result of comparing a new finding with an old one.
type judgement struct {
	sameness Sameness
	// score ranks the candidates that have one sameness.
	score int
	// firm says that the evidence is enough to join a bug that another finding of the session has joined.
	firm bool
	// loose says that the evidence is too little even to suggest a bug that another finding of the session has joined.
	loose bool
	// byWords says that the place was matched by its words, which may fit several routes.
	byWords bool
	// undecided says that the two are on one route, and that their weaknesses are not known to differ.
	undecided bool
	reason    string
}

// compare tries the sure signs first, then weighs the evidence, and last looks for a doubt.
// It takes its findings by value, since it may set their bodies aside.
func compare(found, old Traits) judgement {
	cves := found.title.names.cves
	switch {
	case found.title.names.conflict(old.title.names) || twins(&found.title, &old.title):
		return judgement{}
	case sameWords(&found, &old):
		return judgement{sameness: Same, score: math.MaxInt, firm: true, reason: "The titles have the same words"}
	case len(cves) > 0 && cves.shared(old.title.names.cves) == len(cves):
		return judgement{sameness: Same, score: math.MaxInt - 1, firm: true, reason: "The titles name the same CVE"}
	}
	if templated(&found, &old) {
		found.body, old.body = body{}, body{}
	}
	e := weigh(&found, &old)
	if e.kind == otherKind || e.place == elsewhere || apart(&found, &old, e) {
		return judgement{}
	}
	j := judgement{
		sameness: e.sameness(), score: e.score(), firm: e.firm(), loose: e.loose(), reason: e.name,
		byWords: e.place <= sameFeature && e.reach == onePlace,
	}
	if j.sameness == Different && e.place == sameRoute && (e.kind == relatedKind || e.kind == unknownKind) {
		j.undecided = true
		if found.parameters().shared(old.parameters()) > 0 {
			j.sameness = Possibly
		}
	}
	if j.sameness == Same && doubtful(&found, &old, e) {
		j.sameness = Possibly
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
