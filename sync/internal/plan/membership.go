package plan

// This file has the comments that take a finding off a ticket.

import (
	"slices"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// removeLeavingMember plans the comment that takes one member off the ticket, and reports whether there is
// one. A member leaves if an older ticket in the same place has it, or if a person asked.
func removeLeavingMember(p *planner) bool {
	for _, m := range p.members {
		if older := p.OlderTickets[m.ID]; older != nil {
			a := departureOf(p, m, marker.Twin)
			if slices.ContainsFunc(p.members, func(other *member) bool { return !canFollow(p, other, m, older) }) {
				a.Marker.Kind = marker.Unlink // Some member has no older ticket to go to, so this one is not retired.
			}
			a.Say = []trackers.Block{compose.Say("**Duplicate of %s**, which tracks finding %s from here on.", older.Key, m.ID)}
			takeOff(p, a)
			return true
		}
	}
	for _, m := range p.members {
		switch why := m.onTicket.Leaving; {
		case why == "":
			continue
		case p.Absorbing && (why == marker.Split || why == marker.Unlinked && m.onTicket.Merged):
			// Without the finding, the other ticket would no longer know that it is being merged.
			p.waitFor("the end of a merge, before finding " + m.ID + " is taken off")
			continue
		case why == marker.Split:
			finishSplit(p, m)
		default:
			takeOff(p, departureOf(p, m, why))
		}
		return true
	}
	return false
}

// takeOff plans the comment for a departure. The links that stay are announced before it, because a link to a
// ticket that shows no finding makes us ignore all that came earlier, unanswered commands included. If the ticket
// will show no finding afterwards, the commands that wait get their replies first: they cannot be carried out later.
func takeOff(p *planner, departure Action) {
	showsAnother := slices.ContainsFunc(p.Ticket.Members, func(on record.Member) bool { return on.Finding != departure.Finding && !on.Shown.IsZero() })
	for _, m := range p.members {
		on := m.onTicket
		stays := departure.Marker.Kind != marker.Retire && on.Leaving == "" && p.OlderTickets[m.ID] == nil
		// A merge takes a link along, and only its comment says why the finding shares the ticket's verdict.
		if (stays || departure.Marker.Why == marker.Merged) && on.How == marker.Link && on.Shown.IsZero() {
			p.comment(arrivalOf(p, m))
			showsAnother = true
		}
	}
	if departure.Marker.Kind == marker.Retire || !showsAnother {
		replyBeforeEmptying(p, departure)
	}
	p.comment(departure)
}

// announceDropped plans the comment for a finding that was taken off while the ticket
// was out of reach, and reports whether there is one.
func announceDropped(p *planner) bool {
	for _, on := range p.Ticket.Dropped {
		if p.Ticket.Member(on.Finding) != nil {
			continue // It has been linked again.
		}
		a := Departure(p.Ticket, on)
		if len(p.Ticket.Members) > 0 {
			a.Marker.Kind = marker.Unlink // Other findings are still on the ticket, so it is not retired.
		}
		p.comment(a)
		return true
	}
	return false
}

// canFollow reports whether a member will have an older ticket too, once the finding that it shares
// this one with has gone to that finding's older ticket.
func canFollow(p *planner, m, leaving *member, older *record.Ticket) bool {
	if p.OlderTickets[m.ID] != nil {
		return true
	}
	sameIssue := m.CopyOf == leaving.ID || p.Route.Dedupe != config.DedupeOff && m.Repeat != "" && m.Repeat == leaving.Repeat
	moved := older.Place.Key() != older.FiledIn
	return m.onTicket.How == marker.Join && sameIssue && !moved && !p.LeftBehind && !keptOff(older, m.Finding)
}

// departureOf is Departure for a member. Its marker keeps the finding's status, and since when it has had it,
// because the ticket's earlier events are judged again at every plan.
func departureOf(p *planner, m *member, why marker.Why) Action {
	on := m.onTicket
	on.Leaving = why
	a := Departure(p.Ticket, on)
	a.Marker.Status, a.Marker.At = m.Status, m.changedAt()
	return a
}

// leftUnsettledAt returns the comment that took off a finding which may have been unsettled
// at the time of an earlier event, or nil.
func leftUnsettledAt(p *planner, e entry) *entry {
	for _, later := range p.log[e.index:] {
		m := later.mark
		if m.Kind == marker.Unlink && m.Status != "" && (!m.Status.Settled() || m.At.After(e.At)) {
			return &later
		}
	}
	return nil
}

// Departure returns the comment that takes a finding off a ticket. If the ticket was filed for that finding,
// the comment also retires the ticket, unless the finding is only being unlinked.
func Departure(t *record.Ticket, on record.Member) Action {
	finding, why := on.Finding, on.Leaving
	a := Action{Reason: Unlinked, Finding: finding, Marker: marker.Marker{
		Kind: marker.Unlink, Finding: finding, Why: why,
		Causes: []string{leaveCause(finding, timesLeft(t, finding))},
	}}
	say := compose.Say("This ticket no longer tracks pentest finding %s.", finding)
	switch why {
	case marker.Twin:
		a.Reason = Twin
	case marker.Refiled:
		a.Reason = Refiled
		say = compose.Say("Pentest finding %s is being filed again elsewhere, so this ticket no longer tracks it.", finding)
	case marker.Split:
		a.Reason = Split
		say = compose.Say("**Split:** finding %s is another bug, so this ticket no longer tracks it. Unless it is settled, it gets a ticket of its own.", finding)
	}
	if why != marker.Unlinked && on.How == marker.Ticket {
		a.Marker.Kind = marker.Retire
	}
	a.Say = []trackers.Block{say}
	return a
}

// closeIfRetired closes a ticket that another has replaced. If a person reopens it, it stays open.
func closeIfRetired(p *planner) {
	for _, e := range p.log {
		if e.mark.Kind != marker.Retire {
			continue
		}
		reason, state := Refiled, trackers.NotPlanned
		switch e.mark.Why {
		case marker.Twin:
			reason, state = Twin, trackers.Duplicate
		case marker.Merged:
			reason, state = Merged, trackers.Duplicate
			removeLabels(p)
		}
		open := p.Ticket.State == trackers.Open || p.Ticket.State == trackers.Ready
		changedSince := slices.ContainsFunc(p.log[e.index:], func(later entry) bool { return changesState(later.Kind) && !later.isOurStep() })
		if open && !changedSince {
			setState(p, Close, reason, state)
		}
	}
}

// keptOff reports whether a finding has been taken off a ticket, by itself or with its wording.
func keptOff(t *record.Ticket, f *record.Finding) bool {
	return splitOff(t, f) || slices.ContainsFunc(t.Log, func(e record.Entry) bool {
		m, _ := marker.Parse(e.Marker)
		return m.Kind == marker.Unlink && m.Why != marker.Split && m.Finding == f.ID
	})
}

// timesLeft counts the comments that took a finding off a ticket, or that may have: a retirement takes all, and a split a whole wording.
func timesLeft(t *record.Ticket, finding string) (n int) {
	for _, e := range t.Log {
		if m, _ := marker.Parse(e.Marker); m.Kind == marker.Retire || m.Why == marker.Split || m.Kind == marker.Unlink && m.Finding == finding {
			n++
		}
	}
	return n
}
