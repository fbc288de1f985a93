package setup

import (
	"cmp"
	"slices"

	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// UnreadableTries is how often a ticket is tried, over a quarter of an hour, before filing goes on without it.
const UnreadableTries = 6

// WaitsForOthers reports whether another connection has a previous place that this state file has never searched.
// Until then conn must file nothing, because a route may have moved to it from that place, leaving its tickets there.
// Only the first search counts, so that a later outage of one tracker does not hold up the others.
func (s *Setup) WaitsForOthers(tx *ledger.Tx, conn *Connection) bool {
	for _, other := range s.Connections {
		if other != conn && slices.ContainsFunc(other.PreviousPlaces, func(name string) bool { return !wasSearched(tx, other, name) }) {
			return true
		}
	}
	return false
}

// PreviousPlacesSearched reports whether this state file has searched the previous places of every connection.
func (s *Setup) PreviousPlacesSearched(tx *ledger.Tx) bool { return !s.WaitsForOthers(tx, nil) }

// wasSearched reports whether a place has been listed, and the tickets whose comments may name findings have been read.
func wasSearched(tx *ledger.Tx, conn *Connection, name string) bool {
	d, _ := ledger.Destinations.Get(tx, record.DestinationKey(conn.Remote, name))
	key := record.FeedKey(conn.Remote, d.Place.ID)
	feed, _ := ledger.Feeds.Get(tx, key)
	return !feed.Polled.IsZero() && !slices.ContainsFunc(ledger.TicketsToRead.List(tx, key+"/", ledger.NoLimit), func(seq uint64) bool {
		t := ledger.Tickets.At(tx, seq)
		return t.HasNewMarkers && t.Read.IsZero() && t.Retry.Count() < UnreadableTries
	})
}

// AllSearched reports whether every destination has been searched once, or has turned us away.
func (s *Setup) AllSearched(tx *ledger.Tx) bool {
	for _, d := range ledger.Destinations.All(tx, "") {
		feed, _ := ledger.Feeds.Get(tx, record.FeedKey(d.Remote, d.Place.ID))
		failure := cmp.Or(d.Retry, feed.Retry)
		refused := failure != nil && failure.Reason != string(plan.Failing)
		if conn := s.Connection(d.Remote, d.Connection); conn != nil && !refused && !wasSearched(tx, conn, d.Into) {
			return false
		}
	}
	return true
}
