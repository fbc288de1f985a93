package match

import "slices"

// Degrees of likeness, in percent of two findings' words. Most unrelated findings of one application have under 10.
const (
	always = 0
	faint  = 12
	fair   = 20
	strong = 34
	never  = 101
)

// A bar is the likeness that two findings need for each sameness.
type bar struct{ same, possibly int }

// bars decides the sameness: the surer the weakness and the place, the less alike the words need be.
// Two findings whose kinship and nearness are not listed are different.
var bars = map[kinship]map[nearness]bar{
	sameKind: {
		everywhere:  {always, always},
		sameRoute:   {always, always},
		sameFeature: {always, always},
		nearby:      {strong, faint},
		linkedRoute: {never, fair},
		baseLeftOut: {never, always},
		unplaced:    {never, faint},
	},
	inferredKind: {
		everywhere:  {faint, always},
		sameRoute:   {always, always},
		sameFeature: {faint, always},
		nearby:      {never, faint},
		linkedRoute: {never, strong},
		baseLeftOut: {never, faint},
		unplaced:    {never, fair},
	},
	likelyKind: {
		everywhere:  {never, always},
		sameRoute:   {strong, always},
		sameFeature: {strong, faint},
		nearby:      {never, fair},
		linkedRoute: {never, strong},
		unplaced:    {never, strong},
	},
	relatedKind: {
		everywhere:  {never, strong},
		sameRoute:   {never, fair},
		sameFeature: {never, fair},
		nearby:      {never, strong},
	},
	unknownKind: {
		everywhere:  {never, strong},
		sameRoute:   {never, fair},
		sameFeature: {never, fair},
		nearby:      {never, strong},
		unplaced:    {never, strong},
	},
	unsureKind: {
		sameRoute:   {never, strong},
		sameFeature: {never, strong},
	},
}

// evidence is what two findings have in common.
type evidence struct {
	kind  kinship
	place nearness
	// weakness is the one that best describes both.
	*weakness
	// likeness says how alike the words are: the texts count for three quarters, and the titles for one.
	likeness int
	// untold says that a finding has no text but its title. The titles then count for half.
	untold bool
}

// unnamed stands in for a weakness that two findings do not share.
var unnamed = &weakness{name: "Similar wording", reach: vague}

func weigh(found, old *Traits) (e evidence) {
	e.kind, e.weakness = compareWeakness(found, old)
	if e.kind == otherKind {
		return e
	}
	// Any two findings of one route, or under one base path, have its words in common.
	theirs := old.routeWords()
	common := slices.DeleteFunc(found.routeWords(), func(word uint32) bool { return !slices.Contains(theirs, word) })
	texts := found.body.words.without(common).likeness(old.body.words.without(common))
	titles := found.title.telling.without(common).likeness(old.title.telling.without(common))
	e.likeness = (3*texts + titles) / 4
	if e.untold = len(found.body.words) == 0 || len(old.body.words) == 0; e.untold {
		e.likeness = titles / 2
	}
	e.place = comparePlace(found, old, e.reach, texts)
	return e
}

func (e evidence) sameness() Sameness {
	bar, listed := bars[e.kind][e.place]
	// Titles alone cannot make up for a place that is only near.
	tooThin := e.untold && e.place < sameFeature
	switch {
	case !listed || e.likeness < bar.possibly:
		return Different
	case e.likeness < bar.same || tooThin:
		return Possibly
	}
	return Same
}

func (e evidence) firm() bool {
	return e.kind == sameKind && (e.place == sameRoute || e.reach != onePlace && e.likeness >= fair)
}

func (e evidence) loose() bool {
	return e.kind < inferredKind && e.place != everywhere && e.sameness() != Same
}

func (e evidence) score() int { return 10*int(e.kind) + 10*int(e.place) + e.likeness }
