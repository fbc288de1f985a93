package match

import (
	"regexp"
	"slices"
	"strings"
)

// A heading is what a finding's title says.
type heading struct {
	// all has every word but a severity tag. Of them, numbers are those with digits and plain the rest.
	all, numbers, plain set
	// telling has the meanings of the words that are not filler.
	telling set
	// first has the first few of them, in order.
	first []uint32
	roles role

	// weakness is nil if the title names none, and others are the further ones that it names.
	weakness *weakness
	others   []*weakness
	// moreFaults and morePlaces say that the title is that of a bundle.
	moreFaults, morePlaces bool
	// listed says that "and" stands between words of the subject, which may then be two places.
	listed bool
	// located says that a word of the subject follows "in", "on" or the like.
	located bool

	// subject has the words that say where the fault is, in order, and place the first few as they were written.
	subject    []uint32
	place      string
	routes     []route
	parameters set
	names      identifiers
}

const severity = `(?:severity:? *)?(?:critical|high|medium|moderate|low|info|informational|p[0-4])(?: severity| risk)?`

var (
	// leadingTag matches a severity, or a report's own numbering such as "VULN-007:", at the start of a title.
	leadingTag  = regexp.MustCompile(`(?i)^\W*(?:` + severity + `(?: *[\]):|*]| +[-–—])|(?:[a-z]+-)?(?:vuln|f|find|finding)-\d+[\]:])`)
	trailingTag = regexp.MustCompile(`(?i)^[\[(|,:–—-] *` + severity + `\W*$`)
)

func readHeading(title string) (h heading) {
	title = withoutTags(title)
	words := split(title)
	h.readSpelling(words)
	h.routes = findRoutes(title)
	h.names = findIdentifiers(title, h.routes)

	// The words of a route do not name a weakness: /cors-test may have any fault.
	var parameters []uint32
	if len(h.routes) > 0 {
		prose := []byte(title)
		for _, r := range h.routes {
			if _, query, ok := strings.Cut(title[r.start:r.end], "?"); ok && !strings.Contains(r.shown, "?") {
				name, _, _ := strings.Cut(query, "=")
				parameters = append(parameters, meanings(split(name))...)
			}
			copy(prose[r.start:], strings.Repeat(" ", r.end-r.start))
		}
		words = split(string(prose))
	}
	words = words[:min(len(words), maxWords)]
	h.parameters = newSet(append(parameters, findParameters(words)...))
	if len(h.routes) == 0 {
		h.routes = findOperations(words)
	}
	head := headOf(words)
	for i, w := range words {
		h.roles |= w.roles
		plural := w.is(isPlural) && !strings.EqualFold(w.text, "multiply") && !acrossOwners(words[i:]) || w.is(isPlace) && strings.HasSuffix(w.text, "s")
		h.morePlaces = h.morePlaces || plural && head&(1<<i) != 0
	}
	spent := h.readWeaknesses(words, head)
	h.readSubject(words, head, spent)
	return h
}

// namesRoute says whether a title's first route is a URL's path, and not a source file.
func (h *heading) namesRoute() bool { return len(h.routes) > 0 && !h.routes[0].source }

// acrossOwners tells "readable across customer accounts", which is one place, from "across the application".
func acrossOwners(words []word) bool {
	return words[0].stem == "across" && slices.ContainsFunc(words[1:min(len(words), 3)], func(w word) bool { return w.is(isOwner) })
}

func withoutTags(title string) string {
	title = title[len(leadingTag.FindString(title)):]
	// A hyphen within a word, as in "sky-high", starts no tag.
	if i := strings.LastIndexAny(title, "[(|,:–—-"); i > 0 && (title[i] != '-' || title[i-1] == ' ') && trailingTag.MatchString(title[i:]) {
		return title[:i]
	}
	return title
}

func (h *heading) readSpelling(words []word) {
	var all, plain, numbers []uint32
	for _, w := range words {
		spelling := hash(strings.ToLower(w.text))
		all = append(all, spelling)
		if hasDigit(w.text) {
			numbers = append(numbers, spelling)
		} else {
			plain = append(plain, hash(w.stem))
		}
	}
	telling := meanings(words)
	h.all, h.plain, h.numbers, h.telling = newSet(all), newSet(plain), newSet(numbers), newSet(telling)
	h.first = telling[:min(len(telling), maxTerms)]
}

// headOf returns a bit for each word of the head: all of a title but the words that tell what the fault leads to.
func headOf(words []word) (head uint64) {
	effect := false
	for i, w := range words {
		switch {
		case i > 0 && w.is(isConsequence) && !strings.HasSuffix(w.text, "ed") && w.gap != "-",
			i > 0 && (strings.Contains(w.gap, "→") || strings.Contains(w.gap, "->")):
			effect = true
		case w.stem == "via" || w.stem == "through" || w.stem == "due":
			effect = false
		}
		if !effect {
			head |= 1 << i
		}
	}
	return head
}
