package plan

import (
	"strings"
	"time"
	"unicode"
)

// Verb is a command that an approver can give in a comment.
type Verb string

// The commands.
const (
	VerbRetest        Verb = "/retest"
	VerbVerified      Verb = "/verified"
	VerbNotFixed      Verb = "/not-fixed"
	VerbFalsePositive Verb = "/false-positive"
	VerbAcceptRisk    Verb = "/accept-risk"
)

const maxReason = 500 // characters

// Command is the first line of a comment, read as a command.
type Command struct {
	Verb   Verb
	Until  time.Time
	Reason string
	// Fault says why the command cannot be carried out as written.
	Fault string
}

// ParseCommand reports false for a line that is no command.
func ParseCommand(line string) (Command, bool) {
	words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	if len(words) == 0 {
		return Command{}, false
	}
	c := Command{Verb: Verb(strings.TrimRight(strings.ToLower(words[0]), ":,.!"))}
	words = words[1:]
	switch c.Verb {
	case VerbRetest, VerbVerified, VerbNotFixed, VerbFalsePositive:
	case VerbAcceptRisk:
		if len(words) > 0 && strings.EqualFold(strings.TrimRight(words[0], ":"), "until") {
			var err error
			if c.Until, err = time.Parse(time.DateOnly, strings.TrimRight(strings.Join(words[1:min(2, len(words))], ""), ":,.;")); err != nil {
				return Command{Verb: c.Verb, Fault: "the date after \"until\" must be written as YYYY-MM-DD"}, true
			}
			words = words[2:]
		}
	default:
		return Command{}, false
	}
	reason := []rune(strings.TrimLeft(strings.Join(words, " "), "-–—: "))
	if c.Reason = string(reason); len(reason) > maxReason {
		c.Reason = string(reason[:maxReason]) + "…"
	}
	if c.Reason == "" && (c.Verb == VerbAcceptRisk || c.Verb == VerbFalsePositive) {
		c.Fault = "it needs a reason, on the same line"
	}
	return c, true
}
