package cycle

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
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

// Webhooks is what a daemon knows of its trackers' deliveries.
type Webhooks interface {
	// Trusted reports whether a connection's deliveries have lately arrived, and announced all that polling found.
	Trusted(conn *setup.Connection) bool
	// Found notes that a cycle has come upon something that a person did to a known ticket, at a time on our clock.
	Found(conn *setup.Connection, t *record.Ticket, at time.Time)
}

// TrustsWebhooks reports whether the run's quiet places can be polled less often.
func (r *TrackerRun) TrustsWebhooks() bool {
	return r.Cycle.Webhooks != nil && r.Cycle.Webhooks.Trusted(r.Conn)
}

// FinishWakeUp is Finish for a wake-up, which says nothing about the connections' health. Only the
// rate limits that it has met count, and they hold for the cycle that has given way too, if there is one.
func (c *Cycle) FinishWakeUp(paused *Cycle) report.Summary {
	if paused != nil {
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
	c.summary.Seconds = time.Since(c.Started).Seconds()
	return c.summary
}

func (c *Cycle) remotes() []*Remote {
	all := []*Remote{c.Platform}
	for _, run := range c.Trackers {
		all = append(all, run.Remote)
	}
	return all
}

func copyLimit(to *record.Health, from record.Health) {
	to.Paused, to.Limit, to.Pauses = from.Paused, from.Limit, from.Pauses
}
