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
	// Brief is the longest wake-up after which a running cycle is not given that time back.
	Brief = 3 * time.Second
	// maxRounds bounds how often it plans again with the results of its own writes.
	maxRounds = 6
)

// Outcome is what a wake-up leaves to its caller.
type Outcome struct {
	Later []Postponed
	// NeedsCycle says that a finding now waits for a new ticket, as after a split.
	NeedsCycle bool
}

// Run makes a wake-up of c. Paused is the cycle that has given way to it, or nil.
func Run(c, paused *cycle.Cycle, work Work) (out Outcome) {
	c.Focus = &cycle.Focus{Tickets: map[uint64]bool{}, Findings: map[uint64]bool{}}
	for _, seq := range work.Paced {
		c.Focus.Tickets[seq] = true
	}
	if paused != nil {
		c.LeaveTurnsTo(paused)
	}
	before := backlog(c)
	unlisted := read(c, sortedSet(slices.Concat(work.Hinted, work.Retried)))
	c.NextPhase()
	answer(c, paused)
	apply.OutdateNotes(c)
	return Outcome{Later: postpone(c, work, unlisted), NeedsCycle: backlog(c) > before}
}

func backlog(c *cycle.Cycle) (findings int) {
	c.View(func(tx *ledger.Tx) { findings = tx.Total(ledger.CountBacklog) })
	return findings
}

// read reads tickets into the focus. It returns those of a burst in which a listing has shown no change.
func read(c *cycle.Cycle, tickets []uint64) (unlisted []uint64) {
	byRun := map[*cycle.TrackerRun][]uint64{}
	c.View(func(tx *ledger.Tx) {
		for _, t := range ledger.Tickets.All(tx, tickets) {
			run := c.RunFor(tx, t)
			byRun[run] = append(byRun[run], t.Seq)
		}
	})
	c.EachTracker(func(run *cycle.TrackerRun) { observe.Hinted(run, byRun[run]) })
	c.View(func(tx *ledger.Tx) {
		for _, run := range c.Trackers {
			for _, t := range ledger.Tickets.All(tx, byRun[run]) {
				if run.WasRead(t.Seq) {
					c.Focus.Tickets[t.Seq] = true
				} else if !t.NeedsRead {
					unlisted = append(unlisted, t.Seq)
				}
			}
		}
	})
	return unlisted
}

// answer plans the focus and carries that out, until a round brings nothing more.
// Most changes to a ticket ask for nothing, and then the platform is left alone.
func answer(c, paused *cycle.Cycle) {
	onPlatform := widen(c).platform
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
			if widen(c).retests {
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
	// platform is set from the read of a person's event until its findings' histories are read.
	platform bool
	// retests is set if there is a claim or a retest.
	retests bool
}

// widen adds to the focus the findings of its tickets, and the other tickets of those findings.
func widen(c *cycle.Cycle) (n needs) {
	focus := c.Focus
	c.View(func(tx *ledger.Tx) {
		for _, t := range ledger.Tickets.All(tx, slices.Collect(maps.Keys(focus.Tickets))) {
			n.retests = n.retests || t.PendingRetest != nil
			for _, f := range tx.FindingsOn(t) {
				if !f.Ours() {
					continue
				}
				focus.Findings[f.Seq] = true
				n.platform, n.retests = n.platform || f.NeedsHistory, n.retests || len(f.Retests) > 0
				for _, link := range f.Links {
					focus.Tickets[link.Ticket] = true
				}
			}
		}
	})
	return n
}
