// Package undone finds the reads and writes that are still due when a cycle ends, from which the
// planner tells whether each connection's work is getting done. It looks at the state, not at
// requests, so it also sees work that was never tried because something else had failed.
package undone

import (
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

const (
	// sample is how many records of one queue are looked at. It keeps the cost of a cycle apart from the length of a backlog.
	sample = 200
	// longestBackOff is how far ahead a failed piece of work may have been put off.
	longestBackOff = time.Hour
)

// survey collects the undone work of each remote.
type survey struct {
	*cycle.Cycle
	tx    *ledger.Tx
	now   time.Time
	found map[*cycle.Remote][]plan.Undone
}

// Note tells each of a cycle's remotes what is left undone on it. It makes no request.
func Note(c *cycle.Cycle) {
	s := &survey{Cycle: c, now: time.Now(), found: map[*cycle.Remote][]plan.Undone{}}
	c.View(func(tx *ledger.Tx) {
		s.tx = tx
		if c.Interrupted() || tx.Trust().Question != nil { // While a question is open, all work waits for a person.
			return
		}
		platformReads(s)
		expiries(s)
		retests(s)
		trims(s)
		notes(s)
		dueTickets(s)
		for _, run := range c.Trackers {
			trackerReads(s, run)
			backlogs(s, run)
		}
	})
	c.Platform.LeftUndone(s.found[c.Platform], false)
	for _, run := range c.Trackers {
		run.LeftUndone(s.found[run.Remote], run.OutOfWrites)
	}
}

// add notes a piece of work, with the back-off that holds it, which may be nil.
func (s *survey) add(r *cycle.Remote, u plan.Undone, retry *record.Retry) {
	if retry != nil {
		u.Trouble = &retry.Trouble
	}
	s.found[r] = append(s.found[r], u)
}
