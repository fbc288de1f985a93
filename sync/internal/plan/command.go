package plan

import (
	"strings"
	"time"
	"unicode"

	"github.com/findingsync/findingsync/internal/model"
)

// Verb is the first word of a command that is given in a ticket comment.
type Verb string

// The verbs.
const (
	VerbRetest        Verb = "/retest"
	VerbVerified      Verb = "/verified"
	VerbNotFixed      Verb = "/not-fixed"
	VerbFalsePositive Verb = "/false-positive"
	VerbAcceptRisk    Verb = "/accept-risk"
)

// commandRule is one row of the table of commands.
type commandRule struct {
	verb Verb
	// takesUntil allows "until YYYY-MM-DD" after the verb. The rest of the line is the reason.
	takesUntil  bool
	needsReason bool
	// allowed reports whether the comment's author may give the command.
	allowed func(*planner, entry) bool
	// status is what the findings become, and summary starts the reason that the platform is given.
	status  model.Status
	summary string
	// handle carries out a well-formed, allowed command and replies to it.
	handle func(*planner, entry, Command)
	// isNew must be set on every verb that the first release did not have. See CommandCounts.
	isNew bool
}

// commandRules is the table of commands. It is filled in init because its
// handlers read it, which Go does not allow in a variable's initializer.
var commandRules []commandRule

func init() {
	approver := (*planner).byApprover
	commandRules = []commandRule{
		{verb: VerbRetest, allowed: approver, status: model.InRetest, summary: "Retest requested", handle: retestCommand},
		{verb: VerbVerified, allowed: approver, status: model.Remediated, summary: "Fix verified", handle: decide},
		{verb: VerbNotFixed, allowed: approver, status: model.Open, summary: "Judged not fixed", handle: decide},
		{verb: VerbFalsePositive, needsReason: true, allowed: approver, status: model.FalsePositive, summary: "Judged a false positive", handle: decide},
		{verb: VerbAcceptRisk, takesUntil: true, needsReason: true, allowed: approver, status: model.AcceptedRisk, summary: "Risk accepted", handle: decide},
	}
}

// ruleFor returns a verb's row, or the zero row for a word that is no verb.
func ruleFor(verb Verb) commandRule {
	for _, rule := range commandRules {
		if rule.verb == verb {
			return rule
		}
	}
	return commandRule{}
}

// NewVerbs lists the verbs that the first release did not have.
func NewVerbs() []string {
	var verbs []string
	for _, rule := range commandRules {
		if rule.isNew {
			verbs = append(verbs, string(rule.verb))
		}
	}
	return verbs
}

// CommandCounts reports whether a command written at a time may be carried out.
// Enabled has, for each of NewVerbs, when this installation first knew it. A
// comment from before then was plain text when it was written, and stays so.
func CommandCounts(c Command, written time.Time, enabled map[string]time.Time) bool {
	if !ruleFor(c.Verb).isNew {
		return true
	}
	since, ok := enabled[string(c.Verb)]
	return ok && !written.Before(since)
}

const maxReason = 500 // characters

// Command is the first line of a comment, read as a command.
type Command struct {
	Verb   Verb
	Until  time.Time
	Reason string
	// Fault says why the command cannot be carried out as written.
	Fault string
}

// ParseCommand reads a comment's first line. It reports false if the line is no command.
func ParseCommand(line string) (Command, bool) {
	words := strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
	if len(words) == 0 {
		return Command{}, false
	}
	rule := ruleFor(Verb(strings.TrimRight(strings.ToLower(words[0]), ":,.!")))
	if rule.verb == "" {
		return Command{}, false
	}
	c := Command{Verb: rule.verb}
	words = words[1:]
	if rule.takesUntil && len(words) > 0 && strings.EqualFold(strings.TrimRight(words[0], ":"), "until") {
		date := ""
		if len(words) > 1 {
			date = strings.TrimRight(words[1], ":,.;")
		}
		until, err := time.Parse(time.DateOnly, date)
		if err != nil {
			c.Fault = `the date after "until" must be written as YYYY-MM-DD`
			return c, true
		}
		c.Until = until
		words = words[2:]
	}
	reason := []rune(strings.TrimLeft(strings.Join(words, " "), "-–—: "))
	c.Reason = string(reason)
	if len(reason) > maxReason {
		c.Reason = string(reason[:maxReason]) + "…"
	}
	if c.Reason == "" && rule.needsReason {
		c.Fault = "it needs a reason, on the same line"
	}
	return c, true
}
