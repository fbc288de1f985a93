package sync

import (
	"context"
	"errors"
	"time"

	"github.com/findingsync/findingsync/internal/report"
)

const (
	// The time that a scheduled cycle gets is the schedule's interval, within these bounds.
	minBudget = 30 * time.Second
	maxBudget = 10 * time.Minute
	// overrun is how long a read that cannot be split, such as a first scan, may outlast that.
	overrun = 20 * time.Minute
)

// Run makes a cycle at once and then on the schedule, until ctx ends.
func (e *Engine) Run(ctx context.Context) {
	for ctx.Err() == nil {
		began := time.Now()
		interval := e.setup.Load().Schedule.Next(began).Sub(began)
		budget := min(max(interval*9/10, minBudget), maxBudget)
		_, _ = e.cycle(ctx, scheduled, budget) // fails only when ctx ends
		e.sleep(ctx, began)
	}
}

// sleep waits for the schedule's first time after a cycle began. A reload may change that time.
func (e *Engine) sleep(ctx context.Context, began time.Time) {
	for {
		select {
		case <-e.reloaded:
		case <-time.After(time.Until(e.setup.Load().Schedule.Next(began))):
			return
		case <-ctx.Done():
			return
		}
	}
}

// Once makes one cycle that polls every destination, within ctx's deadline.
// A full one also re-reads everything, and retries what is backing off.
func (e *Engine) Once(ctx context.Context, full bool) (report.Summary, error) {
	if full {
		return e.cycle(ctx, everything, timeLeft(ctx))
	}
	return e.cycle(ctx, onDemand, timeLeft(ctx))
}

func timeLeft(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return time.Until(deadline)
	}
	return 24 * time.Hour
}

func (e *Engine) cycle(ctx context.Context, reach reach, budget time.Duration) (summary report.Summary, err error) {
	err = e.exclusively(ctx, func() error {
		summary = e.runCycle(ctx, reach, budget)
		return nil
	})
	return summary, err
}

// runCycle needs the turn.
func (e *Engine) runCycle(ctx context.Context, reach reach, budget time.Duration) report.Summary {
	ctx, cancel := context.WithTimeout(ctx, budget+overrun)
	defer cancel()
	hung := time.Now().Add(budget + overrun + 5*time.Minute)
	e.overdue.Store(&hung)
	defer e.overdue.Store(nil)
	summary := e.newCycle(ctx, e.store, reach, budget).run()
	if e.options.OnCycle != nil {
		e.options.OnCycle(summary)
	}
	return summary
}

// Alive fails when a cycle has outlasted all of its time limits. No remote's outage can cause that.
func (e *Engine) Alive() error {
	if hung := e.overdue.Load(); hung != nil && time.Now().After(*hung) {
		return errors.New("a cycle has outlasted its time limits; restart the process")
	}
	return nil
}
