package observe

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// This file applies what our comments say about a ticket's findings.

// storeArrival notes that a ticket has shown a finding since a time.
func storeArrival(tx *ledger.Tx, t *record.Ticket, m marker.Marker, shown time.Time) {
	// A link also begins anew on a ticket of ours that all its findings had left.
	if (t.ByHand || m.Kind == marker.Link) && !slices.ContainsFunc(t.Members, func(on record.Member) bool { return !on.Shown.IsZero() }) {
		t.IgnoreLog()
		t.Agreed = m.Revision
		if t.ByHand {
			t.FiledIn = m.PlaceKey
		}
	}
	on := record.MemberIn(m, shown)
	dropped := slices.IndexFunc(t.Dropped, func(was record.Member) bool { return was.Finding == m.Finding && was.Shown.IsZero() })
	if known := t.Member(m.Finding); known == nil && dropped >= 0 { // It was taken off while this comment was unanswered.
		t.Dropped[dropped].Shown = shown
		return
	} else if known == nil {
		t.Members = append(t.Members, on)
	} else if known.Shown.IsZero() || known.Quiet {
		leaving := known.Leaving // A split or an unlink may be waiting for this very comment.
		*known = on
		known.Leaving = leaving
	}
	if m.Repeat != "" {
		t.Covers = append(t.Covers, record.Cover{Member: on, Repeat: m.Repeat, Severity: m.Severity})
		for _, seq := range ledger.TicketsCovering.List(tx, m.Repeat, ledger.NoLimit) {
			if seq != t.Seq { // Its quiet repeats may now be taken for this ticket's.
				tx.WakeTicket(seq)
			}
		}
	}
	DropUnnamedJoins(tx, t, on)
}

// storeDeparture takes off the findings that a marker says have left, and stores what follows from why they left.
func storeDeparture(c *cycle.Cycle, tx *ledger.Tx, t *record.Ticket, m marker.Marker) {
	left := t.ApplyDeparture(m)
	switch {
	case m.Why == marker.Split:
		for _, on := range append(left, record.Member{Finding: m.Finding}) { // No marker has put a quiet repeat on the ticket.
			f := tx.Finding(on.Finding)
			if !plan.RemembersSplit(on, f) {
				continue
			}
			f.Split = m.Finding
			if !slices.Contains(f.SplitFrom, t.Seq) {
				f.SplitFrom = append(f.SplitFrom, t.Seq)
			}
			ledger.Findings.Put(tx, f)
			tx.WakeTickets(f) // Where it is a quiet repeat, it may need a comment now.
		}
	case m.Why == marker.Twin && m.Kind == marker.Retire:
		followToOlder(c, tx, t, m.Finding, left)
	case m.Why == marker.Merged && m.Serves != "":
		known := slices.ContainsFunc(tx.TicketsOf(tx.Finding(m.Finding)), func(into *record.Ticket) bool {
			return into.Seq != t.Seq && into.Member(m.Finding).Merged
		})
		ledger.Feeds.Change(tx, record.FeedKey(t.Remote, t.Place.ID), func(feed *record.Feed) {
			feed.MergedAway = true
			if !known {
				feed.UnknownMerge = c.Began()
			}
		})
	}
}

// followToOlder puts the repeats that a retired duplicate had on the ticket that keeps its finding. Routing
// them again would not do, since their titles or the routes can change before that.
func followToOlder(c *cycle.Cycle, tx *ledger.Tx, duplicate *record.Ticket, finding string, left []record.Member) {
	with := tx.Finding(finding)
	for _, older := range setup.TicketsKeeping(tx, with) {
		if older.Seq == duplicate.Seq || setup.Successor(tx, older) != nil {
			continue
		}
		before := len(older.Members)
		for _, was := range left {
			if on, follows := (plan.Share{Ticket: older, With: with}).Follower(duplicate, was, tx.Finding(was.Finding)); follows {
				older.Members = append(older.Members, on)
			}
		}
		if len(older.Members) > before {
			older.MarkDue()
			tx.PutTicket(older, !c.Effects.Rereads()) // A dry run reads no more histories.
			c.Advanced()
		}
	}
}

// DropUnnamedJoins is for a finding that a marker or a link puts on ticket t. It takes the finding off any other ticket for
// the same place that it has joined with no comment to say so, as a new or restored state file may think. If t is to be its
// only ticket in the tracker, it also takes it off those in other places that it was only about to join or, if t was
// filed for it, has joined as a quiet repeat.
func DropUnnamedJoins(tx *ledger.Tx, t *record.Ticket, named record.Member) {
	f := tx.Finding(named.Finding)
	routed := named.How == marker.Ticket || named.How == marker.Join && named.Serves == "" && !named.Merged && f.CopyOf == ""
	replaces := routed || named.How == marker.Link && !f.ActedOn()
	onlyInTracker := replaces && named.Fanout <= max(named.Trackers, 1)
	for _, link := range slices.Clone(f.Links) {
		samePlace := link.SamePlace(t.LinkFor(named))
		if link.Ticket == t.Seq || !samePlace && (!onlyInTracker || link.Remote != t.Remote) {
			continue
		}
		other := ledger.Tickets.At(tx, link.Ticket)
		if on := other.Member(named.Finding); on.How == marker.Join && !on.Merged && (on.Shown.IsZero() || on.Quiet && (samePlace || named.How == marker.Ticket)) {
			other.Drop(named.Finding)
			other.MarkDue()
			tx.PutTicket(other, false)
		}
	}
}
