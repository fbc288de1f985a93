package apply

import (
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// WriteTicket makes a ticket's writes. Before each, it reads the ticket and plans again.
func WriteTicket(run *cycle.TrackerRun, seq uint64) {
	if trouble := writeUntilDone(run, seq); trouble != nil {
		backOff(run.Cycle, seq, *trouble)
	}
}

// writeUntilDone returns the trouble, if any, for which the ticket is to back off.
func writeUntilDone(run *cycle.TrackerRun, seq uint64) (trouble *record.Trouble) {
	c := run.Cycle
	var olderRead uint64
	mustRead := c.Effects.Rereads()
	for range maxSteps {
		var p planned
		c.Update(func(tx *ledger.Tx) { p = replan(c, tx, seq) })
		if len(p.Writes) == 0 || p.run != run {
			break
		}
		if mayWrite, woken := run.AwaitPace(); !mayWrite {
			break
		} else if woken {
			continue
		}
		a := p.Writes[0]
		older := p.OlderTickets[a.Finding]
		var proceed bool
		switch {
		case mustRead, !run.IsFresh(seq, freshForWrite):
			proceed, mustRead = observe.ReadTickets(run, seq), false
		case older != nil && older.Seq != olderRead:
			// Re-read the older ticket before treating this one as its duplicate.
			proceed, olderRead = observe.ReadTickets(run, older.Seq), older.Seq
		default:
			if unfit, ok := checkPlace(p); !ok {
				return unfit
			}
			proceed = true
			if err := perform(p, a); err != nil {
				trouble, proceed = writeFailed(p, a, err)
			}
		}
		if !proceed {
			break
		}
	}
	return trouble
}

// checkPlace reports whether the ticket's place may be written to, as it is now.
// False with no trouble means the connection failed, not this ticket.
func checkPlace(p planned) (trouble *record.Trouble, ok bool) {
	t := p.Ticket
	got, err := p.run.CheckPlace(trackers.Destination{Name: t.Place.Name, ID: t.Place.ID, Options: p.Route.Options})
	if err != nil {
		return p.run.Failed(t.Key, err), false
	}
	if trouble = setup.WhyUnfit(got, t.Place.Name, p.Route); trouble != nil {
		p.run.Cycle.Fail(t.Key, *trouble)
	}
	return trouble, trouble == nil
}

// writeFailed returns what the whole ticket is to back off for, and whether its other writes can go on.
func writeFailed(p planned, a plan.Action, err error) (trouble *record.Trouble, proceed bool) {
	trouble = p.run.Failed(p.Ticket.Key, err)
	var store func(*record.Ticket)
	switch {
	case trouble == nil:
		return nil, false
	case a.Kind == plan.Edit:
		store = func(t *record.Ticket) {
			if a.EditsFields() {
				t.EditRetry = t.EditRetry.Again(*trouble, cycle.Now())
			}
			if a.EditsLabels() {
				t.LabelRetry = t.LabelRetry.Again(*trouble, cycle.Now())
			}
		}
	case a.Kind == plan.Comment && (setup.Refused(err) || setup.Unanswered(err)):
		// A ticket that takes no comments, such as a locked one, can still be closed.
		store = func(t *record.Ticket) { t.CommentRetry = t.CommentRetry.Again(*trouble, cycle.Now()) }
	case setup.Refused(err):
		// The workflow refused a change of state. The next plan asks people to make it.
		store = func(t *record.Ticket) {
			t.Stuck = &record.Stuck{State: a.State, Retry: record.Retry{Trouble: *trouble, At: cycle.Now().Add(refusedFor)}}
		}
	default:
		return trouble, false
	}
	return nil, p.run.Cycle.Update(func(tx *ledger.Tx) { ledger.Tickets.Change(tx, p.Ticket.Seq, store) })
}
