package match

import "slices"

// compareFeatures compares places by their words, so that "the order export" is /api/orders/export.
func compareFeatures(a, b *Traits, likeness int) nearness {
	x, y := newSet(a.placeWords()), newSet(b.placeWords())
	named := len(x) > 0 && len(y) > 0
	switch {
	case named && !x.crosses(y) && a.knows(b, likeness) && b.knows(a, likeness) && !a.onlyUsers(b) && !b.onlyUsers(a):
		return sameFeature
	case len(x) == 0 && len(y) > 1 && a.opensWith(b), len(y) == 0 && len(x) > 1 && b.opensWith(a):
		return sameFeature
	case x.shared(y) > 0 || a.opensWith(b) || b.opensWith(a):
		return nearby
	case !named:
		return unplaced
	}
	return elsewhere
}

// opensWith says whether a finding's description starts by naming the other's place.
func (t *Traits) opensWith(other *Traits) bool {
	words := newSet(other.title.subject)
	if other.sureOfRoute() {
		words = newSet(other.routes()[0].lastWords())
	}
	return len(words) > 0 && words.shared(t.body.opening) == len(words)
}

// knows says whether a finding uses most of the words with which the other's title names its place.
// Half will do if the two are worded somewhat alike.
func (t *Traits) knows(other *Traits, likeness int) bool {
	words := newSet(other.title.subject).without(other.title.parameters)
	unused := len(slices.DeleteFunc(slices.Clone(words), t.uses))
	return unused == 0 || 2*unused < len(words) || 2*unused == len(words) && likeness >= fair
}

var userWord = hash("user")

// onlyUsers tells "the user search" from "the order search". Elsewhere "user" is filler, since every finding has it.
func (t *Traits) onlyUsers(other *Traits) bool {
	aboutUsers := func(t *Traits) bool {
		return t.title.plain.has(userWord) || t.sureOfRoute() && slices.Contains(t.routes()[0].segments, userWord)
	}
	return aboutUsers(t) && !aboutUsers(other) && !t.usesAll(newSet(other.placeWords()).without(other.title.parameters))
}

// uses says whether a finding has a word anywhere in what was read.
func (t *Traits) uses(word uint32) bool {
	return t.body.words.has(word) || t.title.telling.has(word) || slices.Contains(t.title.subject, word) ||
		slices.ContainsFunc(t.routes(), func(r route) bool { return slices.Contains(r.words, word) })
}

func (t *Traits) usesAll(words set) bool {
	return !slices.ContainsFunc(words, func(word uint32) bool { return !t.uses(word) })
}
