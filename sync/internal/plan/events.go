package plan

// This file is the table "on the ticket → on the platform". Claims are in
// claim.go and commands in decision.go.

import (
	"fmt"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/trackers"
)

// maxRounds is how many retests or reversals a ticket gets without an approver.
const maxRounds = 3

// events goes through what people did, in order, up to the first thing that needs a move.
func (p *planner) events() {
	for _, e := range p.log {
		if p.moving() {
			return
		}
		if !e.byPerson() {
			continue
		}
		switch e.Kind {
		case trackers.ClosedFixed, trackers.MarkedReady, trackers.Labeled:
			p.claim(e)
		case trackers.ClosedNotPlanned:
			p.dismissed(e)
		case trackers.MarkedAccepted, trackers.MarkedFalse:
			p.mapped(e)
		case trackers.Reopened:
			p.reversal(e)
		case trackers.Commented:
			p.command(e)
		}
	}
}

// answering returns the move that answers a ticket event.
func (p *planner) answering(e entry, reason Reason, why marker.Why, to model.Status, what string) Action {
	return Action{
		Reason: reason, To: to, Actor: e.who(), Basis: BasisOf(why),
		Text:   fmt.Sprintf("%s by %s in %s", what, e.who(), p.Ticket.URL),
		Marker: marker.Marker{Why: why, Causes: []string{e.Key}, At: e.At},
	}
}

// move plans a move for each of the members.
func (p *planner) move(a Action, members ...*member) {
	a.Kind, a.Marker.Kind = Transition, marker.Transition
	for _, m := range members {
		a.Finding = m.ID
		p.out.Transitions = append(p.out.Transitions, a)
	}
}

// refused reports whether the platform has refused the move for a cause. If so
// the ticket is told once, and needs attention until a status changes.
func (p *planner) refused(cause string, to model.Status) bool {
	key := marker.Key("refused", cause)
	detail, known := p.Ticket.Refused[cause]
	if !known && !p.said[key] {
		return false
	}
	p.note(TransitionRefused, key, compose.Say("**The pentest platform refused to move the finding to %s**, so nothing more was done. Ask the security team to change its status on the platform.", string(to)))
	for _, e := range p.log {
		if e.mark.Cause() == key && len(p.present(func(m *member) bool { return m.changedAt().After(e.At) })) > 0 {
			return true
		}
	}
	if detail == "" {
		detail = "the platform refused the move to " + string(to)
	}
	p.attend(TransitionRefused, detail, "change the finding's status on the platform")
	return true
}

// stands reports whether an event is still the ticket's last word on unsettled findings.
func (p *planner) stands(e entry) bool {
	last := p.lastState()
	return last != nil && last.Key == e.Key &&
		len(p.present(func(m *member) bool { return unsettled(m) && !m.changedAt().After(e.At) })) > 0
}

// dismissed answers a close that claims no fix, and that decides nothing.
func (p *planner) dismissed(e entry) {
	if p.stands(e) {
		p.askDecision(e, compose.Say("**Closing this ticket does not settle the finding.** It stays open on the pentest platform until it is fixed or an approver decides otherwise."))
	}
}

// askDecision labels the ticket, and says once how to get a decision.
func (p *planner) askDecision(e entry, say ...trackers.Block) {
	p.undecided = true
	if len(say) == 1 {
		say = append(say, p.howToDecide())
	}
	p.note(NeedsDecision, marker.Key("decision", e.Key), say...)
}

func (p *planner) howToDecide() trackers.Block {
	if len(p.Route.Approvers) == 0 {
		return compose.Say("To have it accepted as a risk or dismissed as a false positive, ask the security team to decide on the platform.")
	}
	return compose.Say("An approver can comment `/accept-risk [until YYYY-MM-DD] REASON` or `/false-positive REASON` here.")
}

// reversal answers the reopening of a ticket whose findings were all settled.
func (p *planner) reversal(e entry) {
	shown := p.present(func(m *member) bool { return m.shownAt(e.At) })
	for _, m := range shown {
		if !m.statusAt(e.At).Settled() {
			return
		}
	}
	newest := p.newest(shown)
	if newest == nil {
		return
	}
	waived := newest.statusAt(e.At).Waived()
	targets := p.present(func(m *member) bool {
		return m.shownAt(e.At) && m.Status.Settled() && m.Status.Waived() == waived && e.At.After(m.changedAt())
	})
	_, begun := p.named[e.Key]
	switch {
	case len(targets) == 0 || p.refused(e.Key, model.Open):
	case !begun && !p.approves(e) && waived:
		if p.lastState().Key == e.Key && !p.confirmedAfter(e) {
			p.askDecision(e,
				compose.Say("**The finding stays %s.** That was a decision, and only an approver can take it back.", string(newest.Status)),
				compose.Say("An approver can reopen this ticket in person, change the status on the pentest platform, or repeat the decision here to close the ticket again."))
		}
	case !begun && !p.approves(e) && p.rounds() >= maxRounds:
		p.overLimit(e)
	case !begun && p.said[marker.Key("decision", e.Key)]:
	default:
		p.move(p.answering(e, TicketReopened, marker.Reversed, model.Open, "Ticket reopened"), targets...)
	}
}

// rounds counts the retests and reversals that this ticket has caused.
func (p *planner) rounds() int {
	rounds := 0
	for _, e := range p.log {
		why := p.named[e.Key].mark.Why
		if why == marker.Claimed || why == marker.Reversed || p.bought(e.Key) != nil {
			rounds++
		}
	}
	return rounds
}

// overLimit stops two automations from answering each other for ever.
func (p *planner) overLimit(e entry) {
	if last := p.lastState(); e.Kind != trackers.Labeled && last.Key != e.Key {
		return
	}
	p.askDecision(e,
		compose.Say("**This ticket has caused three retests or reversals, so the finding stays as it is.**"),
		compose.Say("From here on only an approver can cause another, by commenting `/retest` or by closing or reopening the ticket in person."))
	p.attend(RoundLimit, "the ticket has caused three retests or reversals", "have an approver comment /retest, or decide the finding; list a looping automation in ignore_actors")
}

func (p *planner) unreachable() {
	if p.out.Unsettled > 0 {
		p.attend(TicketGone, "the ticket is deleted or out of this account's reach", "restore access to it, or file a new one with `findingsync refile`")
	}
}
