package web

import (
	"net/http"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

const prefix = "findingsync_"

// Metrics counts what the daemon does. It is safe for concurrent use.
//
// Labels hold only names of connections and fixed codes: never a destination,
// ticket, finding or title, which are unbounded and secret.
type Metrics struct {
	registry *prometheus.Registry

	requests, actions, cycles, failures *prometheus.CounterVec
	requestSeconds                      *prometheus.HistogramVec
	cycleSeconds                        prometheus.Histogram
	lastCycle, lastSuccess, deferred    prometheus.Gauge

	deliveries    *prometheus.CounterVec
	wakeUpSeconds prometheus.Histogram
}

// NewMetrics returns metrics on a registry of their own.
func NewMetrics(version string) *Metrics {
	registry := prometheus.NewRegistry()
	registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	auto := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return auto.NewCounterVec(prometheus.CounterOpts{Name: prefix + name, Help: help}, labels)
	}
	gauge := func(name, help string) prometheus.Gauge {
		return auto.NewGauge(prometheus.GaugeOpts{Name: prefix + name, Help: help})
	}

	auto.NewGauge(prometheus.GaugeOpts{
		Name: prefix + "build_info", Help: "Always 1, with the version as a label.",
		ConstLabels: prometheus.Labels{"version": version},
	}).Set(1)
	gauge("start_timestamp_seconds", "When the daemon started.").SetToCurrentTime()
	m := &Metrics{
		registry: registry,
		requests: counter("requests_total", "HTTP requests sent to the platform and the trackers.", "connection", "access", "code"),
		actions:  counter("actions_total", "Writes made to the platform and the trackers.", "connection", "kind", "reason"),
		cycles:   counter("cycles_total", "Cycles that ended, by whether anything failed in them.", "result"),
		failures: counter("cycle_failures_total", "Things that failed in cycles."),
		requestSeconds: auto.NewHistogramVec(prometheus.HistogramOpts{
			Name: prefix + "request_duration_seconds", Help: "Time that HTTP requests took.",
			Buckets: []float64{0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 30},
		}, []string{"connection", "access"}),
		cycleSeconds: auto.NewHistogram(prometheus.HistogramOpts{
			Name: prefix + "cycle_duration_seconds", Help: "Time that cycles took.",
			Buckets: []float64{0.5, 1, 2.5, 5, 15, 30, 60, 120, 300, 600},
		}),
		lastCycle:   gauge("last_cycle_timestamp_seconds", "When the last cycle ended, or 0 before the first."),
		lastSuccess: gauge("last_success_timestamp_seconds", "When the last cycle with no failure ended, or 0 before the first."),
		deferred:    gauge("deferred_actions", "Work that the last cycle left for a later one."),
		deliveries:  counter("webhook_deliveries_total", "Deliveries of the trackers' webhooks, by what became of them.", "connection", "result"),
		wakeUpSeconds: auto.NewHistogram(prometheus.HistogramOpts{
			Name: prefix + "wakeup_duration_seconds", Help: "Time that it took to read and answer the tickets that webhooks named.",
			Buckets: []float64{0.25, 0.5, 1, 2, 5, 15, 30},
		}),
	}
	// Start these series at 0, because Prometheus sees no increase in one that first appears at 1.
	m.cycles.WithLabelValues("ok")
	m.cycles.WithLabelValues("failed")
	m.failures.WithLabelValues()
	return m
}

// Request counts an HTTP request. Its status is 0 where no reply came.
func (m *Metrics) Request(connection string, write bool, status int, took time.Duration) {
	access := "read"
	if write {
		access = "write"
	}
	m.requests.WithLabelValues(connection, access, codeLabel(status)).Inc()
	m.requestSeconds.WithLabelValues(connection, access).Observe(took.Seconds())
}

// codeLabel keeps the HTTP statuses that an operator acts on, and groups the rest to limit the number of labels.
func codeLabel(status int) string {
	switch {
	case status == 0:
		return "none"
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == http.StatusTooManyRequests:
		return strconv.Itoa(status)
	case status >= 100 && status < 600:
		return strconv.Itoa(status/100) + "xx"
	}
	return "other"
}

// Action counts a write that was made.
func (m *Metrics) Action(action report.Action) {
	m.actions.WithLabelValues(action.Tracker, action.Kind, action.Reason).Inc()
}

// WakeUp records a wake-up that has just ended. It counts as no cycle.
func (m *Metrics) WakeUp(summary report.Summary) { m.wakeUpSeconds.Observe(summary.Seconds) }

// Cycle records a cycle that has just ended, whether or not things failed in it.
func (m *Metrics) Cycle(summary report.Summary) {
	m.cycleSeconds.Observe(summary.Seconds)
	m.deferred.Set(float64(summary.Deferred))
	m.lastCycle.SetToCurrentTime()
	if summary.Failed > 0 {
		m.cycles.WithLabelValues("failed").Inc()
		m.failures.WithLabelValues().Add(float64(summary.Failed))
		return
	}
	m.cycles.WithLabelValues("ok").Inc()
	m.lastSuccess.SetToCurrentTime()
}
