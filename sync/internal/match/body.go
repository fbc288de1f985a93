package match

import (
	"cmp"
	"slices"
	"strings"
)

// A body is what a finding says below its title.
type body struct {
	// cause is the weakness that the description names, if the title names none for sure.
	cause *weakness
	// named are all the weaknesses that the description's start names, if the title leaves the cause open.
	named []*weakness
	// routes are the title's, or else those of the first sentence that names any, and mentioned are all that were seen.
	routes, mentioned []route
	// guessed says that the route is only in the proof, and may be the wrong one.
	guessed bool
	// outline is a hash of the description, or else the proof, without the title, which a template may repeat.
	outline uint32
	// methods are the HTTP methods that the description names.
	methods set
	// parameters are those that the description starts by naming.
	parameters set
	// opening has the words of the description's start, and words those of all that was read.
	opening, words set
}

func readBody(text Text, title *heading) (b body) {
	description, proof := clip(text.Description, descriptionBytes), clip(text.PoC, proofBytes)
	words := split(description)
	opening := openingOf(words)
	described := findRoutes(description)
	b = readFault(text, opening, described, title)
	for _, r := range slices.Concat(described, provedRoutes(text, title)) {
		b.mentioned = addRoute(b.mentioned, r)
	}
	b.outline = hash(strings.Replace(cmp.Or(description, proof), text.Title, "", 1))
	b.methods = findMethods(words)
	b.parameters = findParameters(opening)
	b.words = newSet(append(meanings(words), meanings(split(clip(text.Remediation, remediationBytes)))...))
	return b
}

// readFault reads the part of a body that says what the fault is and where, which is all that Keys needs.
// Described has the routes of the description.
func readFault(text Text, opening []word, described []route, title *heading) (b body) {
	if title.open() {
		b.named = namedIn(sentences(opening))
		b.cause = title.causeAmong(b.named)
	}
	b.opening = newSet(meanings(opening))
	if title.namesRoute() {
		b.routes = completed(title.routes, described)
		return b
	}
	b.routes = leadingRoutes(clip(text.Description, descriptionBytes), described, title)
	if operations := findOperations(opening); len(b.routes) == 0 && len(operations) > 0 {
		b.routes = operations[:1]
	}
	if len(b.routes) == 0 {
		b.takeProved(provedRoutes(text, title), newSet(title.subject))
	}
	return b
}

// provedRoutes returns the routes of a proof. It starts by making an account and logging in, whatever it proves, so those are left out.
func provedRoutes(text Text, title *heading) []route {
	subject := newSet(title.subject)
	return slices.DeleteFunc(findRoutes(clip(text.PoC, proofBytes)), func(r route) bool { return r.source || r.fit(setupWords) > 0 && r.fit(subject) == 0 })
}

// takeProved takes the route of a proof that has most words of the title and the description's start.
// It is a guess if another route of the proof fits as well.
func (b *body) takeProved(proved []route, subject set) {
	if len(proved) == 0 {
		return
	}
	fit := func(r route) int { return 2*r.fit(subject) + r.fit(b.opening) }
	best := slices.MaxFunc(proved, func(x, y route) int { return fit(x) - fit(y) })
	b.routes = []route{best}
	b.guessed = slices.ContainsFunc(proved, func(r route) bool { return !r.same(best) && fit(r) == fit(best) })
}

var setupWords = newSet(meanings(split("login register")))

func addRoute(routes []route, r route) []route {
	if slices.ContainsFunc(routes, r.same) {
		return routes
	}
	return append(routes, r)
}

// completed returns a title's routes, with the methods and ids that only the description gives.
func completed(titled, described []route) []route {
	routes := slices.Clone(titled)
	for i, r := range routes {
		at := slices.IndexFunc(described, func(d route) bool { return d.same(r) && !d.differs(r) })
		if at >= 0 && r.method == "" {
			routes[i] = described[at]
		}
	}
	return routes
}

// leadingRoutes returns the URL paths of the first sentence that has any, and the further routes of a bundle.
func leadingRoutes(text string, routes []route, title *heading) (leading []route) {
	subject, bundle := newSet(title.subject), title.morePlaces || title.listed
	for _, r := range routes {
		if r.source {
			continue
		}
		if len(leading) == 0 || !endsSentence(text[leading[0].end-1:r.start]) ||
			inList(text, r) && (bundle || inList(text, leading[0])) || bundle && r.fit(subject) > 0 {
			leading = addRoute(leading, r)
		}
	}
	// Of several in one sentence, the title's words pick those that are meant.
	unfit := func(r route) bool { return r.fit(subject) == 0 }
	if fitting := slices.DeleteFunc(slices.Clone(leading), unfit); len(fitting) > 0 && !bundle {
		return fitting
	}
	return leading
}

// inList says whether a route starts an item of a list.
func inList(text string, r route) bool {
	line := text[strings.LastIndexByte(text[:r.start], '\n')+1 : r.start]
	return strings.HasPrefix(line, "- ") && strings.Trim(line, "-*` ") == r.method
}

func endsSentence(gap string) bool { return strings.Contains(gap, "\n") || strings.Contains(gap, ". ") }

func openingOf(words []word) []word {
	size := 0
	for i, w := range words {
		if size += len(w.gap) + len(w.text); size > openingBytes {
			return words[:i]
		}
	}
	return words
}

func sentences(words []word) (all [][]word) {
	start := 0
	for i, w := range words {
		if endsSentence(w.gap) {
			all, start = append(all, words[start:i]), i
		}
	}
	return append(all, words[start:])
}
