package apply

// The platform can take a minute to list a new session. A backup that is restored in that time shows the claim
// as still waiting, and nothing on either remote says otherwise. So the last minute's purchases are in the memo.

import (
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
)

// recallPurchases treats each recent purchase that the state file does not know as one that got no answer.
// It also clears the memo of what is no longer recent.
func recallPurchases(c *cycle.Cycle) {
	for _, p := range pruneMemo(c) {
		if len(p.Refs) == 0 {
			continue
		}
		c.Update(func(tx *ledger.Tx) {
			for _, ref := range p.Refs {
				if f := tx.Finding(ref.Finding); f.Ordered.Before(p.Sent) && !observe.HasRetestFor(tx, f, ref.Item) {
					f.Buying, f.Ordered = &p.Intent, p.Sent
					ledger.Findings.Put(tx, f)
				}
			}
		})
	}
}
