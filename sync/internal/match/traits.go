package match

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// Text is a finding's text, already redacted. It may be of any size: only the start of each part is read.
type Text struct{ Title, Description, PoC, Impact, Remediation string }

// How many bytes of each part are read.
const (
	titleBytes       = 512
	descriptionBytes = 1600
	proofBytes       = 1200
	remediationBytes = 300
	// openingBytes is the part of a description that is taken to say what the fault is.
	openingBytes = 400
)

// Traits is what the matcher keeps of a finding. It holds on to none of the Text's memory.
type Traits struct {
	title heading
	body  body
	// cut says that the title was too long to read to its end.
	cut bool
}

// A body is what a finding says below its title.
type body struct {
	// cause is the first weakness that the description names.
	cause *weakness
	// routes are those of the first sentence that names any, and mentioned are all that were seen.
	routes, mentioned []route
	// guessed says that the route is merely the proof's first.
	guessed bool
	// parameters are those that the description starts by naming.
	parameters set
	// opening has the words of the description's start, and words those of all that was read.
	opening, words set
}

// Describe reads a finding.
func Describe(text Text) Traits {
	title := readHeading(clip(text.Title, titleBytes))
	return Traits{title: title, body: readBody(text, &title), cut: len(text.Title) > titleBytes}
}

func readBody(text Text, title *heading) (b body) {
	subject := newSet(title.subject)
	description := clip(text.Description, descriptionBytes)
	words := split(description)
	opening := openingOf(words)
	b.cause = firstCause(sentences(opening), title.weakness)
	b.parameters = findParameters(opening)
	b.opening = newSet(meanings(opening))
	b.words = newSet(append(meanings(words), meanings(split(clip(text.Remediation, remediationBytes)))...))

	described, proved := findRoutes(description), findRoutes(clip(text.PoC, proofBytes))
	b.routes = leadingRoutes(description, described)
	if len(b.routes) == 0 {
		operations := findOperations(opening)
		b.routes = operations[:min(1, len(operations))]
	}
	// A proof starts by making an account and logging in, whatever it proves.
	proved = slices.DeleteFunc(proved, func(r route) bool { return r.source || r.fit(setupWords) > 0 && r.fit(subject) == 0 })
	for _, r := range append(described, proved...) {
		if !slices.ContainsFunc(b.mentioned, r.same) {
			b.mentioned = append(b.mentioned, r)
		}
	}
	// The title's words pick the route, unless they fit the leading one.
	if !slices.ContainsFunc(b.routes, func(r route) bool { return r.fit(subject) > 0 }) {
		best := 0
		for _, r := range b.mentioned {
			// One word of a long subject may be chance.
			if fit := r.fit(subject); fit > best && !r.source && 3*fit >= len(subject) {
				best, b.routes = fit, []route{r}
			}
		}
	}
	// A bundle's routes are often listed one to a line.
	if title.morePlaces || len(b.routes) > 0 && inList(description, b.routes[0]) {
		for _, r := range described {
			if !r.source && !slices.ContainsFunc(b.routes, r.same) && (inList(description, r) || title.morePlaces && r.fit(subject) > 0) {
				b.routes = append(b.routes, r)
			}
		}
	}
	if len(b.routes) == 0 && len(proved) > 0 {
		b.routes, b.guessed = []route{proved[0]}, true
	}
	return b
}

var setupWords = newSet(meanings(split("login register")))

// leadingRoutes returns the URL paths of the first sentence that has any.
func leadingRoutes(text string, routes []route) (leading []route) {
	for _, r := range routes {
		if len(leading) > 0 && endsSentence(text[leading[0].end-1:r.start]) {
			break
		}
		if !r.source && !slices.ContainsFunc(leading, r.same) {
			leading = append(leading, r)
		}
	}
	return leading
}

// inList says whether a route starts an item of a list.
func inList(text string, r route) bool {
	line := text[strings.LastIndexByte(text[:min(r.start, len(text))], '\n')+1 : min(r.start, len(text))]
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

// clip returns at most so many bytes of a text, without cutting a character in two.
func clip(text string, size int) string {
	if len(text) <= size {
		return text
	}
	for size > 0 && !utf8.RuneStart(text[size]) {
		size--
	}
	return text[:size]
}

// weakness returns the title's weakness, or the description's if the title names only an effect. It may be nil.
func (t *Traits) weakness() *weakness {
	if w := t.title.weakness; w != nil && w.reach != vague || t.body.cause == nil {
		return w
	}
	return t.body.cause
}

// routes returns the routes that the fault is on.
func (t *Traits) routes() []route {
	if len(t.title.routes) > 0 && !t.title.routes[0].source {
		return t.title.routes
	}
	return t.body.routes
}

// placeWords returns the words that say where the fault is, the most telling first.
func (t *Traits) placeWords() []uint32 {
	words := slices.Clone(t.title.subject)
	if t.sureOfRoute() {
		for _, r := range t.routes() {
			words = append(words, r.words...)
		}
	} else if len(words) == 0 && len(t.body.mentioned) > 0 {
		words = t.body.mentioned[0].words
	}
	return words
}

func (t *Traits) sureOfRoute() bool {
	return len(t.title.routes) > 0 && !t.title.routes[0].source || len(t.body.routes) > 0 && !t.body.guessed
}
