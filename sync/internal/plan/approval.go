package plan

// This file has /approve and /deny, and what the audit trail says of requests and extensions.

import (
	"slices"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// answersRequest reports whether the request that a comment answers was open then, and has not been withdrawn or replaced.
func answersRequest(p *planner, e entry) bool {
	r := openRequest(p, e.At)
	return r != nil && r.Key == e.Answers
}

// endRequest replies to an answer that ends its request.
func endRequest(p *planner, e entry, reason Reason, why marker.Why, say ...trackers.Block) {
	p.comment(Action{Reason: reason, Marker: marker.Marker{Why: why, Request: e.Answers, Causes: []string{replyCause(e.Key)}}, Say: say})
	if p.request != nil && p.request.pinned.Request == e.Answers {
		p.request = nil
	}
}

// approveCommand carries out the open request. It replies once no transition is left to make.
func approveCommand(p *planner, e entry, c Command) {
	r := p.request
	done, started := p.firstTransition[e.Key]
	switch {
	case started && (r == nil || r.Key != e.Answers || !r.intact()):
		endRequest(p, e, CommandReply, marker.Approved, sayDecided(done, e.actorName()+" approved", false))
	case !started && e.byOneOf([]string{r.Login}):
		decline(p, e, c, "nobody can approve their own request; an approver can give the command itself")
	case datePassed(r.command, e):
		endRequest(p, e, RequestLapsed, marker.Lapsed,
			compose.Say("**Not done:** /approve by %s changed nothing, because the date in the request has passed. To ask again, write a new comment.", e.actorName()))
	case r.command.Verb == VerbExtend:
		extend(p, e, r.command, r)
	case applyDecision(p, e, r.command, r):
	case started:
		_, capped := grantedUntil(p, e, r.command)
		endRequest(p, e, CommandReply, marker.Approved, sayDecided(done, r.actorName()+" asked and "+e.actorName()+" approved", capped))
	default:
		decline(p, e, c, "the finding is "+string(p.newest(r.members(p, e.At)).Status)+" by now")
	}
}

func denyCommand(p *planner, e entry, c Command) {
	r := p.request
	say := []trackers.Block{
		compose.Say("**Request denied:** %s turned down `%s`, which %s had asked for. Nothing has changed.", e.actorName(), r.words(), r.actorName()),
		{Kind: trackers.Quote, Blocks: []trackers.Block{compose.Say("Reason: %s", c.Reason)}},
	}
	if last := p.lastStateChange(); last != nil && last.Kind == trackers.ClosedNotPlanned && isUnanswered(p, *last) {
		say = append(say, compose.Say("The finding still needs a fix, so reopen this ticket."))
	}
	endRequest(p, e, Denied, marker.Denied, say...)
}

// AuditDecisions returns the audit trail's lines, without their time, for what a comment of ours says about a request or
// an extension. They come from its marker and the log, so a new state file gets them too.
func AuditDecisions(t *record.Ticket, m marker.Marker) (lines []record.Audit) {
	if m.Request == "" && m.Why != marker.Extended || len(t.Members) == 0 {
		return nil
	}
	find := func(is func(record.Entry) bool) (e record.Entry) {
		if i := slices.IndexFunc(t.Log, is); i >= 0 {
			e = t.Log[i]
		}
		return e
	}
	asked := find(func(e record.Entry) bool { return e.Key == m.Request })
	command := find(func(e record.Entry) bool {
		return e.Kind == trackers.Commented && !e.Own && AnsweredBy(e.Key, m.Causes)
	})
	given, _ := ParseCommand(command.Text)
	add := func(event record.EventType, detail string) {
		lines = append(lines, record.Audit{Event: event, Actor: command.Login, Finding: t.Members[0].Finding, Ticket: t.Key, Detail: detail})
	}
	request := "a request that has been deleted"
	if asked.Key != "" {
		request = "the request by " + asked.Login + " (" + asked.Text + ")"
	}
	switch m.Why {
	case marker.Requested:
		add(record.EventRequested, asked.Text)
	case marker.Approved:
		add(record.EventApproved, request)
	case marker.Denied:
		add(record.EventDenied, request+": "+given.Reason)
	case marker.Lapsed:
		add(record.EventRequestLapsed, request)
	case marker.Extended:
		detail := "from " + formatDay(m.Due) + " to " + formatDay(m.Until)
		if given.Verb == VerbApprove {
			add(record.EventApproved, request)
			detail += ", on " + request
		} else if given.Reason != "" {
			detail += ": " + given.Reason
		}
		add(record.EventExtended, detail)
	}
	return lines
}
