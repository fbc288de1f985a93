package match

import (
	"math/bits"
	"regexp"
	"slices"
	"strings"
)

// A heading is what a finding's title says.
type heading struct {
	// all has every word but a severity tag, and plain has those without digits.
	all, plain set
	// telling has the meanings of the words that are not filler.
	telling  set
	weakness *weakness
	// others are the further weaknesses that the title names.
	others []*weakness
	// subject has the words that say where the fault is, in order.
	subject []uint32
	routes  []route
	// numbers has the words with digits.
	numbers    set
	names      identifiers
	parameters set
	roles      role
	// moreFaults and morePlaces say that the title is that of a bundle.
	moreFaults, morePlaces bool
	// place is the subject as it was written.
	place string
}

const severities = `(?:severity:? *)?(?:critical|high|medium|moderate|low|info|informational|p[0-4])(?: severity| risk)?`

var (
	// tags matches a severity at either end of a title, and a report's own numbering.
	tags = regexp.MustCompile(`(?i)^\W*` + severities + `(?: *[\]):|*]| +[-–—])|(?:[\[(|,:]| [-–—]) *` + severities + `\W*$|^\W*(?:[a-z]+-)?(?:vuln|f|find|finding)-\d+[\]:]`)
)

func readHeading(title string) heading {
	title = withoutTags(title)
	var h heading
	var all, plain, numbers []uint32
	every := split(title)
	h.telling = newSet(meanings(every))
	for _, w := range every {
		all = append(all, hash(strings.ToLower(w.text)))
		if !hasDigit(w.text) {
			plain = append(plain, hash(w.stem))
		} else if !w.is(isTerm) || isDigit(w.text[len(w.text)-1]) && isDigit(w.text[0]) {
			numbers = append(numbers, hash(strings.ToLower(w.text)))
		}
	}
	h.all, h.plain, h.numbers = newSet(all), newSet(plain), newSet(numbers)
	h.routes = findRoutes(title)
	h.names = findIdentifiers(title, h.routes)

	// The words of a route do not name a weakness: /cors-test may have any fault.
	prose := []byte(title)
	for _, r := range h.routes {
		for i := r.start; i < r.end; i++ {
			prose[i] = ' '
		}
	}
	words := split(string(prose))
	words = words[:min(len(words), maxWords)]
	h.parameters = findParameters(words)
	h.readWords(words)
	if len(h.routes) == 0 {
		h.routes = findOperations(words)
	}
	return h
}

func withoutTags(title string) string {
	// Most titles have no such punctuation, and the pattern is slow.
	if strings.ContainsAny(title, "[]():|*,–—") || strings.Contains(title, " -") {
		return tags.ReplaceAllString(title, " ")
	}
	return title
}

// readWords finds the weakness, and takes the other words for the subject.
func (h *heading) readWords(words []word) {
	head := headOf(words)
	found := mentions(words)
	rank := func(m mention) (n int) {
		if m.weakness().reach == vague {
			n += 2
		}
		if m.words&^head != 0 {
			n++
		}
		return n
	}
	slices.SortStableFunc(found, func(a, b mention) int { return rank(a) - rank(b) })

	var named uint64
	for i, m := range found {
		switch w := m.weakness(); {
		case i == 0:
			h.weakness = w
		case m.words&^found[0].words == 0:
		case w.family == familyAccess && h.weakness.family != familyAccess && specific(w) && !joined(words, found[0].words, m.words):
			// "Unauthenticated" and the like only say who can use the other fault.
		default:
			h.others = append(h.others, w)
			sibling := w.family == h.weakness.family
			h.moreFaults = h.moreFaults || rank(m) == 0 && !sibling && joined(words, found[0].words, m.words)
		}
		// A weakness that is named in scattered words, as in "weak reset token", leaves them to say where it is.
		if w := m.weakness(); !strings.Contains(w.says, "+") || i == 0 && w.reach != oneThing && w.family != "reset" {
			named |= m.words
		}
	}
	h.gatherSiblings()
	var place []string
	for i, w := range words {
		h.roles |= w.roles
		if head&(1<<i) != 0 {
			h.morePlaces = h.morePlaces || w.is(isPlural) || w.is(isPlace) && strings.HasSuffix(w.text, "s")
		}
		if named&(1<<i) != 0 {
			continue
		}
		if m := meanings(words[i : i+1]); head&(1<<i) != 0 && len(m) > 0 {
			h.subject = append(h.subject, m...)
			place = append(place, w.text)
		}
	}
	h.place = clip(strings.Join(place[:min(len(place), 4)], " "), 60)
}

// gatherSiblings makes the umbrella of a family the weakness, if the title names several of its members.
func (h *heading) gatherSiblings() {
	if h.weakness == nil {
		return
	}
	umbrella := umbrellaOf(h.weakness.family)
	if umbrella != nil && slices.ContainsFunc(h.others, func(w *weakness) bool { return w.family == umbrella.family && w != umbrella }) {
		h.others = append(h.others, h.weakness)
		h.weakness = umbrella
	}
}

// headOf returns a bit for each word but those that tell what the fault leads to.
func headOf(words []word) (head uint64) {
	effect := false
	for i, w := range words {
		switch {
		case i > 0 && w.is(isConsequence) && !strings.HasSuffix(w.text, "ed") && w.gap != "-", strings.Contains(w.gap, "→"), strings.Contains(w.gap, "->"):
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

// joined says whether "and" or a sign like it stands between two mentions.
func joined(words []word, a, b uint64) bool {
	b &^= a
	from := min(bits.TrailingZeros64(a), bits.TrailingZeros64(b))
	to := max(bits.Len64(a), bits.Len64(b))
	return slices.ContainsFunc(words[from+1:to], func(w word) bool { return w.is(isConjunction) || strings.ContainsAny(w.gap, "&+,") })
}
