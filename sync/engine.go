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
	"slices"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/plan"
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
}

// Engine keeps one state file in step. Its methods are safe for concurrent
// use; those that reach a remote take turns.
type Engine struct {
	store   *state.Store
	options Options
	setup   atomic.Pointer[setup]
	// turn holds a token while no cycle runs.
	turn     chan struct{}
	reloaded chan struct{}
	// overdue is when the running cycle counts as hung, or nil.
	overdue atomic.Pointer[time.Time]
	// serial makes trackers take turns, so that a simulation replays exactly.
	serial bool
}

// setup is a config with its clients. A reload replaces it whole.
type setup struct {
	*config.Config
	client      *platform.Client
	patient     atomic.Bool
	connections []*connection
	// identity is nil until the platform has accepted the key and its scopes.
	identity *platform.Identity
	// noted is when the platform's notes were last gone through.
	noted time.Time
}

// New makes no request, and writes nothing.
func New(cfg *config.Config, store *state.Store, options Options) (*Engine, error) {
	e := &Engine{store: store, options: options, turn: make(chan struct{}, 1), reloaded: make(chan struct{}, 1)}
	e.turn <- struct{}{}
	return e, e.Reload(cfg)
}

// Reload makes cfg the config from the next cycle on. On an error the old one stays.
func (e *Engine) Reload(cfg *config.Config) error {
	s := &setup{Config: cfg}
	client, err := e.httpClient(report.Platform, cfg.Platform.Network, cfg.Platform.URL, nil, &s.patient)
	if err != nil {
		return fmt.Errorf("platform: %w", err)
	}
	s.client = platform.New(cfg.Platform, client)
	for _, tracker := range cfg.Trackers {
		conn, err := e.connect(tracker, s.connections)
		if err != nil {
			return fmt.Errorf("tracker %s: %w", tracker.Name, err)
		}
		s.connections = append(s.connections, conn)
	}
	e.setup.Store(s)
	select {
	case e.reloaded <- struct{}{}:
	default:
	}
	return nil
}

func (e *Engine) httpClient(name string, network config.Network, root string, pacer *transport.Pacer, patient *atomic.Bool) (*http.Client, error) {
	return transport.New(transport.Options{
		Root: root, AllowHTTP: network.AllowHTTP, CACerts: network.CACerts, Base: e.options.Transport, Pacer: pacer, Patient: patient.Load,
		Observe: func(write bool, status int, took time.Duration) {
			e.options.Log.Debug("request", "connection", name, "write", write, "status", status, "took", took)
			if e.options.OnRequest != nil {
				e.options.OnRequest(name, write, status, took)
			}
		},
	})
}

// connection returns the connection to a remote, the named one if there are several, or nil.
func (s *setup) connection(remote, name string) *connection {
	var first *connection
	for _, conn := range slices.Backward(s.connections) {
		if conn.remote == remote && conn.Name == name {
			return conn
		} else if conn.remote == remote {
			first = conn
		}
	}
	return first
}

func (s *setup) routeNamed(name string) *config.Route {
	if i := slices.IndexFunc(s.Routes, func(r *config.Route) bool { return r.Name == name }); i >= 0 {
		return s.Routes[i]
	}
	return nil
}

func (s *setup) connectionOf(route *config.Route) *connection {
	return s.connection(plan.Remote(route.Tracker), route.Tracker.Name)
}

// exclusively runs work once no cycle is running.
func (e *Engine) exclusively(ctx context.Context, work func() error) error {
	select {
	case <-e.turn:
	case <-ctx.Done():
		return fmt.Errorf("wait for the running cycle to end: %w", context.Cause(ctx))
	}
	defer func() { e.turn <- struct{}{} }()
	return work()
}
