package pages

import (
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/report/reporttest"
)

func TestHealthHasConnectionsRetestsAndFindings(t *testing.T) {
	wantAll(t, get(t, site(reporttest.FullStatus(), &source{}), "/health", 200),
		"1.2.3", "Cannot sync with jira", "<td>147</td>", "7 overdue", "On 1,284 tickets", "<code>queued</code></dt><dd>31",
		">20 seconds ago<", ">in 12 minutes<", "31 tickets to file, about 15 minutes", `class="warn">Credential expired`, "<p>Credential expires",
		`<rect class="high" x="3.33%" width="20.00%"`, "10 of 10", "held back by the budget", "waits to be started",
		`<a href="https://jira.example/browse/SEC-412">SEC-412</a>`, `href="./#attention"`,
	)
}

func TestSyncHeadlineNamesTheWorstProblem(t *testing.T) {
	for want, change := range map[string]func(*report.Status){
		"good: fine": func(*report.Status) {},
		"good: Running, with 1 ticket still to file": func(s *report.Status) { s.Trackers[0].Backlog = 1 },
		"warn: Running, with jira paused":            func(s *report.Status) { s.Trackers[0].State = report.Paused },
		"warn: Running, and 1 thing needs attention": func(s *report.Status) { s.AttentionBy = map[string]int{"a": 1} },
		"warn: Running, and 3 things need attention": func(s *report.Status) { s.AttentionBy = map[string]int{"a": 1, "b": 2} },
		"bad: Not in step":                           func(s *report.Status) { s.Healthy = false },
		"bad: Cannot sync with platform, jira":       func(s *report.Status) { s.Platform.State, s.Trackers[0].State = report.Failing, report.Failing },
	} {
		status := workingStatus()
		change(&status)
		if v := syncHeadline(newStatusView(status), "fine"); v.Tone+": "+v.Text != want {
			t.Errorf("got %s: %s, want %s", v.Tone, v.Text, want)
		}
	}
}

func TestOnlyWebAddressesAreLinked(t *testing.T) {
	for _, address := range []string{"javascript:void(0)", " javascript://x.example/", "data:text/html,x", "mailto:a@x.example", "//x.example", "/healthz", "https:x", "https://user:pw@x.example/"} {
		if got := link(address); got != "" {
			t.Errorf("linked %q", got)
		}
	}
}
