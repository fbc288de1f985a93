package sync

import (
	"context"
	"fmt"
	"slices"

	"github.com/findingsync/findingsync/internal/marker"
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
				t.Member(change.Finding).Leaving, t.Due, l = why, record.AtOnce, c.laneOf(tx, t)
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
		for _, seq := range seqs {
			if change := c.refile(seq); route == "" || len(change.From)+len(change.To) > 0 {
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
		if filed || slices.ContainsFunc(c.findingCase(tx, f).Targets, func(t plan.Target) bool { return t.Route.Name == route }) {
			seqs = append(seqs, f.Seq)
		}
		return true
	})
	return seqs
}

func (c *cycle) refile(seq uint64) (change report.Change) {
	var kase plan.FindingCase
	var tickets []*record.Ticket
	c.view(func(tx *ledger.Tx) {
		kase = c.findingCase(tx, ledger.Findings.At(tx, seq))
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
			return !t.Gone && t.Remote == target.Want.Remote && t.Place.Home() == home
		})
		if len(tickets) == had {
			change.To = append(change.To, target.Route.Tracker.Name+" "+target.Want.Into)
		}
	}
	if len(change.To)+len(tickets) == 0 {
		change.Note = "its tickets are where the routes want them"
	}
	c.update(func(tx *ledger.Tx) {
		ledger.Findings.Change(tx, seq, func(f *record.Finding) { f.Fanout, f.Due = len(kase.Targets), record.AtOnce })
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
	switch {
	case target.Err != nil:
		return "", target.Err
	case target.Route.Hold:
		return "", fmt.Errorf("route %s is on hold", target.Route.Name)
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
	return d.Place.Home(), nil
}
