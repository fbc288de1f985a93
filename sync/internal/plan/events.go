package plan

// This file answers what people did on the ticket. Claims are in claim.go, and commands in reply.go.

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// maxWithoutApprover is how many retests and reversals a ticket may cause before only an approver can cause
// more. A reversal is the reopening of a settled finding.
const maxWithoutApprover = 3

// answerEvents goes through what people did on the ticket, in order. It stops at the first event that needs a transition.
func answerEvents(p *planner) {
	for _, e := range p.log {
		if p.hasTransitions() || p.out.Split != nil {
			return
		}
		if e.OverCap && !e.Ignored {
			awaitsGroups(p, e)
		}
		if !e.byPerson() {
			continue
		}
		switch e.Kind {
		case trackers.ClosedFixed, trackers.MarkedReady, trackers.Labeled:
			answerClaim(p, e)
		case trackers.ClosedNotPlanned:
			closedWithoutDecision(p, e)
		case trackers.MarkedAccepted, trackers.MarkedFalse:
			mappedDecision(p, e)
		case trackers.Reopened:
			answerReopen(p, e)
		case trackers.Commented:
			answerCommand(p, e)
		}
	}
}

// transitionFor returns the transition that a ticket event asks for.
func transitionFor(p *planner, e entry, reason Reason, why marker.Why, to model.Status, what string) Action {
	return Action{
		Reason: reason, To: to, Actor: e.actorName(), Basis: BasisOf(why),
		Text:   fmt.Sprintf("%s by %s in %s", what, e.actorName(), p.Ticket.URL),
		Marker: marker.Marker{Why: why, Causes: []string{e.Key}, At: e.At},
	}
}

// reportIfRefused reports whether the platform has refused the transition with this cause. If so, the ticket
// gets one comment, and needs attention until a member's status changes, or the refused one is no longer there.
func reportIfRefused(p *planner, cause string, to model.Status) bool {
	key := refusedCause(cause)
	detail, known := p.Ticket.Refused[cause]
	if !known && !p.commented[key] {
		return false
	}
	p.comment(Action{
		Reason: TransitionRefused, Marker: refusalMarker(p, cause),
		Say: []trackers.Block{compose.Say("**The pentest platform refused to move the finding to %s**, so nothing more was done. Ask the security team to change its status on the platform.", string(to))},
	})
	if laterEventChangedAStatus(p, cause) || refusedFindingLeft(p, cause) {
		return true
	}
	for _, e := range p.log {
		refused := record.Earliest(e.At, e.mark.At) // The comment may have been posted long after the refusal.
		if known {
			refused = record.Earliest(refused, p.Ticket.RefusedAt)
		}
		if e.mark.Cause() == key && len(p.membersWhere(func(m *member) bool { return changedSinceRefusal(m, cause, refused) })) > 0 {
			return true
		}
	}
	if detail == "" {
		detail = "the platform refused the move to " + string(to)
	}
	p.needAttention(TransitionRefused, detail, "change the finding's status on the platform")
	return true
}

// refusalMarker returns the marker of the comment about a refused transition, which may answer other causes too.
func refusalMarker(p *planner, cause string, others ...string) marker.Marker {
	return marker.Marker{Causes: append([]string{refusedCause(cause)}, others...), Finding: p.Ticket.RefusedFor[cause], At: p.Ticket.RefusedAt}
}

// refusedFindingLeft reports whether the finding whose transition was refused has left the ticket, or been deleted.
func refusedFindingLeft(p *planner, cause string) bool {
	id := p.Ticket.RefusedFor[cause]
	if i := commentWith(p, refusedCause(cause)); id == "" && i >= 0 {
		id = p.log[i].mark.Finding
	}
	return id != "" && len(p.membersWhere(func(m *member) bool { return m.ID == id })) == 0
}

// changedSinceRefusal reports whether a member's status has changed since a transition was refused.
// One that we made afterwards counts, even for an earlier event on another ticket.
func changedSinceRefusal(m *member, cause string, refused time.Time) bool {
	last := lastTransition(m.sinceJoined)
	return last != nil && (last.effective.After(refused) || last.At.After(refused) && last.mark.Cause() != cause)
}

// laterEventChangedAStatus reports whether an event that follows the one with a key, on any ticket, has caused a
// member's last transition. That counts from its event's time, which can be before the earlier event was answered.
func laterEventChangedAStatus(p *planner, key string) bool {
	i := slices.IndexFunc(p.log, func(e entry) bool { return e.Key == key })
	return i >= 0 && slices.ContainsFunc(p.members, func(m *member) bool {
		last := m.current()
		return last.Marker != "" && last.mark.Cause() != key && m.changedAt().After(p.log[i].At)
	})
}

// isUnanswered reports whether an event is the ticket's latest change of state, and some member is unsettled
// and has not changed since.
func isUnanswered(p *planner, e entry) bool {
	last := p.lastStateChange()
	return last != nil && last.Key == e.Key &&
		len(p.membersWhere(func(m *member) bool { return unsettled(m) && !m.changedAt().After(e.At) })) > 0
}

// closedWithoutDecision answers a close that is neither a claim nor an approver's decision.
func closedWithoutDecision(p *planner, e entry) {
	if isUnanswered(p, e) {
		askDecision(p, e, compose.Say("**Closing this ticket does not settle the finding.** It stays open on the pentest platform until it is fixed or an approver decides otherwise."),
			howToDecide(p), compose.Say("If it is the same bug as another ticket, a team member can comment `/duplicate TICKET`."))
	}
}

// askDecision marks the ticket as needing a decision, and says once why, and how to get one.
func askDecision(p *planner, e entry, say ...trackers.Block) {
	waitForApprover(p, e.Key, e.At)
	p.note(NeedsDecision, needsDecisionCause(e.Key), say...)
}

// howToDecide says how the ticket can get a decision.
func howToDecide(p *planner) trackers.Block {
	if r := openRequest(p, ever); r != nil {
		return compose.Say("%s has asked for `%s`. An approver can comment `/approve` or `/deny REASON`.", r.actorName(), r.words())
	}
	if len(p.Route.Approvers) == 0 {
		return compose.Say("To have it accepted as a risk or dismissed as a false positive, ask the security team to decide on the platform.")
	}
	return compose.Say("To leave it unfixed, comment `/accept-risk [until YYYY-MM-DD] REASON` or `/false-positive REASON` here. That asks an approver, unless you are one.")
}

// howToTakeBack says what an approver can do about a ticket that someone else reopened against a decision.
func howToTakeBack() trackers.Block {
	return compose.Say("An approver can reopen this ticket in person, change the status on the pentest platform, or repeat the decision here to close the ticket again.")
}

// answerReopen answers the reopening of a ticket whose findings were all settled.
func answerReopen(p *planner, e entry) {
	shown := p.membersWhere(func(m *member) bool { return m.shownAt(e.At) })
	for _, m := range shown {
		if !m.statusAt(e.At).Settled() {
			return
		}
	}
	newest := p.newest(shown)
	if newest == nil {
		return
	}
	reversed := statusReversedBy(p, e)
	waived := cmp.Or(reversed, newest.statusAt(e.At)).Waived()
	targets := p.membersWhere(func(m *member) bool {
		return m.shownAt(e.At) && m.Status.Settled() && m.Status.Waived() == waived && e.At.After(m.changedAt())
	})
	_, started := p.firstTransition[e.Key]
	departure := leftUnsettledAt(p, e)
	switch {
	case len(targets) == 0 || reportIfRefused(p, e.Key, model.Open):
	case !started && departure != nil && !p.commented[needsDecisionCause(e.Key)]:
		// The ticket was reopened for a finding that has left it since, so it can be closed again.
		p.closableFrom = record.Latest(p.closableFrom, departure.At)
	case started && reversed == "" && !p.byApprover(e) && waived:
		// Without an approver, a reopening goes on to reverse decisions only if a member's history shows that it has reversed one.
	case !started && !p.byApprover(e) && waived:
		if !awaitsGroups(p, e) && p.lastStateChange().Key == e.Key && !confirmedAfter(p, e) {
			askDecision(p, e,
				compose.Say("**The finding stays %s.** That was a decision, and only an approver can take it back.", string(newest.Status)),
				howToTakeBack())
		}
	case !started && !p.byApprover(e) && retestsAndReversals(p) >= maxWithoutApprover:
		reportLimit(p, e)
	case !started && p.commented[needsDecisionCause(e.Key)]: // refused before, and that stays so if the approvers change
		// If the finding whose decision stood in the way has left, nobody is asked any more, so the ticket can be closed again.
		for _, later := range p.log[e.index:] {
			if later.mark.Kind == marker.Unlink && !waived {
				p.closableFrom = record.Latest(p.closableFrom, later.At)
			}
		}
	default:
		p.transition(transitionFor(p, e, TicketReopened, marker.Reversed, model.Open, "Ticket reopened"), targets...)
	}
}

// statusReversedBy returns the settled status from which a reopening has already taken a member, or nothing. The reopening
// keeps to that kind though the ticket's newest finding changes, since a decision needs an approver and a fix does not.
func statusReversedBy(p *planner, e entry) model.Status {
	for _, m := range p.members {
		if i := slices.IndexFunc(m.changes, func(c change) bool { return c.mark.Cause() == e.Key }); i > 0 && m.changes[i-1].Status.Settled() {
			return m.changes[i-1].Status
		}
	}
	return ""
}

// retestsAndReversals counts the retests and reversals that this ticket has caused.
func retestsAndReversals(p *planner) int {
	count := 0
	for _, e := range p.log {
		why := p.firstTransition[e.Key].mark.Why
		if why == marker.Claimed || why == marker.Reversed || sessionFor(p, e.Key) != nil {
			count++
		}
	}
	return count
}

// reportLimit refuses an event that is over maxWithoutApprover, so that two automations cannot answer each
// other for ever.
func reportLimit(p *planner, e entry) {
	if last := p.lastStateChange(); e.Kind != trackers.Labeled && last.Key != e.Key || awaitsGroups(p, e) {
		return
	}
	askDecision(p, e,
		compose.Say("**This ticket has caused three retests or reversals, so the finding stays as it is.**"),
		compose.Say("From here on only an approver can cause another, by commenting `/retest` or by closing or reopening the ticket in person."))
	p.needAttention(RoundLimit, "the ticket has caused three retests or reversals", "have an approver comment /retest, or decide the finding; list a looping automation in ignore_actors")
}
