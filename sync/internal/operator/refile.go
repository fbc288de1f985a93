package operator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// refiler carries out one refile command.
type refiler struct {
	*cycle.Cycle
	dry bool
	// whyNotFiled has what tryFiling returned for each destination.
	whyNotFiled map[record.Want]error
}

// Refile takes one finding, or all those of a route, off the tickets that the routes would not give them
// today. It reports whether it selected any finding. Their new tickets are filed when plans are next applied.
func Refile(c *cycle.Cycle, finding, route string, dry bool) (changes []report.Change, selected bool) {
	var seqs []uint64
	c.View(func(tx *ledger.Tx) {
		if route != "" {
			seqs = findingsOf(c, tx, route)
		} else if f, err := setup.FindFinding(tx, finding); err != nil {
			changes = append(changes, report.Change{Finding: finding, Error: err.Error()})
		} else {
			seqs = []uint64{f.Seq}
		}
	})
	r := refiler{Cycle: c, dry: dry, whyNotFiled: map[record.Want]error{}}
	if named := c.RouteNamed(route); named != nil && named.Into.Static() && len(seqs) == 0 {
		// Even with nothing to refile, look the route's place up again, since it may have a new id. Status shows any failure.
		_, _ = r.placeOf(plan.MatchedRoute{Route: named, Want: record.Want{Remote: plan.Remote(named.Tracker), Into: named.Into.Source()}})
	}
	for _, seq := range seqs {
		change, err := r.refile(seq)
		if err != nil {
			change = report.Change{Finding: change.Finding, Error: err.Error()}
		}
		if route == "" || len(change.From)+len(change.To) > 0 || err != nil {
			changes = append(changes, change)
		}
	}
	return changes, len(seqs) > 0
}

// findingsOf returns the unsettled findings that a route matches, or has filed.
func findingsOf(c *cycle.Cycle, tx *ledger.Tx, route string) (seqs []uint64) {
	ledger.Findings.Each(tx, 0, func(f *record.Finding) bool {
		if f.Ours() && c.FindingCase(tx, f).RefiledWith(route, tx.TicketsOf(f)) {
			seqs = append(seqs, f.Seq)
		}
		return true
	})
	return seqs
}

// refile gives up no ticket unless all of the finding's new ones can be filed.
func (r refiler) refile(seq uint64) (change report.Change, err error) {
	var input plan.FindingCase
	var about model.Subject
	var tickets []*record.Ticket
	if !r.View(func(tx *ledger.Tx) {
		input = r.FindingCase(tx, ledger.Findings.At(tx, seq))
		about, _ = setup.Subject(tx, input.Finding)
		tickets = tx.TicketsOf(input.Finding)
	}) {
		return change, cycle.ErrHalted
	}
	change.Finding = input.Finding.ID
	if err := input.WhyNoRefile(); err != nil {
		return change, err
	}
	tickets = r.reread(tickets)
	misplaced := slices.Clone(tickets)
	for _, matched := range input.MatchedRoutes {
		placeKey, err := r.placeOf(matched)
		if err != nil {
			return change, err
		}
		before := len(misplaced)
		misplaced = slices.DeleteFunc(misplaced, func(t *record.Ticket) bool { return matched.IsServedBy(t, placeKey) })
		if len(misplaced) < before {
			continue // It has a ticket there.
		}
		if _, tried := r.whyNotFiled[matched.Want]; !tried {
			r.whyNotFiled[matched.Want] = r.tryFiling(matched, about)
		}
		if input.BeforeImport {
			return change, errors.New("its session is older than platform.import_since, so it would get no new ticket")
		}
		if err := r.whyNotFiled[matched.Want]; err != nil {
			return change, err
		}
		change.To = append(change.To, matched.Route.Tracker.Name+" "+matched.Want.Into)
	}
	if err := r.unfinishedMerge(tickets, misplaced); err != nil {
		return change, err
	}
	if len(change.To)+len(misplaced) == 0 {
		change.Note = "its tickets are where the routes want them"
	}
	r.Update(func(tx *ledger.Tx) {
		ledger.Findings.Change(tx, seq, func(f *record.Finding) {
			f.Spread = input.RoutedSpread()
			f.MarkDue()
		})
	})
	leave(r.Cycle, misplaced, marker.Refiled, r.dry, &change)
	return change, nil
}

// unfinishedMerge returns an error if one of a finding's tickets is still being merged into one that the finding
// is to leave. The merge would put it back there.
func (r refiler) unfinishedMerge(tickets, leaving []*record.Ticket) (err error) {
	r.View(func(tx *ledger.Tx) {
		for _, from := range tickets {
			into := setup.Successor(tx, from)
			if into != nil && !from.Gone && slices.ContainsFunc(leaving, func(t *record.Ticket) bool { return t.Seq == into.Seq }) {
				err = fmt.Errorf("the merge of %s into %s is not finished; see `findingsync explain %s`, and refile after it", from.Key, into.Key, from.Key)
			}
		}
	})
	return err
}

// reread returns tickets as they are now, since polling may not have noticed a deletion yet.
func (r refiler) reread(tickets []*record.Ticket) (fresh []*record.Ticket) {
	for _, t := range tickets {
		var run *cycle.TrackerRun
		r.View(func(tx *ledger.Tx) { run = r.RunFor(tx, t) })
		if run != nil {
			observe.ReadTickets(run, t.Seq)
		}
		r.View(func(tx *ledger.Tx) { fresh = append(fresh, ledger.Tickets.All(tx, []uint64{t.Seq})...) })
	}
	return fresh
}

// placeOf looks a destination up by its name again, and returns the key of its place if the route may file there.
func (r refiler) placeOf(matched plan.MatchedRoute) (placeKey string, err error) {
	if matched.Err != nil {
		return "", matched.Err
	}
	run := r.RunOf(r.ConnectionOf(matched.Route))
	if run.Stopped() {
		return "", unavailable(run)
	}
	d := record.Destination{Remote: matched.Want.Remote, Into: matched.Want.Into, Connection: run.Name}
	got, err := run.CheckPlace(trackers.Destination{Name: d.Into, Options: matched.Route.Options})
	if err = cmp.Or(err, unfit(got, d.Into, matched.Route)); err != nil {
		return "", err
	}
	r.View(func(tx *ledger.Tx) {
		stored, _ := ledger.Destinations.Get(tx, matched.Want.Destination())
		d.Trials = stored.Trials // The place is looked up anew, but we still know if it hides our tickets.
	})
	d, _ = observe.CheckDestination(run, d, matched.Route)
	if blocked := d.Blocker(matched.Route.Name); blocked != nil {
		return "", fmt.Errorf("%s; %s", blocked.Detail, blocked.Remedy)
	}
	return d.Place.Key(), nil
}

// tryFiling returns why a new ticket would not be filed, such as a required field that the route lacks.
func (r refiler) tryFiling(matched plan.MatchedRoute, about model.Subject) error {
	route := matched.Route
	if route.Hold {
		return fmt.Errorf("route %s is on hold", route.Name)
	}
	place := trackers.Destination{Name: matched.Want.Into, Options: route.Options}
	got, err := r.ConnectionOf(route).Client.Check(r.Ctx, trackers.Probe{Deep: true, Destination: &place, Sample: setup.Samples(route, about)})
	return cmp.Or(err, unfit(got, place.Name, route))
}
