package apply

import (
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// This file starts merges and splits. It changes only the state; the tickets' next plans have the comments.

// regroup does what a command on a ticket asks for.
func regroup(c *cycle.Cycle, tx *ledger.Tx, t *record.Ticket, out plan.Outcome) {
	switch {
	case out.Split != nil:
		Split(c, tx, tx.Finding(out.Split.Finding), out.Split.By)
	case out.Merge.By == "": // The merge has begun, and the audit trail has it. Some findings are still to be moved.
		mergeOne(c, tx, t, ledger.Tickets.At(tx, out.Merge.Into), "")
	default:
		Merge(c, tx, t, ledger.Tickets.At(tx, out.Merge.Into), out.Merge.By)
	}
}

// Merged is two tickets, of which the first is being merged into the second.
type Merged struct{ From, Into *record.Ticket }

// Merge merges one ticket into another, and likewise in each other place where both bugs have a ticket.
func Merge(c *cycle.Cycle, tx *ledger.Tx, from, into *record.Ticket, by string) []Merged {
	all := []Merged{{from, into}}
	if from.Home().SamePlace(into.Home()) {
		all = append(all, mergesElsewhere(c.Setup, tx, from, into)...)
	}
	for _, m := range all {
		mergeOne(c, tx, m.From, m.Into, by)
		tx.Audit(record.Audit{Event: record.EventMerged, Actor: by, Finding: m.From.Members[0].Finding, Ticket: m.From.Key, Detail: "into " + m.Into.Key})
	}
	return all
}

// mergesElsewhere returns the tickets that two bugs have in their other places, where those can be merged.
func mergesElsewhere(s *setup.Setup, tx *ledger.Tx, from, into *record.Ticket) (all []Merged) {
	first, other := tx.Finding(from.Members[0].Finding), tx.Finding(into.Members[0].Finding)
	for _, link := range first.Links {
		there := other.LinkIn(link)
		if there == nil || link.SamePlace(from.Home()) {
			continue
		}
		t := ledger.Tickets.At(tx, link.Ticket)
		m := setup.Merging(s, tx, t, "", ledger.Tickets.At(tx, there.Ticket))
		// Routes can group findings differently in each place, and nobody has said that another bug is to be merged.
		if t.Members[0].Finding == first.ID && m.WhyNot(true) == "" && !plan.Regrouping(t) && setup.Successor(tx, t) == nil {
			all = append(all, Merged{t, m.Into.Ticket})
		}
	}
	return all
}

func mergeOne(c *cycle.Cycle, tx *ledger.Tx, from, into *record.Ticket, by string) {
	into.Members = append(into.Members, plan.MergedMembers(setup.BugOn(tx, from), into, by)...)
	into.MarkDue()
	tx.PutTicket(into, !c.Effects.Rereads()) // A dry run reads no more histories.
	tx.WakeTicket(from.Seq)
	c.Advanced()
}

// Split has a finding leave each ticket that it can be split off, and returns those.
func Split(c *cycle.Cycle, tx *ledger.Tx, f *record.Finding, by string) (left []*record.Ticket) {
	for _, t := range tx.TicketsOf(f) {
		if plan.WhyNoSplit(t, f.ID) == "" {
			t.Member(f.ID).Leaving = marker.Split
			t.MarkDue()
			ledger.Tickets.Put(tx, t)
			NoteTakenOff(tx, f.ID)
			tx.Audit(record.Audit{Event: record.EventSplit, Actor: by, Finding: f.ID, Ticket: t.Key})
			left = append(left, t)
		}
	}
	c.Advanced()
	return left
}
