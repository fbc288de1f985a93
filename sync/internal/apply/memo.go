package apply

// A remote takes a while to list what was just written. If the state file is lost or restored in that time, nothing
// says that the write was made. So such writes are also kept in the state's memo, which outlasts the state file.

import (
	"encoding/json"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// memoEntry is an attempt to buy a retest session, or to post a link's comment.
type memoEntry struct {
	record.Intent
	// Refs is set for a purchase.
	Refs []marker.RetestRef `json:"orders,omitempty"`
	// Link is the linkKey of a link, and Lag its tracker's index_lag.
	Link string        `json:"link,omitempty"`
	Lag  time.Duration `json:"lag,omitempty"`
}

// readMemo returns the writes that this cycle's lists may have missed, and whether the memo has older ones too.
func readMemo(c *cycle.Cycle) (recent []memoEntry, hasOlder bool) {
	data, err := c.Store.Memo()
	if len(data) == 0 {
		warnOfMemo(c, err)
		return nil, false
	}
	var all []memoEntry
	err = json.Unmarshal(data, &all)
	warnOfMemo(c, err)
	recent = slices.DeleteFunc(all, func(e memoEntry) bool {
		if e.Link != "" {
			return c.Started.Sub(e.Sent) >= e.Lag
		}
		return c.Started.Sub(e.Sent) >= record.PlatformLag
	})
	return recent, len(recent) < len(all) || err != nil
}

// writeMemo replaces the memo. With no entries, it removes it.
func writeMemo(c *cycle.Cycle, entries []memoEntry) {
	var data []byte
	if len(entries) > 0 {
		data, _ = json.Marshal(entries) // These types cannot fail.
	}
	warnOfMemo(c, c.Store.SetMemo(data))
}

// warnOfMemo logs a failure. Work goes on without the memo, since only a lost or restored state file needs it.
func warnOfMemo(c *cycle.Cycle, err error) {
	if err != nil {
		c.Log.Warn("the memo beside the state file cannot be used; after a restore, wait for index_lag before starting", "error", err)
	}
}
