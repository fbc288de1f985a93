package plan

// This file decides which findings belong on a ticket that has a cover for their title (see quiet.go). No marker
// names a quiet repeat, so these rules must also put it back on the same ticket after the loss of the state file.

import (
	"maps"
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// Repeater is a finding that is not on a ticket, and has the title of one that is.
type Repeater struct {
	FindingCase
	// Shared is the result of Sharing.For.
	Shared *record.Ticket
	// CountedBefore says that a ticket in a place to which the routes used to lead may have it.
	CountedBefore bool
	// LeftBehind says that no route leads to this ticket's place any more.
	LeftBehind bool
	// Gap is empty unless the state file is new or restored.
	Gap Gap
}

// Joins reports whether the finding goes on the ticket, in the place that a link serves.
func (r Repeater) Joins(t *record.Ticket, place record.Link, movedAway bool) bool {
	f, covered := r.Finding, t.CoverFor(r.Finding.Repeat) != nil
	switch {
	case !f.Ours() || f.Gone || !f.Missing.IsZero() || f.LinkIn(place) != nil || BeingFiled(f):
		return false
	case !covered && (r.Shared == nil || !f.Status.Unsettled()):
		return false
	case !leadsTo(r.Shared, t, f):
		return false
	}
	// The ticket may count findings that a lost state file knew, and that no route sends there any more.
	// Where the routes have left, only the count can tell. A settled finding gets no other ticket, so it joins now if it would after a loss.
	short := len(t.Members) < t.Agreed.Seen || r.LeftBehind && f.Status.Settled() && countNamed(t) < t.Agreed.Seen
	counted := covered && short && !toMicros(f.Found).After(t.Agreed.LastSeen) && !HasOtherInTracker(f, place)
	counted = counted && !slices.ContainsFunc(OtherPlacesCovered(t, f.Repeat, place), func(other record.Link) bool { return !r.CrowdedOut(other) })
	// Where the routes lead, a comment names each repeat that a ticket which they have left may have counted.
	counted = counted && (!r.CountedBefore || r.CrowdedOut(place))
	// One that the ticket has not counted may have been linked elsewhere. It stays in the backlog until that is known.
	held := len(f.Wants) > 0 && r.Gap.Holds(f)
	return counted || !movedAway && !r.CountedBefore && !held && r.routedTo(place)
}

// countNamed counts the members that a ticket's markers name, or are to name: all but the quiet ones.
func countNamed(t *record.Ticket) (n int) {
	for _, on := range t.Members {
		if !on.Quiet {
			n++
		}
	}
	return n
}

// WithoutUncounted filters the findings that are about to join a ticket which the routes still lead to. If those that
// are routed there make up its count, it leaves out the others. It leaves out none if the ticket's text is not ours to
// write, since the count may then be out of date.
func WithoutUncounted(t *record.Ticket, joining []record.Member, caseOf func(finding string) FindingCase) []record.Member {
	missing := t.Agreed.Seen - len(t.Members)
	ourText := len(t.Members) > 0 && t.Members[0].How == marker.Ticket && t.Place.Key() == t.FiledIn && !slices.Contains(t.PeopleEdited, trackers.Body)
	if missing <= 0 || len(joining) <= missing || !ourText {
		return joining
	}
	var routed []record.Member
	for _, on := range joining {
		if c := caseOf(on.Finding); !c.CrowdedOut(t.LinkFor(on)) {
			routed = append(routed, on)
			if !toMicros(c.Finding.Found).After(t.Agreed.LastSeen) {
				missing--
			}
		}
	}
	if missing == 0 {
		return routed
	}
	return joining
}

// OtherPlacesCovered returns the further places for which a ticket has a cover for a repeat key, as after a merge
// across destinations. The count cannot say which of them a quiet repeat was routed to, so there the routes come first.
func OtherPlacesCovered(t *record.Ticket, repeat string, place record.Link) (others []record.Link) {
	for _, cover := range t.Covers {
		if other := t.LinkFor(cover.Member); cover.Repeat == repeat && !other.SamePlace(place) && !slices.ContainsFunc(others, other.SamePlace) {
			others = append(others, other)
		}
	}
	return others
}

// leadsTo reports whether a finding's title leads to a ticket with a cover for it. Shared is the result of Sharing.For.
func leadsTo(shared, t *record.Ticket, f *record.Finding) bool {
	if shared != nil {
		return shared.Seq == t.Seq
	}
	return f.Split == "" && !keptOff(t, f)
}

// Strays reports whether a quiet member's title no longer leads to its ticket, as after a merge,
// when a third ticket has that title too.
func (s Sharing) Strays(t *record.Ticket, f *record.Finding) bool {
	// A new state file may not know that the ticket was filed for a split, and then only the split finding's name leads there.
	if f.Split == f.ID || f.Split != "" && t.Member(f.Split) == nil {
		return true
	}
	if len(s.Tickets) == 1 {
		return keptOff(t, f)
	}
	forgotten := *f
	forgotten.Split = "" // No marker says that a quiet repeat was split off with its wording.
	share, _ := s.For(&forgotten)
	unaware, _ := s.withoutUnshownSplits(t).For(&forgotten)
	return !leadsTo(share.Ticket, t, &forgotten) || !leadsTo(unaware.Ticket, t, &forgotten)
}

// withoutUnshownSplits returns the Sharing that a new state file would have, in the worst case for the chosen ticket.
// Such a file may not know a split that none of these tickets shows: the ticket that recorded it may be deleted, and no
// marker names a quiet repeat that left with it. Since a split's ticket is chosen last, the worst case is that of those
// splits it knows only the one that started the chosen ticket.
func (s Sharing) withoutUnshownSplits(chosen *record.Ticket) Sharing {
	tickets := slices.Collect(maps.Values(s.Tickets))
	s.Others = slices.Clone(s.Others)
	for i, f := range s.Others {
		shows := func(t *record.Ticket) bool { return t != nil && !t.Gone && splitOff(t, f) }
		if f.Split != "" && f.ID != chosen.Members[0].Finding && !slices.ContainsFunc(tickets, shows) {
			unsplit := *f
			unsplit.Split, s.Others[i] = "", &unsplit
		}
	}
	return s
}

// CrowdedOut reports whether a quiet member's other tickets would leave it no room for the one that a link leads to.
// The ticket's count does not bring back a finding that has another in the same tracker, so only the routes can.
func (c FindingCase) CrowdedOut(link record.Link) bool {
	without := *c.Finding
	without.Links = slices.DeleteFunc(slices.Clone(without.Links), func(l record.Link) bool { return l.Ticket == link.Ticket })
	c.Finding, c.MatchedRoutes = &without, slices.Clone(c.MatchedRoutes)
	for i, matched := range c.MatchedRoutes {
		resumed := *matched.Route
		resumed.Hold, c.MatchedRoutes[i].Route = false, &resumed // A route on hold will still lead there later.
	}
	return !Repeater{FindingCase: c}.routedTo(link)
}

// HasOtherInTracker reports whether a finding has a ticket in a link's tracker that serves another place.
func HasOtherInTracker(f *record.Finding, link record.Link) bool {
	return slices.ContainsFunc(f.Links, func(l record.Link) bool { return l.Remote == link.Remote && !l.SamePlace(link) })
}

// Spread returns how many tickets the finding has in all. Its stored Wants may be from before it joined another ticket.
func (r Repeater) Spread() record.Spread {
	var routed FindingOutcome
	r.route(&routed)
	now := *r.Finding
	now.Wants, r.Finding = routed.Wants, &now
	return r.FindingCase.Spread()
}

func (r Repeater) routedTo(place record.Link) bool {
	var routed FindingOutcome
	r.route(&routed)
	return slices.ContainsFunc(r.MatchedRoutes, func(matched MatchedRoute) bool {
		here := matched.Want.Remote == place.Remote && r.PlaceKeys[matched.Want.Destination()] == place.PlaceKey
		wanted := slices.ContainsFunc(routed.Wants, func(w record.Want) bool { return w.Destination() == matched.Want.Destination() })
		return here && wanted && matched.Route.Dedupe != config.DedupeOff
	})
}

// CountedForAnotherPlace reports whether a new state file may put a member on one of some other tickets by its
// count, because a merge has given that ticket the member's title from another place.
func CountedForAnotherPlace(others []*record.Ticket, on record.Member, f *record.Finding) bool {
	return slices.ContainsFunc(others, func(t *record.Ticket) bool {
		return MayHaveCounted(t, f) && slices.ContainsFunc(t.Covers, func(c record.Cover) bool {
			return c.Repeat == f.Repeat && c.Serves != "" && c.Serves != on.Serves
		})
	})
}

// MayHaveCounted reports whether a ticket's count of repeats may include a finding that the state does not have on that ticket.
func MayHaveCounted(t *record.Ticket, f *record.Finding) bool {
	linked := slices.ContainsFunc(f.Links, func(l record.Link) bool { return l.Ticket == t.Seq })
	return !linked && !toMicros(f.Found).After(t.Agreed.LastSeen) && !keptOff(t, f)
}
