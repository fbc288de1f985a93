package apply

// Search can take index_lag to show the comment that links a finding to a ticket. A state file that is lost or
// restored in that time would give the finding a second ticket. So the time of the last link is in the memo.

import (
	"slices"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// noteLink notes in the state and in the memo that a link's comment is being sent. Trackers run in
// parallel, and the transaction keeps them from changing the memo at the same time.
func noteLink(run *cycle.TrackerRun, tx *ledger.Tx, intent record.Intent) {
	remote := run.Conn.Remote
	if !missedALink(run, tx) {
		ledger.LastLinks.Put(tx, remote, intent.Sent)
	}
	recent, _ := readMemo(run.Cycle)
	others := slices.DeleteFunc(recent, func(e memoEntry) bool { return e.LinkedIn == remote })
	writeMemo(run.Cycle, append(others, memoEntry{Intent: intent, LinkedIn: remote, Lag: run.Conn.IndexLag}))
}

// missedALink reports whether the tracker may have a link that neither the state file nor search shows yet.
func missedALink(run *cycle.TrackerRun, tx *ledger.Tx) bool {
	known, _ := ledger.LastLinks.Get(tx, run.Conn.Remote)
	recent, _ := readMemo(run.Cycle)
	return slices.ContainsFunc(recent, func(e memoEntry) bool { return e.LinkedIn == run.Conn.Remote && e.Sent.After(known) })
}
