package gitea

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

func (s *site) wantCloses(ref trackers.Ref, state trackers.State, want ...trackers.EventKind) {
	s.Helper()
	ticket := s.get(ref)
	var got []trackers.EventKind
	for _, e := range ticket.Events {
		if e.Kind != trackers.Labeled && e.Kind != trackers.Unlabeled {
			got = append(got, e.Kind)
		}
	}
	if ticket.State != state || !slices.Equal(got, want) {
		s.Errorf("the ticket is %s after %v; want %s after %v", ticket.State, got, state, want)
	}
}

func (s *site) setState(ref trackers.Ref, state trackers.State, wantLabels ...string) {
	s.Helper()
	ticket, err := s.tracker.SetState(s.Context(), ref, state)
	s.must(err)
	if !slices.Equal(ticket.Labels, wantLabels) {
		s.Errorf("SetState(%s) left the labels %q; want %q", state, ticket.Labels, wantLabels)
	}
}

func labelsGiveTheCloseReason(s *site) {
	ref := s.create(draft())
	s.Close(person, ref.Key, sandbox.Fixed)
	s.AddLabel(person, ref.Key, "Reviewed/Won't Fix")
	s.AddLabel(person, ref.Key, "invalid")
	s.RemoveLabel(person, ref.Key, "Reviewed/Won't Fix")
	s.wantCloses(ref, trackers.NotPlanned, trackers.ClosedFixed, trackers.ClosedNotPlanned)
	s.RemoveLabel(person, ref.Key, "invalid")
	s.AddLabel(person, ref.Key, "rejected")
	s.wantCloses(ref, trackers.Done, trackers.ClosedFixed, trackers.ClosedNotPlanned, trackers.ClosedFixed)

	s.options.NotPlannedLabels = []string{"rejected"}
	s.wantCloses(ref, trackers.NotPlanned, trackers.ClosedFixed, trackers.ClosedNotPlanned)
	s.setState(s.create(draft()), trackers.Duplicate, "rejected")
}

func onlyOurReasonIsTakenOff(s *site) {
	ref := s.create(draft("security"))
	s.setState(ref, trackers.Duplicate, "duplicate", "security")
	s.setState(ref, trackers.Done, "security")
	s.setState(ref, trackers.NotPlanned, "security", "wontfix")
	s.AddLabel(person, ref.Key, "invalid")
	s.setState(ref, trackers.Open, "invalid", "security")
	s.wantCloses(ref, trackers.Open, trackers.ClosedNotPlanned, trackers.ClosedFixed, trackers.ClosedNotPlanned, trackers.Reopened)
}

func optionalValues(s *site) {
	s.Token(person)
	s.options.Milestone = "2031"
	d := draft("severity:critical")
	d.Assignee, d.Due = person, time.Date(2031, 3, 9, 0, 0, 0, 0, time.UTC)
	if problems := s.check(d, trackers.Draft{Assignee: "nobody"}).Problems; len(problems) != 2 ||
		problems[0].Key != "assignee" || problems[1].Key != "milestone" || !problems[0].Warning || !problems[1].Warning {
		s.Errorf("problems = %+v; want warnings of the assignee and the milestone", problems)
	}
	if result := s.tryCreate(d); result.Err != nil || len(result.Warnings) != 1 {
		s.Errorf("without the milestone: %+v", result)
	}

	s.Call(admin, http.MethodPost, "/repos/"+s.repo+"/milestones", object{"title": "2031"}, nil)
	ref := s.create(d)
	var stored struct {
		Milestone struct{ Title string }
		Labels    []struct{ Color string }
	}
	s.Call(admin, http.MethodGet, "/repos/"+s.repo+"/issues/2", nil, &stored)
	if seen := s.Ticket(ref.Key); seen.Assignee != person || seen.Due != "2031-03-09" || fmt.Sprint(stored) != "{{2031} [{8b0000}]}" {
		s.Errorf("stored %+v and %+v", seen, stored)
	}
	for _, due := range []time.Time{d.Due.AddDate(0, 0, 1), {}} {
		d.Due = due
		ticket, err := s.tracker.Edit(s.Context(), ref, trackers.Edit{Content: d.Content, Fields: []trackers.Field{trackers.Due}})
		if err != nil || s.Ticket(ref.Key).Due != wantedDue(due) || !slices.Contains(ticket.Sealed, trackers.Due) {
			s.Errorf("after setting the due date to %v: %+v, %v", due, ticket, err)
		}
	}
}

func exposure(s *site) {
	s.repo = "open/shop"
	s.AddPlace(s.repo)
	s.Call(admin, http.MethodPatch, "/repos/"+s.repo, object{"private": false}, nil)
	for _, c := range [][2]string{{"public", "public"}, {"limited", "internal"}, {"private", "internal"}} {
		s.Call(admin, http.MethodPatch, "/orgs/open", object{"visibility": c[0]}, nil)
		if got := s.check().Exposure; got != c[1] {
			s.Errorf("in a %s organisation, exposure = %q; want %q", c[0], got, c[1])
		}
	}
}

func (s *site) wantProblem(words string) {
	s.Helper()
	if p := s.check().Problems; len(p) != 1 || p[0].Warning || p[0].Remedy == "" || !strings.Contains(p[0].What, words) {
		s.Errorf("problems = %+v; want one that says %q", p, words)
	}
}

func checkNamesWhatIsWrong(s *site) {
	s.Call(admin, http.MethodPatch, "/repos/"+s.repo, object{"has_issues": false}, nil)
	s.wantProblem("no issues")
	s.Call(admin, http.MethodPatch, "/repos/"+s.repo, object{"has_issues": true, "archived": true}, nil)
	s.wantProblem("archived")
	if failure := s.failure(s.tryCreate(draft()).Err); failure.Kind != trackers.Refused || !strings.Contains(failure.Remedy, "unarchive") {
		s.Errorf("in an archived repository: %#v", failure)
	}
	s.Call(admin, http.MethodPatch, "/repos/"+s.repo, object{"archived": false}, nil)

	s.tracker, _ = connect(s.T, s.URL, s.ScopedToken(sandbox.Bot, "read:user", "read:repository"), nil)
	s.wantProblem("lacks the scope read:issue")
	s.tracker, _ = connect(s.T, s.URL, s.ScopedToken(sandbox.Bot, "read:user", "write:issue"), nil)
	s.wantProblem("lacks the scope read:repository")
	for _, c := range [][3]string{
		{s.URL, s.ScopedToken(sandbox.Bot, "write:issue"), "lacks the scope read:user"},
		{s.URL + "/wrong/path", s.Token(sandbox.Bot), "no Gitea API"},
	} {
		s.tracker, _ = connect(s.T, c[0], c[1], nil)
		if _, err := s.tracker.Check(s.Context(), trackers.Probe{}); !strings.Contains(s.failure(err).Detail, c[2]) {
			s.Errorf("got %v; want %q", err, c[2])
		}
	}
}

func readOnlyAccount(s *site) {
	s.repo = admin + "/readable"
	s.Call(admin, http.MethodPost, "/user/repos", object{"name": "readable", "private": true}, nil)
	s.Call(admin, http.MethodPut, "/repos/"+s.repo+"/collaborators/"+sandbox.Bot, object{"permission": "read"}, nil)
	s.wantProblem("can only read")
	if result := s.tryCreate(draft("security")); result.Err != nil || len(result.Warnings) != 1 || result.Ticket.Marker != marker {
		s.Errorf("got %+v; want the ticket and a warning", result)
	}
}

func renamedRepository(s *site) {
	ref := s.create(draft())
	s.Call(admin, http.MethodPatch, "/repos/"+s.repo, object{"name": "renamed"}, nil)
	if got := s.check().Place; got.Name != "acme/renamed" || s.get(ref).Key != "acme/renamed#1" {
		s.Errorf("under its old name, the repository is %+v", got)
	}
	s.setState(ref, trackers.Done)

	s.AddPlace(s.repo)
	stranger := s.File(person, s.repo, "Same key", "")
	_, err := s.tracker.Comment(s.Context(), ref, text("Evidence"), marker)
	s.must(err)
	if got := s.Ticket("acme/renamed#1"); got.Closed != sandbox.Fixed || len(got.Comments) != 1 || len(s.Ticket(stranger).Comments) != 0 {
		s.Errorf("after another repository took the name: %+v", got)
	}
	if got := s.feed(ref.Place); len(got.Changes) != 1 || got.Changes[0].ID != ref.ID {
		s.Errorf("the feed = %+v", got)
	}
	s.Call(admin, http.MethodDelete, "/repos/acme/renamed", nil, nil)
	if got := s.tryGet(ref); !got.Gone {
		s.Errorf("in a deleted repository: %+v", got)
	}
}

// renderedHTML returns the HTML that Gitea's own renderer makes of a body.
func (s *site) renderedHTML(body string) string {
	s.Helper()
	c := client{Client: rest.Client{HTTP: http.DefaultClient}, api: s.URL + apiPath, token: func() (string, error) { return s.Token(admin), nil }}
	req, err := c.request("draw", http.MethodPost, "/markup", object{"Mode": "comment", "Context": "/" + s.repo, "Text": body})
	s.must(err)
	page, err := c.Send(s.Context(), req)
	s.must(err)
	return string(page.Body)
}

func textIsInert(s *site) {
	target := s.File(person, s.repo, "Target", "")
	attacks := []string{
		"@" + person, "#1", "!1", target, s.URL + "/" + s.repo + "/issues/1", "fixes #1", "a@b.example", "www.evil.example",
		"[x](https://evil.example)", "![x](x.png)", "[[x|y.png]]", "<video src=x>", "<!--", "$a$", "$$\na\n$$", `\(a\)`, "[a]", "\\[\na\n\\]",
		":smile:", "[ ] task", "[!NOTE]\nx", "x {#id}", "a\n: b", "[^1]\n[^1]: x", "```mermaid\na\n```", "---\na: b\n---", "`|\\|",
	}
	var doc trackers.Document
	for _, attack := range attacks {
		spans := []trackers.Span{{Text: attack}}
		plain := []trackers.Block{{Spans: spans}}
		doc = append(doc, trackers.Section{
			plain[0], {Kind: trackers.Heading, Level: 2, Spans: spans}, {Kind: trackers.Quote, Blocks: plain},
			{Kind: trackers.List, Items: [][]trackers.Block{plain}}, {Kind: trackers.Table, Rows: [][]trackers.Cell{{spans}, {spans}}},
			{Spans: []trackers.Span{{Text: attack, Bold: true}, {Text: attack, Code: true}}},
			{Kind: trackers.Code, Text: attack, Language: "mermaid"},
		})
	}
	d := draft()
	d.Title, d.Body = strings.Join(attacks[:6], " "), doc
	ref := s.create(d)

	live := regexp.MustCompile(`<(a|img|video|input|details|dl|sup)\b|class="[^"]*(math|mermaid|emoji|attention)|id="user-content-id"|findingsync/`)
	page := s.renderedHTML(s.Ticket(ref.Key).Body)
	if at := live.FindStringIndex(page); at != nil || strings.Count(page, "<table") != len(attacks) {
		s.Errorf("Gitea drew something live at %v in\n%s", at, page)
	}
	references := func() int {
		var entries []entry
		s.Call(admin, http.MethodGet, "/repos/"+s.repo+"/issues/1/timeline", nil, &entries)
		return len(entries)
	}
	var mentions []issue
	s.Call(admin, http.MethodGet, "/repos/"+s.repo+"/issues?mentioned_by="+person, nil, &mentions)
	if references() != 0 || len(mentions) != 0 {
		s.Errorf("the ticket made %d references and %d mentions", references(), len(mentions))
	}
	// The same words from a person do become markup, which shows that the checks above can fail.
	s.File(person, s.repo, "Raw", "see #1")
	if references() != 1 || !live.MatchString(s.renderedHTML("#1")) {
		s.Error("a person's reference is not live")
	}
}

// unicodeArrivesIntact shifts wide characters across the edges of Gitea's read buffers.
func unicodeArrivesIntact(s *site) {
	ref := s.create(draft())
	var sent []string
	for shift := range 24 {
		words := strings.Repeat("a", shift) + strings.Repeat("漏🔥é", 600)
		_, err := s.tracker.Comment(s.Context(), ref, text(words), "")
		s.must(err)
		sent = append(sent, words)
	}
	for shift, comment := range s.Ticket(ref.Key).Comments {
		if comment.Body != sent[shift] {
			s.Errorf("shifted by %d, %d bytes were stored as %d others", shift, len(sent[shift]), len(comment.Body))
		}
	}
}
