package observe

// This file keeps each record with its own ticket when a tracker's ids change, as they do when a site is imported or restored.

import (
	"fmt"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

func sighting(run *cycle.TrackerRun, got trackers.Ticket) plan.Sighting {
	return plan.Sighting{Ticket: got, ByUs: run.IsUs(got.Author)}
}

// RecordOf returns the record for a ticket that has just been read with its events: the one that has its id, the one that had it under another id, or a new one.
func RecordOf(run *cycle.TrackerRun, tx *ledger.Tx, got trackers.Ticket) *record.Ticket {
	t := ledger.Tickets.Get(tx, ledger.TicketID(run.Conn.Remote, got.ID))
	known := t != nil && sighting(run, got).Is(t)
	if known && !t.Read.IsZero() {
		return t
	}
	if former := formerRecord(run, tx, got); former != nil && !needsProof(former, got) {
		return former
	}
	if known {
		return t
	}
	return NewTicket(run, tx, got)
}

// formerRecord returns a record with another id that may be the ticket's, or nil.
func formerRecord(run *cycle.TrackerRun, tx *ledger.Tx, got trackers.Ticket) *record.Ticket {
	s := sighting(run, got)
	for _, finding := range s.Findings() {
		for _, t := range tx.TicketsOf(tx.Finding(finding)) {
			if t.Remote == run.Conn.Remote && t.ID != got.ID && s.Is(t) {
				return t
			}
		}
	}
	return nil
}

// needsProof reports whether the ticket could also be a duplicate of the record's own, made in the same moment.
func needsProof(former *record.Ticket, got trackers.Ticket) bool {
	return !former.Gone && !strings.EqualFold(former.Key, got.Key)
}

// vacate takes a ticket's id from the record that has it, if there is one.
func vacate(run *cycle.TrackerRun, tx *ledger.Tx, got trackers.Ticket) {
	switch holder := ledger.Tickets.Get(tx, ledger.TicketID(run.Conn.Remote, got.ID)); {
	case holder == nil:
	case sighting(run, got).Is(holder): // The ticket was adopted under its new id.
		forget(tx, holder)
	default:
		displace(run, tx, holder)
		tx.PutTicket(holder, false)
	}
}

// displace notes that another ticket has a record's id. The record gives the id up, and waits for its ticket to be found. The caller saves it.
func displace(run *cycle.TrackerRun, tx *ledger.Tx, t *record.Ticket) {
	if !t.Displaced {
		searchEverywhere(run, tx, t)
		t.Displaced, t.ID = true, fmt.Sprint("displaced-", t.Seq)
		t.MarkDue()
	}
	storeUnreachable(tx, t, cycle.Now())
}

// relocate brings the ids in a record up to date. The caller saves it.
func relocate(run *cycle.TrackerRun, tx *ledger.Tx, t *record.Ticket, got trackers.Ticket) {
	place := record.Place(got.Place)
	if t.ID != got.ID {
		vacate(run, tx, got)
		if t.Displaced || strings.EqualFold(t.Key, got.Key) { // Otherwise it has only moved.
			searchEverywhere(run, tx, t)
		}
		t.ID, t.Displaced = got.ID, false
		t.MarkDue()
	}
	if t.Place.ID == place.ID {
		return
	}
	watch(tx, run.Conn, place)
	if !strings.EqualFold(t.Place.Name, place.Name) {
		tx.Audit(record.Audit{Event: record.EventTicketMoved, Ticket: got.Key, Detail: "from " + t.Key})
		return
	}
	searchEverywhere(run, tx, t)
	renumberPlace(run, tx, t.Place, place)
	if t.FiledIn == t.Place.Key() {
		tx.Rehome(t, place.Key())
	}
}

// renumberPlace gives destinations the new id of their place, for which a ticket of ours in it vouches.
func renumberPlace(run *cycle.TrackerRun, tx *ledger.Tx, old, place record.Place) {
	remote := run.Conn.Remote
	for key, d := range ledger.Destinations.All(tx, remote+"/") {
		if d.Place.ID != old.ID || !strings.EqualFold(d.Into, place.Name) && !strings.EqualFold(d.Place.Name, place.Name) {
			continue
		}
		d.Place, d.Retry = place, nil
		storeDestination(tx, run.Cycle.Connection(d.Remote, d.Connection), d)
		// Creates that have had no answer are looked for under the new id.
		for _, f := range beingFiledIn(tx, record.Feed{Remote: remote, Place: old}) {
			if want := f.Want(key); want != nil {
				want.PlaceKey = place.Key()
				ledger.Findings.Put(tx, f)
			}
		}
	}
}

// witnesses is how many of a place's tickets are asked whether the place is still theirs.
const witnesses = 5

// vouchFor reads some tickets of a destination's place, and reports whether one is still there. If they are
// in a place with its name and a new id, the stored destination gets that id. Ok is false if a read failed.
func vouchFor(run *cycle.TrackerRun, d record.Destination) (vouched, ok bool) {
	isThere := func(t *record.Ticket) bool { return t.Remote == d.Remote && t.Place.ID == d.Place.ID && !t.Gone }
	var seqs []uint64
	run.Cycle.View(func(tx *ledger.Tx) {
		ledger.Tickets.Search(tx, 0, d.Place.ID, func(t *record.Ticket) bool {
			if isThere(t) && len(t.Members) > 0 && t.Retry == nil {
				seqs = append(seqs, t.Seq)
			}
			return len(seqs) < witnesses
		})
	})
	if len(seqs) > 0 && !Tickets(run, seqs...) {
		return false, false
	}
	ok = run.Cycle.View(func(tx *ledger.Tx) { vouched = slices.ContainsFunc(ledger.Tickets.All(tx, seqs), isThere) })
	return vouched, ok
}
