package observe

import (
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// unreadableTries is how often a ticket is tried, over a quarter of an hour, before filing goes on without it.
const unreadableTries = 6

// Register makes sure that a route's destination has a record, and returns its key.
func Register(c *cycle.Cycle, tx *ledger.Tx, route *config.Route, into string) string {
	conn := c.ConnectionOf(route)
	key := record.DestinationKey(conn.Remote, into)
	if d, known := ledger.Destinations.Get(tx, key); !known || c.Connection(d.Remote, d.Connection).Name != d.Connection {
		d.Remote, d.Into, d.Connection = conn.Remote, into, conn.Name
		storeDestination(tx, conn, d)
	}
	return key
}

func storeDestination(tx *ledger.Tx, conn *setup.Connection, d record.Destination) {
	ledger.Destinations.Put(tx, record.DestinationKey(d.Remote, d.Into), d)
	if d.Place.ID != "" {
		ledger.Feeds.Change(tx, record.FeedKey(conn.Remote, d.Place.ID), func(feed *record.Feed) {
			feed.Remote, feed.Place, feed.Connection = conn.Remote, d.Place, conn.Name
		})
	}
}

// watch makes sure that the place of a ticket has a feed, even if no route names it.
func watch(tx *ledger.Tx, conn *setup.Connection, place record.Place) {
	key := record.FeedKey(conn.Remote, place.ID)
	if _, known := ledger.Feeds.Get(tx, key); !known {
		ledger.Feeds.Put(tx, key, record.Feed{Remote: conn.Remote, Place: place, Connection: conn.Name})
	}
}

// resolveAll finds the places of the run's destinations. It returns the ids of those that a route names without a template.
func resolveAll(run *cycle.TrackerRun) (named map[string]bool) {
	c := run.Cycle
	static := map[string]bool{}
	var destinations []record.Destination
	c.Update(func(tx *ledger.Tx) {
		for _, route := range c.Config.Routes {
			if route.Tracker == run.Conn.Tracker && route.Into.Static() {
				into, _ := route.Destination(model.Subject{}) // checked when the config was loaded
				static[Register(c, tx, route, into)] = true
			}
		}
		for _, d := range ledger.Destinations.All(tx, run.Conn.Remote+"/") {
			if c.Connection(d.Remote, d.Connection) == run.Conn {
				destinations = append(destinations, d)
			}
		}
	})
	named = map[string]bool{}
	for _, d := range destinations {
		isStatic := static[record.DestinationKey(d.Remote, d.Into)]
		// One from a template is tried once, to find its old tickets, and again only when a ticket is to be filed.
		due := (isStatic || d.Retry == nil) && (!c.BackingOff(d.Retry) || run.Outage() != nil)
		if d.Place.ID == "" && due && !run.Stopped() {
			d, _ = resolve(run, d, nil, isStatic)
		}
		named[d.Place.ID] = named[d.Place.ID] || isStatic
	}
	return named
}

// Destination checks a destination, and reports whether a route may file there now.
func Destination(run *cycle.TrackerRun, d record.Destination, route *config.Route) (record.Destination, bool) {
	return resolve(run, d, route, true)
}

// resolve asks which place a destination is and, unless route is nil, whether the route may write
// there. An unfit place fails the cycle only if it is required. A known place is asked for by its
// id, so findings do not follow a name that has passed to another place.
func resolve(run *cycle.TrackerRun, d record.Destination, route *config.Route, required bool) (record.Destination, bool) {
	place, subject := trackers.Destination{Name: d.Into, ID: d.Place.ID}, run.Name+" "+d.Into
	if route != nil {
		place.Options = route.Options
	}
	got, err := run.CheckPlace(place)
	found := err == nil && got.Place.ID != ""
	var trouble *record.Trouble
	if err != nil {
		if trouble = run.Failed(subject, err); trouble == nil {
			return d, false
		}
	} else if route != nil || !found {
		trouble = setup.WhyUnfit(got, d.Into, route)
		if !found && d.Place.ID != "" {
			trouble.Remedy += "; if it was deleted and made again, run `findingsync refile --route`"
		}
		if trouble != nil && required {
			run.Cycle.Fail(subject, *trouble)
		}
	}
	if found {
		d.Place, d.Retry = record.Place(got.Place), nil
	}
	switch {
	case !found:
		d.Retry = d.Retry.Again(*trouble, cycle.Now())
	case trouble != nil: // Only this route is blocked: another one to the same place may be in order.
		if d.RouteBlocked == nil {
			d.RouteBlocked = map[string]*record.Retry{}
		}
		d.RouteBlocked[route.Name] = d.RouteBlocked[route.Name].Again(*trouble, cycle.Now())
	case route != nil:
		delete(d.RouteBlocked, route.Name)
	}
	stored := run.Cycle.Update(func(tx *ledger.Tx) { storeDestination(tx, run.Conn, d) })
	return d, stored && trouble == nil
}

// CatchUp reads a destination's changes if this cycle has not. It reports whether every marker
// there has been seen, as it must be before anything is filed.
func CatchUp(run *cycle.TrackerRun, d record.Destination) (caughtUp bool) {
	c := run.Cycle
	if !run.Identify() {
		return false
	}
	key := record.FeedKey(d.Remote, d.Place.ID)
	if _, tried := run.Polled[d.Place.ID]; !tried {
		var feed record.Feed
		c.View(func(tx *ledger.Tx) { feed, _ = ledger.Feeds.Get(tx, key) })
		poll(run, []record.Feed{feed})
		readChanged(run, key+"/")
		c.Advanced()
	}
	c.View(func(tx *ledger.Tx) {
		// A ticket's unread comments may say that it carries one of the findings that wait.
		caughtUp = run.Polled[d.Place.ID] && !slices.ContainsFunc(ledger.TicketsToRead.List(tx, key+"/", ledger.NoLimit), func(seq uint64) bool {
			t := ledger.Tickets.At(tx, seq)
			return t.HasNewMarkers && t.Retry.Count() < unreadableTries
		})
	})
	return caughtUp
}
