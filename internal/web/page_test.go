package web

import (
	"errors"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
)

func TestFullPage(t *testing.T) {
	w := answer(serving(fullStatus()), request("/"))
	wantAll(t, w.Body.String(),
		"1.2.3", "Cannot sync with jira", "<b>147</b>Open", "<b>7</b>Overdue", "<b>34</b>Without a ticket", "<b>1,284</b>Tickets",
		">20 seconds ago<", ">in 12 minutes<", "31 tickets to file, about 15 minutes", `class="warn">Credential expired`, "<p>Credential expires",
		`<rect class="high" x="3.33%" width="20.00%"`, "10 of 10", "held back by the budget", "waits to be started",
		`<a href="https://jira.example/browse/SEC-412">SEC-412</a>`, `<a href="https://jira.example/browse/SEC-377">SEC-377</a>`,
		"SQL injection in the order search", "close the ticket again, or comment /retest", ">4 days ago<",
	)
	wantNone(t, w.Body.String(), "0001-01-01", "the newest", "<script", " style=", " src=")
	wantAll(t, w.Header().Get("Content-Security-Policy"), "default-src 'none'", "frame-ancestors 'none'")
	wantAll(t, w.Header().Get("Cache-Control"), "no-store")
}

func TestEmptyPage(t *testing.T) {
	page := answer(serving(emptyStatus()), request("/")).Body.String()
	wantAll(t, page, "Waiting for the first cycle", "No success yet", "No finding is open", "Nothing needs a person")
	wantNone(t, page, "0001-01-01", "NaN", "<svg")
}

func TestPageSaysWhenTheListIsCut(t *testing.T) {
	status := fullStatus()
	status.AttentionBy["retest_failed"] = 1200
	wantAll(t, answer(serving(status), request("/")).Body.String(), "<code>retest_failed</code> the newest 1 of 1,200", "<code>destination_public</code> 1<")
}

func TestPageOfUnreadableState(t *testing.T) {
	opts := serving(report.Status{})
	opts.Status = func() (report.Status, error) { return report.Status{}, errors.New("disk gone") }
	w := answer(opts, request("/"))
	if w.Code != 503 {
		t.Errorf("status %d", w.Code)
	}
	wantAll(t, w.Body.String(), "The state cannot be read", "disk gone")
}

func TestHeadline(t *testing.T) {
	for want, change := range map[string]func(*report.Status){
		"good: Running, and nothing needs attention": func(*report.Status) {},
		"good: Running, with 1 ticket still to file": func(s *report.Status) { s.Trackers[0].Backlog = 1 },
		"warn: Running, with jira paused":            func(s *report.Status) { s.Trackers[0].State = report.Paused },
		"warn: Running, and 1 thing needs attention": func(s *report.Status) { s.AttentionBy = map[string]int{"a": 1} },
		"warn: Running, and 3 things need attention": func(s *report.Status) { s.AttentionBy = map[string]int{"a": 1, "b": 2} },
		"bad: Not in step":                           func(s *report.Status) { s.Healthy = false },
		"bad: Cannot sync with platform, jira":       func(s *report.Status) { s.Platform.State, s.Trackers[0].State = report.Failing, report.Failing },
	} {
		status := emptyStatus()
		status.Platform.State = report.Working
		change(&status)
		if v := newView(status); v.Tone+": "+v.Headline != want {
			t.Errorf("got %s: %s, want %s", v.Tone, v.Headline, want)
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
