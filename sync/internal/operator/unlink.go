package operator

import (
	"cmp"
	"slices"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/apply"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// Unlink takes a finding off the named ticket or, with no name, off all its tickets.
func Unlink(c *cycle.Cycle, finding, ticket string, dry bool) report.Change {
	change := report.Change{Finding: finding}
	var leaving []*record.Ticket
	c.View(func(tx *ledger.Tx) {
		f, err := setup.FindFinding(tx, finding)
		if named := tx.Finding(finding); named.GoneUnread() {
			f = named
		} else if err != nil {
			change.Error = err.Error()
			return
		}
		change.Finding = f.ID
		named := c.FindTickets(tx, ticket)
		leaving = slices.DeleteFunc(tx.TicketsOf(f), func(t *record.Ticket) bool {
			return ticket != "" && !slices.ContainsFunc(named, func(n *record.Ticket) bool { return n.Seq == t.Seq })
		})
		if err := c.ForeignURL(ticket); err != nil && len(named) == 0 {
			change.Error = err.Error()
		} else if len(leaving) == 0 {
			change.Error = "the finding is on no such ticket"
		} else if f.Status.Unsettled() && !f.Gone {
			change.Note = "the finding is not settled, so the next cycle routes it again"
		}
	})
	leave(c, leaving, marker.Unlinked, dry, &change)
	return change
}

// leave takes a finding off tickets, with a comment on those that can take one.
func leave(c *cycle.Cycle, tickets []*record.Ticket, why marker.Why, dry bool, change *report.Change) {
	finding := change.Finding
	for _, t := range tickets {
		change.From = append(change.From, t.Key)
		if dry {
			continue
		}
		var run *cycle.TrackerRun
		c.Update(func(tx *ledger.Tx) {
			apply.NoteTakenOff(tx, finding)
			if t = ledger.Tickets.At(tx, t.Seq); t.Member(finding) != nil && !t.Gone {
				t.Member(finding).Leaving, run = why, c.RunFor(tx, t)
				t.MarkDue()
				ledger.Tickets.Put(tx, t)
			}
		})
		if run != nil && writeNow(run, t.Seq, finding) == nil {
			continue
		}
		c.Update(func(tx *ledger.Tx) {
			switch t = ledger.Tickets.At(tx, t.Seq); {
			case t.Member(finding) == nil:
			case run == nil || t.Gone || plan.IsLasting(cmp.Or(t.Retry, t.CommentRetry)):
				observe.TakeOffUntold(tx, t, finding, why)
			default:
				change.Note = t.Key + " cannot be written to now; a later cycle completes this"
			}
		})
	}
}
