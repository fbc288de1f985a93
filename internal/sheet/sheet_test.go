package sheet

import (
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
)

func TestABugsTextIsNeverAFormulaOrASecondRow(t *testing.T) {
	var out strings.Builder
	found := time.Date(2026, 3, 1, 10, 0, 0, 0, time.FixedZone("", 3600))
	tickets := []report.Placed{{Ticket: report.Ticket{Key: "SEC-1", URL: "https://j.example/1"}}, {Ticket: report.Ticket{Key: "a/b#2", URL: "https://g.example/2"}}}
	err := Bugs.WriteAll(&out, []report.Bug{
		{ID: "f1", Title: "=1+1;@x\nnext", Severity: "high", Status: "OPEN", Project: "Shop", Target: "shop.example", Findings: 3, Found: found, LastSeen: found, Due: new("2026-03-31"), Overdue: true, Waiting: "retest", Tickets: tickets, Route: "web"},
		{ID: "f2"},
	})
	want := `bug,title,severity,status,project,target,findings,found,last_seen,due,overdue,waiting,tickets,route,urls
f1,'=1+1;'@x\nnext,high,OPEN,Shop,shop.example,3,2026-03-01T09:00:00Z,2026-03-01T09:00:00Z,2026-03-31,true,retest,SEC-1 a/b#2,web,https://j.example/1 https://g.example/2
f2,,,,,,0,,,,false,,,,
`
	if err != nil || out.String() != want {
		t.Errorf("%v, got\n%swant\n%s", err, &out, want)
	}
}

func TestAReportEndsWithItsTotalsAndTellsNullFromZero(t *testing.T) {
	var out strings.Builder
	totals := report.Figures{
		Opened: 1, Fixed: 2, Accepted: 3, FalsePositive: 4, Open: 5, Overdue: 6, MedianDaysToFix: new(7.5), P90DaysToFix: new(8.0),
		FixedWithinSLAPercent: new(0.0), Retests: 10, RetestPassPercent: new(11.0), Regressions: 12, MedianDaysAllowed: new(13.0),
	}
	err := WriteReport(&out, report.Report{Totals: totals, Groups: []report.Group{{Name: "Shop"}}})
	if want := "\nShop,0,0,0,0,0,0,,,,0,,0,\n(total),1,2,3,4,5,6,7.5,8,0,10,11,12,13\n"; err != nil || !strings.HasSuffix(out.String(), want) {
		t.Errorf("%v, got\n%swant%s", err, &out, want)
	}
}
