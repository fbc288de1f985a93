package web

import (
	"errors"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/report/reporttest"
)

func busyScrape() string {
	opts := serving(reporttest.FullStatus())
	opts.Metrics = NewMetrics("1.2.3")
	for _, status := range []int{200, 201, 0, 401, 404, 429, 503, 999} {
		opts.Metrics.Request("jira", status == 201, status, 200*time.Millisecond)
	}
	opts.Metrics.Action(report.Action{Kind: "create", Reason: "new_finding", Tracker: "hub", Into: "acme/docs", Ticket: "SEC-1", Finding: "f-77", Title: "SQL injection"})
	opts.Metrics.Cycle(report.Summary{Seconds: 2, Deferred: 31, Failed: 3, Failures: []report.Failure{{Subject: "SEC-377"}}})
	return answer(opts, request("/metrics")).Body.String()
}

func wantSamples(t *testing.T, scrape string, samples ...string) {
	t.Helper()
	for _, sample := range samples {
		wantAll(t, scrape, "\n"+prefix+sample+"\n")
	}
}

func TestMetricsHaveTheFiguresAndNoSecrets(t *testing.T) {
	scrape := busyScrape()
	wantSamples(t, scrape,
		`build_info{version="1.2.3"} 1`,
		`requests_total{access="read",code="2xx",connection="jira"} 1`,
		`requests_total{access="write",code="2xx",connection="jira"} 1`,
		`requests_total{access="read",code="none",connection="jira"} 1`,
		`requests_total{access="read",code="429",connection="jira"} 1`,
		`requests_total{access="read",code="4xx",connection="jira"} 1`,
		`requests_total{access="read",code="other",connection="jira"} 1`,
		`request_duration_seconds_bucket{access="read",connection="jira",le="0.25"} 7`,
		`actions_total{connection="hub",kind="create",reason="new_finding"} 1`,
		`cycles_total{result="failed"} 1`, `cycles_total{result="ok"} 0`, `cycle_failures_total 3`, `deferred_actions 31`,
		`state_readable 1`, `channel_failing{channel="security"} 1`, `channel_pending_messages{channel="security"} 4`,
		`connection_failing{connection="jira"} 1`, `connection_failing{connection="platform"} 0`, `connection_paused{connection="hub"} 1`,
		`credential_rejected{connection="jira"} 1`, `credential_rejected{connection="hub"} 0`,
		`credential_expiry_timestamp_seconds{connection="jira"} 1.7730558e+09`,
		`backlog_tickets{connection="hub"} 31`, `backlog_seconds{connection="hub"} 950`,
		`findings{severity="high",status="OPEN"} 22`, `findings{severity="high",status="FALSE_POSITIVE"} 0`,
		`findings{severity="low",status="OTHER"} 3`,
		`bugs{severity="high",status="OPEN"} 9`, `bugs{severity="low",status="OTHER"} 1`, `bugs{severity="low",status="REMEDIATED"} 0`,
		`open_bugs 10`, `overdue_bugs 4`, `waiting_bugs{waiting="decision"} 3`, `waiting_bugs{waiting="retest"} 0`,
		`overdue_findings 7`, `unrouted_findings{reason="no_route"} 3`, `waiting_tickets{label="awaiting-retest"} 6`,
		`attention_items 3`, `attention_oldest_age_seconds 345600`,
		`retest_budget_sessions 10`, `retest_spent_sessions 10`, `retest_claims_over_budget 2`,
	)
	wantNone(t, scrape, "SEC-", "acme", "f-77", "SQL", ".example", "TRIAGED", `expiry_timestamp_seconds{connection="platform"}`)
}

func TestFailedCycleIsNoSuccess(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		opts := serving(reporttest.EmptyStatus())
		opts.Metrics = NewMetrics("1.2.3")
		scrape := func() string { return answer(opts, request("/metrics")).Body.String() }
		wantSamples(t, scrape(), "start_timestamp_seconds 9.466848e+08", "last_cycle_timestamp_seconds 0", "attention_oldest_age_seconds 0")
		time.Sleep(100 * time.Second)
		opts.Metrics.Cycle(report.Summary{})
		time.Sleep(200 * time.Second)
		opts.Metrics.Cycle(report.Summary{Failed: 1})
		wantSamples(t, scrape(), "last_success_timestamp_seconds 9.466849e+08", "last_cycle_timestamp_seconds 9.466851e+08")
	})
}

func TestUnreadableStateLeavesTheCounters(t *testing.T) {
	opts := Options{Metrics: NewMetrics("1.2.3"), Status: func() (report.Status, error) { return report.Status{}, errors.New("disk gone") }}
	scrape := answer(opts, request("/metrics")).Body.String()
	wantSamples(t, scrape, "state_readable 0", `cycles_total{result="ok"} 0`)
	wantNone(t, scrape, "overdue_findings", "disk gone")
}

func TestPromtoolAcceptsTheMetrics(t *testing.T) {
	need(t, "promtool")
	cmd := exec.CommandContext(t.Context(), "promtool", "check", "metrics")
	cmd.Stdin = strings.NewReader(busyScrape())
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Errorf("%v: %s", err, out)
	}
}

func TestDocsAndAlertsNameRealMetrics(t *testing.T) {
	read := func(path string) string {
		text, err := os.ReadFile("../../" + path)
		if err != nil {
			t.Fatal(err)
		}
		return string(text)
	}
	scrape, docs := busyScrape(), read("docs/operations.md")
	for _, match := range regexp.MustCompile(`# TYPE `+prefix+`(\w+)`).FindAllStringSubmatch(scrape, -1) {
		wantAll(t, docs, "`"+match[1]+"`")
	}
	for _, name := range regexp.MustCompile(prefix+`\w+`).FindAllString(read("deploy/helm/findingsync/alerts.yaml"), -1) {
		wantAll(t, scrape, "# TYPE "+name+" ")
	}
}
