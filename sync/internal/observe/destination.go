package observe

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// ifMadeAgain is added to the remedy for a place that is no longer under its id.
const ifMadeAgain = "; if it was deleted and made again, or the site was imported, run `findingsync refile --route`"

// Register makes sure that a route's destination has a record, and returns its key.
func Register(c *cycle.Cycle, tx *ledger.Tx, route *config.Route, into string) string {
	return register(c, tx, c.ConnectionOf(route), into)
}

func register(c *cycle.Cycle, tx *ledger.Tx, conn *setup.Connection, into string) string {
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

// resolveAll finds the places of the run's destinations. It returns the ids of those that the config names without a template.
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
		for _, name := range run.Conn.PreviousPlaces {
			static[register(c, tx, run.Conn, name)] = true
		}
		destinations = destinationsOf(run, tx)
		for i := range destinations {
			datePrevious(c, tx, &destinations[i])
		}
	})
	named = map[string]bool{}
	for _, d := range destinations {
		isStatic := static[record.DestinationKey(d.Remote, d.Into)]
		// One from a template is tried to find its old tickets. Once refused, it is tried again only when a ticket is to be filed.
		due := (isStatic || !plan.IsLasting(d.Retry)) && (!c.BackingOff(d.Retry) || run.Outage() != nil)
		if d.Place.ID == "" && due && !run.Stopped() {
			d, _ = resolve(run, d, nil, isStatic)
		}
		named[d.Place.ID] = named[d.Place.ID] || isStatic
	}
	return named
}

// datePrevious stores that a destination has become a previous place, or is one no more.
func datePrevious(c *cycle.Cycle, tx *ledger.Tx, d *record.Destination) {
	previous := slices.ContainsFunc(c.Connections, func(conn *setup.Connection) bool { return conn.Remote == d.Remote && conn.IsPrevious(d.Into) })
	if wasPrevious := !d.PreviousSince.IsZero(); previous == wasPrevious {
		return
	}
	d.PreviousSince = time.Time{}
	if previous {
		d.PreviousSince = c.Began()
	}
	ledger.Destinations.Put(tx, record.DestinationKey(d.Remote, d.Into), *d)
}

func destinationsOf(run *cycle.TrackerRun, tx *ledger.Tx) (destinations []record.Destination) {
	for _, d := range ledger.Destinations.All(tx, run.Conn.Remote+"/") {
		if run.Cycle.Connection(d.Remote, d.Connection) == run.Conn {
			destinations = append(destinations, d)
		}
	}
	return destinations
}

// CheckDestination checks a destination, and reports whether a route may file there now.
func CheckDestination(run *cycle.TrackerRun, d record.Destination, route *config.Route) (record.Destination, bool) {
	return resolve(run, d, route, true)
}

// resolve asks which place a destination is and, unless route is nil, whether the
// route may write there. An unfit place fails the cycle only if it is required.
func resolve(run *cycle.TrackerRun, d record.Destination, route *config.Route, required bool) (record.Destination, bool) {
	subject := run.Name + " " + d.Into
	d, got, err := findPlace(run, d, route)
	found := err == nil && got.Place.ID != ""
	var trouble, hidden *record.Trouble
	if err != nil {
		if trouble = run.Failed(subject, err); trouble == nil {
			return d, false
		}
	} else if route != nil || !found {
		trouble = setup.WhyUnfit(got, d.Into, route)
		if trouble == nil {
			hidden = whyHidden(run, d, route)
			trouble = hidden
		} else if route == nil && run.Conn.IsPrevious(d.Into) {
			trouble.Remedy = setup.PreviousPlaceRemedy
		} else if !found && d.Place.ID != "" {
			trouble.Remedy += ifMadeAgain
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
		retry := d.RouteBlocked[route.Name].Again(*trouble, cycle.Now())
		if hidden != nil { // That ticket is read in every cycle anyway.
			retry.At = cycle.Now()
		}
		d.RouteBlocked[route.Name] = retry
	case route != nil:
		delete(d.RouteBlocked, route.Name)
	}
	stored := run.Cycle.Update(func(tx *ledger.Tx) { storeDestination(tx, run.Conn, d) })
	return d, stored && trouble == nil
}

// findPlace asks about a destination's place, and returns the destination as it then is. Once the name and the stored id
// no longer agree, only our own tickets can say which is right: the name may have passed to another place, and so may the id.
func findPlace(run *cycle.TrackerRun, d record.Destination, route *config.Route) (record.Destination, trackers.Report, error) {
	place := trackers.Destination{Name: d.Into}
	if route != nil {
		place.Options = route.Options
	}
	got, err := run.CheckPlace(place)
	if err != nil || d.Place.ID == "" || got.Place.ID == d.Place.ID {
		return d, got, err
	}
	idHolds, ok := followPlace(run, d, record.Place(got.Place))
	if !ok {
		return d, got, cycle.ErrSkipped
	}
	run.Cycle.Update(func(tx *ledger.Tx) {
		if d, _ = ledger.Destinations.Get(tx, record.DestinationKey(d.Remote, d.Into)); !idHolds {
			searchIn(run, tx, d.Place.ID)
		}
	})
	switch {
	case got.Place.ID == d.Place.ID:
	case idHolds:
		place.ID = d.Place.ID
		got, err = run.CheckPlace(place)
	case got.Place.ID != "":
		got = trackers.Report{Problems: []trackers.Problem{{What: d.Into + " has a new id, and no ticket of ours shows that it is the same place", Remedy: "check the route's into"}}}
	}
	return d, got, err
}

// CatchUp reads the changes of a destination and of the previous places, if this cycle has not.
// It reports whether every marker there has been seen, as it must be before anything is filed.
func CatchUp(run *cycle.TrackerRun, d record.Destination) bool {
	var waits bool
	run.Cycle.View(func(tx *ledger.Tx) { waits = run.Cycle.WaitsForOthers(tx, run.Conn) })
	if waits || !run.Identify() {
		return false
	}
	search(run)
	for _, name := range run.Conn.PreviousPlaces {
		var previous record.Destination
		var feed record.Feed
		run.Cycle.View(func(tx *ledger.Tx) {
			previous, _ = ledger.Destinations.Get(tx, record.DestinationKey(d.Remote, name))
			feed, _ = ledger.Feeds.Get(tx, record.FeedKey(d.Remote, previous.Place.ID))
		})
		if previous.Place.ID == "" || !setup.ClosedToUs(feed) && !catchUp(run, previous) {
			return false
		}
	}
	if !catchUp(run, d) {
		return false
	}
	run.Cycle.View(func(tx *ledger.Tx) {
		// The findings of a ticket that was merged away are on a ticket that may be anywhere.
		feed, _ := ledger.Feeds.Get(tx, record.FeedKey(d.Remote, d.Place.ID))
		waits = feed.MergedAway && !run.Cycle.AllSearched(tx, feed.UnknownMerge)
	})
	return !waits
}

func catchUp(run *cycle.TrackerRun, d record.Destination) (caughtUp bool) {
	c := run.Cycle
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
			return t.HasNewMarkers && t.Retry.Count() < setup.UnreadableTries
		})
	})
	return caughtUp
}
