package cycle

import (
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
)

const (
	// A scheduled cycle's budget is most of the schedule's interval, within these bounds.
	minBudget = 30 * time.Second
	maxBudget = 10 * time.Minute
	// Overrun is how long a read that cannot be split, such as a first scan, may outlast the budget.
	Overrun = 20 * time.Minute
)

// Share divides a cycle's budget: a step with the share 4 gets a quarter of it.
// The shares keep a slow remote or a long import from starving the other work.
type Share int

// The shares.
const (
	leastForPhase     Share = 2
	mostForSessions   Share = 2
	leastForSessions  Share = 4
	ForChangedTickets Share = 3
	ForUnreadTickets  Share = 4
	ForHistories      Share = 4
)

// BudgetFor returns the budget of a cycle that runs at an interval.
func BudgetFor(interval time.Duration) time.Duration {
	return min(max(interval*9/10, minBudget), maxBudget)
}

func (c *Cycle) part(share Share) time.Duration { return c.Budget / time.Duration(share) }

// NextPhase gives the next phase the time left, and at least half the budget.
func (c *Cycle) NextPhase() {
	c.allow(max(c.Budget-time.Since(c.Started), c.part(leastForPhase)))
}

// SessionPhase limits the reading of sessions, so that time is left for the work that
// they bring. It allows some time, however long the listing took. Call end when they are read.
func (c *Cycle) SessionPhase() (end func()) {
	deadline := c.deadline
	c.allow(max(c.part(mostForSessions)-time.Since(c.Started), c.part(leastForSessions)))
	return func() { c.deadline = deadline }
}

func (c *Cycle) allow(d time.Duration) {
	end, _ := c.Ctx.Deadline()
	c.deadline = record.Earliest(time.Now().Add(d), end)
}

// Timer starts a step, and returns a function that reports whether the step has used up its share.
func (c *Cycle) Timer(share Share) (usedUp func() bool) {
	began := time.Now()
	return func() bool { return time.Since(began) >= c.part(share) }
}

// Over reports whether no new work is to be started.
func (c *Cycle) Over() bool {
	return c.halted.Load() || c.Ctx.Err() != nil || !time.Now().Before(c.deadline)
}
