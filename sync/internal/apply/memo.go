package apply

// A remote takes a while to list what was just written. If the state file is lost or restored in that time, nothing
// says that the write was made. So such writes are also kept in the state's memo, which outlasts the state file.

import (
	"bytes"
	"encoding/json"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// memoEntry is an attempt to buy a retest session, or to put findings on tickets.
type memoEntry struct {
	record.Intent
	// Refs is set for a purchase.
	Refs []marker.RetestRef `json:"orders,omitempty"`
	// FoundBy is set for a create, a link or a join. It is the platform's time when that was sent: see record.Gap.
	FoundBy time.Time `json:"found_by,omitzero"`
	// Link is the linkKey for a comment, TicketID its ticket's id, and Lag its tracker's index_lag.
	TicketID string        `json:"ticket,omitempty"`
	Link     string        `json:"link,omitempty"`
	Lag      time.Duration `json:"lag,omitempty"`
}

// line returns the entry as the memo has it. It begins a new line, in case a crash has cut the last one short.
func (e memoEntry) line() []byte {
	data, _ := json.Marshal(e) // These types cannot fail.
	return append([]byte("\n"), data...)
}

// addToMemo notes a write just before it is sent.
func addToMemo(c *cycle.Cycle, e memoEntry) { warnOfMemo(c, c.Store.AppendMemo(e.line())) }

// readMemo returns the writes that this cycle's lists may have missed, the last
// that put findings on tickets however old it is, and how many lines the memo has.
func readMemo(c *cycle.Cycle) (recent []memoEntry, lastPlacing memoEntry, lines int) {
	data, err := c.Store.Memo()
	warnOfMemo(c, err)
	for line := range bytes.Lines(bytes.TrimSpace(data)) {
		e := memoEntry{Lag: record.PlatformLag}
		if lines++; json.Unmarshal(line, &e) != nil {
			continue
		}
		if c.Started.Sub(e.Sent) < e.Lag {
			recent = append(recent, e)
		}
		if !e.FoundBy.IsZero() && e.Sent.After(lastPlacing.Sent) {
			lastPlacing = e
		}
	}
	return recent, lastPlacing, lines
}

// pruneMemo leaves only the recent writes and the last placing in the memo, and returns the former. No tracker may be running.
func pruneMemo(c *cycle.Cycle) []memoEntry {
	recent, lastPlacing, lines := readMemo(c)
	kept := recent
	if !lastPlacing.Sent.IsZero() && c.Started.Sub(lastPlacing.Sent) >= lastPlacing.Lag {
		kept = append(kept, lastPlacing)
	}
	if len(kept) < lines {
		var data []byte
		for _, e := range kept {
			data = append(data, e.line()...)
		}
		warnOfMemo(c, c.Store.SetMemo(data))
	}
	return recent
}

// warnOfMemo logs a failure. Work goes on without the memo, since only a lost or restored state file needs it.
func warnOfMemo(c *cycle.Cycle, err error) {
	if err != nil {
		c.Log.Warn("the memo beside the state file cannot be used; after a restore, wait for index_lag before starting", "error", err)
	}
}
