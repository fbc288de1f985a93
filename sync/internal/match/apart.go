package match

import "slices"

// This file has the signs that two findings are different bugs, however alike their words.

// twins says whether two titles are one but for a number, a route or a parameter, or for any word if they name no weakness.
func twins(a, b *heading) bool {
	if !slices.Equal(a.numbers, b.numbers) && slices.Equal(a.plain, b.plain) {
		return true
	}
	x, y := newSet(a.subject), newSet(b.subject)
	_, _, shared := shareRoute(a.routes, b.routes)
	switch {
	case len(a.routes) > 0 && len(b.routes) > 0 && !shared && !butForBase(a.routes, b.routes):
		w := a.weakness
		ignoresRoutes := w != nil && (w.reach == wholeSite || w.reach == oneFeature && oneFlow(a.routes, b.routes))
		return w == b.weakness && slices.Equal(x, y) && !ignoresRoutes
	case len(a.routes)+len(b.routes) == 0 && a.weakness == b.weakness && a.numbers.disjoint(b.numbers) &&
		x.crosses(y) && slices.Equal(x.without(a.numbers), y.without(b.numbers)):
		return true
	}
	return a.weakness == nil && b.weakness == nil && differInOneWord(a, b) || a.parameters.disjoint(b.parameters) && swapsOneWord(a, b)
}

// swapsOneWord says whether two titles are one but for a word of the subject.
func swapsOneWord(a, b *heading) bool {
	return differInOneWord(a, b) && newSet(a.subject).crosses(newSet(b.subject))
}

func differInOneWord(a, b *heading) bool {
	return len(a.all) == len(b.all) && a.all.shared(b.all) == len(a.all)-1
}

// apart has the signs that depend on the weakness and the texts.
func apart(a, b *Traits, e evidence) bool {
	switch {
	case e.untold:
		return swapsOneWord(&a.title, &b.title)
	case e.family == familyAccess:
		// Each handler makes its own check.
		return otherMethod(a, b)
	case e.name == verboseErrors:
		// One route's careless error is seldom the whole application's.
		return (a.general() != b.general() || e.kind < inferredKind) && e.likeness < strong
	}
	return false
}

// otherMethod says whether two findings name just one route, each with a method that the other never mentions.
func otherMethod(a, b *Traits) bool {
	if len(a.routes()) != 1 || len(b.routes()) != 1 {
		return false
	}
	mine, theirs := a.routes()[0], b.routes()[0]
	return mine.same(theirs) && mine.otherMethod(theirs) && !a.body.methods.has(hash(theirs.method)) && !b.body.methods.has(hash(mine.method))
}
