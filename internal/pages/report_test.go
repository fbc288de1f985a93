package pages

import (
	"fmt"
	"slices"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
)

func TestReportPageHasTheFiguresWorkedOutOnPaper(t *testing.T) {
	page := get(t, site(workingStatus(), fullSource()), "/report", 200)
	wantAll(t, page, "23 Jan 2026 to 9 Mar 2026",
		"Opened</dt><dd>7<", "Fixed</dt><dd>3<", "Accepted risks</dt><dd>1<", "False positives</dt><dd>1<", "Open at the end</dt><dd>2<",
		`Overdue at the end</dt><dd class="bad">1<`, "Median time to fix</dt><dd>10 days<", "90% fixed within</dt><dd>40 days<",
		"Fixed by the deadline</dt><dd>66.7%<", "Retests</dt><dd>3<", "Retests passed</dt><dd>100%<", "Regressions</dt><dd>0<",
		"Shop</bdi></th><td>7</td><td>3</td><td>1</td><td>1</td><td>2</td>\n"+`<td class="bad">1</td><td>10</td><td>40</td><td>66.7%</td>`+"\n<td>3</td><td>100%</td><td>0</td>")
	wantNone(t, page, "estimates")
}

func TestChartsAreDrawnToScale(t *testing.T) {
	wantAll(t, get(t, site(workingStatus(), fullSource()), "/report", 200),
		// One low bug stands on one high one, on an axis up to 2.
		`class="high" x="19.00%" y="50.00%" width="12.00%" height="50.00%"`, `class="low" x="19.00%" y="0.00%" width="12.00%" height="50.00%"`,
		// 7 opened stand beside 3 fixed, on an axis up to 8.
		`class="opened" x="69.00%" y="12.50%" width="6.00%" height="87.50%"`, `class="fixed" x="75.00%" y="62.50%" width="6.00%" height="37.50%"`,
		"Week of 2 Mar 2026</th><td>7</td><td>3</td>",
		// 10 days were taken of 30.
		`class="fixed" y="25%" width="33.33%"`, `class="deadline" x1="100.00%"`)
}

func TestTheSlowestTeamsAreCharted(t *testing.T) {
	groups := []report.Group{{Name: "idle"}}
	for i := range 25 {
		groups = append(groups, report.Group{Name: fmt.Sprint(i), Figures: report.Figures{MedianDaysToFix: new(float64(i)), MedianDaysAllowed: new(23.0)}})
	}
	if c := newSpeedChart("route", groups); c.More != 5 || c.Rows[0].Name != "24" || !c.Rows[0].Late || c.Rows[1].Late {
		t.Errorf("%+v", c)
	}
}

func TestAFigureWithNothingToCountFromIsNoZero(t *testing.T) {
	bugs := &source{figures: report.Report{From: now, Totals: report.Figures{Open: 1}, UnreadHistories: 1200}}
	wantAll(t, get(t, site(workingStatus(), bugs), "/report", 200),
		"Median time to fix</dt><dd>–<", "Retests passed</dt><dd>–<", "No bug was fixed", "the history of 1,200 settled findings")
}

func TestChartsAskOnlyForWhatTheReportLacks(t *testing.T) {
	for query, want := range map[string][]string{
		"":                         {"project", "week"},
		"from=2025-01-01":          {"project", "month"},
		"by=target":                {"target", "week"},
		"by=month":                 {"month", "project"},
		"to=2030-01-01":            {"project", "week"},
		"from=1970-01-01&by=route": {"route", "month"},
	} {
		bugs := fullSource()
		get(t, site(workingStatus(), bugs), "/report?project=Shop&"+query, 200)
		var got []string
		for i, q := range bugs.reports {
			if got = append(got, q.By); q.Project != "Shop" || i > 0 && q.From.Year() == 1970 {
				t.Errorf("%s: %+v", query, q)
			}
		}
		if !slices.Equal(got, want) {
			t.Errorf("%s: grouped by %v, want %v", query, got, want)
		}
	}
}

func TestLastQuarterIsTheCalendarsAndKeepsTheFilter(t *testing.T) {
	s := site(workingStatus(), fullSource())
	page := get(t, s, hrefOf(t, get(t, s, "/report?route=web", 200), "Last quarter"), 200)
	wantAll(t, page, "1 Oct 2025 to 31 Dec 2025: route web", `aria-current="true">Last quarter`)
}
