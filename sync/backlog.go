package sync

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// maxRefusals is how many creates in a row a destination may refuse before the rest wait for the next cycle.
const maxRefusals = 5

// pacedBatch is as much as a tracker takes in one request, which is what one turn of the pacer allows.
const pacedBatch = 50

// file works through the backlogs of some severities, in that order.
func (l *lane) file(severities []model.Severity) {
	destinations := l.backlogs()
	refusals := map[string]int{}
	batch := l.conn.traits.Batch
	if l.conn.pacer != nil {
		batch = min(batch, pacedBatch)
	}
	for _, severity := range severities {
		for _, key := range destinations {
			for after := uint64(0); !l.blocked[key] && !l.paced && !l.closed(); {
				seqs := l.cycle.list(func(tx *ledger.Tx) []uint64 {
					return ledger.FindingsBacklog.After(tx, ledger.BacklogKey(key, severity), after, batch)
				})
				if len(seqs) == 0 {
					break
				}
				after = seqs[len(seqs)-1]
				for len(seqs) > 0 {
					var refused bool
					if seqs, refused = l.fileBatch(key, seqs); refused {
						refusals[key]++
					} else {
						refusals[key] = 0
					}
				}
				l.blocked[key] = l.blocked[key] || refusals[key] >= maxRefusals
			}
		}
	}
}

// fileBatch gives findings their tickets in one destination, new or shared. It
// returns those to try again now that others have theirs, and whether the
// tracker refused every ticket.
func (l *lane) fileBatch(key string, seqs []uint64) (again []uint64, refused bool) {
	c := l.cycle
	var d record.Destination
	var routes []*config.Route
	c.view(func(tx *ledger.Tx) {
		d, _ = ledger.Destinations.Get(tx, key)
		seqs = slices.DeleteFunc(seqs, func(seq uint64) bool {
			route := c.mayFile(tx, ledger.Findings.At(tx, seq), key)
			if route != nil && !slices.Contains(routes, route) {
				routes = append(routes, route)
			}
			return route == nil
		})
	})
	if len(seqs) == 0 || !l.turn() {
		return nil, false
	}
	routes = slices.DeleteFunc(routes, func(route *config.Route) bool {
		var fit bool
		d, fit = l.resolve(d, route, true)
		return !fit
	})
	if l.blocked[key] = d.Retry != nil || len(routes) > 0 && !l.caughtUp(d); l.blocked[key] || len(routes) == 0 {
		return nil, false
	}
	var filings []filing
	var unread []uint64
	c.update(func(tx *ledger.Tx) {
		room := map[*config.Route]int{}
		for _, route := range routes {
			room[route] = quotaLeft(tx, route)
		}
		for _, f := range ledger.Findings.All(tx, seqs) {
			// Catching up may have found its ticket, or that two routes name one place.
			c.route(tx, f)
			route := c.mayFile(tx, f, key)
			if !slices.Contains(routes, route) {
				continue
			}
			fanout := max(f.Fanout, f.Places()+len(f.Wants))
			if len(f.Links) == 0 && !slices.ContainsFunc(f.Wants, func(w record.Want) bool { return w.Creating != nil }) {
				fanout = len(c.findingCase(tx, f).Targets)
			}
			shared, pending := l.sibling(tx, f, route, d)
			switch {
			case pending:
			case shared != nil && time.Since(l.readAt[shared.Seq]) > recently:
				unread, again = append(unread, shared.Seq), append(again, f.Seq)
			case shared != nil:
				c.join(tx, shared, f, marker.Join, fanout)
			case route.Dedupe && f.Repeat != "" && slices.ContainsFunc(filings, func(o filing) bool { return o.finding.Repeat == f.Repeat }):
				again = append(again, f.Seq)
			case room[route] > 0:
				room[route]--
				filings = append(filings, filing{finding: f, route: route, fanout: fanout})
			}
		}
	})
	slices.Sort(unread)
	if unread = slices.Compact(unread); len(unread) > 0 && !l.read(unread) {
		again = nil
	}
	for _, seq := range unread {
		l.readAt[seq] = record.Latest(l.readAt[seq], c.assumedRead())
	}
	if len(filings) == 0 {
		return again, false
	}
	created, refused := l.create(d, filings)
	if created == 0 {
		again = nil
	}
	return again, refused
}

// assumedRead is the present in a plan, which reads nothing twice, and otherwise never.
func (c *cycle) assumedRead() time.Time {
	if c.assuming {
		return time.Now()
	}
	return time.Time{}
}

// mayFile returns the route by which a finding can be filed in a destination now, or nil.
func (c *cycle) mayFile(tx *ledger.Tx, f *record.Finding, destination string) *config.Route {
	want := f.Want(destination)
	if want == nil || want.Creating != nil || c.holds(want.Retry) {
		return nil
	}
	route := c.routeNamed(want.Route)
	if d, _ := ledger.Destinations.Get(tx, destination); c.holds(d.RouteBlocked[want.Route]) {
		return nil
	}
	// Over the daily limit, only a repeat can still get its place on a ticket.
	if route == nil || quotaLeft(tx, route) <= 0 && len(ledger.FindingsRepeat.List(tx, f.Repeat, 2)) < 2 {
		return nil
	}
	return route
}

// sibling returns the ticket that a finding is to share with an earlier one of
// the same issue, or reports that such a ticket may be on its way.
func (l *lane) sibling(tx *ledger.Tx, f *record.Finding, route *config.Route, d record.Destination) (shared *record.Ticket, pending bool) {
	var others []*record.Finding
	if f.Repeat != "" && route.Dedupe {
		others = ledger.Findings.All(tx, slices.DeleteFunc(ledger.FindingsRepeat.List(tx, f.Repeat, ledger.NoLimit), func(seq uint64) bool { return seq == f.Seq }))
	}
	if f.CopyOf != "" {
		others = append(others, tx.Finding(f.CopyOf))
	}
	home := d.Place.Key()
	tried := map[uint64]bool{}
	for _, other := range slices.Backward(others) {
		pending = pending || slices.ContainsFunc(other.Wants, func(w record.Want) bool { return w.Creating != nil && w.Remote == d.Remote && w.PlaceKey == home })
		for _, link := range other.Links {
			if link.Remote != d.Remote || link.PlaceKey != home || tried[link.Ticket] || other.Session == f.Session {
				continue
			}
			tried[link.Ticket] = true
			t := ledger.Tickets.At(tx, link.Ticket)
			// A finding from before the ticket's own is no regression of it.
			earlier := f.Found.Before(other.Found) && other.Status.Settled()
			if _, astray := l.cycle.routeOf(tx, t); !t.Gone && !astray && !earlier && !plan.WasUnlinked(t, f.ID) && t.Member(other.ID).Leaving == "" {
				return t, false
			}
		}
	}
	return nil, pending
}
