package observe

import (
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
)

// oldPerCycle is how many old histories a cycle reads. A cycle in which more findings than that changed is an import, and reads none.
const oldPerCycle = 200

// ReadOldHistories reads some histories of findings that were settled without ever having a ticket, so that reports have their true dates.
// Nothing else depends on them, so they get only the time and the requests that a cycle has to spare.
func ReadOldHistories(c *cycle.Cycle) {
	var seqs []uint64
	c.View(func(tx *ledger.Tx) {
		// The first cycle of a small site is an import too.
		if !tx.BugTotals().PlatformRead.IsZero() && c.FindingsChanged() <= oldPerCycle {
			seqs = ledger.FindingsPast.List(tx, "", oldPerCycle)
		}
	})
	usedUp := c.Timer(cycle.ForHistories)
	for chunk := range c.Chunks("reading old histories", seqs, c.Config.Platform.Concurrency*4) {
		if !c.Effects.Rereads() || c.Platform.Stopped() || c.Platform.RateLimitedLately() || usedUp() || !readHistories(c, chunk, false) {
			return
		}
	}
}
