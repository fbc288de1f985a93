package setup

import (
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file gathers the findings with equal titles. Those that the matcher compares are in similar.go.

// Sharing gathers the findings and tickets with which a finding might share a ticket in a place.
func (s *Setup) Sharing(tx *ledger.Tx, f *record.Finding, route *config.Route, place record.Link) plan.Sharing {
	var others []*record.Finding
	if route.Dedupe != config.DedupeOff {
		others = repeatsOf(tx, f)
	}
	return s.SharingWith(tx, place, others...)
}

// repeatsOf returns the findings with a finding's repeat key, itself included, oldest first. With no key, there are none.
func repeatsOf(tx *ledger.Tx, f *record.Finding) []*record.Finding {
	if f.Repeat == "" {
		return nil
	}
	return ledger.Findings.All(tx, ledger.FindingsRepeat.List(tx, f.Repeat, ledger.NoLimit))
}

// SharingWith gathers the tickets that some findings have in a place.
func (s *Setup) SharingWith(tx *ledger.Tx, place record.Link, others ...*record.Finding) plan.Sharing {
	sharing := plan.Sharing{
		Place: place, Others: others, Tickets: map[uint64]*record.Ticket{},
		StartedBy: map[uint64]*record.Finding{}, SplitFrom: map[uint64]*record.Ticket{},
	}
	for _, other := range others {
		for _, seq := range other.SplitFrom {
			if sharing.SplitFrom[seq] == nil {
				sharing.SplitFrom[seq] = ledger.Tickets.At(tx, seq)
			}
		}
		for _, link := range other.Links {
			if _, known := sharing.Tickets[link.Ticket]; !known && link.SamePlace(place) {
				t := s.joinable(tx, link.Ticket)
				if sharing.Tickets[link.Ticket] = t; t != nil && t.Members[0].How == marker.Ticket {
					sharing.StartedBy[t.Seq] = tx.Finding(t.Members[0].Finding)
				}
			}
		}
	}
	return sharing
}

// joinable returns a ticket, or nil if it takes no more findings: it was moved away or merged, or no connection reaches it.
func (s *Setup) joinable(tx *ledger.Tx, seq uint64) *record.Ticket {
	t := ledger.Tickets.At(tx, seq)
	if _, movedAway := s.RouteOf(tx, t); movedAway || s.ConnectionTo(tx, t) == nil || Successor(tx, t) != nil {
		return nil
	}
	return t
}

// CopyShare returns how a retest's copy joins one of its original's tickets.
func (s *Setup) CopyShare(tx *ledger.Tx, t *record.Ticket, f, original *record.Finding) plan.Share {
	return plan.CopyShare(t, tx.FindingsOn(t), f, original, s.compare(tx, f, original).Reason)
}

// Repeaters returns the entries with which findings join a ticket because they have the repeat key of one that is, or was, on it.
func (s *Setup) Repeaters(tx *ledger.Tx, t *record.Ticket, repeat string, like record.Member) (joining []record.Member) {
	place, members := t.LinkFor(like), map[uint64]bool{}
	for _, on := range t.Members {
		members[ledger.Findings.SeqOf(tx, on.Finding)] = true
	}
	seqs := ledger.FindingsRepeat.List(tx, repeat, ledger.NoLimit)
	if !slices.ContainsFunc(seqs, func(seq uint64) bool { return !members[seq] }) {
		return nil
	}
	others := ledger.Findings.All(tx, seqs)
	sharing := s.SharingWith(tx, place, others...).Narrowed()
	_, movedAway := s.RouteOf(tx, t)
	behind, left, gap := s.leftBehind(tx, t, repeat), s.Placement(tx, t).LeftBehind(), s.Gap(tx)
	for _, f := range others {
		if members[f.Seq] || f.LinkIn(place) != nil || sharing.ReportedApart(t, like.Wording, f) {
			continue
		}
		share, _ := sharing.For(f)
		r := plan.Repeater{FindingCase: s.FindingCase(tx, f), Shared: share.Ticket, CountedBefore: mayHaveCounted(behind, f), LeftBehind: left, Gap: gap}
		if r.Joins(t, place, movedAway) {
			on := plan.NewMember(f, marker.Join, r.Spread())
			on.Wording, on.Serves = like.Wording, like.Serves
			joining = append(joining, on)
		}
	}
	return joining
}

// WithoutUncounted leaves out those of a ticket's Repeaters for which its count has no room.
func (s *Setup) WithoutUncounted(tx *ledger.Tx, t *record.Ticket, joining []record.Member) []record.Member {
	if len(joining) == 0 || s.Placement(tx, t).LeftBehind() {
		return joining
	}
	return plan.WithoutUncounted(t, joining, func(finding string) plan.FindingCase { return s.FindingCase(tx, tx.Finding(finding)) })
}

// strays returns the members of a ticket that no comment names, and that a new state file would not put on it.
func (s *Setup) strays(tx *ledger.Tx, t *record.Ticket, findings map[string]*record.Finding) map[string]bool {
	strays, sharings, behind := map[string]bool{}, map[string]plan.Sharing{}, map[string][]*record.Ticket{}
	rivals, twoPlaces := map[string][]*record.Ticket{}, map[string]bool{}
	for _, on := range t.Members {
		f := findings[on.Finding]
		if !on.Quiet && !on.Shown.IsZero() || t.CoverFor(f.Repeat) == nil {
			continue
		}
		key := f.Repeat + on.Serves
		if _, known := sharings[key]; !known {
			sharings[key] = s.SharingWith(tx, t.LinkFor(on), repeatsOf(tx, f)...).Narrowed()
			behind[key], rivals[key] = s.leftBehind(tx, t, f.Repeat), othersCovering(tx, t, f.Repeat)
			twoPlaces[key] = len(plan.OtherPlacesCovered(t, f.Repeat, t.LinkFor(on))) > 0
		}
		link := t.LinkFor(on)
		// One that was merged from another place is found again only by the ticket's count, unless a route still leads there.
		contested := plan.HasOtherInTracker(f, link) || on.Serves != "" && len(rivals[key]) > 0 || twoPlaces[key]
		strays[f.ID] = sharings[key].Strays(t, f) || mayHaveCounted(behind[key], f) || plan.CountedForAnotherPlace(rivals[key], on, f) ||
			contested && s.FindingCase(tx, f).CrowdedOut(link)
	}
	return strays
}

// othersCovering returns the other tickets of a ticket's tracker that have a cover for a repeat key, and are in reach.
func othersCovering(tx *ledger.Tx, t *record.Ticket, repeat string) (others []*record.Ticket) {
	for _, seq := range ledger.TicketsCovering.List(tx, repeat, ledger.NoLimit) {
		if seq == t.Seq {
			continue
		}
		if other := ledger.Tickets.At(tx, seq); other.Remote == t.Remote && !other.Gone {
			others = append(others, other)
		}
	}
	return others
}

// leftBehind returns the tickets with a cover for a repeat key in those other places of a ticket's tracker to which no route leads.
func (s *Setup) leftBehind(tx *ledger.Tx, t *record.Ticket, repeat string) []*record.Ticket {
	return slices.DeleteFunc(othersCovering(tx, t, repeat), func(other *record.Ticket) bool {
		return other.FiledIn == t.FiledIn || !s.Placement(tx, other).LeftBehind()
	})
}

func mayHaveCounted(tickets []*record.Ticket, f *record.Finding) bool {
	return slices.ContainsFunc(tickets, func(t *record.Ticket) bool { return plan.MayHaveCounted(t, f) })
}
