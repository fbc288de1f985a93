package bugs

import (
	"fmt"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// maxGateBugs is how many of the blocking bugs the gate lists.
const maxGateBugs = 1000

// Gate says whether a release may go ahead. It fails closed: if the state may lack a bug that would block, the result is unknown.
func Gate(s *setup.Setup, store *state.Store, q report.GateQuery) (report.Gate, error) {
	now := time.Now()
	g := report.Gate{Result: report.GateUnknown, Bugs: []report.GateBug{}}
	// Age is checked before the filter. An old state may lack a new host, and that must not read as a typing mistake.
	err := ledger.View(store, func(tx *ledger.Tx) {
		totals := tx.BugTotals()
		g.PlatformRead, g.Reason = totals.PlatformRead, whyOutOfDate(totals, q.MaxAge, now)
	})
	if err != nil || g.Reason != "" {
		return g, err
	}
	err = view(s, store, q.Filter, func(tx *ledger.Tx, f filter) {
		blocking := ranking{query: report.BugQuery{Limit: maxGateBugs}, now: now}
		tx.EachBug(func(b *record.Bug) {
			switch {
			case b.Status.Settled() || !f.chooses(b) || q.Overdue && !overdue(b, now):
			case b.Claimed && !q.Strict:
				g.Claimed++
			default:
				blocking.add(b)
			}
		})
		d := newDescriber(s, tx, now)
		for _, seq := range blocking.page() {
			if b := tx.Bug(seq); b != nil { // It is nil after an error, which view returns.
				g.Bugs = append(g.Bugs, withoutText(d.row(b)))
			}
		}
		if g.Blocking = blocking.total; g.Blocking > 0 {
			g.Result = report.GateBlocked
		} else if g.Reason = whyIncomplete(tx, f, q.MaxAge, now); g.Reason == "" {
			g.Result, g.Passed = report.GatePassed, true
		}
	})
	return g, err
}

func whyOutOfDate(totals record.BugTotals, maxAge time.Duration, now time.Time) string {
	switch age := now.Sub(totals.PlatformRead); {
	case totals.PlatformRead.IsZero() || !totals.Complete:
		return "the platform has not been read in full yet; see `findingsync status`"
	case age > maxAge:
		return fmt.Sprintf("the platform was last read %s ago, and max-age is %s; see `findingsync status`", age.Round(time.Second), maxAge)
	}
	return ""
}

// whyIncomplete says why some findings of the filter's project and target may be missing from the state, or nothing.
func whyIncomplete(tx *ledger.Tx, f filter, maxAge time.Duration, now time.Time) string {
	if question := tx.Trust().Question; question != nil {
		return "the platform's key may not see all findings (" + question.Reason + "); see `findingsync status`"
	}
	for _, session := range ledger.Sessions.All(tx, ledger.SessionsTroubled.List(tx, "", ledger.NoLimit)) {
		// Until its details are read, such a session may be on any host.
		if session.DetailsRetry != nil && session.Address == "" && (f.projects == nil || session.Project == "" || slices.Contains(f.projects, session.Project)) {
			return "the address of session " + session.ID + " cannot be read; see `findingsync status`"
		}
		chosen := (f.host == "" || config.ASCIIHost(session.Address) == f.host) && (f.projects == nil || slices.Contains(f.projects, session.Project))
		failing := session.Retry != nil && !session.AwaitsStart() && (session.Read.IsZero() || now.Sub(session.Retry.Since) > maxAge)
		if chosen && (failing || len(session.Attention) > 0) {
			return "some findings of session " + session.ID + " cannot be read; see `findingsync status`"
		}
	}
	return ""
}

func withoutText(b report.Bug) report.GateBug {
	row := report.GateBug{ID: b.ID, Severity: b.Severity, Status: b.Status, Due: b.Due, Overdue: b.Overdue, Waiting: b.Waiting, Tickets: []report.Ticket{}}
	for _, t := range b.Tickets {
		row.Tickets = append(row.Tickets, t.Ticket)
	}
	return row
}
