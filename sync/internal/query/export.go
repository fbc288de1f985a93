package query

import (
	"cmp"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// findingsPerRead is how many findings are read in one transaction.
const findingsPerRead = 500

// Findings visits every finding, with a ticket or without, in the order first seen.
// No transaction is open during a visit, so a slow reader cannot hold up a cycle.
func Findings(s *setup.Setup, store *state.Store, visit func(report.Finding) error) error {
	for after := uint64(0); ; {
		var rows []report.Finding
		err := ledger.View(store, func(tx *ledger.Tx) {
			bugs, awaited := setup.NewGrouper(s, tx), s.AwaitedPlaces(tx)
			ledger.Findings.Each(tx, after, func(f *record.Finding) bool {
				after = f.Seq
				if f.Ours() {
					rows = append(rows, describe(s, tx, f, bugs, awaited))
				}
				return len(rows) < findingsPerRead
			})
		})
		if err != nil || len(rows) == 0 {
			return err
		}
		for _, row := range rows {
			if err := visit(row); err != nil {
				return err
			}
		}
	}
}

// Events visits the audit trail from one time up to another, in the order written. A zero end is no end.
func Events(store *state.Store, from, before time.Time, visit func(report.Event) error) error {
	return ledger.TrailBetween(store, from, before, func(line record.Audit) error { return visit(event(line)) })
}

func event(line record.Audit) report.Event {
	return report.Event{
		At: line.At, Event: string(line.Event), Reason: line.Reason, Actor: line.Actor, Basis: line.Basis, Status: line.Status,
		Finding: line.Finding, Ticket: line.Ticket, Session: line.Session, Detail: line.Detail, OtherTickets: line.OtherTickets,
	}
}

// Placed describes a ticket.
func Placed(s *setup.Setup, tx *ledger.Tx, t *record.Ticket) report.Placed {
	placed := report.Placed{Ticket: report.Ticket{Key: t.Key, URL: t.URL}, Route: t.Route, State: t.StateName()}
	if conn := s.ConnectionTo(tx, t); conn != nil {
		placed.Tracker = conn.Name
	}
	return placed
}

func describe(s *setup.Setup, tx *ledger.Tx, f *record.Finding, bugs *setup.Grouper, awaited setup.AwaitedPlaces) report.Finding {
	about, _ := setup.Subject(tx, f)
	row := report.Finding{
		ID: f.ID, Title: f.Title, Status: string(f.Status), Severity: f.Severity.String(), Score: f.Score,
		Project: cmp.Or(about.Project.Name, about.Project.ID), Session: f.Session, Found: f.Found, Gone: f.Gone, Tickets: []report.Placed{},
	}
	row.Target, _ = s.Config.Redactor.Text(about.Address)
	var due time.Time
	if f.Unfiled() {
		due = s.FindingCase(tx, f).Deadline(s.Config.Defaults)
	}
	tickets := bugs.TicketsOf(f)
	row.Bug = bugs.FirstOf(f).ID
	for _, t := range tickets {
		row.Tickets = append(row.Tickets, Placed(s, tx, t))
	}
	due = record.Earliest(due, plan.SharedDeadline(tickets))
	if !due.IsZero() {
		row.Due, row.Overdue = due.Format(time.DateOnly), f.Status.Unsettled() && plan.Overdue(due, time.Now())
	}
	switch {
	case len(f.Links) > 0:
	case len(f.Wants) > 0:
		row.NoTicket = string(s.Backlog(tx, f, f.Wants[0]).WhyWaiting(awaited(f, f.Wants[0])))
	default:
		row.NoTicket = string(plan.WhyNotRouted(f))
	}
	return row
}
