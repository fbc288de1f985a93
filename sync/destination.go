package sync

import (
	"maps"
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// unreadableTries is how often a ticket is tried, over a quarter of an hour, before its destination goes on without it.
const unreadableTries = 6

// register makes sure that a route's destination has a record, and returns its key.
func (c *cycle) register(tx *ledger.Tx, route *config.Route, into string) string {
	conn := c.connectionOf(route)
	key := record.DestinationKey(conn.remote, into)
	if d, known := ledger.Destinations.Get(tx, key); !known || c.connection(d.Remote, d.Connection).Name != d.Connection {
		d.Remote, d.Into, d.Connection = conn.remote, into, conn.Name
		ledger.Destinations.Put(tx, key, d)
		if d.Place.ID != "" {
			watch(tx, conn, d.Place, true)
		}
	}
	return key
}

// watch makes sure that a place has a feed.
func watch(tx *ledger.Tx, conn *connection, place record.Place, named bool) {
	key := record.FeedKey(conn.remote, place.ID)
	if feed, known := ledger.Feeds.Get(tx, key); !known || named {
		feed.Remote, feed.Place, feed.Connection = conn.remote, place, conn.Name
		ledger.Feeds.Put(tx, key, feed)
	}
}

// resolve checks a destination's identity and, with a route, that the route may
// write there. Once known, a place is asked for by id, so a name that passes to
// another place takes no findings with it.
func (l *lane) resolve(d record.Destination, route *config.Route, needed bool) (record.Destination, bool) {
	place := trackers.Destination{Name: d.Into, ID: d.Place.ID}
	if route != nil {
		place.Options = route.Options
	}
	got, err := l.inspect(place)
	var trouble *record.Trouble
	if err != nil {
		failure, own := l.failed(l.name+" "+d.Into, err)
		if !own {
			return d, false
		}
		trouble, got = &failure, trackers.Report{}
	} else if route != nil || got.Place.ID == "" {
		if trouble = unfit(got, d.Into, route); trouble != nil && got.Place.ID == "" && d.Place.ID != "" {
			trouble.Remedy += "; if it was deleted and made again, run `findingsync refile --route`"
		}
		if trouble != nil && needed {
			l.cycle.fail(l.name+" "+d.Into, *trouble)
		}
	}
	if got.Place.ID != "" {
		d.Place = record.Place(got.Place)
	}
	switch {
	case got.Place.ID == "":
		d.Retry = d.Retry.Again(*trouble, now())
	case trouble != nil: // another route to the same place may be in order
		if d.Retry = nil; d.RouteBlocked == nil {
			d.RouteBlocked = map[string]*record.Retry{}
		}
		d.RouteBlocked[route.Name] = d.RouteBlocked[route.Name].Again(*trouble, now())
	default:
		if d.Retry = nil; route != nil {
			delete(d.RouteBlocked, route.Name)
		}
	}
	stored := l.cycle.update(func(tx *ledger.Tx) {
		ledger.Destinations.Put(tx, record.DestinationKey(d.Remote, d.Into), d)
		if d.Place.ID != "" {
			watch(tx, l.conn, d.Place, true)
		}
	})
	return d, stored && trouble == nil
}

// caughtUp reports whether every marker in a destination has been adopted, as it must be before anything is filed there.
func (l *lane) caughtUp(d record.Destination) bool {
	c := l.cycle
	if !l.identify() {
		return false
	}
	key := record.FeedKey(d.Remote, d.Place.ID)
	if _, tried := l.polled[d.Place.ID]; !tried {
		var feed record.Feed
		c.view(func(tx *ledger.Tx) { feed, _ = ledger.Feeds.Get(tx, key) })
		l.poll([]record.Feed{feed})
		l.readMoved(key + "/")
		c.advanced()
	}
	caughtUp := l.polled[d.Place.ID]
	c.view(func(tx *ledger.Tx) {
		for _, seq := range ledger.TicketsToRead.List(tx, key+"/", ledger.NoLimit) {
			// Its comments may say that it carries one of the findings that wait.
			t := ledger.Tickets.At(tx, seq)
			if caughtUp = caughtUp && (!t.HasNewMarkers || t.Retry.Count() >= unreadableTries); !caughtUp {
				return
			}
		}
	})
	return caughtUp
}

// placeTroubles returns what is wrong with the destinations and feeds that are in use.
func (s *setup) placeTroubles(tx *ledger.Tx) (troubles []report.Attention) {
	used := map[string]bool{}
	for _, route := range s.Routes {
		if route.Into.Static() {
			into, _ := route.Destination(model.Subject{})
			used[record.DestinationKey(plan.Remote(route.Tracker), into)] = true
		}
	}
	add := func(remote, connection, name string, retry *record.Retry) {
		if conn := s.connection(remote, connection); conn != nil && retry != nil {
			troubles = append(troubles, attention(conn.Name+" "+name, retry.Trouble))
		}
	}
	for key, d := range ledger.Destinations.All(tx, "") {
		// Whether it is fit to be written to is looked at only while findings wait for it.
		if waiting := tx.Count(ledger.CountBacklog+key) > 0; waiting || used[key] {
			used[record.FeedKey(d.Remote, d.Place.ID)] = true
			if waiting || d.Place.ID == "" {
				add(d.Remote, d.Connection, d.Into, d.Retry)
			}
			for _, route := range s.Routes {
				if waiting {
					add(d.Remote, d.Connection, d.Into, d.RouteBlocked[route.Name])
				}
			}
		}
	}
	for key, feed := range ledger.Feeds.All(tx, "") {
		if used[key] || tx.Count(ledger.CountTickets+key) > 0 {
			add(feed.Remote, feed.Connection, feed.Place.Name, feed.Retry)
		}
	}
	return troubles
}

// backlogs returns the destinations of this lane that have findings waiting.
func (l *lane) backlogs() (keys []string) {
	c := l.cycle
	c.view(func(tx *ledger.Tx) {
		prefix := l.conn.remote + "/"
		for _, into := range slices.Sorted(maps.Keys(tx.Counts(ledger.CountBacklog + prefix))) {
			if d, _ := ledger.Destinations.Get(tx, prefix+into); c.connection(d.Remote, d.Connection) == l.conn && !c.holds(d.Retry) {
				keys = append(keys, prefix+into)
			}
		}
	})
	return keys
}

func attention(subject string, trouble record.Trouble) report.Attention {
	return report.Attention{Reason: trouble.Reason, Subject: subject, Detail: trouble.Detail, Remedy: trouble.Remedy, Since: trouble.Since}
}
