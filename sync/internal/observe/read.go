package observe

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// ticketRead is what a tracker answered when it was asked for a record's ticket.
type ticketRead struct {
	trackers.Result
	asked   *record.Ticket
	ref     trackers.Ref
	trouble *record.Trouble
}

// ReadTickets reads tickets, and reports whether all were read. A record takes only what is confirmed to be
// its own ticket, and every write, transition and retest follows such a read.
func ReadTickets(run *cycle.TrackerRun, seqs ...uint64) (complete bool) {
	c := run.Cycle
	if !c.Effects.Rereads() && !slices.ContainsFunc(seqs, func(seq uint64) bool { return !run.WasRead(seq) }) {
		return true
	}
	if run.Stopped() || !run.Identify() {
		return false
	}
	began := cycle.Now()
	reads := fetchTickets(run, seqs)
	reads = append(reads, fetchTickets(run, formerToRead(run, reads))...)
	tryKeys(run, reads)
	// New records come last, when it is known which of the others have lost their tickets.
	known := slices.DeleteFunc(slices.Clone(reads), func(r ticketRead) bool { return r.asked.Read.IsZero() })
	reads = append(known, slices.DeleteFunc(reads, func(r ticketRead) bool { return !r.asked.Read.IsZero() })...)
	complete = true
	stored := c.Update(func(tx *ledger.Tx) {
		for _, r := range reads {
			complete = storeRead(run, tx, r, reads, began) && complete
			relistIfIDFreed(run, tx, r.asked)
		}
	})
	return stored && complete
}

func fetchTickets(run *cycle.TrackerRun, seqs []uint64) (reads []ticketRead) {
	var refs []trackers.Ref
	var approvers [][]string
	run.Cycle.View(func(tx *ledger.Tx) {
		for _, t := range ledger.Tickets.All(tx, seqs) {
			route, _ := run.Cycle.RouteOf(tx, t)
			refs, approvers = append(refs, refToRead(t, route.Options)), append(approvers, route.Approvers)
			reads = append(reads, ticketRead{asked: t, ref: refs[len(refs)-1]})
		}
	})
	results := get(run, refs)
	for i, r := range reads {
		if got := results[i]; got.Err == nil && !got.Gone {
			results[i].Err = AskAboutActors(run, r.asked, got.Ticket, approvers[i])
		}
		// A ticket that all its findings have left is not worth a failure that nobody can end, so it counts as out of reach.
		if err := results[i].Err; err != nil && len(r.asked.Members) == 0 && !r.asked.Read.IsZero() && refusedByTracker(err) {
			results[i] = trackers.Result{Gone: true}
		}
	}
	for i, trouble := range run.Troubles(results, func(i int) string { return refs[i].Key }) {
		reads[i].Result, reads[i].trouble = results[i], trouble
	}
	return reads
}

// refToRead names the ticket that has a record's id, as far as is known. Some trackers are asked by
// key whatever the id, and the record's own key would never show that the id has passed to another ticket.
func refToRead(t *record.Ticket, options any) trackers.Ref {
	ref := t.Ref(options)
	if listed := t.ListedAs; listed != nil {
		ref.Key, ref.Place = listed.Key, trackers.Place(listed.Place)
	}
	return ref
}

// relistIfIDFreed has a place read from the start if a read has made a record give up its id. The ticket that the
// place's feed had listed under that id may be an unknown one of ours, which could not be adopted while the id was taken.
func relistIfIDFreed(run *cycle.TrackerRun, tx *ledger.Tx, asked *record.Ticket) {
	if asked.ListedAs != nil && ledger.Tickets.Get(tx, ledger.TicketID(run.Conn.Remote, asked.ID)) == nil {
		rewindPlace(run, tx, asked.ListedAs.Place.ID)
	}
}

// refusedByTracker tells the tracker's own refusal from that of a firewall in front of it.
func refusedByTracker(err error) bool {
	return setup.Refused(err) && !setup.Classify(err, trackers.Transient).Intercepted
}

// get returns a result for each ref, also if the whole request has failed.
func get(run *cycle.TrackerRun, refs []trackers.Ref) []trackers.Result {
	if len(refs) == 0 {
		return nil
	}
	results, err := run.Conn.Client.Get(run.Cycle.Ctx, refs)
	if err != nil {
		return slices.Repeat([]trackers.Result{{Err: err}}, len(refs))
	}
	return results
}

// formerToRead returns the records that must be read to tell whether a newly adopted ticket is theirs.
func formerToRead(run *cycle.TrackerRun, reads []ticketRead) (seqs []uint64) {
	run.Cycle.View(func(tx *ledger.Tx) {
		for _, r := range reads {
			if r.Err != nil || r.Gone || !r.asked.Read.IsZero() {
				continue
			}
			former := formerRecord(run, tx, r.Ticket)
			if former != nil && needsProof(former, r.Ticket) && !slices.ContainsFunc(reads, func(r ticketRead) bool { return r.asked.Seq == former.Seq }) {
				seqs = append(seqs, former.Seq)
			}
		}
	})
	return seqs
}

// tryKeys asks by key for the tickets that their ids did not lead to, since an import keeps keys.
// That finds even one with no marker. If the tracker refuses the key, the answer by id stands. Any other
// failure fails the read, since a ticket that is taken for lost is not asked for again for hours.
func tryKeys(run *cycle.TrackerRun, reads []ticketRead) {
	var refs []trackers.Ref
	var missed []*ticketRead
	for i, r := range reads {
		lost := r.Gone || !strings.EqualFold(r.Ticket.Key, r.asked.Key) && !identityOf(run, r.Ticket).Is(r.asked)
		// No search finds the record of a ticket that is owed a comment, since no finding links to it.
		wanted := !r.asked.Created.IsZero() && len(r.asked.Members) > 0 || len(r.asked.Dropped) > 0
		if r.Err == nil && lost && r.ref.ID != "" && wanted {
			refs, missed = append(refs, r.asked.RefByKey(r.ref.Options)), append(missed, &reads[i])
		}
	}
	results := get(run, refs)
	for i, result := range results {
		if result.Err != nil && setup.Refused(result.Err) {
			results[i] = trackers.Result{Gone: true}
		}
	}
	for i, trouble := range run.Troubles(results, func(i int) string { return refs[i].Key }) {
		if result := results[i]; result.Err != nil || !result.Gone && identityOf(run, result.Ticket).Is(missed[i].asked) {
			missed[i].Result, missed[i].trouble = result, trouble
		}
	}
}

// storeRead stores one of a batch's answers, and reports whether it settles where the record's ticket is.
func storeRead(run *cycle.TrackerRun, tx *ledger.Tx, r ticketRead, batch []ticketRead, began time.Time) bool {
	t := ledger.Tickets.At(tx, r.asked.Seq)
	switch {
	case t == nil || r.Err != nil && r.trouble == nil:
		return r.Err == nil
	case r.Err != nil:
		readLater(tx, t, *r.trouble)
		return false
	case t.ID != r.asked.ID && !t.Displaced: // Another of these answers was its ticket.
		return true
	case r.Gone:
		if !t.Gone && t.Unsettled > 0 && !t.Created.IsZero() {
			searchIn(run, tx, t.Place.ID)
		}
		storeUnreachable(tx, t, began)
	case !identityOf(run, r.Ticket).Is(t):
		displace(run, tx, t)
	default:
		if t.Read.IsZero() && t.ID != r.Ticket.ID {
			t = afterTransfer(run, tx, t, r.Ticket)
		} else if t.Read.IsZero() {
			former := formerRecord(run, tx, r.Ticket)
			// An answer that is still to be stored is proof too. Otherwise two new records could wait for each other.
			answered := func(other ticketRead) bool { return other.asked.Seq == former.Seq && other.Err == nil }
			if former != nil && needsProof(former, r.Ticket) && former.Retry != nil && former.NeedsRead && !slices.ContainsFunc(batch, answered) {
				readLater(tx, t, former.Retry.Trouble)
				return false
			}
			t = RecordOf(run, tx, r.Ticket)
		}
		if (t.Gone || t.FiledHidden) && t.ID == r.Ticket.ID { // It is back in reach. Others there may be too, and the state file may not know them.
			rewindPlace(run, tx, r.Ticket.Place.ID)
		}
		StoreTicket(run, tx, t, r.Ticket, began)
	}
	run.ReadAt[t.Seq] = time.Now()
	run.Done(plan.ReadTickets)
	tx.PutTicket(t, false)
	return true
}

// afterTransfer returns the record for a ticket that got a new id before its first read. A feed may have listed it under both.
func afterTransfer(run *cycle.TrackerRun, tx *ledger.Tx, unread *record.Ticket, got trackers.Ticket) *record.Ticket {
	other := ledger.Tickets.Get(tx, ledger.TicketID(run.Conn.Remote, got.ID))
	if other == nil || other.Read.IsZero() || !identityOf(run, got).Is(other) {
		return unread
	}
	forget(tx, unread)
	return ledger.Tickets.At(tx, other.Seq)
}

func readLater(tx *ledger.Tx, t *record.Ticket, trouble record.Trouble) {
	t.Retry, t.NeedsRead = t.Retry.Again(trouble, cycle.Now()), true
	tx.PutTicket(t, false)
}
