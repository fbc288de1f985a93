package apply

// The platform can take a minute to list a new session. A backup that is restored in that time shows the claim
// as still waiting, and nothing on either remote says otherwise. So the last minute's purchases are also kept
// in the state's memo, which a restore does not touch.

import (
	"encoding/json"
	"slices"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// purchase is an attempt to buy a retest session.
type purchase struct {
	record.Intent
	Refs []marker.RetestRef `json:"orders"`
}

// notePurchase adds a purchase to the memo, just before it is sent.
func notePurchase(c *cycle.Cycle, p purchase) {
	data, _ := json.Marshal(append(recentPurchases(c), p)) // These types cannot fail.
	warnOfMemo(c, c.Store.SetMemo(data))
}

// recallPurchases treats each recent purchase that the state file does not know as one that got no answer.
func recallPurchases(c *cycle.Cycle) {
	for _, p := range recentPurchases(c) {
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

// recentPurchases returns those that this cycle's list of sessions may have missed. It removes a memo that has none.
func recentPurchases(c *cycle.Cycle) (recent []purchase) {
	data, err := c.Store.Memo()
	if len(data) == 0 {
		warnOfMemo(c, err)
		return nil
	}
	warnOfMemo(c, json.Unmarshal(data, &recent))
	recent = slices.DeleteFunc(recent, func(p purchase) bool { return c.Started.Sub(p.Sent) >= record.PlatformLag })
	if len(recent) == 0 {
		warnOfMemo(c, c.Store.SetMemo(nil))
	}
	return recent
}

// warnOfMemo logs a failure. Retests go on without the memo, since only a restore needs it.
func warnOfMemo(c *cycle.Cycle, err error) {
	if err != nil {
		c.Log.Warn("the memo beside the state file cannot be used; after a restore, wait a minute before starting", "error", err)
	}
}
