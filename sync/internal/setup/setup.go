// Package setup holds a config with its clients, and gathers the planner's input from the state.
package setup

import (
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/notify"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// Options are what the clients need besides the config.
type Options struct {
	Log *slog.Logger
	// Transport, if set, carries all requests in place of the network.
	Transport http.RoundTripper
	OnRequest func(connection string, write bool, status int, took time.Duration)
}

// Waiting is what a cycle can change about how long a client waits for its remote.
type Waiting struct {
	// Patient makes reads wait out rate limits of up to a minute.
	Patient atomic.Bool
	Hangs   transport.Hangs
}

// Setup is a config with its read-only clients. A reload replaces it whole.
type Setup struct {
	Config      *config.Config
	Log         *slog.Logger
	Client      PlatformReader
	Connections []*Connection
	// Channels has those of Config.Notify, by name.
	Channels map[string]notify.Channel
	Waiting  Waiting
	// Identity is nil until the platform has accepted the key and its scopes.
	Identity *platform.Identity
	// NotesChecked is when the platform's notes were last compared with the state.
	NotesChecked time.Time
	// MemoCompared says that the state file has been compared with its memo.
	MemoCompared bool
	// opened is when this process took up the config.
	opened    time.Time
	described traitsCache
}

// New opens the clients of a config. It makes no request, and writes nothing.
func New(cfg *config.Config, store *state.Store, options Options) (*Setup, Writers, error) {
	s := &Setup{Config: cfg, Log: options.Log, Channels: openChannels(cfg, options), opened: time.Now()}
	httpClient, err := options.httpClient(report.Platform, cfg.Platform.Network, cfg.Platform.URL, 0, nil, &s.Waiting)
	if err != nil {
		return nil, Writers{}, fmt.Errorf("platform: %w", err)
	}
	client := platform.New(cfg.Platform, httpClient)
	s.Client = client
	writers := Writers{Platform: client, Trackers: map[*Connection]trackers.Tracker{}}
	for _, tracker := range cfg.Trackers {
		conn, writer, err := connect(tracker, s.Connections, store, options)
		if err != nil {
			return nil, Writers{}, fmt.Errorf("tracker %s: %w", tracker.Name, err)
		}
		warnOfMisfits(s, conn)
		s.Connections, writers.Trackers[conn] = append(s.Connections, conn), writer
	}
	return s, writers, nil
}

func (o Options) httpClient(name string, network config.Network, root string, longestDelay time.Duration, pacer *transport.Pacer, waiting *Waiting) (*http.Client, error) {
	return transport.New(transport.Options{
		Root: root, AllowHTTP: network.AllowHTTP, CACerts: network.CACerts, LongestDelay: longestDelay, Base: o.Transport, Pacer: pacer,
		Patient: waiting.Patient.Load, Hangs: &waiting.Hangs,
		Observe: func(write bool, status int, took time.Duration) {
			o.Log.Debug("request", "connection", name, "write", write, "status", status, "took", took)
			if o.OnRequest != nil {
				o.OnRequest(name, write, status, took)
			}
		},
	})
}

// Connection returns the connection to a remote, or nil. Of several, it returns the named one, else the first.
func (s *Setup) Connection(remote, name string) (first *Connection) {
	for _, conn := range s.Connections {
		if conn.Remote == remote && (first == nil || conn.Name == name) {
			first = conn
		}
	}
	return first
}

// ConnectionOf returns the connection that one of the config's routes uses.
func (s *Setup) ConnectionOf(route *config.Route) *Connection {
	return s.Connections[slices.Index(s.Config.Trackers, route.Tracker)]
}

// ConnectionTo returns the connection that reaches a ticket, or nil if the config no longer has one.
func (s *Setup) ConnectionTo(tx *ledger.Tx, t *record.Ticket) *Connection {
	feed, _ := ledger.Feeds.Get(tx, record.FeedKey(t.Remote, t.Place.ID))
	return s.Connection(t.Remote, feed.Connection)
}

// RouteNamed returns the route with a name, or nil.
func (s *Setup) RouteNamed(name string) *config.Route {
	if i := slices.IndexFunc(s.Config.Routes, func(r *config.Route) bool { return r.Name == name }); i >= 0 {
		return s.Config.Routes[i]
	}
	return nil
}

// BeforeImport reports whether platform.import_since leaves a session out.
func (s *Setup) BeforeImport(session *record.Session) bool {
	return record.Latest(session.Updated, session.Created).Before(s.Config.Platform.ImportSince)
}

// Listed reports whether a list from the config has a name, in any letter case.
func Listed(names []string, name string) bool {
	return name != "" && slices.ContainsFunc(names, func(listed string) bool { return strings.EqualFold(listed, name) })
}
