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

// identityOf returns what the planner needs to say whose record a fetched ticket is.
func identityOf(run *cycle.TrackerRun, got trackers.Ticket) plan.Fetched {
	return plan.Fetched{Ticket: got, ByUs: run.IsUs(got.Author)}
}

// RecordOf returns the record for a ticket that has just been read with its events: the one that has its id, the one that had it under another id, or a new one.
func RecordOf(run *cycle.TrackerRun, tx *ledger.Tx, got trackers.Ticket) *record.Ticket {
	t := ledger.Tickets.Get(tx, ledger.TicketID(run.Conn.Remote, got.ID))
	known := t != nil && identityOf(run, got).Is(t)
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
	identity := identityOf(run, got)
	for _, finding := range identity.Findings() {
		for _, t := range tx.TicketsOf(tx.Finding(finding)) {
			if t.Remote == run.Conn.Remote && t.ID != got.ID && identity.Is(t) {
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
	case identityOf(run, got).Is(holder): // The ticket was adopted under its new id.
		forget(tx, holder)
	default:
		displace(run, tx, holder)
		tx.PutTicket(holder, false)
	}
}

// displace notes that another ticket has a record's id. The record gives the id up, and waits for its ticket to be found. The caller saves it.
func displace(run *cycle.TrackerRun, tx *ledger.Tx, t *record.Ticket) {
	first := !t.Displaced
	if first {
		searchEverywhere(run, tx, t)
		t.Displaced, t.ID = true, fmt.Sprint("displaced-", t.Seq)
		t.MarkDue()
	}
	storeUnreachable(tx, t, cycle.Now())
	// One that is owed a comment is asked for by its key, since its markers may name no finding that leads to this record.
	t.NeedsRead = first && t.IsOwedComment()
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

// renumberPlace gives destinations the new id of their place, once a ticket of ours has been found under it.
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

// placeSample is how many of a place's tickets are read to see whether it still holds ours.
const placeSample = 5

// followPlace is for a destination whose name now leads to another place than its id, or to none. It reports
// whether a ticket of ours is still under the id. If not, and one is under the name, the destination follows the name.
func followPlace(run *cycle.TrackerRun, d record.Destination, named record.Place) (idHolds, ok bool) {
	if idHolds, ok = holdsOurTickets(run, d.Place.ID); idHolds || !ok || named.ID == "" {
		return idHolds, ok
	}
	nameHolds, ok := holdsOurTickets(run, named.ID)
	if nameHolds {
		ok = run.Cycle.Update(func(tx *ledger.Tx) {
			renumberPlace(run, tx, d.Place, named)
			for _, seq := range ticketsIn(run, tx, named.ID, ledger.NoLimit) { // A route leads to them now.
				ledger.Tickets.Change(tx, seq, (*record.Ticket).MarkDue)
			}
		})
	}
	return false, ok
}

// holdsOurTickets reads some tickets of a place, and reports whether one is still there. Ok is false if a read failed.
func holdsOurTickets(run *cycle.TrackerRun, placeID string) (holds, ok bool) {
	var seqs []uint64
	run.Cycle.View(func(tx *ledger.Tx) { seqs = ticketsIn(run, tx, placeID, placeSample) })
	if len(seqs) > 0 && !ReadTickets(run, seqs...) {
		return false, false
	}
	ok = run.Cycle.View(func(tx *ledger.Tx) {
		holds = slices.ContainsFunc(ledger.Tickets.All(tx, seqs), func(t *record.Ticket) bool { return t.Place.ID == placeID && !t.Gone })
	})
	return holds, ok
}

// ticketsIn returns up to limit of a place's tickets that carry a finding, and are neither gone nor failing.
func ticketsIn(run *cycle.TrackerRun, tx *ledger.Tx, placeID string, limit int) (seqs []uint64) {
	if tx.Count(ledger.CountTickets+record.FeedKey(run.Conn.Remote, placeID)) == 0 {
		return nil
	}
	ledger.Tickets.Search(tx, 0, placeID, func(t *record.Ticket) bool {
		if t.Remote == run.Conn.Remote && t.Place.ID == placeID && len(t.Members) > 0 && !t.Gone && t.Retry == nil {
			seqs = append(seqs, t.Seq)
		}
		return len(seqs) != limit
	})
	return seqs
}
