package apply

// Search can take index_lag to show the comment that links a finding to a ticket. A state file that is
// lost or restored in that time would give the finding a second ticket. So recent links are in the memo.

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// linkKey names a finding's link on the run's remote, in the memo and in ledger.LastLinks.
func linkKey(run *cycle.TrackerRun, finding string) string { return run.Conn.Remote + "/" + finding }

// noteLink notes in the state and in the memo that a link's comment is being sent. Trackers run in
// parallel, and the transaction keeps them from changing the memo at the same time.
func noteLink(run *cycle.TrackerRun, tx *ledger.Tx, finding string, sent time.Time) {
	link := memoEntry{Intent: record.Intent{Sent: sent}, Link: linkKey(run, finding), Lag: run.Conn.IndexLag}
	ledger.LastLinks.Put(tx, link.Link, sent)
	recent, _ := readMemo(run.Cycle)
	// A long file of links is all one cycle, in which the memo must not keep growing.
	recent = slices.DeleteFunc(recent, func(e memoEntry) bool {
		return e.Link == link.Link || e.Link != "" && sent.Sub(e.Sent) >= e.Lag && knowsLink(tx, e)
	})
	writeMemo(run.Cycle, append(recent, link))
}

func knowsLink(tx *ledger.Tx, e memoEntry) bool {
	last, _ := ledger.LastLinks.Get(tx, e.Link)
	return !last.Before(e.Sent)
}

// unseenLinks returns the keys of the links that neither the state file nor search may show yet.
func unseenLinks(c *cycle.Cycle, tx *ledger.Tx) map[string]bool {
	unseen := map[string]bool{}
	recent, _ := readMemo(c)
	for _, e := range recent {
		if e.Link != "" && !knowsLink(tx, e) {
			unseen[e.Link] = true
		}
	}
	return unseen
}
