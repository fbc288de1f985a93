package observe

// This file stops filing in a place that hides our new tickets from us, as a default security level can.

import (
	"encoding/json"
	"maps"
	"slices"
	"time"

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

// RescanFor has a destination read from the start if a finding that is about to be filed there calls for that, and reports whether it does.
func RescanFor(run *cycle.TrackerRun, tx *ledger.Tx, d record.Destination, f *record.Finding) bool {
	if run.Scanned[d.Place.ID] {
		return false
	}
	feed, _ := ledger.Feeds.Get(tx, record.FeedKey(d.Remote, d.Place.ID))
	due := plan.ScanBeforeFiling(d, feed, f)
	if due {
		rescan(run, tx, d.Place.ID)
	}
	return due
}

// rescan has a place's feed read from the start before anything more is filed there. It is for a place in which
// a ticket is back in reach: others may be too, and the state file may not know them.
func rescan(run *cycle.TrackerRun, tx *ledger.Tx, placeID string) {
	key := record.FeedKey(run.Conn.Remote, placeID)
	if feed, known := ledger.Feeds.Get(tx, key); known {
		feed.AsOf, feed.Token = time.Time{}, ""
		ledger.Feeds.Put(tx, key, feed)
		run.ForgetPoll(placeID)
	}
}
