package setup

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// UnreadableTries is how often a ticket is tried, over a quarter of an hour, before filing goes on without it.
const UnreadableTries = 6

// WaitsForOthers reports whether another connection has a previous place that this state file has not searched since it became one.
// Until then conn must file nothing, because a route may have moved to it from that place, leaving its tickets there. What the file knew
// of it before does not count, since it may be a backup. A later search is not needed, so that an outage of one tracker does not hold up the others.
func (s *Setup) WaitsForOthers(tx *ledger.Tx, conn *Connection) bool {
	for _, other := range s.Connections {
		if other != conn && slices.ContainsFunc(other.PreviousPlaces, func(name string) bool { return !searchedAsPrevious(tx, other, name) }) {
			return true
		}
	}
	return false
}

// PreviousPlacesSearched reports whether this state file has searched the previous places of every connection.
func (s *Setup) PreviousPlacesSearched(tx *ledger.Tx) bool { return !s.WaitsForOthers(tx, nil) }

// PlaceSearched reports whether a ticket's place has been searched since the config was loaded, or turns us away.
// What the state file knew before does not count, since it may be a backup.
func (s *Setup) PlaceSearched(tx *ledger.Tx, t *record.Ticket) bool {
	feed, watched := ledger.Feeds.Get(tx, record.FeedKey(t.Remote, t.Place.ID))
	return !watched || plan.IsLasting(feed.Retry) || searchedSince(tx, record.Destination{Remote: t.Remote, Place: t.Place}, s.opened)
}

func searchedAsPrevious(tx *ledger.Tx, conn *Connection, name string) bool {
	d, _ := ledger.Destinations.Get(tx, record.DestinationKey(conn.Remote, name))
	return !d.PreviousSince.IsZero() && searchedSince(tx, d, d.PreviousSince)
}

// searchedSince reports whether a place has been listed since a time, which may be
// zero, and the tickets whose comments may name findings have been read since then.
func searchedSince(tx *ledger.Tx, d record.Destination, since time.Time) bool {
	key := record.FeedKey(d.Remote, d.Place.ID)
	feed, _ := ledger.Feeds.Get(tx, key)
	if ClosedToUs(feed) {
		return true
	}
	return !outdated(feed.Polled, since) && !slices.ContainsFunc(ledger.TicketsToRead.List(tx, key+"/", ledger.NoLimit), func(seq uint64) bool {
		t := ledger.Tickets.At(tx, seq)
		return t.HasNewMarkers && outdated(t.Read, since) && t.Retry.Count() < UnreadableTries
	})
}

// outdated reports whether there was no read, or none since a time. If that time is in
// the future, as after the clock was set back, no read could be late enough, so any will do.
func outdated(read, since time.Time) bool {
	return read.IsZero() || read.Before(since) && !since.After(time.Now())
}

// ClosedToUs reports whether a place has been searched, and has since been deleted or closed to us. It has no news that is worth waiting for.
func ClosedToUs(feed record.Feed) bool {
	return !feed.Polled.IsZero() && feed.Retry != nil && feed.Retry.Reason == string(plan.Rejected)
}

// AllSearched reports whether every destination has been searched since a time, which may be zero, or has turned us away.
func (s *Setup) AllSearched(tx *ledger.Tx, since time.Time) bool {
	return len(s.unsearched(tx, since, false)) == 0
}

// Gap gathers what a lost or restored state file has still to search. It is empty for any other.
func (s *Setup) Gap(tx *ledger.Tx) plan.Gap {
	p, _ := ledger.Placings.Get(tx, ledger.AllTrackers)
	if p.Gap == nil {
		return plan.Gap{}
	}
	now := time.Now()
	lagging := now.Before(p.Gap.Listed) && !now.Before(p.Gap.Sent) // A clock that was set back does not prolong this.
	return plan.Gap{Gap: *p.Gap, Unsearched: s.unsearched(tx, p.Gap.Listed, lagging)}
}

// AwaitedPlaces names the places that must be searched before a finding gets the ticket that it wants, since it may have one there.
type AwaitedPlaces func(*record.Finding, record.Want) []string

// AwaitedPlaces gathers once what Gap and WaitsForOthers ask, so that many findings can be described.
func (s *Setup) AwaitedPlaces(tx *ledger.Tx) AwaitedPlaces {
	gap, previous := s.Gap(tx), map[*Connection][]string{}
	for _, conn := range s.Connections {
		previous[conn] = slices.DeleteFunc(slices.Clone(conn.PreviousPlaces), func(name string) bool { return searchedAsPrevious(tx, conn, name) })
	}
	return func(f *record.Finding, want record.Want) (names []string) {
		for _, d := range gap.Unsearched {
			if gap.Awaits(f, d) {
				names = append(names, d.Into)
			}
		}
		wanted, _ := ledger.Destinations.Get(tx, want.Destination())
		for conn, places := range previous {
			if conn != s.Connection(wanted.Remote, wanted.Connection) {
				names = append(names, places...)
			}
		}
		slices.Sort(names)
		return slices.Compact(names)
	}
}

// unsearched returns the destinations that have not turned us away, nor been searched since a time. While search is lagging, none counts as searched.
func (s *Setup) unsearched(tx *ledger.Tx, since time.Time, lagging bool) (destinations []record.Destination) {
	for _, d := range ledger.Destinations.All(tx, "") {
		feed, _ := ledger.Feeds.Get(tx, record.FeedKey(d.Remote, d.Place.ID))
		refused := plan.IsLasting(cmp.Or(d.Retry, feed.Retry))
		if s.Connection(d.Remote, d.Connection) != nil && !refused && (lagging || !searchedSince(tx, d, since)) {
			destinations = append(destinations, d)
		}
	}
	return destinations
}

// HoldsUpFiling returns a function that reports whether filing waits for one of a connection's feeds to be polled
// again: its place has become a previous one, or may have a ticket from the state file's gap, or one into which another was merged.
func HoldsUpFiling(tx *ledger.Tx, conn *Connection) func(record.Feed) bool {
	var everywhere time.Time
	if p, _ := ledger.Placings.Get(tx, ledger.AllTrackers); p.Gap != nil {
		everywhere = p.Gap.Listed
	}
	for _, feed := range ledger.Feeds.All(tx, "") {
		everywhere = record.Latest(everywhere, feed.UnknownMerge)
	}
	previous := map[string]time.Time{}
	for _, d := range ledger.Destinations.All(tx, conn.Remote+"/") {
		previous[d.Place.ID] = record.Latest(previous[d.Place.ID], d.PreviousSince)
	}
	return func(feed record.Feed) bool {
		since := record.Latest(everywhere, previous[feed.Place.ID])
		if feed.Polled.IsZero() { // Its first poll needs no reason, unless that has failed.
			return !since.IsZero() && feed.Retry != nil && !plan.IsLasting(feed.Retry)
		}
		return outdated(feed.Polled, since)
	}
}
