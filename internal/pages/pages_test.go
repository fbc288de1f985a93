package pages

import (
	"errors"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/report/reporttest"
)

func TestNoPageSaysThatNothingIsOpenBeforeThatIsKnown(t *testing.T) {
	uncounted := &source{err: report.ErrNotCounted}
	unread := site(reporttest.EmptyStatus(), uncounted)
	for address, code := range map[string]int{"/": 200, "/bugs": 200, "/bugs/f1": 200, "/report": 200, "/bugs.csv": 503} {
		page := get(t, unread, address, code)
		wantAll(t, page, "have not been counted yet", "findingsync check", `http-equiv="refresh"`)
		wantNone(t, page, "No bug", "0 open", "<dd>0", "headline good")
	}
	wantAll(t, get(t, unread, "/health", 200), "Waiting for the first cycle", "No success yet")
	wantAll(t, get(t, site(workingStatus(), uncounted), "/", 200), `headline idle"><span>The bugs are still being counted`, "<span>Overdue</span> <b>–</b>")
}

func TestEmptyPagesSayWhatToDo(t *testing.T) {
	for address, want := range map[string]string{
		"/":                   "after the next cycle",
		"/bugs":               `<a href="bugs?all=true">see the settled bugs`,
		"/bugs?all=true":      "Run a pentest",
		"/bugs?search=absent": `<a href="bugs?all=true&amp;search=absent">include the settled`,
		"/report":             "Choose a longer one",
	} {
		wantAll(t, get(t, site(workingStatus(), &source{}), address, 200), want)
	}
}

func TestAMistakenFilterIsRefusedAndNeverAnEmptyList(t *testing.T) {
	s := site(workingStatus(), fullSource())
	for address, want := range map[string]string{
		"/bugs?project=Shpo":       "the nearest is &#34;Shop&#34;",
		"/bugs.csv?project=Shpo":   "the nearest is &#34;Shop&#34;",
		"/bugs?projet=Shop":        "the nearest is project",
		"/bugs?waiting=godot":      "decision, verification",
		"/bugs?project=%zz":        "malformed",
		"/bugs?overdue=1;all=1":    "malformed",
		"/bugs?limit=1001":         "the CSV download has every row",
		"/report?from=yesterday":   "2026-01-31",
		"/report?by=constellation": "project, target",
	} {
		page := get(t, s, address, 400)
		wantAll(t, page, want, "Clear the filters")
		wantNone(t, page, "<table")
	}
	wantAll(t, get(t, s, "/bugs/absent", 404), `href="../bugs?all=true"`)
}

func TestAnUnreadableStateIsAnErrorOnEveryPage(t *testing.T) {
	s := site(workingStatus(), fullSource())
	s.Status = func() (report.Status, error) { return report.Status{}, errors.New("disk gone") }
	for _, address := range []string{"/", "/bugs", "/bugs/f1", "/report", "/health"} {
		wantAll(t, get(t, s, address, 503), "The state cannot be read", "disk gone")
	}
	wantAll(t, get(t, site(workingStatus(), &source{err: errors.New("bad page")}), "/", 503), "bad page")
}

func TestPagesSayWhenThePlatformCannotBeRead(t *testing.T) {
	status := workingStatus()
	for _, address := range []string{"/bugs", "/bugs/f1", "/report"} {
		status.Platform.State = report.Working
		wantNone(t, get(t, site(status, fullSource()), address, 200), "out of date")
		status.Platform.State = report.Failing
		wantAll(t, get(t, site(status, fullSource()), address, 200), "out of date")
	}
}

func TestEveryLinkAndFormStaysUnderAProxysPrefixAndLeadsToAPage(t *testing.T) {
	const prefix = "/tools/findingsync"
	s := site(reporttest.FullStatus(), fullSource())
	for _, address := range []string{"/", "/bugs?limit=3&offset=3", "/bugs/f1", "/report", "/health"} {
		base, _ := url.Parse(prefix + address)
		for _, match := range regexp.MustCompile(`(?:href|action)="([^"#]*)`).FindAllStringSubmatch(get(t, s, address, 200), -1) {
			to, err := base.Parse(strings.ReplaceAll(match[1], "&amp;", "&"))
			if err != nil || to.Scheme == "" && !strings.HasPrefix(to.Path, prefix+"/") {
				t.Fatalf("%s links to %s: %v", address, match[1], err)
			}
			if to.Scheme == "" {
				get(t, s, strings.TrimPrefix(to.String(), prefix), 200)
			}
		}
	}
}
