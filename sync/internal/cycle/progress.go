package cycle

import (
	"cmp"
	"context"
	"errors"

	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Done notes that a kind of work has succeeded. [Cycle.Did] does so for writes.
func (r *Remote) Done(work plan.Work) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.done[work] = true
	if !r.health.Work[string(work)].Since.IsZero() {
		r.health.Work[string(work)], r.unstalled = record.Progress{Done: Now()}, true
	}
}

// storeUnstalled stores that stalled work has got going again. A cycle can be long, so that does not wait for its end.
func (c *Cycle) storeUnstalled(tx *ledger.Tx) {
	store := func(r *Remote) {
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.unstalled {
			ledger.Healths.Change(tx, r.healthKey, func(h *record.Health) { h.Work = r.health.Work })
			r.unstalled = false
		}
	}
	for _, r := range c.remotes() {
		store(r)
	}
}

// HasDone reports whether a kind of work has succeeded in this cycle.
func (r *Remote) HasDone(work plan.Work) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.done[work]
}

// Unavailable reports whether a rate limit or a failure has stopped the remote, rather than the end of the cycle.
func (r *Remote) Unavailable() bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stopped
}

// LeftUndone takes all the work that is still due on the remote, and updates its health. Call it once, before Finish.
func (r *Remote) LeftUndone(undone []plan.Undone, outOfTurns bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	c := r.Cycle
	effort := plan.Effort{
		Done: r.done, Trouble: r.lastTrouble, OutOfTurns: outOfTurns, OutOfTime: c.Over(),
		Interrupted: c.Interrupted(),
	}
	if !effort.Interrupted {
		effort.Undone = undone
	}
	if r.health.Paused.After(c.Started) {
		effort.Trouble = cmp.Or(r.health.Limit, effort.Trouble)
	} else if r.health.Failure != nil {
		effort.Trouble = &r.health.Failure.Trouble
	}
	r.health.Work = effort.Progress(r.health.Work, Now())
}

// remoteNamed returns the platform or a tracker, by the name that an action gives.
func (c *Cycle) remoteNamed(name string) *Remote {
	for _, run := range c.Trackers {
		if run.Name == name {
			return run.Remote
		}
	}
	return c.Platform
}

// Interrupted reports whether the cycle was told to stop, as by a signal or a reload. Running out of time is no interruption.
func (c *Cycle) Interrupted() bool { return errors.Is(c.Ctx.Err(), context.Canceled) }
