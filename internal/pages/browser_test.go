package pages

import (
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/report/reporttest"
)

const markup = `"></title></select><script>document.title='ran'</script><img src=x>=cmd()`

// hostile also has what would recolour a terminal or reverse a line, and a word too long for any screen.
var hostile = markup + "\x1b[2J\u202e" + strings.Repeat("W", 150)

// hostileSite has that text wherever the platform or a tracker decides.
func hostileSite() Site {
	status, bugs := reporttest.FullStatus(), fullSource()
	b := &bugs.bugs[0]
	b.Next, b.Wordings = []string{hostile}, []report.Wording{{Title: hostile, Severity: "high", Status: hostile}}
	b.Timeline = []report.Event{{Event: "ticket_commented", Ticket: hostile, Actor: hostile, Detail: hostile}}
	b.Status, b.Settlements = "ACCEPTED_RISK", []report.Settlement{{By: hostile, Reason: hostile}}
	item, tracker, retest, open := &status.Attention[0], &status.Trackers[0], &status.Retests.Sessions[0], &bugs.bugs[4]
	for _, field := range []*string{
		&item.Title, &item.Subject, &item.Detail, &item.Remedy, &item.Reason, &tracker.Account, &tracker.Error, &tracker.URL,
		&retest.Address, &retest.Session, &retest.Status, &retest.Tickets[0].Key, &bugs.figures.Groups[0].Name,
		&b.Title, &b.Project, &b.Target, &b.Tickets[0].Key, &open.Title, &open.Project, &open.Target, &open.Status, &open.Tickets[0].Key,
	} {
		*field = hostile
	}
	item.URL, b.Tickets[0].URL, open.Tickets[0].URL = "javascript:void(0)", "javascript:void(0)", "data:text/html,x"
	retest.Tickets[0].URL = `https://jira.example/"><img src=x>`
	return site(status, bugs)
}

// One browser serves all of these, because starting it costs more than they do.
func TestInChromium(t *testing.T) {
	b := startBrowser(t)
	mux := http.NewServeMux()
	mux.Handle("/full/", http.StripPrefix("/full", handler(hostileSite())))
	mux.Handle("/empty/", http.StripPrefix("/empty", handler(site(reporttest.EmptyStatus(), &source{err: report.ErrNotCounted}))))
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Security-Policy", ContentPolicy)
		mux.ServeHTTP(w, r)
	}))
	defer server.Close()
	want := func(rule, expression, value string) {
		t.Helper()
		if got := b.eval(expression); got != value {
			t.Errorf("%s: %s: got %q, want %q", b.eval("location.pathname + ' at ' + innerWidth"), rule, got, value)
		}
	}

	for path, times := range map[string]int{
		"/full/": 9, "/full/bugs?limit=9": 6, "/full/bugs/f0": 12, "/full/report": 3, "/full/health": 7,
		"/full/bugs?search=" + url.QueryEscape(markup): 7, "/full/bugs?project=" + url.QueryEscape(markup): 1, "/empty/": 0, "/empty/report": 0,
	} {
		b.open(server.URL + path)
		text := b.eval("document.body.textContent")
		if got := strings.Count(strings.ToLower(text), markup[1:]); got != times {
			t.Errorf("%s shows the hostile text %d times, want %d", path, got, times)
		}
		wantNone(t, text+b.eval("document.title"), "\x1b", "\u202e")
		want("text stays text", `document.querySelectorAll('script, img, a[href^="javascript"], a[href^="data"]').length`, "0")
		want("nothing is loaded", "performance.getEntriesByType('resource').length", "0")
		want("each control has a label", "[...document.querySelectorAll('select, input:not([type=hidden])')].every(c => c.labels.length)", "true")
		for _, width := range []int{320, 700, 1000} {
			b.setWidth(width)
			want("the page does not scroll sideways", "document.documentElement.scrollWidth - document.documentElement.clientWidth", "0")
			want("no card cuts off its content", "[...document.querySelectorAll('.flush')].some(e => e.scrollWidth > e.clientWidth)", "false")
		}
	}

	b.open(server.URL + "/full/bugs?overdue=true")
	b.press("Tab")
	want("the skip link comes first, and shows", "document.activeElement.className + (document.activeElement.getBoundingClientRect().top >= 0)", "skiptrue")
	for _, key := range []string{"Enter", "Tab", "Tab"} { // past the download, to the search
		b.press(key)
	}
	want("the focus shows", "document.activeElement.name + ' ' + getComputedStyle(document.activeElement).outlineStyle", "search solid")
	b.call("Input.insertText", object{"text": "lock 1"})
	b.load(func() { b.press("Enter") })
	want("the form searches within the filter", "location.pathname + ' ' + [...document.querySelectorAll('.bug th a')].map(a => a.textContent)", "/full/bugs Weak lock 1")

	const look = "getComputedStyle(document.body).backgroundColor + ' ' + getComputedStyle(document.forms[0]).display"
	dark := []object{{"name": "prefers-color-scheme", "value": "dark"}}
	b.call("Emulation.setEmulatedMedia", object{"features": dark})
	want("dark mode is dark", look, "rgb(15, 18, 24) block")
	b.call("Emulation.setEmulatedMedia", object{"features": dark, "media": "print"})
	want("print is white, with no form", look, "rgb(255, 255, 255) none")
	if len(b.complaints) > 0 {
		t.Errorf("Chromium logged %v", b.complaints)
	}
}
