package observe

// This file stops filing in a place that hides our new tickets from us, as a default security level can.

import (
	"encoding/json"
	"maps"
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// TrialKey names a route in a destination's Trials. It comes from the route's options, since a change to those may be the cure.
func TrialKey(route *config.Route) string {
	options, _ := json.Marshal(route.Options) // If they cannot be encoded, all routes share one key.
	return marker.Key(string(options))
}

// unreadTicket returns the ticket with a sequence number, if we filed it for a finding that it still has, and have never been able to read it.
func unreadTicket(c *cycle.Cycle, seq uint64) (t *record.Ticket) {
	c.View(func(tx *ledger.Tx) { t = ledger.Tickets.At(tx, seq) })
	if t == nil || !t.Created.IsZero() || len(t.Members) == 0 {
		return nil
	}
	return t
}

// whyHidden returns the trouble of a route whose last ticket in a destination cannot be read, or nil. Once that
// is over, it takes the route out of d's Trials, so that its next ticket is a trial again. The caller saves d.
func whyHidden(run *cycle.TrackerRun, d record.Destination, route *config.Route) *record.Trouble {
	seq := d.Trials[TrialKey(route)]
	if seq == 0 {
		return nil
	}
	if t := unreadTicket(run.Cycle, seq); t != nil && !run.WasRead(seq) && !run.Cycle.BackingOff(t.Retry) {
		ReadTickets(run, seq)
	}
	// A ticket whose reads just keep failing may be one odd ticket, which must not hold up the others for good.
	switch t := unreadTicket(run.Cycle, seq); {
	case t == nil || !t.Gone && t.Retry.Count() >= setup.UnreadableTries:
		delete(d.Trials, TrialKey(route))
		return nil
	case t.Gone:
		return new(plan.WhyHidden(t))
	default:
		return &record.Trouble{Reason: string(plan.Failing), Detail: t.Key + " was filed, and could not be read yet", Remedy: "it is tried again by itself, and filing then goes on"}
	}
}

// retryHidden reads the tickets that hold up filing, in every cycle, since getting access to one does not make a feed list it.
func retryHidden(run *cycle.TrackerRun) {
	c := run.Cycle
	var destinations []record.Destination
	c.View(func(tx *ledger.Tx) { destinations = destinationsOf(run, tx) })
	for _, d := range destinations {
		for _, seq := range slices.Sorted(maps.Values(d.Trials)) {
			if t := unreadTicket(c, seq); t != nil && t.Gone {
				ReadTickets(run, seq)
			}
		}
	}
}
