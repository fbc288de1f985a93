package observe

import (
	"slices"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
)

// pastPerCycle is how many old histories a cycle reads. A cycle in which more findings than that changed is an import, and reads none.
const pastPerCycle = 200

// Past reads some histories of findings that were settled without ever having a ticket, so that reports have their true dates.
// Nothing else depends on them, so they get only the time and the requests that a cycle has to spare.
func Past(c *cycle.Cycle) {
	var seqs []uint64
	c.View(func(tx *ledger.Tx) {
		// The first cycle of a small site is an import too.
		if !tx.BugTotals().PlatformRead.IsZero() && c.FindingsChanged() <= pastPerCycle {
			seqs = ledger.FindingsPast.List(tx, "", pastPerCycle)
		}
	})
	usedUp := c.Timer(cycle.ForHistories)
	for chunk := range c.Chunks("reading old histories", seqs, c.Config.Platform.Concurrency*4) {
		if !c.Effects.Rereads() || c.Platform.Stopped() || c.Platform.RateLimitedLately() || usedUp() || !readHistories(c, chunk, false) {
			return
		}
	}
}

// CaughtUp reports whether the state has all that the platform showed when the cycle began, apart from sessions whose reads fail.
func CaughtUp(c *cycle.Cycle) (caughtUp bool) {
	c.View(func(tx *ledger.Tx) {
		point, _ := ledger.Checkpoints.Get(tx, ledger.PlatformCheckpoint)
		caughtUp = c.Platform.HasDone(plan.ListSessions) && !slices.ContainsFunc(ledger.SessionsChanged.List(tx, "", ledger.NoLimit), func(seq uint64) bool {
			s := ledger.Sessions.At(tx, seq)
			return s.Retest == nil && s.Retry == nil && s.Read.Before(point.Since) // Our own writes mark a retest as changed.
		})
	})
	return caughtUp
}
