// Package sync is the engine: it observes the platform and the trackers, has
// the planner decide, and applies the result, one cycle at a time.
//
// It is built for the findingsync command line, and takes that program's
// internal types. To add a tracker, see packages trackers and cmd.
package sync

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/apply"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/news"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/sync/internal/wake"
)

// Options are an engine's surroundings. Only Log is required. The callbacks may be called concurrently.
type Options struct {
	Log *slog.Logger
	// Transport carries all requests in place of the network.
	Transport  http.RoundTripper
	OnRequest  func(connection string, write bool, status int, took time.Duration)
	OnAction   func(report.Action)
	OnProgress func(report.Progress)
	OnCycle    func(report.Summary)
	// OnWakeUp follows the answer to a webhook, which is no cycle. Its summary has only the time, the writes and the failures.
	OnWakeUp func(report.Summary)
}

// Engine keeps one state file in step. Its methods are safe for concurrent
// use; those that reach a remote take turns.
type Engine struct {
	store   *state.Store
	options Options
	loaded  atomic.Pointer[loaded]
	// turn holds a token while no cycle runs.
	turn     chan struct{}
	reloaded chan struct{}
	demand   *demand
	courier  *news.Courier
	// floor is held by a cycle, or by a wake-up for the hints that hooks has taken.
	floor *cycle.Floor
	hooks wake.Receiver
	// hungAt is when the running cycle counts as hung, or nil.
	hungAt atomic.Pointer[time.Time]
	// serial makes trackers take turns, so that a simulation replays exactly.
	serial bool
}

// loaded is a config with its clients, and the way to write through them.
type loaded struct {
	setup *setup.Setup
	live  cycle.Effects
	// inForce ends when a config with other settings takes this one's place.
	inForce context.Context
	retire  context.CancelFunc
}

// New makes no request, and writes nothing.
func New(cfg *config.Config, store *state.Store, options Options) (*Engine, error) {
	e := &Engine{store: store, options: options, turn: make(chan struct{}, 1), reloaded: make(chan struct{}, 1), demand: newDemand()}
	e.floor, e.hooks = cycle.NewFloor(), wake.Receiver{Store: store, Inbox: wake.NewInbox(), Watch: wake.NewWatch()}
	e.courier = news.NewCourier(store, e.setup)
	e.turn <- struct{}{}
	return e, e.Reload(cfg)
}

// Reload makes cfg the config. If its settings differ, the running cycle sends nothing more, since the
// change may be a brake, such as a hold. On an error the old config stays. Calls must not overlap.
func (e *Engine) Reload(cfg *config.Config) error {
	s, writers, err := setup.New(cfg, e.store, setup.Options{Log: e.options.Log, Transport: e.options.Transport, OnRequest: e.options.OnRequest})
	if err != nil {
		return err
	}
	next, before := &loaded{setup: s, live: cycle.Live(writers, e.options.Log)}, e.loaded.Load()
	if before != nil && before.setup.Config.Digest == cfg.Digest {
		next.inForce, next.retire = before.inForce, before.retire
	} else {
		next.inForce, next.retire = context.WithCancel(context.Background())
	}
	e.loaded.Store(next)
	if before != nil && before.inForce != next.inForce {
		before.retire()
	}
	select {
	case e.reloaded <- struct{}{}:
	default:
	}
	return nil
}

func (e *Engine) setup() *setup.Setup { return e.loaded.Load().setup }

// withCycle waits until no other cycle is running, and gives work a new one. If dry is
// set, that cycle works on a scratch copy of the state, and only pretends to write.
func (e *Engine) withCycle(ctx context.Context, options cycle.Options, dry bool, work func(*cycle.Cycle) error) error {
	select {
	case <-e.turn:
	case <-ctx.Done():
		return fmt.Errorf("wait for the running cycle to end: %w", context.Cause(ctx))
	}
	defer func() { e.turn <- struct{}{} }()
	e.hungAt.Store(new(time.Now().Add(wake.Limit + 5*time.Minute)))
	leave, err := e.floor.Share(ctx)
	if e.hungAt.Store(nil); err != nil {
		return fmt.Errorf("wait for the answer to a webhook: %w", context.Cause(ctx))
	}
	defer leave()
	options.OnProgress = e.options.OnProgress
	if dry {
		scratch, err := e.store.Copy()
		if err != nil {
			return err
		}
		defer scratch.Close()
		options.Store, options.Effects = scratch, cycle.Dry()
	} else {
		defer e.courier.Wake()
	}
	if options.Budget == 0 {
		options.Budget = timeLeft(ctx)
	}
	c, end := e.newCycle(ctx, options.Budget+cycle.Overrun, options)
	defer end()
	return work(c)
}

// newCycle returns a cycle under the present config, which is cancelled after limit or by end. Unless options has a store and
// effects of its own, the cycle is live: it really writes, and so a reload with other settings cancels it too.
func (e *Engine) newCycle(ctx context.Context, limit time.Duration, options cycle.Options) (_ *cycle.Cycle, end func()) {
	current, inForce := e.loaded.Load(), context.Background()
	options.Serial, options.OnAction = e.serial, e.options.OnAction
	live := options.Store == nil
	if live {
		options.Store, options.Effects, inForce = e.store, current.live, current.inForce
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	stop := context.AfterFunc(inForce, cancel)
	c := cycle.New(ctx, current.setup, options)
	if live { // A scratch copy has no memo to be compared with.
		apply.OpenGap(c)
	}
	return c, func() {
		stop()
		cancel()
	}
}

func timeLeft(ctx context.Context) time.Duration {
	if deadline, ok := ctx.Deadline(); ok {
		return time.Until(deadline)
	}
	return 24 * time.Hour
}
