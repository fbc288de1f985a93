package observe

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// markAllDue has everything planned again, after the config or a project has changed.
func markAllDue(c *cycle.Cycle, point *record.Checkpoint) {
	c.Progress("applying the config", 0, 0)
	ChangeAll(c, ledger.Findings, func(f *record.Finding) {
		if f.Status.Unsettled() {
			f.MarkDue()
		}
	})
	ChangeAll(c, ledger.Tickets, (*record.Ticket).MarkDue)
	// What is redacted, and which field holds what, may have changed too, so findings are parsed again.
	ChangeAll(c, ledger.Sessions, func(s *record.Session) {
		s.Digest = ""
		if s.Unsettled && !s.Due.IsZero() {
			s.Due = record.Earliest(s.Due, cycle.Now().Add(c.Config.Platform.Recheck))
		}
	})
	LiftBackOffs(c)
	point.Config, point.FullList, point.Projects = c.Config.Digest, time.Time{}, time.Time{}
	c.Update(func(tx *ledger.Tx) { ledger.Checkpoints.Put(tx, ledger.PlatformCheckpoint, *point) })
}

// ChangeAll changes every record of a table, a page to a commit.
func ChangeAll[T any](c *cycle.Cycle, table ledger.Table[T], change func(*T)) {
	var seqs []uint64
	c.View(func(tx *ledger.Tx) { seqs = table.Seqs(tx) })
	for chunk := range slices.Chunk(seqs, cycle.Page) {
		c.Update(func(tx *ledger.Tx) {
			for _, seq := range chunk {
				table.Change(tx, seq, change)
			}
		})
	}
}

// LiftBackOffs lets this cycle retry what has failed. Rate limits still hold, and so
// does the platform's refusal of a transition that a ticket asked for.
func LiftBackOffs(c *cycle.Cycle) {
	c.Update(func(tx *ledger.Tx) {
		all := func(index ledger.Index) []uint64 { return index.List(tx, "", ledger.NoLimit) }
		for _, seq := range all(ledger.FindingsTroubled) {
			ledger.Findings.Change(tx, seq, func(f *record.Finding) {
				f.Refused = ""
				f.MarkDue()
				f.ReadRetry.Lift()
				for _, want := range f.Wants {
					want.Retry.Lift()
				}
			})
		}
		for _, seq := range append(all(ledger.TicketsTroubled), all(ledger.TicketsPendingRetest)...) {
			ledger.Tickets.Change(tx, seq, func(t *record.Ticket) {
				t.MarkDue()
				t.Retry.Lift()
				t.CommentRetry.Lift()
				t.EditRetry.Lift()
				t.LabelRetry.Lift()
				if t.Stuck != nil {
					t.Stuck.Lift()
				}
				if t.PendingRetest != nil {
					t.PendingRetest.Retry.Lift()
				}
			})
		}
		for _, seq := range all(ledger.SessionsLive) {
			ledger.Sessions.Change(tx, seq, func(s *record.Session) {
				s.Retest.Blocked.Lift()
				s.Retest.StartRetry.Lift()
			})
		}
		for _, seq := range all(ledger.SessionsUndetailed) {
			ledger.Sessions.Change(tx, seq, func(s *record.Session) { s.DetailsRetry.Lift() })
		}
		for name, d := range ledger.Destinations.All(tx, "") {
			d.Retry.Lift()
			d.RouteBlocked = nil
			ledger.Destinations.Put(tx, name, d)
		}
		for name, feed := range ledger.Feeds.All(tx, "") {
			feed.Retry.Lift()
			ledger.Feeds.Put(tx, name, feed)
		}
	})
}
