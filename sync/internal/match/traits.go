package match

import (
	"cmp"
	"slices"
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

// Describe reads a finding.
func Describe(text Text) Traits {
	title := readHeading(clip(text.Title, titleBytes))
	return Traits{title: title, body: readBody(text, &title), cut: len(text.Title) > titleBytes}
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
	return cmp.Or(t.body.cause, t.title.weakness)
}

// routes returns the routes that the fault is on.
func (t *Traits) routes() []route {
	if len(t.body.routes) == 0 && t.title.namesRoute() {
		return t.title.routes
	}
	return t.body.routes
}

func (t *Traits) routeWords() (words []uint32) {
	for _, r := range t.routes() {
		words = append(words, r.words...)
	}
	return words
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

// severalPlaces says whether a title is about more than one place. "And" more often lists effects or data,
// so it counts only in a short subject, and not if the text knows of just one route.
func (t *Traits) severalPlaces() bool {
	listsPlaces := t.title.listed && len(t.title.subject) <= 4 && t.title.roles&isRead == 0
	return t.title.morePlaces || listsPlaces && len(t.body.mentioned) != 1
}

func (t *Traits) sureOfRoute() bool {
	return t.title.namesRoute() || len(t.body.routes) > 0 && !t.body.guessed
}
