package sync

import (
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// inPages visits what fetch returns until it returns nothing. No transaction is
// open during a visit, so a slow reader cannot hold up a cycle.
func inPages[T any](store *state.Store, fetch func(tx *ledger.Tx, after *uint64) []T, visit func(T) error) error {
	var after uint64
	for {
		var items []T
		if err := ledger.View(store, func(tx *ledger.Tx) { items = fetch(tx, &after) }); err != nil || len(items) == 0 {
			return err
		}
		for _, item := range items {
			if err := visit(item); err != nil {
				return err
			}
		}
	}
}

// Findings visits every finding, with a ticket or without, in the order first seen.
func (e *Engine) Findings(visit func(report.Finding) error) error {
	s := e.setup.Load()
	return inPages(e.store, func(tx *ledger.Tx, after *uint64) (rows []report.Finding) {
		ledger.Findings.Each(tx, *after, func(f *record.Finding) bool {
			if *after = f.Seq; f.Ours() {
				rows = append(rows, s.describe(tx, f))
			}
			return len(rows) < page
		})
		return rows
	}, visit)
}

// Events visits the audit trail from one time up to another, in the order written. A zero end is no end.
func (e *Engine) Events(from, before time.Time, visit func(report.Event) error) error {
	return inPages(e.store, func(tx *ledger.Tx, after *uint64) (events []report.Event) {
		tx.Trail(*after, nil, func(seq uint64, line record.Audit) bool {
			if *after = seq; !line.At.Before(from) && (before.IsZero() || line.At.Before(before)) {
				events = append(events, event(line))
			}
			return len(events) < page
		})
		return events
	}, visit)
}

func event(line record.Audit) report.Event {
	return report.Event{
		At: line.At, Event: string(line.Event), Reason: line.Reason, Actor: line.Actor, Basis: line.Basis, Status: line.Status,
		Finding: line.Finding, Ticket: line.Ticket, Session: line.Session, Detail: line.Detail,
	}
}

func (s *setup) describe(tx *ledger.Tx, f *record.Finding) report.Finding {
	about, _ := subject(tx, f)
	row := report.Finding{
		ID: f.ID, Title: f.Title, Status: string(f.Status), Severity: f.Severity.String(), Score: f.Score,
		Project: about.Project.Name, Session: f.Session, Found: f.Found, Gone: f.Gone, Tickets: []report.Placed{},
	}
	if row.Target, _ = s.Redactor.Text(about.Address); row.Project == "" {
		row.Project = about.Project.ID
	}
	var due time.Time
	for _, link := range f.Links {
		t := ledger.Tickets.At(tx, link.Ticket)
		placed := report.Placed{Ticket: report.Ticket{Key: t.Key, URL: t.URL}, Route: t.Route, State: string(t.State)}
		if conn := s.connectionTo(tx, t); conn != nil {
			placed.Tracker = conn.Name
		}
		if t.Gone {
			placed.State = "unreachable"
		}
		row.Tickets, due = append(row.Tickets, placed), record.Earliest(due, t.Agreed.Due)
	}
	if !due.IsZero() {
		row.Due, row.Overdue = due.Format(time.DateOnly), f.Status.Unsettled() && plan.Overdue(due, time.Now())
	}
	if len(f.Links) == 0 {
		row.NoTicket = string(s.whyNoTicket(tx, f))
	}
	return row
}

func (s *setup) whyNoTicket(tx *ledger.Tx, f *record.Finding) plan.Reason {
	switch {
	case len(f.Wants) > 0:
		return s.whyWaiting(tx, f.Wants[0])
	case f.Gone:
		return plan.FindingGone
	case f.Status.Settled():
		return plan.Settled
	case !f.Status.Known():
		return plan.UnknownStatus
	case f.Unrouted != "":
		return plan.Reason(f.Unrouted)
	}
	return plan.Queued
}

func (s *setup) whyWaiting(tx *ledger.Tx, want record.Want) plan.Reason {
	d, _ := ledger.Destinations.Get(tx, want.Destination())
	switch route := s.routeNamed(want.Route); {
	case want.Creating != nil:
		return plan.Unanswered
	case want.Retry != nil:
		return plan.Reason(want.Retry.Reason)
	case d.Blocker(want.Route) != nil:
		return plan.Reason(d.Blocker(want.Route).Reason)
	case route != nil && quotaLeft(tx, route) <= 0:
		return plan.DailyLimit
	}
	return plan.Queued
}

// Verify checks a state file's pages and records, and returns each way in which they disagree.
func Verify(store *state.Store) (faults []string, err error) {
	if err := store.Verify(); err != nil {
		return nil, err
	}
	err = ledger.View(store, func(tx *ledger.Tx) { faults = tx.Verify() })
	return faults, err
}
