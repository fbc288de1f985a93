package pages

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
)

func TestABugsPageTellsItsStoryInWords(t *testing.T) {
	bugs := fullSource()
	b := &bugs.bugs[0]
	b.Status, b.Waiting, b.Overdue, b.Next = "ACCEPTED_RISK", "", false, []string{"its accepted risk expires on 2026-06-01"}
	b.Wordings = []report.Wording{{Title: "Feeble latch", Severity: "low", Status: "IN_RETEST", Findings: []string{"f0", "f9"}, Found: now, LastSeen: now, Joined: "matched"}}
	b.Retests = []report.BugRetest{{Requested: now, Verdict: report.RetestFailed}}
	b.Settlements = []report.Settlement{{At: now, Status: "ACCEPTED_RISK", By: "ines", Basis: "approver", Reason: "It is internal.", Until: "2026-06-01"}}
	b.Timeline = []report.Event{{Event: "found"}, {Event: "create", Ticket: "SEC-0"}, {Event: "ticket_closed_not_planned", Ticket: "SEC-0", Actor: "sam"}, {Event: "ticket_reopened", Ticket: "SEC-0"}}
	for _, status := range []string{"IN_RETEST", "OPEN", "REMEDIATED", "OPEN", "ACCEPTED_RISK"} {
		b.Timeline = append(b.Timeline, report.Event{Event: "status_changed", Status: status, Basis: "platform"})
	}
	for i := range b.Timeline {
		b.Timeline[i].At = now
	}
	page := get(t, site(workingStatus(), bugs), "/bugs/f0", 200)
	wantAll(t, page, "Feeble latch", "Recognised as the same bug", "2 findings", `<a href="https://jira.example/browse/SEC-0">`, "Not planned", ">Failed<",
		"by ines as an approver", "It is internal.", "1 Jun 2026", "while the risk stays accepted", "its accepted risk expires",
		"Found by a pentest", "Ticket SEC-0 filed", "Ticket SEC-0 closed as not planned</b> <bdi>by sam", "Ticket SEC-0 reopened",
		"Sent for a retest", "with no fix confirmed", "Came back after its fix", "Risk accepted")
	wantNone(t, page, "_", "REMEDIATED", "OPEN")
	for id, want := range map[string]string{"f7": "An approver answers a request", "f1": "/verified", "f2": "/deployed", "f3": "Its retest decides", "f4": "closes the ticket", "f59": "it is fixed"} {
		wantAll(t, get(t, site(workingStatus(), bugs), "/bugs/"+id, 200), want)
	}
}

func TestABugsPageStaysShortWithAThousandRepeats(t *testing.T) {
	bugs := fullSource()
	alike, varied := &bugs.bugs[0], &bugs.bugs[1]
	for i := range 1000 {
		found := report.Event{At: now.Add(time.Duration(i) * time.Hour), Event: "found", Finding: fmt.Sprint(i)}
		alike.Timeline = append(alike.Timeline, found)
		varied.Timeline = append(varied.Timeline, found, report.Event{At: found.At, Event: "status_changed", Status: "FALSE_POSITIVE", Finding: found.Finding})
		varied.Wordings = append(varied.Wordings, report.Wording{Title: strings.Repeat("long ", 200), Found: now, LastSeen: now})
		varied.Retests, varied.Next = append(varied.Retests, report.BugRetest{Requested: now}), append(varied.Next, "a step")
	}
	s := site(workingStatus(), bugs)
	wantAll(t, get(t, s, "/bugs/f0", 200), "Found by a pentest", "999 times, from 9 Mar 2026 to 20 Apr 2026")
	page := get(t, s, "/bugs/f1", 200)
	wantAll(t, page, "1,900 earlier events", "And 975 more", "And 975 before", "20 Apr 2026, 05:30")
	if len(page) > 50_000 {
		t.Errorf("the page has %d bytes", len(page))
	}
}

// A bug can have tickets in several trackers, so its page names only commands that all of them let through.
func TestNoNextStepNamesACommandThatGitLabSwallows(t *testing.T) {
	lab := gitlabsim.New(gitlabsim.Options{})
	lab.AddPlace("acme/shop")
	key := lab.File(sandbox.Engineer, "acme/shop", "Injection", "")
	for _, waiting := range []string{report.WaitsDecision, report.WaitsVerification, report.WaitsDeployment, report.WaitsRetest, ""} {
		for _, command := range regexp.MustCompile(`/[a-z-]+`).FindAllString(nextStep(report.Bug{Status: "OPEN", Waiting: waiting}), -1) {
			lab.Comment(sandbox.Approver, key, command)
		}
	}
	if ran := lab.QuickActions(); len(ran) > 0 || len(lab.Ticket(key).Comments) == 0 {
		t.Errorf("GitLab ran %v", ran)
	}
}
