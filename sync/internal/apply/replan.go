// Package apply asks the planner what is to be done about each finding and ticket that is due,
// and does it. It chooses only the order of writes and when to retry them, and
// writes to remotes only through the cycle's Effects.
package apply

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

const (
	// maxSteps bounds the work on one ticket in one round.
	maxSteps = 400
	// A ticket is read again unless its last read is this recent.
	freshForPlatform = 30 * time.Second // before a transition, a retest or a join
	freshForWrite    = 2 * time.Second  // before a write to the ticket itself
	// refusedFor is how long a refused change of state, session or start is not asked for again.
	refusedFor = time.Hour
)

// planned is a ticket with its plan.
type planned struct {
	plan.Case
	plan.Outcome
	// run is nil if no connection in the config reaches the ticket.
	run *cycle.TrackerRun
	// unread says that the ticket must be read before it can be planned.
	unread bool
}

// replan plans a ticket, and stores with it all of the plan that needs no request.
func replan(c *cycle.Cycle, tx *ledger.Tx, seq uint64) (p planned) {
	t := ledger.Tickets.At(tx, seq)
	if t == nil {
		return p
	}
	defer ledger.Tickets.Put(tx, t)
	p.Ticket, p.run = t, c.RunFor(tx, t)
	switch {
	case p.run == nil:
		plan.KeepOrphan(t, tx.FindingsOn(t), cycle.Now())
		return p
	case c.BackingOff(t.Retry):
		t.Due = t.Retry.At
		return p
	case plan.ReadFirst(t, t.Read.IsZero() && tx.CarriesOurs(t), p.run.Conn.IndexLag, c.Started):
		t.MarkDue()
		if t.NeedsRead || !p.run.WasRead(seq) {
			p.unread = true
			return p
		}
	}
	joinAgain, joined := joinCovered(p.run, tx, t)
	if !joined {
		t.MarkDue()
		p.unread = true
		return p
	}
	p.Case = c.TicketCase(tx, t)
	p.Partial = p.Partial || !joinAgain.IsZero() && (!c.PreviousPlacesSearched(tx) || !c.PlaceSearched(tx, t))
	p.Outcome = plan.Ticket(p.Case)
	if p.Merge != nil || p.Split != nil {
		ledger.Tickets.Put(tx, t)
		regroup(c, tx, t, p.Outcome)
		*t = *ledger.Tickets.At(tx, seq)
		p.Case = c.TicketCase(tx, t)
		p.Outcome = plan.Ticket(p.Case)
	}
	auditQuietRepeats(tx, t, p.Covered)
	if p.Released != nil {
		noteRelease(tx, t, *p.Released)
	}
	extension := t.Extension
	p.Wake = record.Earliest(p.Wake, joinAgain)
	p.Writes = plan.Keep(t, p.Outcome, p.run.Conn.IndexLag, c.Started.UTC())
	if t.Extension != nil && (extension == nil || extension.Cause != t.Extension.Cause) {
		wakeSiblings(c, tx, t)
	}
	return p
}

// auditQuietRepeats records the repeats that are about to become quiet members, since no comment will.
func auditQuietRepeats(tx *ledger.Tx, t *record.Ticket, covered []record.Member) {
	before := t.MembersByID()
	for _, on := range covered {
		if !before[on.Finding].Quiet {
			tx.Audit(record.Audit{Event: record.EventJoined, Reason: string(plan.Repeat), Finding: on.Finding, Ticket: t.Key})
		}
	}
}

// wakeSiblings has the bug's tickets in other destinations planned again.
func wakeSiblings(c *cycle.Cycle, tx *ledger.Tx, t *record.Ticket) {
	for _, link := range tx.Finding(t.Members[0].Finding).Links {
		if link.Ticket != t.Seq {
			tx.WakeTicket(link.Ticket)
			c.Advanced()
		}
	}
}

// replanEach plans tickets, a page to a commit, and visits those that a connection reaches.
func replanEach(c *cycle.Cycle, seqs []uint64, visit func(planned)) {
	for chunk := range slices.Chunk(seqs, cycle.Page) {
		if c.Over() {
			return
		}
		c.Update(func(tx *ledger.Tx) {
			for _, seq := range chunk {
				if p := replan(c, tx, seq); p.run != nil {
					visit(p)
				}
			}
		})
	}
}

func dueTickets(c *cycle.Cycle) []uint64 { return c.ListUntil(ledger.TicketsDue, time.Now()) }

// backOff leaves a ticket alone for a while, and longer after each further trouble.
func backOff(c *cycle.Cycle, ticket uint64, trouble record.Trouble) {
	c.Update(func(tx *ledger.Tx) {
		ledger.Tickets.Change(tx, ticket, func(t *record.Ticket) {
			t.Retry = t.Retry.Again(trouble, cycle.Now())
			t.Due = t.Retry.At
		})
	})
}
