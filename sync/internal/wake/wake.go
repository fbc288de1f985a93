// Package wake turns the deliveries of webhooks into wake-ups. A wake-up is a cycle that reads only the tickets which
// deliveries have named, and does only what follows for those. Whatever it leaves undone stays due for the next cycle.
package wake

import (
	"maps"
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/apply"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
)

const (
	// Budget is how long a wake-up starts new work, and Limit when its requests are cut off.
	Budget = 30 * time.Second
	Limit  = 2 * time.Minute
	// Brief is how long one may take before a cycle is owed that time.
	Brief = 3 * time.Second
	// maxRounds bounds how often it plans again with the results of its own writes.
	maxRounds = 6
)

// Outcome is what a wake-up leaves to its caller.
type Outcome struct {
	// Again has the tickets that are worth a second wake-up: a read can fail because it comes too soon after its delivery.
	Again []uint64
	// NeedsCycle says that a finding now waits for a new ticket, as after a split.
	NeedsCycle bool
}

// Run makes a wake-up of c, for some tickets. Paused is the cycle that has given way to it, or nil.
func Run(c, paused *cycle.Cycle, tickets []uint64) (out Outcome) {
	c.Focus = &cycle.Focus{Tickets: map[uint64]bool{}, Findings: map[uint64]bool{}}
	byRun, backlog := map[*cycle.TrackerRun][]uint64{}, 0
	c.View(func(tx *ledger.Tx) {
		backlog = tx.Total(ledger.CountBacklog)
		for _, t := range ledger.Tickets.All(tx, tickets) {
			run := c.RunFor(tx, t)
			byRun[run] = append(byRun[run], t.Seq)
		}
	})
	c.EachTracker(func(run *cycle.TrackerRun) { observe.Hinted(run, byRun[run]) })
	for run, seqs := range byRun {
		for _, seq := range seqs {
			if run != nil && run.WasRead(seq) {
				c.Focus.Tickets[seq] = true
			}
		}
	}
	c.NextPhase()
	answer(c, paused)
	c.View(func(tx *ledger.Tx) {
		out.NeedsCycle = tx.Total(ledger.CountBacklog) > backlog
		for _, t := range ledger.Tickets.All(tx, tickets) {
			if c.Interrupted() || t.NeedsRead && t.Retry.Count() == 1 && t.Retry.At.After(c.Started) {
				out.Again = append(out.Again, t.Seq)
			}
		}
	})
	return out
}

// answer plans the focus and carries that out, until a round brings nothing more.
// Most changes to a ticket ask for nothing, and then the platform is left alone.
func answer(c, paused *cycle.Cycle) {
	onPlatform := widen(c).needsHistory
	if onPlatform {
		observe.Sessions(c, paused)
	}
	writer := apply.NewWriter(c)
	for range maxRounds {
		before := c.Steps()
		if onPlatform {
			observe.ReadHistories(c)
		}
		if !observe.PlatformTrusted(c) {
			return
		}
		if onPlatform {
			apply.Routes(c)
			apply.Transitions(c)
			if widen(c).retested {
				retests(c)
			}
		}
		writer.Write()
		if c.Steps() == before || c.Over() {
			return
		}
		widen(c)
	}
}

// retests looks at all claims, since they share sessions and a budget. So their tickets join the focus.
func retests(c *cycle.Cycle) {
	waiting, before := c.List(ledger.TicketsPendingRetest, ""), c.Steps()
	apply.Retests(c)
	if c.Steps() != before {
		for _, seq := range waiting {
			c.Focus.Tickets[seq] = true
		}
		widen(c)
	}
}

// needs says what the records in a focus call for.
type needs struct {
	// needsHistory is set once a person's event has been read, and retested if there is a claim or a retest.
	needsHistory, retested bool
}

// widen adds to the focus the findings of its tickets, and the other tickets of those findings.
func widen(c *cycle.Cycle) (n needs) {
	focus := c.Focus
	c.View(func(tx *ledger.Tx) {
		for _, t := range ledger.Tickets.All(tx, slices.Collect(maps.Keys(focus.Tickets))) {
			n.retested = n.retested || t.PendingRetest != nil
			for _, f := range tx.FindingsOn(t) {
				if !f.Ours() {
					continue
				}
				focus.Findings[f.Seq] = true
				n.needsHistory, n.retested = n.needsHistory || f.NeedsHistory, n.retested || len(f.Retests) > 0
				for _, link := range f.Links {
					focus.Tickets[link.Ticket] = true
				}
			}
		}
	})
	return n
}
