package plan

// This file answers a comment that is almost a command. Tickets also have paths and other bots' commands
// at the start of a line, so it takes only what is very close to one of ours.

import (
	"strings"

	"github.com/findingsync/findingsync/internal/compose"
)

// longestMiss is the length of the longest word that is compared with the verbs.
const longestMiss = 20

// nearMiss returns the verb that a comment's first line misspells, or nothing.
func nearMiss(line string) Verb {
	if !strings.HasPrefix(strings.TrimSpace(line), "/") {
		return ""
	}
	words := splitWords(line)
	first := bareWord(words[0])
	word, ok := letters(first)
	if !ok || ruleFor(Verb(first)).verb != "" || first == "/stats" {
		return ""
	}
	for _, rule := range commandRules {
		verb, _ := letters(string(rule.verb))
		spaced := len(words) > 1 && first+"-"+bareWord(words[1]) == string(rule.verb)
		// A question takes no more words, so "/statuses returns 500" is about a path.
		mayBeTypo := rule.by != anyone || len(words) == 1
		if word == verb || spaced || mayBeTypo && withinEdits(word, verb, typosAllowed(verb)) {
			return rule.verb
		}
	}
	return ""
}

// letters returns a word without its slash, hyphens and underscores. It reports false if it has anything else but letters.
func letters(word string) (string, bool) {
	word = strings.Map(func(r rune) rune {
		if strings.ContainsRune("-_–—", r) {
			return -1
		}
		return r
	}, strings.TrimPrefix(word, "/"))
	return word, len(word) <= longestMiss && !strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' })
}

// typosAllowed is small for a short verb, which many other words are close to.
func typosAllowed(verb string) int {
	switch {
	case len(verb) >= 10:
		return 2
	case len(verb) >= 5:
		return 1
	}
	return 0
}

// withinEdits reports whether at most n letters must be added, dropped, changed or swapped to turn a into b.
func withinEdits(a, b string, n int) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	if a == "" || b == "" || n == 0 {
		return len(a)+len(b) <= n
	}
	swapped := len(a) > 1 && len(b) > 1 && a[0] == b[1] && a[1] == b[0]
	return withinEdits(a[1:], b, n-1) || withinEdits(a, b[1:], n-1) || withinEdits(a[1:], b[1:], n-1) || swapped && withinEdits(a[2:], b[2:], n-1)
}

func answerNearMiss(p *planner, e entry) {
	if verb := nearMiss(e.Text); verb != "" {
		p.note(CommandRefused, replyCause(e.Key),
			compose.Say("**Not done:** the comment by %s is not a command. If `%s` was meant, write that in a new comment.", e.actorName(), ruleFor(verb).spelling()))
	}
}
