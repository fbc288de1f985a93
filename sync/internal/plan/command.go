package plan

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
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
	VerbDuplicate     Verb = "/duplicate"
	VerbNotDuplicate  Verb = "/not-duplicate"
	VerbDeployed      Verb = "/deployed"
	VerbSplit         Verb = "/split"
	VerbExtend        Verb = "/extend"
	VerbApprove       Verb = "/approve"
	VerbDeny          Verb = "/deny"
	VerbStatus        Verb = "/status"
	VerbHelp          Verb = "/help"
)

// CommandSet numbers the present table of commands. Our tickets and comments carry it, to say which commands were known when they were written.
const CommandSet = 2

// role is who may give a command. It completes the sentence "only … can give it".
type role string

// An approver is a team member too.
const (
	anApprover  role = "an approver"
	aTeamMember role = "a team member"
	anyone      role = "anyone"
)

// commandRule is one row of the table of commands.
type commandRule struct {
	verb Verb
	// takesUntil allows "until YYYY-MM-DD" after the verb. The rest of the line is the reason.
	takesUntil  bool
	needsUntil  bool
	needsReason bool
	// argument, if set, says what the word after the verb must be.
	argument string
	by       role
	// requestable says that the command is a request if its author is no approver.
	requestable bool
	// answers says that the command answers a request.
	answers bool
	// usage is what follows the verb, and does is what the command does, both for /help.
	usage, does string
	// status is what the findings become, and summary starts the reason that the platform is given.
	status  model.Status
	summary string
	// handle carries out a well-formed, allowed command and replies to it.
	handle func(*planner, entry, Command)
	// addedIn is the first CommandSet that had the verb, or zero for the original verbs. See commandCounts.
	addedIn int
}

// commandRules is the table of commands. It is filled in init because its
// handlers read it, which Go does not allow in a variable's initializer.
var commandRules []commandRule

func init() {
	commandRules = []commandRule{
		{verb: VerbStatus, by: anyone, handle: statusCommand, addedIn: 2, does: "says where this ticket stands"},
		{verb: VerbHelp, by: anyone, handle: helpCommand, addedIn: 2, does: "lists these commands"},
		{
			verb: VerbAcceptRisk, takesUntil: true, needsReason: true, by: anApprover, requestable: true, handle: decide,
			status: model.AcceptedRisk, summary: "Risk accepted", usage: "[until YYYY-MM-DD] REASON", does: "leaves the finding unfixed",
		},
		{
			verb: VerbFalsePositive, needsReason: true, by: anApprover, requestable: true, handle: decide,
			status: model.FalsePositive, summary: "Judged a false positive", usage: "REASON", does: "dismisses the finding",
		},
		{
			verb: VerbExtend, takesUntil: true, needsUntil: true, needsReason: true, by: anApprover, requestable: true, handle: extendCommand,
			addedIn: 2, usage: "until YYYY-MM-DD REASON", does: "moves the deadline",
		},
		{verb: VerbApprove, by: anApprover, answers: true, handle: approveCommand, addedIn: 2, does: "carries out the open request"},
		{verb: VerbDeny, needsReason: true, by: anApprover, answers: true, handle: denyCommand, addedIn: 2, usage: "REASON", does: "ends the open request"},
		{verb: VerbRetest, by: anApprover, status: model.InRetest, summary: "Retest requested", handle: retestCommand, does: "retests at once"},
		{verb: VerbVerified, by: anApprover, status: model.Remediated, summary: "Fix verified", handle: decide, does: "passes a retest that gave no verdict"},
		{verb: VerbNotFixed, by: anApprover, status: model.Open, summary: "Judged not fixed", handle: decide, does: "fails a retest that gave no verdict"},
		{verb: VerbDeployed, by: aTeamMember, handle: deployedCommand, addedIn: 2, does: "says that the fix is live"},
		{verb: VerbDuplicate, argument: "the other ticket's key", by: aTeamMember, handle: duplicateCommand, addedIn: 2, usage: "TICKET", does: "merges this ticket into another"},
		{verb: VerbNotDuplicate, by: aTeamMember, handle: notDuplicateCommand, addedIn: 2, does: "rejects a suggested duplicate"},
		{verb: VerbSplit, argument: "the finding's id", by: aTeamMember, handle: splitCommand, addedIn: 2, usage: "FINDING", does: "gives a finding a ticket of its own"},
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
		if rule.addedIn > 0 {
			verbs = append(verbs, string(rule.verb))
		}
	}
	return verbs
}

// commandCounts reports whether a command written at a time may be carried out.
// Enabled has, for each of NewVerbs, when this installation first knew it. A comment from before then was plain text when it
// was written, and stays so, unless the ticket's marker or an earlier comment of ours shows that we knew the verb already.
func commandCounts(c Command, t *record.Ticket, written time.Time, enabled map[string]time.Time) bool {
	addedIn := ruleFor(c.Verb).addedIn
	knownByThen := func(e record.Entry) bool {
		m, _ := marker.Parse(e.Marker)
		return addedIn <= m.CommandSet && e.At.Before(written)
	}
	if addedIn <= t.CommandSet || slices.ContainsFunc(t.Log, knownByThen) {
		return true
	}
	since, ok := enabled[string(c.Verb)]
	return ok && !written.Before(since)
}

const maxReason = 500 // characters

// Command is the first line of a comment, read as a command.
type Command struct {
	Verb     Verb
	Argument string
	Until    time.Time
	Reason   string
	// Fault says why the command cannot be carried out as written.
	Fault string
}

// NeedsTeamMember reports whether the tracker must be asked about the command's author.
func (c Command) NeedsTeamMember() bool { return ruleFor(c.Verb).by == aTeamMember }

// splitWords splits a line at white space and control characters.
func splitWords(line string) []string {
	return strings.FieldsFunc(line, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) })
}

// bareWord returns a word in lower case, without the punctuation that may follow a verb.
func bareWord(word string) string { return strings.TrimRight(strings.ToLower(word), ":,.!") }

// strayEnd matches a reason that says when the decision ends. Taken as mere words, it would accept a risk for good.
var strayEnd = regexp.MustCompile(`(?i)(^|^to |\b((un)?till?|through):? )\d{4}-\d\d-\d\d|^(for )?\d+ ?(d|w|days?|weeks?|months?)\b`)

// ParseCommand reads a comment's first line. It reports false if the line is no command.
func ParseCommand(line string) (Command, bool) {
	words := splitWords(line)
	if len(words) == 0 {
		return Command{}, false
	}
	// "/status?" is a question like "/status", but "/verified?" gives no verdict.
	word, asked := strings.CutSuffix(bareWord(words[0]), "?")
	rule := ruleFor(Verb(word))
	if rule.verb == "" || asked && rule.by != anyone {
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
		if err != nil || until.IsZero() {
			c.Fault = `the date after "until" must be written as YYYY-MM-DD`
			return c, true
		}
		c.Until = until
		words = words[2:]
	}
	if rule.needsUntil && c.Until.IsZero() {
		c.Fault = `it needs "until YYYY-MM-DD", before the reason`
		return c, true
	}
	if rule.argument != "" {
		if len(words) > 1 && strings.EqualFold(words[0], "of") {
			words = words[1:]
		}
		if len(words) == 0 || len(words[0]) > maxReason {
			c.Fault = "it needs " + rule.argument + ", on the same line"
			return c, true
		}
		c.Argument, words = cmp.Or(strings.Trim(words[0], "`'\"<>[]().,;:!"), words[0]), words[1:]
	}
	reason := []rune(strings.TrimLeft(strings.Join(words, " "), "-–—: "))
	c.Reason = string(reason)
	if len(reason) > maxReason {
		c.Reason = string(reason[:maxReason]) + "…"
	}
	if c.Reason == "" && rule.needsReason {
		c.Fault = "it needs a reason, on the same line"
	}
	if rule.takesUntil && c.Until.IsZero() && strayEnd.MatchString(c.Reason) {
		c.Fault = `its end must be written as "until YYYY-MM-DD", before the reason`
	}
	return c, true
}
