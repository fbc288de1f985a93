package cycle

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Focus makes a cycle a wake-up: of all that is due, it plans only these records, and it files no ticket.
type Focus struct{ Tickets, Findings map[uint64]bool }

// narrow keeps the records of an index by time that are in the focus. A nil Focus keeps all.
func (f *Focus) narrow(index ledger.Index, seqs []uint64) []uint64 {
	if f == nil {
		return seqs
	}
	wanted := f.Findings
	if index == ledger.TicketsDue {
		wanted = f.Tickets
	}
	return slices.DeleteFunc(seqs, func(seq uint64) bool { return !wanted[seq] })
}

// FinishWakeUp is Finish for a wake-up, which says nothing about the connections' health. Paused is
// the cycle that has given way, or nil. It learns of what it would otherwise find in the state too late.
func (c *Cycle) FinishWakeUp(paused *Cycle) report.Summary {
	if paused != nil {
		c.passOnRateLimits(paused)
		c.passOnRescans(paused)
	}
	c.summary.Seconds = time.Since(c.Started).Seconds()
	return c.summary
}

func (c *Cycle) passOnRateLimits(paused *Cycle) {
	for _, met := range c.remotes() {
		for _, r := range paused.remotes() {
			if r.healthKey == met.healthKey && met.health.Paused.After(r.health.Paused) {
				r.mu.Lock()
				r.stopped = true
				copyLimit(&r.health, met.health)
				r.mu.Unlock()
			}
		}
	}
}

// passOnRescans keeps the paused cycle from filing in a place until it has polled it again.
func (c *Cycle) passOnRescans(paused *Cycle) {
	for _, run := range c.Trackers {
		for _, other := range paused.Trackers {
			if other.Conn.Remote == run.Conn.Remote {
				for _, placeID := range run.rescans {
					other.ForgetPoll(placeID)
				}
			}
		}
	}
}

func copyLimit(to *record.Health, from record.Health) {
	to.Paused, to.Limit, to.Pauses = from.Paused, from.Limit, from.Pauses
}
