package pages

import (
	"regexp"
	"strconv"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/report/reporttest"
)

func TestEachNumberOnTheOverviewLinksToThatManyRows(t *testing.T) {
	s := site(reporttest.FullStatus(), fullSource())
	page := get(t, s, "/", 200)
	links := regexp.MustCompile(`href="(bugs[^"]*)"[^>]*><span>[^<]*</span> <b>(\d+)</b>`).FindAllStringSubmatch(page, -1)
	if len(links) != 9 {
		t.Fatalf("%d numbers: %v", len(links), links)
	}
	for _, link := range links {
		list := get(t, s, "/"+link[1], 200)
		rows := bugRows(list)
		if rows == pageRows {
			rows += bugRows(get(t, s, hrefOf(t, list, "Next"), 200))
		}
		if rows == 0 || strconv.Itoa(rows) != link[2] {
			t.Errorf("%s has %d rows, and its link says %s", link[1], rows, link[2])
		}
	}
	wantAll(t, page, "Critical or unknown", "<span>Attention</span> <b>3</b>")
}

func TestOverviewIsNotGreenWhileAnythingNeedsAPerson(t *testing.T) {
	for _, c := range []struct {
		bugs      []report.Bug
		attention int
		tone      string
		text      string
	}{
		{nil, 0, "good", "Running, and nothing needs a person"},
		{[]report.Bug{{Waiting: "retest"}, {Waiting: "deployment"}}, 0, "good", "Running, and nothing needs a person"},
		{[]report.Bug{{Waiting: "decision"}}, 0, "warn", "1 decision needs a person"},
		{[]report.Bug{{Waiting: "verification"}}, 0, "warn", "1 verification needs a person"},
		{[]report.Bug{{Overdue: true}, {Overdue: true}}, 0, "warn", "2 overdue bugs need a person"},
		{nil, 1, "warn", "Running, and 1 thing needs attention"},
		{[]report.Bug{{Waiting: "decision", Overdue: true}}, 2, "warn", "1 decision, 1 overdue bug and 2 other things need a person"},
	} {
		status, bugs := workingStatus(), &source{}
		status.AttentionBy = map[string]int{"retest_failed": c.attention}
		for _, b := range c.bugs {
			b.Found = now
			bugs.bugs = append(bugs.bugs, report.BugDetail{Bug: b})
		}
		wantAll(t, get(t, site(status, bugs), "/", 200), `class="headline `+c.tone+`"><span>`+c.text+"<")
	}
}

func TestOverviewHasEachTroubleWithItsRemedy(t *testing.T) {
	status := reporttest.FullStatus()
	status.AttentionBy["retest_failed"] = 1200
	wantAll(t, get(t, site(status, fullSource()), "/", 200),
		"Cannot sync with jira", "<b>jira:</b> Jira answered 401", `<a href="https://jira.example/browse/SEC-377">SEC-377</a>`,
		"SQL injection in the order search", "close the ticket again, or comment /retest", ">4 days ago<",
		"<code>retest_failed</code> the newest 1 of 1,200", "<code>destination_public</code> 1<")
}
