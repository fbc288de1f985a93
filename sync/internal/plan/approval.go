package plan

// This file has /approve and /deny.

import (
	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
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
