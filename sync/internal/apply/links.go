package apply

// Search can take index_lag to show the comment that links or joins a finding to a ticket. A state file that is
// lost or restored in that time would give the finding a second ticket. So such comments are in the memo.

import (
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// linkKey names a finding's link on the run's remote, in the memo and in ledger.LastLinks.
func linkKey(run *cycle.TrackerRun, finding string) string { return run.Conn.Remote + "/" + finding }

// linkEntry returns the memo's entry for a comment that is about to be sent, if that puts a finding on a ticket.
func linkEntry(run *cycle.TrackerRun, m marker.Marker) (link memoEntry, isLink bool) {
	link = memoEntry{Intent: record.Intent{Sent: cycle.Now()}, Link: linkKey(run, m.Finding), Lag: run.Conn.IndexLag}
	return link, m.Kind == marker.Link || m.Kind == marker.Join
}

// knowLinksEnded is for a split. The state file knows the joins that this ends, even if a lost one sent them, so no new ticket waits for those.
func knowLinksEnded(run *cycle.TrackerRun, tx *ledger.Tx, t *record.Ticket, split marker.Marker) {
	for _, on := range t.Members {
		if on.Finding == split.Finding || split.Wording != "" && on.Wording == split.Wording {
			ledger.LastLinks.Put(tx, linkKey(run, on.Finding), cycle.Now())
		}
	}
}

// unseenLinks returns the keys of the links that the state file does not know, and that search may not show yet.
func unseenLinks(c *cycle.Cycle, tx *ledger.Tx) map[string]bool {
	unseen := map[string]bool{}
	recent, _ := readMemo(c)
	for _, e := range recent {
		if e.Link == "" {
			continue
		}
		if known, _ := ledger.LastLinks.Get(tx, e.Link); known.Before(e.Sent) {
			unseen[e.Link] = true
		}
	}
	return unseen
}
