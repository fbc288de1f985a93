package pages

import (
	"cmp"
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
)

var now = time.Date(2026, 3, 9, 14, 30, 0, 0, time.UTC)

const aDay = 24 * time.Hour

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
			PausedUntil: now.Add(12 * time.Minute), CredentialExpires: now.Add(80 * aDay), Backlog: 31, BacklogSeconds: 950,
		}},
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
		Unrouted: counts{"no_route": 3, "queued": 31},
		Waiting:  counts{"awaiting-retest": 6, "needs-verification": 2},
		Retests: report.Retests{Mode: "run", Spent: 10, MaxPerDay: 10, Claims: 5, OverBudget: 2, Sessions: []report.Retest{
			{Session: "7f3c9a52-1d0e-4b7a-9c55-0a8e2b6d4f11", Status: "active_auto", Address: "https://www.shop.example", Created: now.Add(-25 * time.Minute), Tickets: []report.Ticket{ticket("SEC-412"), ticket("SEC-415")}},
			{Session: "c81b60de-55a4-4e02-8f3b-9d27e1a0c6b8", Status: "halted", Address: "https://pay.example", Created: now.Add(-5 * time.Hour), Tickets: []report.Ticket{ticket("SEC-398")}},
		}},
		Attention: []report.Attention{
			{Reason: "retest_failed", Subject: "SEC-377", URL: ticket("SEC-377").URL, Title: "SQL injection in the order search", Detail: "The retest failed before it reached a verdict.", Remedy: "close the ticket again, or comment /retest", Since: now.Add(-4 * aDay)},
			{Reason: "credential_rejected", Subject: "jira", Detail: "Jira answered 401 Unauthorized", Remedy: "create a new API token and put it in token_file", Since: now.Add(-3 * time.Hour)},
			{Reason: "destination_public", Subject: "acme/docs", Detail: "The repository is public."},
		},
		AttentionBy: counts{"retest_failed": 1, "credential_rejected": 1, "destination_public": 1},
	}
}

// source answers from fixed bugs. It knows the project Shop alone.
type source struct {
	bugs    []report.BugDetail
	figures report.Report
	// err fails each question about bugs, after the rows of a list.
	err error
	// lists and reports have the questions that were asked.
	lists   []report.BugQuery
	reports []report.ReportQuery
}

func (s *source) Bugs(q report.BugQuery, visit func(report.Bug) error) (total int, err error) {
	s.lists = append(s.lists, q)
	if q.Project != "" && q.Project != "Shop" {
		return 0, report.BadQuery(fmt.Sprintf(`no project %q is known; the nearest is "Shop"`, q.Project))
	}
	for _, b := range s.bugs {
		severity, _ := model.ParseSeverity(b.Severity)
		if model.Status(b.Status).Settled() && !q.All || q.Overdue && !b.Overdue || q.Waiting != "" && q.Waiting != b.Waiting ||
			severity < q.Severity && severity != model.Unknown || !strings.Contains(b.Title, q.Search) {
			continue
		}
		if total++; total > q.Offset && (q.Limit == 0 || total <= q.Offset+q.Limit) {
			err = cmp.Or(err, visit(b.Bug))
		}
	}
	return total, cmp.Or(err, s.err)
}

func (s *source) Bug(id string) (report.BugDetail, error) {
	for _, b := range s.bugs {
		if b.ID == id {
			return b, nil
		}
	}
	return report.BugDetail{}, cmp.Or(s.err, report.ErrNoSuchBug)
}

func (s *source) Report(q report.ReportQuery) (report.Report, error) {
	s.reports = append(s.reports, q)
	r := s.figures
	r.From, r.To, r.By = cmp.Or(q.From, r.From), cmp.Or(q.Before, now), q.By
	switch q.By {
	case "week":
		r.Groups = []report.Group{{Name: "2026-02-23", Figures: r.Totals}, {Name: "2026-03-02", Figures: r.Totals}}
	case "month":
		r.Groups = []report.Group{{Name: "2026-02", Figures: r.Totals}, {Name: "2026-03", Figures: r.Totals}}
	}
	return r, s.err
}

func (s *source) Names() (report.Names, error) {
	names := report.Names{Projects: []string{"Shop"}, Routes: []string{"web"}}
	if len(s.bugs) > 0 {
		names.Targets = []string{s.bugs[0].Target}
	}
	return names, nil
}

// fullSource has 60 bugs, of which the last four are fixed. Its figures are those of a history worked out on paper: three bugs
// fixed after 2, 10 and 40 days against a deadline of 30, one accepted, one false, one overdue and reported three times, and one new.
func fullSource() *source {
	found := now.Add(-45 * aDay)
	figures := report.Figures{
		Opened: 7, Fixed: 3, Accepted: 1, FalsePositive: 1, Open: 2, Overdue: 1, Retests: 3, OpenBySeverity: map[string]int{"high": 1, "low": 1},
		MedianDaysToFix: new(10.0), P90DaysToFix: new(40.0), FixedWithinSLAPercent: new(66.7), RetestPassPercent: new(100.0), MedianDaysAllowed: new(30.0),
	}
	s := &source{figures: report.Report{From: found, Totals: figures, Groups: []report.Group{{Name: "Shop", Figures: figures}}}}
	for i := range 60 {
		key := fmt.Sprint("SEC-", i)
		b := report.Bug{
			ID: fmt.Sprint("f", i), Title: fmt.Sprint("Weak lock ", i), Severity: report.Severities[i%6], Status: "OPEN", Project: "Shop", Target: "shop.example", Route: "web",
			Findings: 1, Found: found, LastSeen: found, Due: new("2026-02-22"), Overdue: i < 9, Waiting: slices.Concat(report.Waits, []string{"", "retest", ""})[i%7],
			Tickets: []report.Placed{{Ticket: report.Ticket{Key: key, URL: "https://jira.example/browse/" + key}, Tracker: "jira", State: "not_planned"}},
		}
		if i >= 56 {
			b.Status, b.Waiting = "REMEDIATED", ""
		}
		s.bugs = append(s.bugs, report.BugDetail{Bug: b})
	}
	return s
}

// site adds the counts of a source's bugs to a status.
func site(status report.Status, s *source) Site {
	status.Bugs = report.BugCounts{ByStatus: map[string]map[string]int{"OPEN": {}, "REMEDIATED": {}}, Waiting: map[string]int{}}
	for _, b := range s.bugs {
		if status.Bugs.ByStatus[b.Status] != nil {
			status.Bugs.ByStatus[b.Status][b.Severity]++
		}
		status.Bugs.Waiting[b.Waiting]++
		if b.Overdue {
			status.Bugs.Overdue++
		}
	}
	status.Bugs.Open = report.Sum(status.Bugs.ByStatus["OPEN"])
	return Site{Source: s, Version: "1.2.3", Status: func() (report.Status, error) { return status, nil }}
}

func workingStatus() report.Status {
	status := emptyStatus()
	status.Platform.State, status.Platform.LastSuccess = report.Working, now
	return status
}

func handler(s Site) http.Handler {
	mux := http.NewServeMux()
	for pattern, page := range s.Routes() {
		mux.Handle(pattern, page)
	}
	return mux
}

// get returns the page at an address, without its style sheet.
func get(t *testing.T, s Site, address string, wantCode int) string {
	t.Helper()
	w := httptest.NewRecorder()
	handler(s).ServeHTTP(w, httptest.NewRequest(http.MethodGet, address, nil))
	page := strings.Replace(w.Body.String(), style, "", 1)
	if w.Code != wantCode {
		t.Fatalf("%s: status %d, want %d:\n%s", address, w.Code, wantCode, page)
	}
	wantNone(t, page, "1 Jan 0001", "NaN", "ZgotmplZ", "<script", " style=")
	return page
}

// hrefOf returns where the first link with a text leads, from a page at the top.
func hrefOf(t *testing.T, page, text string) string {
	t.Helper()
	match := regexp.MustCompile(`href="([^"]*)"[^>]*>` + regexp.QuoteMeta(text) + `<`).FindStringSubmatch(page)
	if match == nil {
		t.Fatalf("there is no link %q", text)
	}
	return "/" + html.UnescapeString(match[1])
}

func bugRows(page string) int { return strings.Count(page, `<tr class="bug">`) }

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
