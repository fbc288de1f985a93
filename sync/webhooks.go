package sync

import (
	"context"
	"net/http"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/news"
	"github.com/findingsync/findingsync/sync/internal/wake"
)

// Webhook returns the function that takes a connection's deliveries, or nil unless the config gives it a webhook_secret.
// That function returns at once, and Run then reads the tickets that a delivery names. A wrong or missing signature
// gives report.ErrNotSigned.
func (e *Engine) Webhook(connection string) func(http.Header, []byte) error {
	s := e.setup()
	conn := wake.Hook(s, connection)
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
			e.wakeUp(ctx)
		}
	}()
	return func() { <-done }
}

// wakeUp answers the hints that are due, as soon as any running cycle has given way.
func (e *Engine) wakeUp(ctx context.Context) {
	e.floor.Take(ctx, func(paused *cycle.Cycle) {
		tickets, current := e.hooks.Inbox.Take(), e.loaded.Load()
		if len(tickets) == 0 {
			return
		}
		ctx, cancel := context.WithTimeout(ctx, wake.Limit)
		defer cancel()
		defer context.AfterFunc(current.inForce, cancel)()
		c := cycle.New(ctx, current.setup, cycle.Options{
			Store: e.store, Effects: current.live, Budget: wake.Budget, Serial: e.serial, OnAction: e.options.OnAction,
		})
		out := wake.Run(c, paused, tickets)
		if paused == nil { // A paused cycle ends by doing this.
			news.Gather(c, func() bool { return false })
			e.courier.Wake()
		}
		summary := c.FinishWakeUp(paused)
		e.hooks.Inbox.Again(out.Again)
		if out.NeedsCycle {
			e.demand.ask()
		}
		if e.options.OnWakeUp != nil {
			e.options.OnWakeUp(summary)
		}
	})
	e.counted()
}
