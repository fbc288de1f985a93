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
	"github.com/findingsync/findingsync/internal/report/reporttest"
)

var now = reporttest.Now

const aDay = 24 * time.Hour

// source answers from fixed bugs. It knows the project Shop alone.
type source struct {
	bugs    []report.BugDetail
	figures report.Report
	// err fails each query about bugs, after the rows of a list.
	err error
	// lists and reports have the queries that were asked.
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

func (s *source) FilterNames() (report.Names, error) {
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
	status := reporttest.EmptyStatus()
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
