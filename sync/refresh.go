package sync

import (
	"time"

	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// changeAll applies change to every record of a table, a page to a commit.
func changeAll[T any](c *cycle, table ledger.Table[T], change func(*T)) {
	seqs := c.list(table.Seqs)
	for ; len(seqs) > 0; seqs = seqs[min(page, len(seqs)):] {
		c.update(func(tx *ledger.Tx) {
			for _, seq := range seqs[:min(page, len(seqs))] {
				table.Change(tx, seq, change)
			}
		})
	}
}

// replanAll makes everything due after the config or a project has changed.
func (c *cycle) replanAll(point *record.Checkpoint) {
	c.progress("applying the config", 0, 0)
	changeAll(c, ledger.Findings, func(f *record.Finding) {
		if f.Status.Unsettled() {
			f.MarkDue()
		}
	})
	changeAll(c, ledger.Tickets, func(t *record.Ticket) { t.MarkDue() })
	// What is redacted, and which field holds what, may have changed too.
	changeAll(c, ledger.Sessions, func(s *record.Session) {
		if s.Digest = ""; s.Unsettled && !s.Due.IsZero() {
			s.Due = record.Earliest(s.Due, now().Add(c.Platform.Recheck))
		}
	})
	c.liftBackOffs()
	point.Config, point.FullList, point.Projects = c.Digest, time.Time{}, time.Time{}
	c.update(func(tx *ledger.Tx) { ledger.Checkpoints.Put(tx, checkpoint, *point) })
}

// liftBackOffs lets this cycle retry all that has failed. A remote's own pause still holds.
func (c *cycle) liftBackOffs() {
	c.update(func(tx *ledger.Tx) {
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
				if t.Retry.Lift(); t.Stuck != nil {
					t.Stuck.Retry.Lift()
				}
				if t.PendingRetest != nil {
					t.PendingRetest.Retry.Lift()
				}
			})
		}
		for _, seq := range all(ledger.SessionsLive) {
			ledger.Sessions.Change(tx, seq, func(s *record.Session) { s.Retest.Blocked.Lift() })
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
