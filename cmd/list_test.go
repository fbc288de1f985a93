package cmd

import (
	"math"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
)

func printed(print func(*printer)) string {
	var out strings.Builder
	print(&printer{out: &out})
	return out.String()
}

func wantText(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("got\n%swant\n%s", got, want)
	}
}

var today = time.Date(2026, 3, 16, 9, 0, 0, 0, time.UTC)

func TestTheListFitsItsTerminalAndAPipeGetsEverything(t *testing.T) {
	const long = "SQL injection in the search of orders, through the sort parameter"
	list := bugList{Total: 2, Bugs: []report.Bug{
		{
			Title: long, Severity: "high", Status: "OPEN", Due: new("2026-03-01"), Overdue: true, Findings: 3, Target: "www.shop.example", Project: "Storefront",
			Tickets: []report.Placed{{Ticket: report.Ticket{Key: "SEC-6"}}, {}},
		},
		{ID: "3fa9c1d2-77", Title: "\x1b[2J" + strings.Repeat("注", 30), Severity: "low", Status: "IN_RETEST", Waiting: report.WaitsRetest, Findings: 1},
	}}
	at := func(width int) string {
		return printed(func(p *printer) { printBugs(p, report.BugQuery{}, list, width, today) })
	}
	wantText(t, at(80), `BUG       SEVERITY  DUE          STATUS         TITLE
SEC-6 +1  high      15d overdue  open           SQL injection in the search of …
3fa9c1d2  low       -            awaits retest  \x1b[2J注注注注注注注注注注注注…

2 bugs, from 4 findings; 1 overdue. `+"`findingsync explain BUG`"+` says more.
`)
	if wide := at(120); !strings.Contains(wide, "TARGET            FINDINGS  TITLE") {
		t.Errorf("at 120 columns:\n%s", wide)
	}
	list.Total = 77
	if piped := at(math.MaxInt); !strings.Contains(piped, "Storefront  "+long) || !strings.Contains(piped, "The first 2 of 77 bugs.") {
		t.Errorf("in a pipe:\n%s", piped)
	}
}

func TestAReportShowsNullAsADashAndSaysWhileItIsNotFinal(t *testing.T) {
	figures := report.Figures{Opened: 1, Open: 1, OpenBySeverity: map[string]int{"high": 1}, RetestPassPercent: new(0.0), Retests: 2}
	r := report.Report{
		From: today, To: time.Date(2026, 4, 1, 0, 0, 0, 0, time.UTC), By: "route", Totals: figures, Groups: []report.Group{{Name: "web", Figures: figures}}, UnreadHistories: 5,
	}
	text := printed(func(p *printer) { printReport(p, report.Filter{Target: "https://me:secret@Shop.example/x"}, r) })
	for _, want := range []string{
		"Bugs on shop.example from 2026-03-16 to 2026-03-31 (UTC)", "Open at the end 1 (1 high)", "Days to fix, median - ", "Retests passed 0%",
		"web 1 0 0 0 0 1 0", "web - - - 2 0%", "the history of 5 settled findings is still unread",
	} {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), want) {
			t.Errorf("%q is missing from\n%s", want, text)
		}
	}
}
