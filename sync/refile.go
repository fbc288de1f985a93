package sync

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// Unlink takes a finding off its tickets, or off the named one. It writes to those tickets alone.
func (e *Engine) Unlink(ctx context.Context, finding, ticket string, dry bool) (report.Changes, error) {
	return e.operate(ctx, dry, func(c *cycle) []report.Change {
		change := report.Change{Finding: finding}
		var leaving []*record.Ticket
		c.view(func(tx *ledger.Tx) {
			f, err := findFinding(tx, finding)
			if err != nil {
				change.Error = err.Error()
				return
			}
			named := c.findTickets(tx, ticket)
			for _, link := range f.Links {
				if ticket == "" || slices.ContainsFunc(named, func(t *record.Ticket) bool { return t.Seq == link.Ticket }) {
					leaving = append(leaving, ledger.Tickets.At(tx, link.Ticket))
				}
			}
			if change.Finding = f.ID; len(leaving) == 0 {
				change.Error = "the finding is on no such ticket"
			} else if f.Status.Unsettled() && !f.Gone {
				change.Note = "the finding is not settled, so the next cycle routes it again"
			}
		})
		c.leave(leaving, marker.Unlinked, &change)
		return []report.Change{change}
	})
}

// leave takes a finding off tickets, with a comment on those that can take one.
func (c *cycle) leave(tickets []*record.Ticket, why marker.Why, change *report.Change) {
	gone := func(t *record.Ticket) bool { return t.Member(change.Finding) == nil }
	for _, t := range tickets {
		if change.From = append(change.From, t.Key); c.dry {
			continue
		}
		var l *lane
		c.update(func(tx *ledger.Tx) {
			if t = ledger.Tickets.At(tx, t.Seq); !gone(t) && !t.Gone {
				t.Member(change.Finding).Leaving, l = why, c.laneOf(tx, t)
				t.MarkDue()
				ledger.Tickets.Put(tx, t)
			}
		})
		if l != nil && c.deliver(l, t.Seq, gone) {
			continue
		}
		c.update(func(tx *ledger.Tx) {
			switch t = ledger.Tickets.At(tx, t.Seq); {
			case gone(t):
			case l == nil || t.Gone || t.Retry != nil && t.Retry.Reason != string(plan.Failing):
				drop(tx, t, change.Finding, plan.Departure(t, change.Finding, why).Reason)
			default:
				change.Note = t.Key + " cannot be written to now; a later cycle completes this"
			}
		})
	}
}

// Refile gives one finding, or all those of a route, the tickets that the
// routes would give them today, and retires their others. A cycle follows.
func (e *Engine) Refile(ctx context.Context, finding, route string, dry bool) (report.Changes, error) {
	if route != "" && e.setup.Load().routeNamed(route) == nil {
		return report.Changes{}, fmt.Errorf("the config has no route named %q", route)
	}
	return e.operate(ctx, dry, func(c *cycle) (changes []report.Change) {
		var seqs []uint64
		c.view(func(tx *ledger.Tx) {
			if route != "" {
				seqs = c.findingsOf(tx, route)
			} else if f, err := findFinding(tx, finding); err != nil {
				changes = append(changes, report.Change{Finding: finding, Error: err.Error()})
			} else {
				seqs = []uint64{f.Seq}
			}
		})
		ready := map[record.Want]error{}
		for _, seq := range seqs {
			if change := c.refile(seq, ready); route == "" || len(change.From)+len(change.To) > 0 || change.Error != "" {
				changes = append(changes, change)
			}
		}
		if !dry && len(seqs) > 0 {
			c.applyAll()
		}
		return changes
	})
}

// findingsOf returns the unsettled findings that a route matches, or has filed.
func (c *cycle) findingsOf(tx *ledger.Tx, route string) (seqs []uint64) {
	ledger.Findings.Each(tx, 0, func(f *record.Finding) bool {
		if !f.Ours() || f.Gone || !f.Status.Unsettled() {
			return true
		}
		filed := slices.ContainsFunc(f.Links, func(l record.Link) bool { return ledger.Tickets.At(tx, l.Ticket).Route == route })
		kase := c.findingCase(tx, f)
		if kase.BeforeImport && len(f.Links) == 0 {
			return true
		}
		if filed || slices.ContainsFunc(kase.Targets, func(t plan.Target) bool { return t.Route.Name == route }) {
			seqs = append(seqs, f.Seq)
		}
		return true
	})
	return seqs
}

// refile keeps in ready what trial has said of each destination.
func (c *cycle) refile(seq uint64, ready map[record.Want]error) (change report.Change) {
	var kase plan.FindingCase
	var about model.Subject
	var tickets []*record.Ticket
	c.view(func(tx *ledger.Tx) {
		kase = c.findingCase(tx, ledger.Findings.At(tx, seq))
		about, _ = subject(tx, kase.Finding)
		for _, link := range kase.Finding.Links {
			tickets = append(tickets, ledger.Tickets.At(tx, link.Ticket))
		}
	})
	f := kase.Finding
	switch change.Finding = f.ID; {
	case f.Gone || !f.Status.Unsettled():
		change.Error = "only a finding that is OPEN or IN_RETEST gets a ticket"
		return change
	case len(kase.Targets) == 0:
		change.Error = "no route matches the finding, so it keeps what it has"
		return change
	}
	tickets = c.reread(tickets)
	for _, target := range kase.Targets {
		home, err := c.destinationNow(target)
		if err != nil {
			return report.Change{Finding: f.ID, Error: err.Error()}
		}
		had := len(tickets)
		tickets = slices.DeleteFunc(tickets, func(t *record.Ticket) bool {
			return !t.Gone && t.Remote == target.Want.Remote && t.Place.Key() == home
		})
		if len(tickets) < had {
			continue
		}
		if _, tried := ready[target.Want]; !tried {
			ready[target.Want] = c.trial(target, about)
		}
		if err = ready[target.Want]; kase.BeforeImport {
			err = errors.New("its session is older than platform.import_since, so it would get no new ticket")
		}
		if err != nil {
			return report.Change{Finding: f.ID, Error: err.Error()}
		}
		change.To = append(change.To, target.Route.Tracker.Name+" "+target.Want.Into)
	}
	if len(change.To)+len(tickets) == 0 {
		change.Note = "its tickets are where the routes want them"
	}
	c.update(func(tx *ledger.Tx) {
		ledger.Findings.Change(tx, seq, func(f *record.Finding) {
			f.Fanout = len(kase.Targets)
			f.MarkDue()
		})
	})
	c.leave(tickets, marker.Refiled, &change)
	return change
}

// reread returns tickets as they are now: the rotation may not have noticed a deletion yet.
func (c *cycle) reread(tickets []*record.Ticket) (fresh []*record.Ticket) {
	for _, t := range tickets {
		var l *lane
		if c.view(func(tx *ledger.Tx) { l = c.laneOf(tx, t) }); l != nil {
			l.read([]uint64{t.Seq})
		}
		c.view(func(tx *ledger.Tx) { fresh = append(fresh, ledger.Tickets.All(tx, []uint64{t.Seq})...) })
	}
	return fresh
}

// destinationNow looks a destination up by its name again, and returns the key
// of its place if the route may file there. No ticket is given up for less.
func (c *cycle) destinationNow(target plan.Target) (home string, err error) {
	if target.Err != nil {
		return "", target.Err
	}
	l := c.lane(c.connectionOf(target.Route))
	d := record.Destination{Remote: target.Want.Remote, Into: target.Want.Into, Connection: l.name}
	got, err := l.inspect(trackers.Destination{Name: d.Into, Options: target.Route.Options})
	if err != nil {
		return "", err
	}
	if trouble := unfit(got, d.Into, target.Route); trouble != nil {
		return "", fmt.Errorf("%s; %s", trouble.Detail, trouble.Remedy)
	}
	d, _ = l.resolve(d, target.Route, true)
	return d.Place.Key(), nil
}

// trial returns why a new ticket would not be filed, such as a required field that the route lacks.
func (c *cycle) trial(target plan.Target, about model.Subject) error {
	route := target.Route
	if route.Hold {
		return fmt.Errorf("route %s is on hold", route.Name)
	}
	place := trackers.Destination{Name: target.Want.Into, Options: route.Options}
	got, err := c.lane(c.connectionOf(route)).tracker.Check(c.ctx, trackers.Probe{Deep: true, Destination: &place, Sample: samples(route, about)})
	if err != nil {
		return err
	}
	if trouble := unfit(got, place.Name, route); trouble != nil {
		return fmt.Errorf("%s; %s", trouble.Detail, trouble.Remedy)
	}
	return nil
}
