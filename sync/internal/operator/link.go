// Package operator carries out an operator's commands that change which ticket a finding is on.
// Each needs a cycle that has observed the remotes. With dry set, a command stops before it comments on a ticket.
package operator

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/apply"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// Link puts findings on tickets that exist already.
func Link(c *cycle.Cycle, rows []linkfile.Row, dry bool) (changes []report.Change) {
	for i, row := range rows {
		c.Progress("linking", i, len(rows))
		change := report.Change{Finding: row.Finding}
		if err := link(c, row, dry, &change); err != nil {
			change.Error = err.Error()
			if row.Line > 0 {
				change.Error = fmt.Sprintf("line %d: %v", row.Line, err)
			}
		}
		changes = append(changes, change)
	}
	return changes
}

func link(c *cycle.Cycle, row linkfile.Row, dry bool, change *report.Change) (err error) {
	var f *record.Finding
	var about model.Subject
	c.View(func(tx *ledger.Tx) {
		if f, err = setup.FindFinding(tx, row.Finding); err == nil {
			about, _ = setup.Subject(tx, f)
		}
	})
	if f == nil {
		return cmp.Or(err, cycle.ErrHalted)
	}
	named, err := locate(c, row.Ticket, about)
	if err != nil {
		return err
	}
	got, err := named.fetch(about)
	if err != nil {
		return err
	}
	if err := observe.AskAboutActors(named.run, &record.Ticket{CommandSet: plan.CommandSet}, got, named.run.Conn.Approvers); err != nil {
		return err
	}
	change.Finding, change.To = f.ID, []string{got.Key}
	var seq uint64
	stored := c.Update(func(tx *ledger.Tx) {
		t := observe.RecordOf(named.run, tx, got)
		observe.StoreTicket(named.run, tx, t, got, cycle.Now())
		tx.PutTicket(t, false)
		seq, f = t.Seq, ledger.Findings.At(tx, f.Seq)
		if on := t.Member(f.ID); on != nil && on.Leaving != "" && dry {
			change.To, err = nil, stillLeaving(got.Key)
		} else if on != nil {
			change.Note = "linked already"
		} else if err = attach(c, tx, t, f); err == nil && t.State != trackers.Open && f.Status.Unsettled() {
			change.Note = "the ticket is closed and the finding is not settled; the old close starts no retest"
		}
	})
	if !stored {
		return cycle.ErrHalted
	}
	if err != nil || dry {
		return err
	}
	switch on := writeNow(named.run, seq, f.ID); {
	case on == nil:
		change.To, change.Note = nil, ""
		return fmt.Errorf("an earlier command, or an older ticket of the finding, has just taken it off %s; see `findingsync explain %s`, and link it again if need be", got.Key, f.ID)
	case on.Leaving != "":
		change.To, change.Note = nil, ""
		return stillLeaving(got.Key)
	case on.Shown.IsZero():
		change.Note = "linked in the state file; the comment that records it on the ticket follows with a later cycle"
	}
	return nil
}

func stillLeaving(key string) error {
	return fmt.Errorf("an earlier command is still taking the finding off %s; link it again once a cycle has completed that", key)
}

// namedTicket is a ticket that a person has named by its key or URL.
type namedTicket struct {
	name string
	run  *cycle.TrackerRun
	ref  trackers.Ref
	// route leads to the ticket's place.
	route *config.Route
}

// locate finds the tracker of a ticket. Some route must lead to the ticket's place,
// or it could not be found again after a lost state file.
func locate(c *cycle.Cycle, name string, about model.Subject) (namedTicket, error) {
	var candidates []namedTicket
	recognised := false
	for _, run := range c.Trackers {
		ref, ok := run.Conn.Traits.Locate(name)
		if !ok || slices.ContainsFunc(candidates, func(other namedTicket) bool { return other.run.Conn.Remote == run.Conn.Remote }) {
			continue
		}
		recognised = true
		if route := routeInto(run, ref.Place.Name, about); route != nil {
			ref.Options = route.Options
			candidates = append(candidates, namedTicket{name: name, run: run, ref: ref, route: route})
		}
	}
	switch {
	case !recognised:
		return namedTicket{}, setup.NoTicket(name)
	case len(candidates) == 0:
		return namedTicket{}, fmt.Errorf("no route leads to the place of %s; add one, or list the place in previous_places if it is to get no new tickets", name)
	case len(candidates) > 1:
		return namedTicket{}, fmt.Errorf("%s could be in %s or in %s; give its URL", name, candidates[0].run.Name, candidates[1].run.Name)
	}
	return candidates[0], nil
}

// fetch reads the ticket, and checks that its place may be written to.
func (n namedTicket) fetch(about model.Subject) (got trackers.Ticket, err error) {
	run := n.run
	if run.Stopped() || !run.Identify() {
		return got, unavailable(run)
	}
	results, err := run.Conn.Client.Get(run.Cycle.Ctx, []trackers.Ref{n.ref})
	if err == nil {
		err = results[0].Err
	}
	if err != nil {
		run.Failed(n.name, err)
		return got, err
	}
	if results[0].Gone {
		return got, fmt.Errorf("%s does not exist, or is out of this account's reach", n.name)
	}
	// An old key still leads to a ticket that has moved, so its place may not be the one in its name.
	got = results[0].Ticket
	route, placeName := n.route, n.ref.Place.Name
	if there := routeInto(run, got.Place.Name, about); there != nil {
		route, placeName = there, got.Place.Name
	}
	place, err := run.CheckPlace(trackers.Destination{Name: placeName, Options: route.Options})
	if err = cmp.Or(err, unfit(place, placeName, route)); err == nil && place.Place.ID != got.Place.ID {
		err = fmt.Errorf("%s is now %s, and no route leads there; add one, or list the place in previous_places if it is to get no new tickets", n.name, got.Key)
	}
	return got, err
}

func unavailable(run *cycle.TrackerRun) error {
	return fmt.Errorf("%s cannot be asked now; see `findingsync status`", run.Name)
}

// unfit returns why a route may not write to a place, or nil.
func unfit(place trackers.Report, name string, route *config.Route) error {
	if trouble := setup.WhyUnfit(place, name, route); trouble != nil {
		return fmt.Errorf("%s; %s", trouble.Detail, trouble.Remedy)
	}
	return nil
}

// routeInto returns the first route that leads to a place, whether or not it matches the finding.
// For one of previous_places it returns the defaults, and otherwise nil.
func routeInto(run *cycle.TrackerRun, place string, about model.Subject) *config.Route {
	for _, route := range run.Cycle.Config.Routes {
		if into, err := route.Destination(about); err == nil && route.Tracker == run.Conn.Tracker && setup.Listed([]string{into}, place) {
			return route
		}
	}
	if run.Conn.IsPrevious(place) {
		private := *run.Cycle.Config.Defaults
		private.Options, private.AllowPublic = nil, false
		return &private
	}
	return nil
}

// attach puts a finding on a ticket in the state.
func attach(c *cycle.Cycle, tx *ledger.Tx, t *record.Ticket, f *record.Finding) error {
	if plan.BeingFiled(f) {
		return errors.New("a ticket for the finding is being filed right now; try again later")
	}
	if t.ByHand && len(t.Members) == 0 {
		t.FiledIn = t.Place.Key()
	}
	for _, link := range f.Links {
		other := ledger.Tickets.At(tx, link.Ticket)
		mergedHere := !other.Gone && other.Home().SamePlace(t.Home()) // Its link serves the place that the finding came from.
		// A ticket that was lost in an import still has its place's old id.
		lostHere := link.Remote == t.Remote && other.Gone && other.Place.Name == t.Place.Name
		if !link.SamePlace(t.Home()) && !mergedHere && !lostHere {
			continue
		}
		if !other.Gone {
			return fmt.Errorf("the finding has %s in the same place; run `findingsync unlink` first, with the route on hold", other.Key)
		}
		observe.TakeOffUntold(tx, other, f.ID, marker.Unlinked)
	}
	f = ledger.Findings.At(tx, f.Seq)
	if len(t.Members) == 0 {
		t.IgnoreLog()
		t.Agreed = marker.Revision{Content: f.Rev, Severity: f.Severity}
	}
	on := plan.NewMember(f, marker.Link, f.AtLeast(c.FindingCase(tx, f).RoutedSpread()))
	observe.DropUnnamedJoins(tx, t, on)
	apply.Join(c, tx, t, f, on)
	return nil
}

// writeNow makes a ticket's writes, even if it is backing off. It returns the finding's
// place on the ticket after that, or nil if the ticket does not carry it.
func writeNow(run *cycle.TrackerRun, seq uint64, finding string) (on *record.Member) {
	c := run.Cycle
	unread := false
	c.Update(func(tx *ledger.Tx) {
		ledger.Tickets.Change(tx, seq, func(t *record.Ticket) { t.Retry, t.CommentRetry, unread = nil, nil, t.NeedsRead })
	})
	if unread { // Its last read failed. If this one does too, the record says why.
		observe.ReadTickets(run, seq)
	}
	for range 2 { // The first pass reads the ticket, which may show that a history must be read too.
		observe.ReadHistories(c)
		apply.WriteTicket(run, seq)
	}
	c.View(func(tx *ledger.Tx) { on = ledger.Tickets.At(tx, seq).Member(finding) })
	return on
}
