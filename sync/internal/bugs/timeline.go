package bugs

import (
	"cmp"
	"regexp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// This file says who did what to a bug. It uses what the remotes show, and not the audit trail, which a lost state file takes with it.

// decisionWords takes apart the reason that the planner gives the platform for an approver's decision.
// That outlasts the approver's comment, which may be deleted, or be on a ticket that was merged away.
var decisionWords = regexp.MustCompile(`(?s)^.*?(?: at the request of (.+?), approved)? by (.+?) in \S*(?: : (.*))?$`)

// author returns who caused a step, and on what basis. For a transition of ours, that is whoever asked for it on a ticket.
func author(s *step, tickets []*record.Ticket) (by string, basis plan.Basis) {
	if s.Marker == "" {
		return s.Actor, plan.ByPlatform
	}
	basis = cmp.Or(plan.BasisOf(s.mark.Why), plan.ByPlatform)
	for _, t := range tickets {
		if i := slices.IndexFunc(t.Log, func(e record.Entry) bool { return e.Key == s.mark.Cause() }); i >= 0 {
			return plan.ActorName(t.Log[i]), basis
		}
	}
	if words := decisionWords.FindStringSubmatch(s.Reason); words != nil && basis == plan.ByApprover {
		return words[2], basis
	}
	return s.Actor, basis
}

// settlement describes a step that settled a finding. If it only took over a verdict or a decision, the credit goes to that.
func settlement(s *step, tickets []*record.Ticket) report.EvidenceSettlement {
	origin := s.origin
	by, basis := author(origin, tickets)
	x := report.EvidenceSettlement{
		Settlement:  report.Settlement{At: s.At, Status: string(s.Status), By: by, Basis: string(basis)},
		AfterRetest: origin.before.Status == model.InRetest, Estimated: origin.Key == "",
	}
	if s.Status.Waived() {
		x.Reason = origin.Reason
	}
	if words := decisionWords.FindStringSubmatch(x.Reason); words != nil && basis == plan.ByApprover {
		x.AskedBy, x.Reason = words[1], words[3]
	}
	if !s.mark.Until.IsZero() {
		x.Until = s.mark.Until.Format(time.DateOnly)
	}
	return x
}

func settlements(past history, tickets []*record.Ticket) []report.Settlement {
	all, changes := []report.Settlement{}, past.statusChanges()
	for i, s := range changes {
		if !s.Status.Settled() {
			continue
		}
		all = append(all, settlement(s, tickets).Settlement)
		if i+1 < len(changes) {
			all[len(all)-1].Ended = changes[i+1].At
		}
	}
	return all
}

// eventFound is the first report of a finding. The audit trail has no such event.
const eventFound = "found"

func timeline(past history, tickets []*record.Ticket) (events []report.Event) {
	for _, s := range past.steps {
		event := report.Event{At: s.At, Event: eventFound, Finding: s.finding.ID, Session: s.finding.Session}
		switch {
		case s.mark.Why == marker.Followed && s.origin != s:
			continue
		case s.before != nil:
			by, basis := author(s, tickets)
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
