package web

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
)

// oneBug answers every query with the same bug.
type oneBug struct{ report.BugDetail }

func (b oneBug) Bugs(_ report.BugQuery, visit func(report.Bug) error) (int, error) {
	return 1, visit(b.BugDetail.Bug)
}
func (b oneBug) Bug(string) (report.BugDetail, error)           { return b.BugDetail, nil }
func (oneBug) Report(report.ReportQuery) (report.Report, error) { return report.Report{}, nil }
func (b oneBug) FilterNames() (report.Names, error) {
	return report.Names{Projects: []string{b.Title}}, nil
}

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
