package match

import (
	"math/bits"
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
	roles   role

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
		plural := w.is(isPlural) || w.is(isPlace) && strings.HasSuffix(w.text, "s")
		h.morePlaces = h.morePlaces || plural && head&(1<<i) != 0
	}
	h.readSubject(words, head, h.readWeaknesses(words, head))
	return h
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
	h.all, h.plain, h.numbers, h.telling = newSet(all), newSet(plain), newSet(numbers), newSet(meanings(words))
}

// headOf returns a bit for each word but those that tell what the fault leads to.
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

// readWeaknesses prefers a specific weakness to a vague one, then one in the head, then the taxonomy's order.
// It returns the words that were spent on naming weaknesses, and so say nothing of the place.
func (h *heading) readWeaknesses(words []word, head uint64) (spent uint64) {
	// The head may go on after the effects, as in "XSS leads to theft via a readable cookie".
	start := head &^ (head + 1)
	var found []mention
	for _, among := range slices.Compact([]uint64{start, head, 1<<len(words) - 1}) {
		for _, m := range mentions(words, among) {
			if !slices.ContainsFunc(found, func(f mention) bool { return f.row == m.row }) {
				found = append(found, m)
			}
		}
	}
	if len(found) == 0 {
		return 0
	}
	main := mainOf(found, words)
	h.weakness = main.weakness()
	for _, m := range found {
		w := m.weakness()
		// Words that name a weakness only together, as in "weak reset token", also name its feature or thing.
		if !strings.Contains(w.says, "+") || m == main && w.reach != oneThing && w.reach != oneFeature && w.family != familyReset {
			spent |= m.words
		}
		bundled := specific(w) && m.words&^head == 0 && joined(words, main.words&^m.words, m.words&^main.words)
		// "Unauthenticated" only says who can use another fault, unless that fault is an exposure.
		qualifies := w.family == familyAccess && specific(w) && !bundled && h.roles&isRead == 0
		if !qualifies && (m.words&^main.words != 0 || specific(w) && w.family != h.weakness.family) {
			h.others = append(h.others, w)
			h.moreFaults = h.moreFaults || bundled && (w.family != h.weakness.family || w.family == familyCode || w.reach == wholeSite && umbrellaOf(w.family) == nil)
		}
	}
	for i, w := range words {
		if slices.Contains(features, w.meaning()) {
			spent &^= 1 << i
		}
	}
	// A title that names several of a family is about the family.
	umbrella := umbrellaOf(h.weakness.family)
	if umbrella != nil && slices.ContainsFunc(h.others, func(w *weakness) bool { return w.family == umbrella.family && w != umbrella }) {
		h.others, h.weakness = append(h.others, h.weakness), umbrella
	}
	return spent
}

// mainOf returns the first specific mention, unless that only says where another one is.
// "Stack traces in the Swagger page" is about the traces, and "IDOR in the backup download exposes files" about the IDOR.
func mainOf(found []mention, words []word) mention {
	main := found[max(0, slices.IndexFunc(found, func(m mention) bool { return specific(m.weakness()) }))]
	thing := main.weakness().reach == wholeSite || main.weakness().reach == oneThing
	for _, m := range found {
		w, end, start := m.weakness(), bits.Len64(m.words), bits.TrailingZeros64(main.words)
		leads := specific(w) && end < start && slices.ContainsFunc(words[end:start], func(w word) bool { return w.stem == "in" || w.stem == "on" || w.stem == "expos" })
		// "No authentication on the Swagger page", though, is how reporters say that it is exposed.
		if leads && (w.family == familyAccess && !adjacent(main.words) || w.family != familyAccess && thing) {
			return m
		}
	}
	return main
}

// joined says whether one mention ends before the other starts, with "and" or a sign like it between them.
func joined(words []word, a, b uint64) bool {
	from, to := bits.Len64(min(a, b)), bits.TrailingZeros64(max(a, b))
	return a != 0 && b != 0 && from <= to && slices.ContainsFunc(words[from:to+1], func(w word) bool {
		return w.is(isConjunction) || strings.ContainsAny(w.gap, "&,") || strings.Contains(w.gap, " + ")
	})
}
