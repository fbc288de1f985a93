package sync

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// operate observes both sides as a cycle does, and then runs an operator's
// command. In a dry run it all happens on a scratch copy of the state.
func (e *Engine) operate(ctx context.Context, dry bool, command func(*cycle) []report.Change) (result report.Changes, err error) {
	work := func(c *cycle) error {
		if c.observePlatform(); c.platform.closed() {
			summary := c.finish()
			if len(summary.Failures) > 0 {
				return fmt.Errorf("%s; %s", summary.Failures[0].Detail, summary.Failures[0].Remedy)
			}
			return errors.New("the platform cannot be asked now, because of its rate limit or the time limit; try again")
		}
		c.eachLane((*lane).observe)
		c.readHistories()
		c.routeDue()
		result.DryRun, result.Changes = dry, append([]report.Change{}, command(c)...)
		if summary := c.finish(); !dry {
			result.Cycle = &summary
		}
		return nil
	}
	if dry {
		err = e.rehearse(ctx, onDemand, work)
	} else {
		err = e.exclusively(ctx, func() error { return work(e.newCycle(ctx, e.store, onDemand, timeLeft(ctx))) })
	}
	return result, err
}

// Link puts findings on tickets that exist already. It writes to those tickets alone.
func (e *Engine) Link(ctx context.Context, rows []linkfile.Row, dry bool) (report.Changes, error) {
	return e.operate(ctx, dry, func(c *cycle) (changes []report.Change) {
		for i, row := range rows {
			c.progress("linking", i, len(rows))
			change := report.Change{Finding: row.Finding}
			if err := c.link(row, &change); err != nil {
				if change.Error = err.Error(); row.Line > 0 {
					change.Error = fmt.Sprintf("line %d: %v", row.Line, err)
				}
			}
			changes = append(changes, change)
		}
		return changes
	})
}

func (c *cycle) link(row linkfile.Row, change *report.Change) (err error) {
	var f *record.Finding
	c.view(func(tx *ledger.Tx) { f, err = findFinding(tx, row.Finding) })
	if f == nil {
		return cmp.Or(err, errHalted)
	}
	l, got, err := c.locate(f, row.Ticket)
	if err != nil {
		return err
	}
	change.Finding, change.To = f.ID, []string{got.Key}
	var seq uint64
	c.update(func(tx *ledger.Tx) {
		t := ledger.Tickets.Get(tx, ledger.TicketID(l.conn.remote, got.ID))
		if t == nil {
			t = l.newTicket(tx, got.ID, got.Key, got.Place, got.Author, got.Marker)
		}
		l.absorbTicket(tx, t, got, now())
		tx.PutTicket(t, false)
		if seq, f = t.Seq, ledger.Findings.At(tx, f.Seq); t.Member(f.ID) != nil {
			change.Note = "linked already"
		} else if err = c.attach(tx, t, f); err == nil && t.State != trackers.Open && f.Status.Unsettled() {
			change.Note = "the ticket is closed and the finding is not settled; the old close starts no retest"
		}
	})
	if err == nil && !c.dry && !c.deliver(l, seq, func(t *record.Ticket) bool { return t.Member(f.ID) == nil || !t.Member(f.ID).Shown.IsZero() }) {
		change.Note = "linked in the state file; the comment that records it on the ticket follows with a later cycle"
	}
	return err
}

// locate reads the ticket that a person named. It must lie where some route
// leads, or it could not be found again after a lost state file.
func (c *cycle) locate(f *record.Finding, name string) (*lane, trackers.Ticket, error) {
	var lanes []*lane
	var target trackers.Ref
	var route *config.Route
	var about model.Subject
	readable := false
	c.view(func(tx *ledger.Tx) { about, _ = subject(tx, f) })
	for _, l := range c.lanes {
		located, ok := l.conn.traits.Locate(name)
		if !ok || slices.ContainsFunc(lanes, func(other *lane) bool { return other.conn.remote == l.conn.remote }) {
			continue
		}
		readable = true
		if r := c.routeInto(l, located.Place.Name, about); r != nil {
			lanes, route, target, target.Options = append(lanes, l), r, located, r.Options
		}
	}
	switch {
	case !readable:
		return nil, trackers.Ticket{}, fmt.Errorf("%q is not the key or URL of a ticket in any configured tracker", name)
	case len(lanes) == 0:
		return nil, trackers.Ticket{}, fmt.Errorf("no route leads to the place of %s; add one, with hold: true if it is to get no new tickets", name)
	case len(lanes) > 1:
		return nil, trackers.Ticket{}, fmt.Errorf("%s could be in %s or in %s; give its URL", name, lanes[0].name, lanes[1].name)
	}
	l := lanes[0]
	if l.closed() || !l.identify() {
		return nil, trackers.Ticket{}, fmt.Errorf("%s cannot be asked now; see `findingsync status`", l.name)
	}
	results, err := l.tracker.Get(c.ctx, []trackers.Ref{target})
	if err == nil {
		err = results[0].Err
	}
	if err != nil {
		l.failed(name, err)
		return nil, trackers.Ticket{}, err
	}
	if results[0].Gone {
		return nil, trackers.Ticket{}, fmt.Errorf("%s does not exist, or is out of this account's reach", name)
	}
	got := results[0].Ticket
	if r := c.routeInto(l, got.Place.Name, about); r != nil {
		route, target.Place.Name = r, got.Place.Name
	}
	place, err := l.inspect(trackers.Destination{Name: target.Place.Name, Options: route.Options})
	if err != nil {
		return nil, trackers.Ticket{}, err
	}
	if trouble := unfit(place, target.Place.Name, route); trouble != nil {
		return nil, trackers.Ticket{}, fmt.Errorf("%s; %s", trouble.Detail, trouble.Remedy)
	}
	// An old key still leads to a ticket that has moved.
	if place.Place.ID != got.Place.ID {
		return nil, trackers.Ticket{}, fmt.Errorf("%s is now %s, and no route leads there; add one, with hold: true if it is to get no new tickets", name, got.Key)
	}
	return l, got, nil
}

// routeInto returns the first route that leads to a place, whether or not it matches, or nil.
func (c *cycle) routeInto(l *lane, place string, about model.Subject) *config.Route {
	for _, route := range c.Routes {
		if into, err := route.Destination(about); err == nil && c.connectionOf(route) == l.conn && listed([]string{into}, place) {
			return route
		}
	}
	return nil
}

func (c *cycle) attach(tx *ledger.Tx, t *record.Ticket, f *record.Finding) error {
	if slices.ContainsFunc(f.Wants, func(w record.Want) bool { return w.Creating != nil }) {
		return errors.New("a ticket for the finding is being filed right now; try again later")
	}
	if t.ByHand && len(t.Members) == 0 {
		t.FiledIn = t.Place.Key()
	}
	for _, link := range f.Links {
		if link.Remote != t.Remote || link.PlaceKey != t.FiledIn {
			continue
		}
		other := ledger.Tickets.At(tx, link.Ticket)
		if !other.Gone {
			return fmt.Errorf("the finding has %s in the same place; run `findingsync unlink` first, with the route on hold", other.Key)
		}
		drop(tx, other, f.ID, plan.Unlinked)
	}
	f = ledger.Findings.At(tx, f.Seq)
	if len(t.Members) == 0 {
		for i := range t.Log {
			t.Log[i].Ignored = true
		}
		t.Agreed = marker.Revision{Content: f.Rev, Severity: f.Severity}
	}
	c.join(tx, t, f, marker.Link, max(f.Fanout, len(c.findingCase(tx, f).Targets)))
	return nil
}

// drop takes a finding off a ticket that cannot be told.
func drop(tx *ledger.Tx, t *record.Ticket, finding string, reason plan.Reason) {
	t.Drop(finding)
	t.Retry = nil
	t.MarkDue()
	tx.PutTicket(t, false)
	tx.Audit(record.Audit{Event: record.EventUnlinked, Reason: string(reason), Finding: finding, Ticket: t.Key})
}

// deliver makes a ticket's writes now, and reports whether that has brought it as far as wanted.
func (c *cycle) deliver(l *lane, seq uint64, wanted func(*record.Ticket) bool) (done bool) {
	c.update(func(tx *ledger.Tx) { ledger.Tickets.Change(tx, seq, func(t *record.Ticket) { t.Retry = nil }) })
	for range 2 { // the fresh read in the first may make a history due
		c.readHistories()
		l.write(seq)
	}
	c.view(func(tx *ledger.Tx) { done = wanted(ledger.Tickets.At(tx, seq)) })
	return done
}
