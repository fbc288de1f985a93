package plan

import (
	"fmt"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// twins takes findings that have an older ticket in the same place off this one.
func (p *planner) twins() bool {
	for _, m := range p.members {
		if elder := p.OlderTickets[m.ID]; elder != nil {
			a := Departure(p.Ticket, m.ID, marker.Twin)
			a.Say = []trackers.Block{compose.Say("**Duplicate of %s**, which tracks finding %s from here on.", elder.Key, m.ID)}
			p.comment(a)
			return true
		}
	}
	for _, m := range p.members {
		if m.on.Leaving != "" {
			p.comment(Departure(p.Ticket, m.ID, m.on.Leaving))
			return true
		}
	}
	return false
}

// Departure returns the comment that takes a finding off a ticket. A ticket
// that was filed for that finding is retired with it, unless it is only unlinked.
func Departure(t *record.Ticket, finding string, why marker.Why) Action {
	a := Action{Reason: Unlinked, Finding: finding, Marker: marker.Marker{
		Kind: marker.Unlink, Finding: finding, Why: why,
		Causes: []string{marker.Key("leave", finding, fmt.Sprint(departures(t, finding)))},
	}}
	say := compose.Say("This ticket no longer tracks pentest finding %s.", finding)
	switch why {
	case marker.Twin:
		a.Reason = Twin
	case marker.Refiled:
		a.Reason = Refiled
		say = compose.Say("Pentest finding %s is being filed again elsewhere, so this ticket no longer tracks it.", finding)
	}
	if why != marker.Unlinked && t.Member(finding).How == marker.Ticket {
		a.Marker.Kind = marker.Retire
	}
	a.Say = []trackers.Block{say}
	return a
}

// retired closes, once, a ticket whose place another has taken.
func (p *planner) retired() bool {
	if len(p.Ticket.Members) > 0 {
		return false
	}
	for _, e := range p.log {
		if e.mark.Kind != marker.Retire {
			continue
		}
		reason, state := Refiled, trackers.NotPlanned
		if e.mark.Why == marker.Twin {
			reason, state = Twin, trackers.Duplicate
		}
		last := p.lastState()
		if open := p.Ticket.State == trackers.Open || p.Ticket.State == trackers.Ready; open && (last == nil || last.index < e.index) {
			p.setState(Close, reason, state)
		}
	}
	return true
}
