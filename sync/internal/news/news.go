// Package news tells people and programs of events. A cycle's last step looks at the bugs that have changed, and
// writes a line in the audit trail for each message. A Courier delivers those lines, apart from the cycles.
package news

import (
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Begin brings the stored channels in line with the config, before a cycle reads anything. If they are the
// first, all that the state has so far is old news.
func Begin(c *cycle.Cycle) {
	var n record.News
	var begun, hadSynced bool
	c.View(func(tx *ledger.Tx) { n, begun = ledger.News(tx) })
	if !begun && len(c.Config.Notify) == 0 {
		return
	}
	c.Update(func(tx *ledger.Tx) {
		alignChannels(c, tx)
		if len(c.Config.Notify) == 0 {
			ledger.DeleteNews(tx)
		} else if !begun {
			point, _ := ledger.Checkpoints.Get(tx, ledger.PlatformCheckpoint)
			hadSynced = !point.FullList.IsZero()
			ledger.PutNews(tx, record.News{Since: cycle.Now(), CatchingUp: true, Line: ledger.LastLine(tx)})
		}
	})
	if n.Listed || len(c.Config.Notify) == 0 {
		return
	}
	c.Update(func(tx *ledger.Tx) {
		var all []uint64
		tx.EachBug(func(b *record.Bug) { all = append(all, b.Seq) })
		for _, seq := range all {
			ledger.MarkNewsDue(tx, seq, time.Time{})
		}
		n, _ = ledger.News(tx)
		n.Listed = true
		ledger.PutNews(tx, n)
	})
	if hadSynced { // Looking now, before anything is read, tells what is old from what this cycle brings.
		gather(c, firstLook)
	}
}

// alignChannels drops the records of the channels that the config has lost, and starts or stops their digests.
func alignChannels(c *cycle.Cycle, tx *ledger.Tx) {
	for name, stored := range ledger.Channels.All(tx, "") {
		if c.Channels[name] != nil {
			continue
		}
		if n := stored.Waiting(); n > 0 {
			c.Log.Warn("waiting messages are dropped, since the config no longer names their channel", "channel", name, "messages", n)
		}
		ledger.DeleteChannel(tx, name)
	}
	for _, ch := range c.Config.Notify {
		ledger.Channels.Change(tx, ch.Name, func(stored *record.Channel) {
			if ch.Digest == nil {
				stored.Digested, stored.Fixed = time.Time{}, record.Batch{}
			} else if stored.Digested.IsZero() {
				stored.Digested = cycle.Now()
			}
		})
	}
}
