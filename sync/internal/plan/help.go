package plan

// This file answers /help and /status, which anyone may ask. Neither shows a finding's text or notifies anybody.

import (
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/trackers"
)

// spelling returns how a command is written.
func (r commandRule) spelling() string { return strings.TrimSpace(string(r.verb) + " " + r.usage) }

func helpCommand(p *planner, e entry, _ Command) {
	list := trackers.Block{Kind: trackers.List}
	for _, rule := range commandRules {
		who := string(rule.by)
		if rule.requestable && len(p.Route.Approvers) > 0 {
			who += "; anyone can ask"
		}
		list.Items = append(list.Items, []trackers.Block{compose.Say("`%s` %s (%s)", rule.spelling(), rule.does, who)})
	}
	p.note(CommandReply, replyCause(e.Key), compose.Say("**Commands**, for %s. Write one on the first line of a new comment.", e.actorName()), list, sayApprovers(p))
}

func sayApprovers(p *planner) trackers.Block {
	if len(p.Route.Approvers) == 0 {
		return compose.Say("This ticket has no approvers. The security team decides, on the pentest platform.")
	}
	return compose.Say("Approvers: `%s`", approverNames(p))
}

// statusCommand puts off the answer until the rest of the plan says what the ticket waits for.
func statusCommand(p *planner, e entry, _ Command) { p.statusCommands = append(p.statusCommands, e) }

func answerStatus(p *planner) {
	if len(p.statusCommands) == 0 {
		return
	}
	list := trackers.Block{Kind: trackers.List}
	for _, line := range statusLines(p) {
		list.Items = append(list.Items, []trackers.Block{line})
	}
	for _, e := range p.statusCommands {
		p.note(CommandReply, replyCause(e.Key), compose.Say("**Status**, for %s: %s.", e.actorName(), describeStatuses(p)), list, sayApprovers(p))
		signReply(p, e)
	}
}

// describeStatuses says which statuses the ticket's findings have on the platform.
func describeStatuses(p *planner) string {
	var statuses []model.Status
	count := map[model.Status]int{}
	members := p.membersWhere(func(*member) bool { return true })
	for _, m := range members {
		if count[m.Status]++; count[m.Status] == 1 {
			statuses = append(statuses, m.Status)
		}
	}
	switch len(members) {
	case 0:
		return "the finding is no longer on the pentest platform"
	case 1:
		return "the finding is " + string(statuses[0])
	}
	if len(statuses) == 1 {
		return "its " + strconv.Itoa(len(members)) + " findings are " + string(statuses[0])
	}
	var parts []string
	for _, status := range statuses {
		parts = append(parts, strconv.Itoa(count[status])+" "+string(status))
	}
	return "its findings are " + strings.Join(parts, ", ")
}

func statusLines(p *planner) (lines []trackers.Block) {
	add := func(format string, args ...any) { lines = append(lines, compose.Say(format, args...)) }
	due, extension := ticketDeadline(p)
	facts := gatherLabelFacts(p, due)
	switch {
	case Overdue(due, p.Now):
		add("It was due on %s, and is overdue.", formatDay(due))
	case extension != nil:
		add("It is due on %s, after an extension.", formatDay(due))
	case !due.IsZero():
		add("It is due on %s.", formatDay(due))
	}
	if newest := p.newest(p.members); newest.Status == model.AcceptedRisk && !newest.current().mark.Until.IsZero() {
		add("It will be open again on %s.", formatDay(newest.current().mark.Until))
	}
	for _, what := range p.out.Waiting {
		add("It waits for %s.", WaitInWords(what))
	}
	switch {
	case openRequest(p, ever) != nil:
		lines = append(lines, howToDecide(p))
	case p.out.Unsettled == 0 && !facts.needsDecision:
		add("It waits for nothing.")
	case p.out.Unsettled == 0 && p.newest(p.members).Status.Waived():
		lines = append(lines, howToTakeBack())
	case facts.needsDecision:
		lines = append(lines, howToDecide(p))
	case len(p.out.Waiting) > 0:
	case facts.awaitsRetest:
		add("It waits for the verdict of a retest.")
	case p.Route.Retest.Mode == config.RetestOff:
		add("It waits for a fix, which the security team then verifies on the pentest platform.")
	case p.Ticket.State == trackers.Open:
		add("It waits for a fix. Close this ticket as done to have that retested.")
	default:
		add("No retest is under way. To get one, reopen this ticket and close it as done, or have an approver comment `/retest`.")
	}
	if facts.possibleDuplicate {
		add("It may duplicate another ticket. A team member can comment `/duplicate TICKET` or `/not-duplicate`.")
	}
	var troubles []string
	for _, trouble := range p.out.Attention {
		troubles = append(troubles, trouble.Reason) // The details may quote a remote.
	}
	if slices.Sort(troubles); len(troubles) > 0 {
		add("It needs the security team's attention: `%s`.", strings.Join(slices.Compact(troubles), ", "))
	}
	return lines
}
