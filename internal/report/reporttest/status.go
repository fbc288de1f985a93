// Package reporttest has sample statuses, for the tests of the pages and the metrics.
package reporttest

import (
	"time"

	"github.com/findingsync/findingsync/internal/report"
)

// Now is when the samples were taken.
var Now = time.Date(2026, 3, 9, 14, 30, 0, 0, time.UTC)

const day = 24 * time.Hour

// EmptyStatus is the status before the first cycle.
func EmptyStatus() report.Status {
	return report.Status{
		At: Now, Healthy: true,
		Platform: report.Connection{URL: "https://pentest.example.com/api/v1", State: report.Untried},
		Trackers: []report.Connection{{Name: "jira", Type: "jira", URL: "https://jira.example", State: report.Untried}},
		Ages:     []report.AgeBand{{Label: "Under 7 days"}, {Label: "Over 7 days"}},
		Retests:  report.Retests{Mode: "request", MaxPerDay: 10},
	}
}

// FullStatus is the status of a busy site with one failing tracker, one paused tracker and one failing channel.
func FullStatus() report.Status {
	type counts = map[string]int
	ticket := func(key string) report.Ticket {
		return report.Ticket{Key: key, URL: "https://jira.example/browse/" + key}
	}
	return report.Status{
		At: Now, LapSeconds: 900, Tickets: 1284, Overdue: 7,
		Platform: report.Connection{URL: "https://pentest.example.com/api/v1", State: report.Working, Account: "sync-key", LastSuccess: Now.Add(-20 * time.Second)},
		Trackers: []report.Connection{{
			Name: "jira", Type: "jira", URL: "https://jira.example", State: report.Failing, Account: "secbot", LastSuccess: Now.Add(-3 * time.Hour),
			Error: "Jira answered 401 Unauthorized", Remedy: "create a new API token and put it in token_file",
			CredentialRejected: true, CredentialExpires: Now.Add(-3 * time.Hour),
		}, {
			Name: "hub", Type: "github", URL: "https://github.example/api/v3", State: report.Paused, Account: "acme-bot", LastSuccess: Now.Add(-5 * time.Minute),
			PausedUntil: Now.Add(12 * time.Minute), CredentialExpires: Now.Add(80 * day), Backlog: 31, BacklogSeconds: 950,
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
		Ages: []report.AgeBand{
			{Label: "Under 7 days", BySeverity: counts{"critical": 3, "high": 11, "medium": 16, "low": 7, "info": 3, "unknown": 2}},
			{Label: "7 to 30 days", BySeverity: counts{"critical": 2, "high": 12, "medium": 27, "low": 14, "info": 5}},
			{Label: "30 to 90 days", BySeverity: counts{"high": 3, "medium": 15, "low": 12, "info": 4}},
			{Label: "Over 90 days", BySeverity: counts{"medium": 3, "low": 8}},
		},
		Bugs: report.BugCounts{
			ByStatus: map[string]map[string]int{"OPEN": {"high": 9}, "PARKED": {"low": 1}},
			Open:     10, Overdue: 4, Waiting: counts{"decision": 3, "retest": 0},
		},
		Unrouted: counts{"no_route": 3, "queued": 31},
		Waiting:  counts{"awaiting-retest": 6, "needs-verification": 2},
		Retests: report.Retests{Mode: "run", Spent: 10, MaxPerDay: 10, Claims: 5, OverBudget: 2, Sessions: []report.Retest{
			{Session: "7f3c9a52-1d0e-4b7a-9c55-0a8e2b6d4f11", Status: "active_auto", Address: "https://www.shop.example", Created: Now.Add(-25 * time.Minute), Tickets: []report.Ticket{ticket("SEC-412"), ticket("SEC-415")}},
			{Session: "c81b60de-55a4-4e02-8f3b-9d27e1a0c6b8", Status: "halted", Address: "https://pay.example", Created: Now.Add(-5 * time.Hour), Tickets: []report.Ticket{ticket("SEC-398")}},
		}},
		Attention: []report.Attention{
			{Reason: "retest_failed", Subject: "SEC-377", URL: ticket("SEC-377").URL, Title: "SQL injection in the order search", Detail: "The retest failed before it reached a verdict.", Remedy: "close the ticket again, or comment /retest", Since: Now.Add(-4 * day)},
			{Reason: "credential_rejected", Subject: "jira", Detail: "Jira answered 401 Unauthorized", Remedy: "create a new API token and put it in token_file", Since: Now.Add(-3 * time.Hour)},
			{Reason: "destination_public", Subject: "acme/docs", Detail: "The repository is public."},
		},
		AttentionBy: counts{"retest_failed": 1, "credential_rejected": 1, "destination_public": 1},
	}
}
