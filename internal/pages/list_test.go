package pages

import (
	"errors"
	"io"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sheet"
	"github.com/google/go-cmp/cmp"
)

func TestPagingSortingAndTheDownloadKeepTheFilters(t *testing.T) {
	bugs := fullSource()
	s := site(workingStatus(), bugs)
	page := get(t, s, "/bugs?project=Shop&target=other.example&route=web&severity=LOW&due_within=9d&search=lock&all&sort=due&limit=5&offset=5", 200)
	wantAll(t, page, "6 to 10 of 50", `<option value="9d" selected>`, `<option value="low" selected>`, `<option value="other.example" selected>`, `aria-sort="ascending"`)
	for link, change := range map[string]func(*report.BugQuery){
		"Next":         func(q *report.BugQuery) { q.Offset = 10 },
		"Previous":     func(*report.BugQuery) {},
		"Due":          func(q *report.BugQuery) { q.Reverse = true },
		"Found":        func(q *report.BugQuery) { q.Sort = "found" },
		"Download CSV": func(q *report.BugQuery) { q.Limit = 0 },
	} {
		want := report.BugQuery{
			Filter:    report.Filter{Project: "Shop", Target: "other.example", Route: "web", Severity: model.Low},
			DueWithin: new(9 * 24 * time.Hour), Search: "lock", All: true, Sort: "due", Limit: 5,
		}
		change(&want)
		get(t, s, hrefOf(t, page, link), 200)
		if diff := cmp.Diff(want, bugs.lists[len(bugs.lists)-1]); diff != "" {
			t.Errorf("%s: %s", link, diff)
		}
	}
	wantNone(t, get(t, s, "/bugs?limit=56", 200), "Previous", "Next")
	wantAll(t, get(t, s, "/bugs?overdue=true&offset=9", 200), `<a href="bugs?overdue=true">Go to its first page`)
}

func TestDownloadIsTheSheetOfEveryChosenBug(t *testing.T) {
	bugs := fullSource()
	var rows []report.Bug
	for _, b := range bugs.bugs {
		rows = append(rows, b.Bug)
	}
	var want strings.Builder
	if err := sheet.Bugs.WriteAll(&want, rows); err != nil {
		t.Fatal(err)
	}
	server := httptest.NewServer(handler(site(workingStatus(), bugs)))
	defer server.Close()
	fetch := func() (string, error) {
		reply, err := server.Client().Get(server.URL + "/bugs.csv?all=true")
		if err != nil {
			return "", err
		}
		defer reply.Body.Close()
		text, err := io.ReadAll(reply.Body)
		return reply.Header.Get("Content-Type") + "\n" + string(text), err
	}
	if got, err := fetch(); err != nil || got != "text/csv; charset=utf-8\n"+want.String() {
		t.Errorf("%v, got\n%s", err, got)
	}
	bugs.err = errors.New("disk gone")
	if _, err := fetch(); err == nil {
		t.Error("a list that broke off was delivered as whole")
	}
}
