package sync

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

const (
	// Where each place costs a request, one that has been quiet for activeFor is
	// polled every idlePoll, and a cycle polls at most maxPolls.
	activeFor    = time.Hour
	idlePoll     = 10 * time.Minute
	maxPolls     = 300
	pollsPerCall = 25
	// pollTimeout doubles with each failure, for a feed that has much to tell.
	pollTimeout = 2 * time.Minute
	// Tickets are read in rotation, to find the deleted and the moved.
	rotateAfter = 6 * time.Hour
)

// observe reads what has moved in the tracker, and adopts what carries our markers.
func (l *lane) observe() {
	if expires := record.Earliest(l.health.Expires, l.conn.TokenExpires); !expires.IsZero() && time.Until(expires) < expiryWarning && time.Since(l.conn.warned) >= day {
		l.conn.warned = time.Now()
		l.cycle.engine.options.Log.Warn("the credential expires soon", "connection", l.name, "on", expires.Format(time.DateOnly))
	}
	if l.closed() {
		return
	}
	l.cycle.progress("polling "+l.name, 0, 0)
	named := l.resolveAll()
	probe, due := l.dueFeeds(named)
	l.poll(probe)
	if len(probe) > 0 {
		l.doubt(nil, 1)
	}
	l.poll(due)
	l.doubt(nil, 1)
	l.readMoved(l.conn.remote + "/")
	l.rotate()
}

// resolveAll finds out what the routes' destinations are, and returns the ids of those that a route spells out.
func (l *lane) resolveAll() (named map[string]bool) {
	c := l.cycle
	static := map[string]bool{}
	var destinations []record.Destination
	c.update(func(tx *ledger.Tx) {
		for _, route := range c.Routes {
			if route.Tracker == l.conn.Tracker && route.Into.Static() {
				into, _ := route.Destination(model.Subject{}) // checked when the config was loaded
				static[c.register(tx, route, into)] = true
			}
		}
		for _, d := range ledger.Destinations.All(tx, l.conn.remote+"/") {
			if c.connection(d.Remote, d.Connection) == l.conn {
				destinations = append(destinations, d)
			}
		}
	})
	named = map[string]bool{}
	for _, d := range destinations {
		key := record.DestinationKey(d.Remote, d.Into)
		// One from a template is tried once for its old tickets, and again only for a new one.
		if d.Place.ID == "" && (static[key] || d.Retry == nil) && (!c.holds(d.Retry) || l.health.Failure != nil) && !l.closed() {
			d, _ = l.resolve(d, nil, static[key])
		}
		named[d.Place.ID] = named[d.Place.ID] || static[key]
	}
	return named
}

// dueFeeds returns the feeds to poll. Where some have been failing, the one that
// has failed least goes first, alone: that tells an outage, at the cost of one
// request, from a few broken places.
func (l *lane) dueFeeds(named map[string]bool) (probe, due []record.Feed) {
	c, oneQuery, outage := l.cycle, l.conn.traits.OneQuery, l.health.Failure != nil
	var all []record.Feed
	c.view(func(tx *ledger.Tx) {
		for key, feed := range ledger.Feeds.All(tx, l.conn.remote+"/") {
			seeking := len(ledger.FindingsCreating.List(tx, feed.Remote+feed.Place.Key(), 1)) > 0
			wanted := named[feed.Place.ID] || tx.Count(ledger.CountTickets+key) > 0 || feed.AsOf.IsZero() && feed.Retry == nil
			if c.connection(feed.Remote, feed.Connection) != l.conn || !wanted && !seeking {
				continue
			}
			active := oneQuery || seeking || feed.Retry != nil || c.started.Sub(feed.Active) < activeFor
			if all = append(all, feed); c.reach != scheduled || outage || !c.holds(feed.Retry) && (active || c.started.Sub(feed.Polled) >= idlePoll) {
				due = append(due, feed)
			}
		}
	})
	if oneQuery || len(due) == 0 {
		return nil, due
	}
	slices.SortStableFunc(due, func(a, b record.Feed) int { return a.Polled.Compare(b.Polled) })
	if c.reach == scheduled {
		due = due[:min(len(due), maxPolls)]
	}
	if outage || slices.ContainsFunc(due, func(f record.Feed) bool { return f.Retry != nil }) {
		best := slices.MinFunc(all, func(a, b record.Feed) int { return cmp.Compare(a.Retry.Count(), b.Retry.Count()) })
		probe, due = []record.Feed{best}, slices.DeleteFunc(due, func(f record.Feed) bool { return f.Place.ID == best.Place.ID })
	}
	return probe, due
}

func (l *lane) poll(feeds []record.Feed) {
	perCall := pollsPerCall
	if l.conn.traits.OneQuery {
		perCall = max(len(feeds), 1)
	}
	for chunk := range slices.Chunk(feeds, perCall) {
		if l.closed() {
			return
		}
		began := now()
		results, err := l.changes(chunk)
		if err != nil {
			l.down(err)
			return
		}
		if slices.ContainsFunc(results, func(r trackers.FeedResult) bool { return len(r.Changes) > 0 }) && !l.identify() {
			return
		}
		l.absorbFeeds(chunk, results, began)
	}
}

func (l *lane) changes(feeds []record.Feed) ([]trackers.FeedResult, error) {
	c := l.cycle
	queries := make([]trackers.Feed, len(feeds))
	timeout := pollTimeout
	if len(feeds) == 1 || l.conn.traits.OneQuery {
		timeout <<= min(max(l.health.Failure.Count(), feeds[0].Retry.Count()), 3)
	}
	c.view(func(tx *ledger.Tx) {
		for i, feed := range feeds {
			queries[i] = trackers.Feed{Place: trackers.Place(feed.Place), Token: feed.Token}
			if feed.AsOf.IsZero() {
				timeout = overrun
				continue
			}
			// Rewind to the earliest create that has no answer, on the tracker's clock.
			since := feed.AsOf
			for _, f := range l.creating(tx, feed) {
				for _, want := range f.Wants {
					if want.Creating != nil {
						since = record.Earliest(since, want.Creating.Sent.Add(feed.AsOf.Sub(feed.Polled)))
					}
				}
			}
			queries[i].Since = since.Add(-l.conn.IndexLag - time.Minute)
		}
	})
	ctx, cancel := context.WithTimeout(c.ctx, timeout)
	defer cancel()
	defer l.walk(&l.conn.patient)()
	return l.tracker.Changes(ctx, queries)
}

func (l *lane) creating(tx *ledger.Tx, feed record.Feed) []*record.Finding {
	return ledger.Findings.All(tx, ledger.FindingsCreating.List(tx, feed.Remote+feed.Place.Key(), ledger.NoLimit))
}

// absorbFeeds stores a feed's changes before its cursor, so a crash between them only repeats work.
func (l *lane) absorbFeeds(feeds []record.Feed, results []trackers.FeedResult, began time.Time) {
	c := l.cycle
	if slices.ContainsFunc(results, func(r trackers.FeedResult) bool { return r.Err == nil }) {
		l.worked()
	}
	for i, result := range results {
		feed := &feeds[i]
		l.polled[feed.Place.ID] = result.Err == nil
		if result.Err != nil {
			if trouble, own := l.failed(l.name+" "+feed.Place.Name, result.Err); own {
				feed.Retry = feed.Retry.Again(trouble, now())
			}
			continue
		}
		for chunk := range slices.Chunk(result.Changes, page) {
			c.update(func(tx *ledger.Tx) {
				for _, change := range chunk {
					l.absorbChange(tx, change)
				}
			})
		}
		if feed.AsOf, feed.Token, feed.Polled, feed.Retry = result.AsOf.UTC(), result.Token, began, nil; len(result.Changes) > 0 {
			feed.Active = began
		}
	}
	c.update(func(tx *ledger.Tx) {
		for i, feed := range feeds {
			ledger.Feeds.Put(tx, record.FeedKey(feed.Remote, feed.Place.ID), feed)
			if results[i].Err == nil {
				l.missCreates(tx, feed, began)
			}
		}
	})
}

// missCreates counts a complete look against each create that it did not find.
func (l *lane) missCreates(tx *ledger.Tx, feed record.Feed, began time.Time) {
	for _, f := range l.creating(tx, feed) {
		for i, want := range f.Wants {
			if want.Remote == feed.Remote && want.PlaceKey == feed.Place.Key() {
				f.Wants[i].Creating = want.Creating.Missed(began, l.conn.IndexLag)
				f.MarkDue()
			}
		}
		ledger.Findings.Put(tx, f)
	}
}

// readMoved reads the tickets that have moved, in the places with a key prefix.
func (l *lane) readMoved(prefix string) {
	c := l.cycle
	began := time.Now()
	seqs := l.mine(func(tx *ledger.Tx) []uint64 { return ledger.TicketsToRead.List(tx, prefix, ledger.NoLimit) })
	for i := 0; i < len(seqs) && time.Since(began) < c.budget/3; i += l.perRead() {
		c.progress("reading tickets in "+l.name, i, len(seqs))
		l.read(seqs[i:min(i+l.perRead(), len(seqs))])
	}
}

func (l *lane) rotate() {
	c := l.cycle
	limit := 5
	if l.conn.traits.OneQuery {
		limit = 20
	}
	seqs := l.mine(func(tx *ledger.Tx) []uint64 {
		if c.reach == everything {
			return ledger.Tickets.Seqs(tx)
		}
		return ledger.TicketsRotation.Until(tx, l.conn.remote, c.started.Add(-rotateAfter), limit)
	})
	seqs = slices.DeleteFunc(seqs, func(seq uint64) bool { return !l.readAt[seq].IsZero() })
	for i := 0; i < len(seqs); i += l.perRead() {
		c.progress("re-reading tickets in "+l.name, i, len(seqs))
		l.read(seqs[i:min(i+l.perRead(), len(seqs))])
	}
}

func (l *lane) perRead() int { return min(max(l.conn.traits.Batch, 10), 100) }

// mine returns those of some tickets that this lane reaches, and that are not backing off.
func (l *lane) mine(look func(*ledger.Tx) []uint64) (seqs []uint64) {
	l.cycle.view(func(tx *ledger.Tx) {
		seqs = slices.DeleteFunc(look(tx), func(seq uint64) bool {
			t := ledger.Tickets.At(tx, seq)
			return l.cycle.laneOf(tx, t) != l || l.cycle.holds(t.Retry)
		})
	})
	return seqs
}
