package plan

// This file keeps a duplicate in use until a claim that was accepted on it needs it no more, and then moves its repeats.

import (
	"slices"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// finishClaimFirst plans a duplicate as an ordinary ticket, and reports whether to use that plan. That is so while a
// retest is still to be bought, started or called off: the older ticket does not have the claim, and would wait for ever.
func finishClaimFirst(c Case) (out Outcome, holds bool) {
	if len(c.OlderTickets) == 0 {
		return Outcome{}, false
	}
	c.OlderTickets = nil
	out = Ticket(c)
	if slices.ContainsFunc(out.Transitions, func(a Action) bool { return a.Reason == ClaimWithdrawn }) {
		return out, true
	}
	order := out.Order
	if order == nil || !order.Ready {
		return out, false
	}
	wait := waitReason(&planner{Case: c}, order)
	leftToAPerson := wait == WaitPerson || wait == WaitTarget || wait == WaitControl
	return out, !leftToAPerson
}

// Follower returns the entry with which a repeat goes from a retired duplicate to the Share's ticket, and reports whether it does.
// It does not if one read told the state of both its arrival and the retirement, since both may be long past.
func (s Share) Follower(duplicate *record.Ticket, was record.Member, f *record.Finding) (on record.Member, follows bool) {
	place := duplicate.LinkFor(was)
	here := slices.DeleteFunc(slices.Clone(f.Links), func(l record.Link) bool { return !l.SamePlace(place) })
	switch {
	case len(here) != 1 || here[0].Ticket != duplicate.Seq || !s.Ticket.LinkFor(*s.Ticket.Member(s.With.ID)).SamePlace(place):
	case was.How != marker.Join || was.Leaving != "" || f.CopyOf != "": // A retest's copy finds its original's tickets by itself.
	case !f.Ours() || f.Gone || !f.Status.Unsettled() || s.Ticket.Gone || keptOff(s.Ticket, f):
	default:
		on, follows = s.Member(f, was.Spread), true
		on.FromDuplicate = true
	}
	return on, follows
}
