package jira

import (
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/openapi"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/trackertest"
)

// apiRoot matches what the description spells differently: it is of version 3, on the site itself.
// The account alone is read with version 2, since it tells which Jira this is.
var apiRoot = regexp.MustCompile(`^(?:/ex/jira/[^/]+)?/rest/api/(?:3|2(/myself)$)`)

// misdescribed matches what Jira is known to send or to take, although its description says otherwise.
var misdescribed = regexp.MustCompile(strings.Join([]string{
	`: reply 20.: \S*/(created|updated): string doesn't match the format "date-time"`,   // its offsets have no colon
	`: reply 200: \S*/(fields/\w+|items/\*/(from|to)(String)?): Value is not nullable$`, // what is empty is null
	`: reply 200: \S*/changelog: doesn't match all schemas from "allOf"$`,               // both of those; the paged changelog is judged in detail
	`: request: /fields/duedate: Value is not nullable$`,                                // null clears a field, whose value the description leaves untyped
	`: reply 204: response header Content-Type has unexpected value: ""$`,               // the description gives a 204 a body
	`/issueLink: reply 201: response header Content-Type has unexpected value: ""$`,     // and a new link too
}, "|"))

func TestRequestsAndRepliesFitAtlassiansDescription(t *testing.T) {
	file := os.Getenv("JIRA_OPENAPI")
	if file == "" {
		t.Skip("set JIRA_OPENAPI to a copy of Atlassian's OpenAPI description of Jira Cloud, version 3")
	}
	document, err := openapi.Load(file)
	if err != nil {
		t.Fatal(err)
	}
	judge := &openapi.Judge{Document: document, Path: func(path string) string { return apiRoot.ReplaceAllString(path, "/rest/api/3$1") }}
	judged := func(s *site) *site {
		s.gate = sandbox.NewGate(judge.Wrap(s.sim))
		s.restart()
		return s
	}
	trackertest.Run(t, func(t *testing.T) trackertest.Fixture {
		return fixture(judged(newSite(t, jirasim.Options{}, jirasim.Standard("SEC"), jirasim.Standard("OPS"))))
	})
	useWhatTheContractDoesNot(judged(newSite(t, jirasim.Options{
		CloudID: "c-1", PageSize: 5, AppFields: true, TransitionsNeedComment: true, ResendRequired: true, EditNeedsFields: true,
	}, closeScreenProject())))

	for _, complaint := range slices.DeleteFunc(judge.Complaints(), misdescribed.MatchString) {
		t.Error(complaint)
	}
	if got := judge.Operations(); len(got) != 26 {
		t.Errorf("%d of the adapter's 26 operations were judged: %q", len(got), got)
	}
}

// useWhatTheContractDoesNot makes the requests, and draws the replies, that the shared suite has no reason to.
func useWhatTheContractDoesNot(s *site) {
	s.throughGateway()
	*s.opts = options{IssueType: "Epic"}
	epic := s.create(draft(0))
	*s.opts = options{Parent: epic.Key, SecurityLevel: "Security Team", Components: []string{"Backend"}, Fields: map[string]any{
		"Team": "Payments", "Account": uint64(9), "fixVersions": "1.0", "Category": "Web > XSS", "Notes": "A note", "Colour": "red",
	}}
	all := drafts(12)
	all[0].Assignee, all[0].Due, all[1].Assignee = engineer, time.Date(2031, 3, 9, 0, 0, 0, 0, time.UTC), "nobody"
	ticket := s.create(all...)
	s.wantText(s.problems(all[:2]...), "warning [assignee]")
	for i := range 6 {
		s.sim.Comment(engineer, ticket.Key, "Hello")
		s.sim.AddLabel(engineer, ticket.Key, "l"+strconv.Itoa(i))
	}
	s.must(s.setState(ticket, trackers.Done))
	s.must(s.setState(ticket, trackers.Open))
	s.must(s.poll(ticket.Place, time.Time{}).Err)

	s.sim.Set(func(o *jirasim.Options) { o.GroupsNeedAdmin = true })
	_, groupErr := s.groups().CheckGroup(s.Context(), s.sim.SetGroup("", "Security Leads", engineer))
	s.must(groupErr)

	clear(s.memory)
	s.throughGateway()
	s.rewriteReplies(`"editmeta":`, `"unknown":`) // so that the edit screen is asked for alone
	_, err := s.Edit(s.Context(), s.ref(ticket), trackers.Edit{Content: draft(7).Content, Fields: []trackers.Field{trackers.Title, trackers.Due}, AddLabels: []string{"x"}})
	s.must(err)
	s.get(ticket)
}
