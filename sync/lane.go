package sync

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// checkLasts is how long a long cycle goes on writing before it looks at a place again.
const checkLasts = 5 * time.Minute

// lane is one cycle's work on one connection. Lanes run side by side.
type lane struct {
	*line
	conn    *connection
	tracker trackers.Tracker
	account *trackers.Actor
	// polled has the places whose changes this cycle has read, or failed to, by id.
	polled  map[string]bool
	checked map[string]check
	// blocked has the destinations that get no more tickets in this cycle.
	blocked map[string]bool
	// readAt is when this cycle last read a ticket.
	readAt map[uint64]time.Time
	// queue has the tickets to write to, the most urgent first.
	queue []queued
	// paced is set once pacing has used up the cycle's time. Reads can go on.
	paced bool
	filed int
}

// check is the result of looking at a place.
type check struct {
	at     time.Time
	report trackers.Report
	err    error
}

func (c *cycle) newLane(conn *connection) *lane {
	return &lane{
		line: c.newLine(conn.Name, conn.healthKey), conn: conn, tracker: conn.tracker,
		polled: map[string]bool{}, checked: map[string]check{}, blocked: map[string]bool{}, readAt: map[uint64]time.Time{},
	}
}

// laneOf returns the lane that reaches a ticket, or nil if no connection does any more.
func (c *cycle) laneOf(tx *ledger.Tx, t *record.Ticket) *lane {
	return c.lane(c.connectionTo(tx, t))
}

func (s *setup) connectionTo(tx *ledger.Tx, t *record.Ticket) *connection {
	feed, _ := ledger.Feeds.Get(tx, record.FeedKey(t.Remote, t.Place.ID))
	return s.connection(t.Remote, feed.Connection)
}

func (c *cycle) lane(conn *connection) *lane {
	if i := slices.Index(c.connections, conn); i >= 0 {
		return c.lanes[i]
	}
	return nil
}

// identify learns the connection's own account, without which no marker can be trusted.
func (l *lane) identify() bool {
	if l.account == nil && !l.closed() {
		report, err := l.tracker.Check(l.cycle.ctx, trackers.Probe{})
		if err != nil {
			l.down(err)
			return false
		}
		l.account, l.health.Expires = &report.Account, report.Expires
	}
	return l.account != nil
}

// own reports whether an actor is this connection's account, or one that it had before.
func (l *lane) own(actor trackers.Actor) bool {
	if listed(l.conn.PreviousAccounts, actor.Login) {
		return true
	}
	if l.account.ID != "" && actor.ID != "" {
		return actor.ID == l.account.ID
	}
	return actor.Login != "" && strings.EqualFold(actor.Login, l.account.Login)
}

// remember adds what only a tracker has to its stored health.
func (l *lane) remember(health *record.Health) {
	health.Memory = l.conn.memory.snapshot()
	if l.account != nil {
		health.Accounts = append(slices.DeleteFunc(health.Accounts, func(login string) bool { return login == l.account.Login }), l.account.Login)
	}
}

// turn waits until pacing allows a write, and reports false if this cycle has none left.
func (l *lane) turn() bool {
	if l.paced || l.closed() {
		return false
	}
	ctx, cancel := context.WithDeadline(l.cycle.ctx, l.cycle.deadline)
	defer cancel()
	l.paced = !l.cycle.dry && !l.conn.pacer.Ready(ctx)
	return !l.paced
}

// inspect looks at a place, at most once in a cycle of usual length.
func (l *lane) inspect(place trackers.Destination) (trackers.Report, error) {
	key := "id " + place.ID
	if place.ID == "" {
		key = "name " + place.Name
	}
	if known, ok := l.checked[key]; ok && time.Since(known.at) < checkLasts {
		return known.report, known.err
	}
	result := check{at: time.Now()}
	result.report, result.err = l.tracker.Check(l.cycle.ctx, trackers.Probe{Destination: &place})
	l.checked[key] = result
	if result.err == nil && result.report.Place.ID != "" {
		l.checked["id "+result.report.Place.ID] = result
	}
	if result.err == nil && place.ID == "" { // by id, the answer may have come from memory
		l.worked()
	}
	return result.report, result.err
}

// unfit returns why a route may not write to a place as it is now, or nil.
func unfit(report trackers.Report, name string, route *config.Route) *record.Trouble {
	for _, problem := range report.Problems {
		if !problem.Warning {
			return &record.Trouble{Reason: string(plan.Unusable), Detail: problem.What, Remedy: problem.Remedy}
		}
	}
	switch {
	case report.Place.ID == "":
		return &record.Trouble{Reason: string(plan.Unusable), Detail: name + " was not found", Remedy: "check the route's into, and this account's access"}
	case report.Exposure != "" && !route.AllowPublic:
		return &record.Trouble{
			Reason: string(plan.Exposed), Detail: report.Place.Name + " is " + report.Exposure + ", so nothing is written to it",
			Remedy: "make it private, or set allow_public: true on a route that names it",
		}
	}
	return nil
}
