// Package web serves the daemon's HTTP routes: probes and metrics, the pages behind
// their password, the trackers' webhooks, and the API, which is another package's handler.
package web

import (
	"cmp"
	"fmt"
	"log/slog"
	"net/http"
	"path"
	"strings"

	"github.com/findingsync/findingsync/internal/pages"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/trackers"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Options is what [Handler] serves from. Its functions are called for each
// request, from several goroutines at once.
type Options struct {
	// Listen is the address that the server is bound to.
	Listen string
	// Password returns the pages' password, or nil where none is set.
	// It may itself be nil.
	Password func() trackers.Secret
	// Status and Bugs are required.
	Status func() (report.Status, error)
	Bugs   pages.Source
	// Alive and Ready answer /healthz and /readyz; nil always passes. Anyone
	// who can reach the port reads their errors.
	Alive, Ready func() error
	// Metrics may be nil, which leaves only the gauges that come from Status.
	Metrics *Metrics
	Version string
	// API answers everything under /api/, and decides by itself who may ask. It may be nil.
	API http.Handler
	// Webhook returns what takes a connection's deliveries, or nil if nothing does. It may itself be nil, and so may Log.
	Webhook func(connection string) func(http.Header, []byte) error
	Log     *slog.Logger
}

// Handler serves /healthz, /readyz, /metrics, the pages, /hooks/ and the API.
func Handler(opts Options) http.Handler {
	gauges := prometheus.NewRegistry()
	gauges.MustRegister(statusCollector(opts.Status))
	gatherers := prometheus.Gatherers{gauges}
	if opts.Metrics != nil {
		gatherers = append(gatherers, opts.Metrics.registry)
	}

	mux := http.NewServeMux()
	mux.Handle("GET /healthz", probe(opts.Alive))
	mux.Handle("GET /readyz", probe(opts.Ready))
	mux.Handle("GET /metrics", promhttp.HandlerFor(gatherers, promhttp.HandlerOpts{}))
	if opts.Webhook != nil {
		log := cmp.Or(opts.Log, slog.New(slog.DiscardHandler))
		mux.Handle("POST /hooks/{name...}", hooks{find: opts.Webhook, metrics: opts.Metrics, log: log, large: make(chan struct{}, largeAtOnce)})
	}
	for pattern, page := range (pages.Site{Source: opts.Bugs, Status: opts.Status, Version: opts.Version}).Routes() {
		mux.Handle(pattern, guard(opts, page))
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Cache-Control", "no-store")
		w.Header().Set("Content-Security-Policy", pages.ContentPolicy)
		w.Header().Set("Cross-Origin-Resource-Policy", "same-origin")
		w.Header().Set("Referrer-Policy", "no-referrer")
		w.Header().Set("X-Content-Type-Options", "nosniff")
		// The mux would redirect a path with // or .. in it before the API has asked for a token.
		if opts.API != nil && (underAPI(r.URL.Path) || underAPI(path.Clean(r.URL.Path))) {
			opts.API.ServeHTTP(w, r)
			return
		}
		mux.ServeHTTP(w, r)
	})
}

func underAPI(urlPath string) bool { return strings.HasPrefix(urlPath+"/", "/api/") }

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if check != nil {
			if err := check(); err != nil {
				http.Error(w, err.Error(), http.StatusServiceUnavailable)
				return
			}
		}
		w.Header().Set("Content-Type", "text/plain; charset=utf-8")
		fmt.Fprintln(w, "ok")
	}
}
