package bugs

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// This file says who did what to a bug. It uses what the remotes show, and not the audit trail, which a lost state file takes with it.

// author returns who caused a step, and on what basis. For a transition of ours, that is whoever asked for it on a ticket.
func author(s *step, past history, tickets []*record.Ticket) (by string, basis plan.Basis) {
	if s.mark.Why == marker.Followed { // It has the verdict that its lead got just before.
		for _, earlier := range slices.Backward(past.steps[:slices.Index(past.steps, s)]) {
			if earlier.finding.ID == s.mark.Lead && earlier.Status == s.Status {
				return author(earlier, past, tickets)
			}
		}
	}
	if s.Marker == "" {
		return s.Actor, plan.ByPlatform
	}
	by = s.Actor
	for _, t := range tickets {
		if i := slices.IndexFunc(t.Log, func(e record.Entry) bool { return e.Key == s.mark.Cause() }); i >= 0 {
			by = plan.ActorName(t.Log[i])
		}
	}
	return by, cmp.Or(plan.BasisOf(s.mark.Why), plan.ByPlatform)
}

func settlements(past history, tickets []*record.Ticket) []report.Settlement {
	all, turning := []report.Settlement{}, past.turning()
	for i, s := range turning {
		if !s.Status.Settled() {
			continue
		}
		by, basis := author(s, past, tickets)
		settlement := report.Settlement{At: s.At, Status: string(s.Status), By: by, Basis: string(basis)}
		if s.Status.Waived() {
			settlement.Reason = s.Reason
		}
		if !s.mark.Until.IsZero() {
			settlement.Until = s.mark.Until.Format(time.DateOnly)
		}
		if i+1 < len(turning) {
			settlement.Ended = turning[i+1].At
		}
		all = append(all, settlement)
	}
	return all
}

// eventFound is the first report of a finding. The audit trail has no such event.
const eventFound = "found"

func timeline(past history, tickets []*record.Ticket) (events []report.Event) {
	for _, s := range past.steps {
		event := report.Event{At: s.At, Event: eventFound, Finding: s.finding.ID, Session: s.finding.Session}
		switch {
		case s.before != nil && s.mark.Why == marker.Followed:
			continue
		case s.before != nil:
			by, basis := author(s, past, tickets)
			event = report.Event{At: s.At, Event: string(record.EventStatusChanged), Status: string(s.Status), Finding: s.finding.ID, Actor: by, Basis: string(basis)}
			if s.Status.Waived() {
				event.Detail = s.Reason
			}
		}
		events = append(events, event)
	}
	for _, t := range tickets {
		if !t.Created.IsZero() {
			events = append(events, report.Event{At: t.Created, Event: string(record.EventCreate), Ticket: t.Key})
		}
		for _, e := range t.Log {
			if !e.Own || e.Kind != trackers.Commented {
				events = append(events, report.Event{At: e.At, Event: string(record.TicketEvent(e.Kind)), Ticket: t.Key, Actor: e.Login, Detail: e.Text})
			}
		}
	}
	slices.SortStableFunc(events, func(a, b report.Event) int { return a.At.Compare(b.At) })
	return events
}
