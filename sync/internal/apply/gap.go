package apply

// A state file cannot tell from itself that it is a backup, or that it replaces a lost one. So both it and the memo
// keep when a finding was last put on a ticket. If they disagree, the state file has a record.Gap.

import (
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// placingEntry returns the memo's entry for a write that is about to put findings on tickets.
func placingEntry(c *cycle.Cycle) memoEntry {
	// The platform's clock is known only to the second.
	return memoEntry{Intent: record.Intent{Sent: cycle.Now()}, FoundBy: c.Client.Now().Add(time.Second)}
}

// storePlacing notes that this state file knows of such an entry.
func storePlacing(tx *ledger.Tx, e memoEntry) {
	ledger.Placings.Change(tx, ledger.AllTrackers, func(p *record.Placings) { p.Last = record.Latest(p.Last, e.Sent) })
}

// NoteTakenOff notes that a person takes a finding off a ticket, so that its next one does not wait for the gap.
func NoteTakenOff(tx *ledger.Tx, finding string) {
	ledger.Findings.Change(tx, ledger.Findings.SeqOf(tx, finding), func(f *record.Finding) { f.TakenOff = cycle.Now() })
}

// OpenGap compares the state file with the memo, once for each config. It must come before any write.
func OpenGap(c *cycle.Cycle) {
	if c.MemoCompared {
		return
	}
	var known record.Placings
	c.View(func(tx *ledger.Tx) { known, _ = ledger.Placings.Get(tx, ledger.AllTrackers) })
	_, last, _ := readMemo(c)
	var gap record.Gap
	switch {
	case last.Sent.After(known.Last):
		gap = record.Gap{Sent: last.Sent, FoundBy: last.FoundBy}
		for _, conn := range c.Connections {
			gap.Listed = record.Latest(gap.Listed, last.Sent.Add(conn.IndexLag))
		}
	case last.Sent.IsZero() && !known.Last.IsZero(): // The state file has come from another folder.
		now := placingEntry(c)
		gap = record.Gap{Sent: now.Sent, Listed: now.Sent, FoundBy: now.FoundBy}
	default:
		c.MemoCompared = true
		return
	}
	c.MemoCompared = c.Update(func(tx *ledger.Tx) {
		ledger.Placings.Put(tx, ledger.AllTrackers, record.Placings{Last: last.Sent, Gap: &gap})
	})
}

// closeGap forgets the gap once every destination has been searched, so that no later outage holds up
// another tracker. A session that is still to be listed or read may bring a further destination.
func closeGap(c *cycle.Cycle) {
	if !c.Platform.HasDone(plan.ListSessions) {
		return
	}
	closed := false
	c.View(func(tx *ledger.Tx) {
		p, _ := ledger.Placings.Get(tx, ledger.AllTrackers)
		closed = p.Gap != nil && tx.Count(ledger.CountUnread) == 0 && len(c.Gap(tx).Unsearched) == 0
	})
	if closed {
		c.Update(func(tx *ledger.Tx) {
			ledger.Placings.Change(tx, ledger.AllTrackers, func(p *record.Placings) { p.Gap = nil })
		})
	}
}
