package web

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
)

var now = time.Date(2026, 3, 9, 14, 30, 0, 0, time.UTC)

const day = 24 * time.Hour

func emptyStatus() report.Status {
	return report.Status{
		At: now, Healthy: true,
		Platform: report.Connection{URL: "https://pentest.example.com/api/v1", State: report.Untried},
		Trackers: []report.Connection{{Name: "jira", Type: "jira", URL: "https://jira.example", State: report.Untried}},
		Ages:     []report.AgeBand{{Label: "Under 7 days"}, {Label: "Over 7 days"}},
		Retests:  report.Retests{Mode: "request", MaxPerDay: 10},
	}
}

func fullStatus() report.Status {
	type counts = map[string]int
	ticket := func(key string) report.Ticket {
		return report.Ticket{Key: key, URL: "https://jira.example/browse/" + key}
	}
	return report.Status{
		At: now, LapSeconds: 900, Tickets: 1284, Overdue: 7,
		Platform: report.Connection{URL: "https://pentest.example.com/api/v1", State: report.Working, Account: "sync-key", LastSuccess: now.Add(-20 * time.Second)},
		Trackers: []report.Connection{{
			Name: "jira", Type: "jira", URL: "https://jira.example", State: report.Failing, Account: "secbot", LastSuccess: now.Add(-3 * time.Hour),
			Error: "Jira answered 401 Unauthorized", Remedy: "create a new API token and put it in token_file",
			CredentialRejected: true, CredentialExpires: now.Add(-3 * time.Hour),
		}, {
			Name: "hub", Type: "github", URL: "https://github.example/api/v3", State: report.Paused, Account: "acme-bot", LastSuccess: now.Add(-5 * time.Minute),
			PausedUntil: now.Add(12 * time.Minute), CredentialExpires: now.Add(80 * day), Backlog: 31, BacklogSeconds: 950,
		}},
		Channels: []report.Channel{{Name: "security", Type: "slack", State: report.Failing, Pending: 4, Sent: 90}},
		Findings: map[string]map[string]int{
			"OPEN":          {"critical": 4, "high": 22, "medium": 58, "low": 41, "info": 12, "unknown": 2},
			"IN_RETEST":     {"critical": 1, "high": 4, "medium": 3},
			"REMEDIATED":    {"high": 402, "medium": 713},
			"ACCEPTED_RISK": {"low": 44},
			"TRIAGED":       {"low": 1},
			"PARKED":        {"low": 2},
		},
		Bugs: report.BugCounts{
			ByStatus: map[string]map[string]int{"OPEN": {"high": 9}, "PARKED": {"low": 1}},
			Open:     10, Overdue: 4, Waiting: counts{"decision": 3, "retest": 0},
		},
		Unrouted: counts{"no_route": 3, "queued": 31},
		Waiting:  counts{"awaiting-retest": 6, "needs-verification": 2},
		Retests: report.Retests{Mode: "run", Spent: 10, MaxPerDay: 10, Claims: 5, OverBudget: 2, Sessions: []report.Retest{
			{Session: "7f3c9a52-1d0e-4b7a-9c55-0a8e2b6d4f11", Status: "active_auto", Address: "https://www.shop.example", Created: now.Add(-25 * time.Minute), Tickets: []report.Ticket{ticket("SEC-412"), ticket("SEC-415")}},
			{Session: "c81b60de-55a4-4e02-8f3b-9d27e1a0c6b8", Status: "halted", Address: "https://pay.example", Created: now.Add(-5 * time.Hour), Tickets: []report.Ticket{ticket("SEC-398")}},
		}},
		Attention: []report.Attention{
			{Reason: "retest_failed", Subject: "SEC-377", URL: ticket("SEC-377").URL, Title: "SQL injection in the order search", Detail: "The retest failed before it reached a verdict.", Remedy: "close the ticket again, or comment /retest", Since: now.Add(-4 * day)},
			{Reason: "credential_rejected", Subject: "jira", Detail: "Jira answered 401 Unauthorized", Remedy: "create a new API token and put it in token_file", Since: now.Add(-3 * time.Hour)},
			{Reason: "destination_public", Subject: "acme/docs", Detail: "The repository is public."},
		},
		AttentionBy: counts{"retest_failed": 1, "credential_rejected": 1, "destination_public": 1},
	}
}

// oneBug answers every question with the same bug.
type oneBug struct{ report.BugDetail }

func (b oneBug) Bugs(_ report.BugQuery, visit func(report.Bug) error) (int, error) {
	return 1, visit(b.BugDetail.Bug)
}
func (b oneBug) Bug(string) (report.BugDetail, error)           { return b.BugDetail, nil }
func (oneBug) Report(report.ReportQuery) (report.Report, error) { return report.Report{}, nil }
func (b oneBug) Names() (report.Names, error)                   { return report.Names{Projects: []string{b.Title}}, nil }

func serving(status report.Status) Options {
	bugs := oneBug{report.BugDetail{Bug: report.Bug{ID: "f1", Title: "SQL injection"}}}
	return Options{Listen: "127.0.0.1:9785", Bugs: bugs, Version: "1.2.3", Status: func() (report.Status, error) { return status, nil }}
}

func request(path string) *http.Request {
	return httptest.NewRequest(http.MethodGet, "http://localhost:9785"+path, nil)
}

func answer(opts Options, r *http.Request) *httptest.ResponseRecorder {
	w := httptest.NewRecorder()
	Handler(opts).ServeHTTP(w, r)
	return w
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q", part)
		}
	}
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("found %q", part)
		}
	}
}

func need(t *testing.T, program string) {
	t.Helper()
	if _, err := exec.LookPath(program); err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal(err)
		}
		t.Skip(program + " is not installed")
	}
}
