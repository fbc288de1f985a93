package web

import (
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/prometheus/client_golang/prometheus"
)

// statusCollector turns the status into gauges at each scrape.
type statusCollector func() (report.Status, error)

// Describe sends nothing, so that registering does not ask for the status.
func (statusCollector) Describe(chan<- *prometheus.Desc) {}

func (read statusCollector) Collect(out chan<- prometheus.Metric) {
	status, err := read()
	g := gauges(out)
	// An unreadable state does not fail the scrape, because the counters are needed most at such a time.
	g.set("state_readable", "1 if the state could be read for this scrape.", oneIf(err == nil))
	if err != nil {
		return
	}

	g.set("state_failing", "1 while cycles stop because the state file is damaged or cannot be written.", oneIf(status.AttentionBy[report.StateFailed] > 0))
	g.set("reload_refused", "1 from a refused reload of the config until one is accepted.", oneIf(status.AttentionBy[report.ReloadRefused] > 0))
	g.connection(report.Platform, status.Platform)
	for _, tracker := range status.Trackers {
		g.connection(tracker.Name, tracker)
		g.set("backlog_tickets", "Tickets still to be filed.", float64(tracker.Backlog), "connection", tracker.Name)
		g.set("backlog_seconds", "Estimate of the time that pacing makes the backlog take.", tracker.BacklogSeconds, "connection", tracker.Name)
	}
	for _, channel := range status.Channels {
		g.channel(channel)
	}
	g.set("recheck_lap_seconds", "Time to re-read every session with unsettled findings.", status.LapSeconds)

	g.byStatus("bugs", "Bugs by status and severity.", status.Bugs.ByStatus)
	g.set("open_bugs", "Unsettled bugs.", float64(status.Bugs.Open))
	g.set("overdue_bugs", "Unsettled bugs past their due date.", float64(status.Bugs.Overdue))
	g.each("waiting_bugs", "Unsettled bugs by what they wait for.", "waiting", status.Bugs.Waiting)

	g.byStatus("findings", "Findings by status and severity.", status.Findings)
	g.set("tickets", "Tickets that are kept in step.", float64(status.Tickets))
	g.set("overdue_findings", "Unsettled findings past their due date.", float64(status.Overdue))
	g.each("unrouted_findings", "Unsettled findings that have no ticket.", "reason", status.Unrouted)
	g.each("waiting_tickets", "Tickets by the label that says what they wait for.", "label", status.Waiting)

	g.set("attention_items", "Things that need a person.", float64(report.Sum(status.AttentionBy)))
	g.each("attention_items_by_reason", "Things that need a person, by reason.", "reason", status.AttentionBy)
	g.set("attention_oldest_age_seconds", "Age of the oldest thing that needs a person, or 0 for none.", oldestAttention(status).Seconds())

	retests := status.Retests
	g.set("retest_budget_sessions", "Retest sessions allowed in 24 hours.", float64(retests.MaxPerDay))
	g.set("retest_spent_sessions", "Retest sessions created in the last 24 hours.", float64(retests.Spent))
	g.set("retest_live_sessions", "Retest sessions running, or waiting to be started.", float64(len(retests.Sessions)))
	g.set("retest_claims", "Claims of a fix whose retest has not started.", float64(retests.Claims))
	g.set("retest_claims_over_budget", "Claims that wait because the budget is spent.", float64(retests.OverBudget))
}

type gauges chan<- prometheus.Metric

// set sends one gauge. labels alternates between names and values.
func (g gauges) set(name, help string, value float64, labels ...string) {
	var names, values []string
	for i := 0; i < len(labels); i += 2 {
		names, values = append(names, labels[i]), append(values, labels[i+1])
	}
	desc := prometheus.NewDesc(prefix+name, help, names, nil)
	metric, err := prometheus.NewConstMetric(desc, prometheus.GaugeValue, value, values...)
	if err != nil {
		metric = prometheus.NewInvalidMetric(desc, err)
	}
	g <- metric
}

func (g gauges) each(name, help, label string, counts map[string]int) {
	for value, count := range counts {
		g.set(name, help, float64(count), label, value)
	}
}

func (g gauges) connection(name string, c report.Connection) {
	g.set("connection_failing", "1 while the remote is down, or its work is stuck.", oneIf(c.State == report.Failing), "connection", name)
	g.set("connection_stuck", "1 while a kind of read or write has been due without a success for stuck_after.", oneIf(len(c.Stuck) > 0), "connection", name)
	g.set("connection_paused", "1 while the remote has asked for a pause.", oneIf(!c.PausedUntil.IsZero()), "connection", name)
	g.set("credential_rejected", "1 while the remote rejects the credential.", oneIf(c.CredentialRejected), "connection", name)
	if !c.LastSuccess.IsZero() {
		g.set("connection_last_success_timestamp_seconds", "When the remote was last read with success.", float64(c.LastSuccess.Unix()), "connection", name)
	}
	if c.Webhook != nil && !c.Webhook.LastDelivery.IsZero() {
		g.set("webhook_last_delivery_timestamp_seconds", "When a delivery with a good signature last came.", float64(c.Webhook.LastDelivery.Unix()), "connection", name)
	}
	if !c.CredentialExpires.IsZero() {
		g.set("credential_expiry_timestamp_seconds", "When the credential expires, where that is known.", float64(c.CredentialExpires.Unix()), "connection", name)
	}
}

func (g gauges) channel(c report.Channel) {
	g.set("channel_failing", "1 while messages cannot be delivered to the channel.", oneIf(c.State == report.Failing), "channel", c.Name)
	g.set("channel_pending_messages", "Messages that are still to be delivered.", float64(c.Pending), "channel", c.Name)
	g.set("channel_sent_messages", "Messages delivered since the channel was added.", float64(c.Sent), "channel", c.Name)
	g.set("channel_dropped_messages", "Messages given up since the channel was added.", float64(c.Dropped), "channel", c.Name)
}

// byStatus sends every pair of status and severity, so that a count falls to zero rather than vanishing.
func (g gauges) byStatus(name, help string, counts map[string]map[string]int) {
	for _, row := range report.ByStatus(counts) {
		for _, severity := range report.Severities {
			g.set(name, help, float64(row.BySeverity[severity]), "status", row.Status, "severity", severity)
		}
	}
}

func oldestAttention(status report.Status) time.Duration {
	var oldest time.Duration
	for _, item := range status.Attention {
		if !item.Since.IsZero() {
			oldest = max(oldest, status.At.Sub(item.Since))
		}
	}
	return oldest
}

func oneIf(set bool) float64 {
	if set {
		return 1
	}
	return 0
}
