package news

import (
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
)

// Tally starts to count deliveries. The function that it returns adds those since then to a cycle's summary, with the
// messages that still wait. It counts again what needs attention, since a channel may have failed or recovered after the cycle.
//
// The counts come from the state, so under `run` they include what was delivered in the background meanwhile.
func (c *Courier) Tally() (addTo func(*report.Summary)) {
	before := map[string]int{}
	_ = ledger.View(c.store, func(tx *ledger.Tx) { // A failure of the state file is the cycle's to report.
		for name, stored := range ledger.Channels.All(tx, "") {
			before[name] = stored.Sent
		}
	})
	return func(summary *report.Summary) {
		s := c.setup()
		if len(s.Config.Notify) == 0 {
			return
		}
		summary.Sent, summary.Pending = map[string]int{}, map[string]int{}
		_ = ledger.View(c.store, func(tx *ledger.Tx) {
			summary.Attention = s.CountAttention(tx)
			for name, stored := range ledger.Channels.All(tx, "") {
				if n := stored.Sent - before[name]; n > 0 {
					summary.Sent[name] = n
				}
				if n := stored.Waiting(); n > 0 {
					summary.Pending[name] = n
				}
			}
		})
	}
}
