package apply

// Search can take index_lag to show the comment that links or joins a finding to a ticket. A state file that is
// lost or restored in that time would give the finding a second ticket. So such comments are in the memo.

import (
	"slices"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// linkKey names a finding's link on the run's remote, in the memo and in ledger.LastLinks.
func linkKey(run *cycle.TrackerRun, finding string) string { return run.Conn.Remote + "/" + finding }

// linkEntry returns the memo's entry for a comment that is about to be sent, if that puts a finding on a ticket.
func linkEntry(run *cycle.TrackerRun, t *record.Ticket, m marker.Marker) (link memoEntry, isLink bool) {
	link = placingEntry(run.Cycle)
	link.Cause, link.Link, link.TicketID, link.Lag = m.Cause(), linkKey(run, m.Finding), t.ID, run.Conn.IndexLag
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

// unseenLinks returns the comments that put a finding on the run's tickets, that another state file sent, and that search may not show yet.
func unseenLinks(run *cycle.TrackerRun, tx *ledger.Tx, finding string) []cycle.MemoLink {
	run.MemoRead.Do(func() {
		run.MemoLinks = map[string][]cycle.MemoLink{}
		recent, _, _ := readMemo(run.Cycle)
		for _, e := range recent {
			run.MemoLinks[e.Link] = append(run.MemoLinks[e.Link], cycle.MemoLink{Intent: e.Intent, TicketID: e.TicketID})
		}
	})
	key := linkKey(run, finding)
	return slices.DeleteFunc(slices.Clone(run.MemoLinks[key]), func(link cycle.MemoLink) bool {
		known, _ := ledger.LastLinks.Get(tx, key)
		return !known.Before(link.Sent)
	})
}

// mayBeElsewhere reports whether one of a finding's unseenLinks has not been read since. It then joins no ticket.
func mayBeElsewhere(run *cycle.TrackerRun, tx *ledger.Tx, finding string) bool {
	return slices.ContainsFunc(unseenLinks(run, tx, finding), func(link cycle.MemoLink) bool {
		t := ledger.Tickets.Get(tx, ledger.TicketID(run.Conn.Remote, link.TicketID))
		return t == nil || !slices.ContainsFunc(t.Log, func(e record.Entry) bool {
			m, _ := marker.Parse(e.Marker)
			return m.Cause() == link.Cause
		})
	})
}

// freeToJoin leaves out the findings that may be elsewhere, and reports whether there are any.
// Each of them may have a ticket in a previous place, until that has been searched.
func freeToJoin(run *cycle.TrackerRun, tx *ledger.Tx, joining []record.Member) (free []record.Member, someWait bool) {
	n := len(joining)
	if n > 0 && !run.Cycle.PreviousPlacesSearched(tx) {
		return nil, true
	}
	free = slices.DeleteFunc(joining, func(on record.Member) bool { return mayBeElsewhere(run, tx, on.Finding) })
	return free, len(free) < n
}
