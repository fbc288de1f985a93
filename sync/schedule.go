package sync

import (
	"context"
	"errors"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/cycle"
)

// Run makes a cycle at once and then on the schedule, and a wake-up after deliveries, until ctx ends.
func (e *Engine) Run(ctx context.Context) {
	defer e.courier.Serve(ctx)()
	defer e.serveWakeUps(ctx)()
	for ctx.Err() == nil {
		began := time.Now()
		interval := e.setup().Config.Schedule.Next(began).Sub(began)
		inForce := e.loaded.Load().inForce
		reach, asked := cycle.Scheduled, e.demand.take()
		if asked != nil {
			reach = cycle.OnDemand
		}
		_, _ = e.cycle(ctx, reach, cycle.BudgetFor(interval)) // fails only when ctx ends
		if asked != nil {
			close(asked)
		}
		// A cycle that a reload has cut short is made again at once, with the new config.
		if inForce.Err() == nil {
			e.sleep(ctx, began)
		}
	}
}

// sleep waits for the schedule's first time after a cycle began. A reload may change that time,
// and a reported deployment ends the wait.
func (e *Engine) sleep(ctx context.Context, began time.Time) {
	var demanded <-chan time.Time
	for {
		select {
		case <-e.reloaded:
		case <-e.demand.asked:
			demanded = time.After(e.demand.pause())
		case <-demanded:
			return
		case <-time.After(time.Until(e.setup().Config.Schedule.Next(began))):
			return
		case <-ctx.Done():
			return
		}
	}
}

// Once makes one cycle that looks at every destination, within ctx's deadline, and delivers its messages.
// A full one also re-reads everything, and retries what is backing off.
func (e *Engine) Once(ctx context.Context, full bool) (report.Summary, error) {
	reach := cycle.OnDemand
	if full {
		reach = cycle.Everything
	}
	addDeliveries := e.courier.Tally()
	summary, err := e.cycle(ctx, reach, timeLeft(ctx))
	if err == nil {
		e.courier.Deliver(ctx, full, &summary)
		addDeliveries(&summary)
	}
	return summary, err
}

func (e *Engine) cycle(ctx context.Context, reach cycle.Reach, budget time.Duration) (summary report.Summary, err error) {
	err = e.withCycle(ctx, cycle.Options{Reach: reach, Budget: budget, Floor: e.floor, Webhooks: e.hooks.Watch}, false, func(c *cycle.Cycle) error {
		e.hungAt.Store(new(time.Now().Add(budget + cycle.Overrun + 5*time.Minute)))
		defer e.hungAt.Store(nil)
		summary = runCycle(c)
		if e.options.OnCycle != nil {
			e.options.OnCycle(summary)
		}
		return nil
	})
	return summary, err
}

// Alive fails when a cycle has outlasted all of its time limits. No remote's outage can cause that.
func (e *Engine) Alive() error {
	if hungAt := e.hungAt.Load(); hungAt != nil && time.Now().After(*hungAt) {
		return errors.New("a cycle has outlasted its time limits; restart the process")
	}
	return nil
}
