package sync

import (
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/apply"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/news"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/undone"
)

// maxRounds bounds how often a cycle plans again with the results of its own writes.
const maxRounds = 6

// runCycle is one cycle, from top to bottom.
func runCycle(c *cycle.Cycle) report.Summary {
	news.Begin(c)
	if c.Reach == cycle.Everything {
		observe.LiftBackOffs(c)
	}
	observe.Platform(c)

	c.NextPhase()
	c.EachTracker(observe.Tracker)

	c.NextPhase()
	applyAll(c)
	apply.Notes(c)
	observe.ReadOldHistories(c)
	countBugs(c)
	news.Gather(c, func() bool { return observe.PlatformIsCurrent(c) })
	undone.Note(c)
	return c.Finish()
}

// applyAll plans what is due and carries it out. One write can call for another, so it goes
// on until a round brings nothing more, and the next cycle finds nothing left to write.
func applyAll(c *cycle.Cycle) {
	tickets := apply.NewWriter(c)
	for range maxRounds {
		before := c.Steps()
		observe.ReadHistories(c)
		if !observe.MayWrite(c) {
			return
		}
		c.Effects.BeginWrites()
		apply.Routes(c)
		apply.Transitions(c)
		apply.Retests(c)
		tickets.Write()
		if c.Steps() == before || c.Over() {
			return
		}
	}
}
