package news

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/notify"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// retryEvery is how often back-offs are looked at between cycles.
const retryEvery = 30 * time.Second

// Courier delivers notices. Each channel has its own goroutine, so that none waits for another or for a cycle.
type Courier struct {
	store *state.Store
	// setup returns the one in force.
	setup func() *setup.Setup
	woken chan struct{}

	mu    sync.Mutex
	locks map[string]locks
}

// locks keep a channel to one delivery at a time. Each is held by sending to it, and released by receiving.
type locks struct {
	// busy is held during a delivery. queued is held by the next one, so that wake-ups do not pile up behind a slow channel.
	busy, queued chan struct{}
}

// NewCourier starts nothing.
func NewCourier(store *state.Store, setup func() *setup.Setup) *Courier {
	return &Courier{store: store, setup: setup, woken: make(chan struct{}, 1), locks: map[string]locks{}}
}

func (c *Courier) locksOf(name string) locks {
	c.mu.Lock()
	defer c.mu.Unlock()
	if _, known := c.locks[name]; !known {
		c.locks[name] = locks{busy: make(chan struct{}, 1), queued: make(chan struct{}, 1)}
	}
	return c.locks[name]
}

// Wake tells Serve that there may be new notices. It never waits.
func (c *Courier) Wake() {
	select {
	case c.woken <- struct{}{}:
	default:
	}
}

// Serve delivers in the background until ctx ends. The function that it returns then waits for the messages in flight.
func (c *Courier) Serve(ctx context.Context) (wait func()) {
	var all sync.WaitGroup
	all.Go(func() {
		for ctx.Err() == nil {
			var retry <-chan time.Time
			if len(c.setup().Config.Notify) > 0 {
				retry = time.After(retryEvery)
			}
			select {
			case <-c.woken:
			case <-retry:
			case <-ctx.Done():
			}
			for _, ch := range c.setup().Config.Notify {
				l := c.locksOf(ch.Name)
				select {
				case l.queued <- struct{}{}:
					all.Go(func() {
						l.busy <- struct{}{}
						<-l.queued
						delivery{c, ch.Name}.run(ctx, false)
						<-l.busy
					})
				default:
				}
			}
		}
	})
	return all.Wait
}

// Deliver sends what is due to every channel, and adds the failures to a cycle's summary. With full, no back-off holds.
func (c *Courier) Deliver(ctx context.Context, full bool, summary *report.Summary) {
	if errors.Is(ctx.Err(), context.DeadlineExceeded) { // The cycle has used all the time, and its news must still go out.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), notify.Timeout)
		defer cancel()
	}
	channels := c.setup().Config.Notify
	failures := make([]*report.Failure, len(channels))
	var all sync.WaitGroup
	for i, ch := range channels {
		all.Go(func() {
			l := c.locksOf(ch.Name)
			select {
			case l.busy <- struct{}{}:
				failures[i] = delivery{c, ch.Name}.run(ctx, full)
				<-l.busy
			case <-ctx.Done():
			}
		})
	}
	all.Wait()
	for _, failure := range failures {
		if failure != nil {
			summary.Failed, summary.Failures = summary.Failed+1, append(summary.Failures, *failure)
		}
	}
}

// channelNamed returns one of the config's channels, or nil.
func channelNamed(s *setup.Setup, name string) *config.Channel {
	for _, ch := range s.Config.Notify {
		if ch.Name == name {
			return ch
		}
	}
	return nil
}
