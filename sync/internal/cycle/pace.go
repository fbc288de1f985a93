package cycle

// This file shares a paced tracker's writes between a cycle and wake-ups. Neither holds the floor while it
// waits long for its turn to write, since that would hold up the work of every other tracker.

import (
	"context"
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
)

const (
	// wakeUpWaits is how long a wake-up waits for a turn. A later one is left to a later wake-up.
	wakeUpWaits = time.Second
	// cycleYields is how long a cycle lets wake-ups have the turns. Then the next one is its own.
	cycleYields = 20 * time.Second
)

// MayWrite waits until the pacer allows a write. It reports false if this cycle has none left.
func (r *TrackerRun) MayWrite() bool {
	if r.OutOfWrites || r.Stopped() {
		return false
	}
	deadline := r.Cycle.deadline
	if r.Cycle.Focus != nil {
		deadline = record.Earliest(deadline, time.Now().Add(wakeUpWaits))
	}
	ctx, cancel := context.WithDeadline(r.Cycle.Ctx, deadline)
	defer cancel()
	r.OutOfWrites = !r.Cycle.Effects.Pace(ctx, r.Conn)
	return !r.OutOfWrites
}

// AwaitTurn is MayWrite for a place where the cycle can give way. Wake-ups run while it waits, and get the turns first.
func (r *TrackerRun) AwaitTurn() bool {
	mayWrite, _ := r.awaitTurn()
	return mayWrite
}

// AwaitPace is AwaitTurn that gives way only if there is a wait. If a wake-up has run, any plan is out of date.
func (r *TrackerRun) AwaitPace() (mayWrite, woken bool) {
	if r.Conn.Pacer.Delay() == 0 {
		return r.MayWrite(), false
	}
	return r.awaitTurn()
}

func (r *TrackerRun) awaitTurn() (mayWrite, woken bool) {
	r.awaitingTurn = time.Now()
	for r.Cycle.Floor.aside(func() { mayWrite = r.MayWrite() }) && mayWrite {
		woken = true // The wake-up may have taken the turn.
	}
	r.awaitingTurn = time.Time{}
	return mayWrite, woken
}

// LeaveTurnsTo keeps a wake-up from writing to the trackers for whose turn the paused cycle has waited long enough.
func (c *Cycle) LeaveTurnsTo(paused *Cycle) {
	for _, waiting := range paused.Trackers {
		owed := waiting.Conn.Pacer != nil && !waiting.awaitingTurn.IsZero() && time.Since(waiting.awaitingTurn) > cycleYields
		if run := c.RunOf(waiting.Conn); owed && run != nil {
			run.OutOfWrites = true
		}
	}
}
