package sync

import (
	"context"
	"net/http"
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/news"
	"github.com/findingsync/findingsync/sync/internal/wake"
)

// Webhook returns the function that takes a connection's deliveries, or nil unless the config gives it a webhook_secret.
// That function returns at once, and Run then reads the tickets that a delivery names. A wrong or missing signature
// gives report.ErrNotSigned.
func (e *Engine) Webhook(connection string) func(http.Header, []byte) error {
	s := e.setup()
	conn := wake.Connection(s, connection)
	if conn == nil {
		return nil
	}
	return func(header http.Header, body []byte) error { return e.hooks.Receive(s, conn, header, body) }
}

// serveWakeUps makes wake-ups beside Run's cycles, until ctx ends. The function returned waits for that.
func (e *Engine) serveWakeUps(ctx context.Context) (wait func()) {
	e.hooks.Watch.Begin()
	done := make(chan struct{})
	go func() {
		defer close(done)
		for e.hooks.Inbox.Wait(ctx) {
			e.makeUpFor(ctx, e.wakeUp(ctx))
		}
	}()
	return func() { <-done }
}

// makeUpFor leaves a running cycle alone for as long as a long wake-up has held it up. Otherwise
// a stream of deliveries would use up the time of every cycle.
func (e *Engine) makeUpFor(ctx context.Context, held time.Duration) {
	if held > wake.Brief {
		select {
		case <-e.turn:
			e.turn <- struct{}{}
		case <-time.After(held):
		case <-ctx.Done():
		}
	}
}

// wakeUp does the work that is due, as soon as any running cycle has given way. It returns how long it held the floor.
func (e *Engine) wakeUp(ctx context.Context) (held time.Duration) {
	e.floor.Take(ctx, func(paused *cycle.Cycle) {
		work := e.hooks.Inbox.Take()
		if work.IsEmpty() {
			return
		}
		c, end := e.newCycle(ctx, wake.Limit, cycle.Options{Budget: wake.Budget})
		defer end()
		if paused == nil { // A reload may have added a channel since the last cycle.
			news.Begin(c)
		}
		out := wake.Run(c, paused, work)
		if paused == nil { // A paused cycle ends by doing this.
			if heldUntil := news.GatherWakeUp(c); !heldUntil.IsZero() {
				e.demand.askAt(heldUntil)
			}
			e.courier.Wake()
		}
		summary := c.FinishWakeUp(paused)
		held = time.Since(c.Started)
		e.hooks.Inbox.Postpone(out.Later)
		if out.NeedsCycle {
			e.demand.ask()
		}
		if e.options.OnWakeUp != nil {
			e.options.OnWakeUp(summary)
		}
	})
	if ctx.Err() == nil {
		e.counted()
	}
	return held
}
