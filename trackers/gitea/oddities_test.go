package gitea

import (
	"bytes"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/trackers"
)

// rewritten returns the real server's reply, with every match of pattern in its body replaced. It has
// the length of a reply that is over the client's limit if it holds the word HUGE.
func (s *site) rewritten(req *http.Request, pattern, replacement string) *http.Response {
	resp, err := http.DefaultTransport.RoundTrip(req)
	s.must(err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	s.must(err)
	changed := *resp
	changed.Body, changed.ContentLength = io.NopCloser(bytes.NewReader(regexp.MustCompile(pattern).ReplaceAll(body, []byte(replacement)))), -1
	if bytes.Contains(body, []byte("HUGE")) {
		changed.ContentLength = 33 << 20
	}
	return &changed
}

func (s *site) replacing(pattern, replacement string) {
	s.through(func(req *http.Request) *http.Response { return s.rewritten(req, pattern, replacement) })
}

func oddRepliesStopNothing(s *site) {
	ours := s.create(draft("security"))
	s.Comment(person, ours.Key, "/retest")
	s.File(person, s.repo, "Odd", "")
	for pattern, odd := range map[string]string{
		`"due_date":null`:         `"due_date":""`,
		`"assignees":null`:        `"assignees":{}`,
		`"visibility":"public"`:   `"visibility":0`,
		`"label":null`:            `"label":[]`,
		`"pull_request":null`:     `"pull_request":false`,
		`"has_issues":true`:       `"has_issues":true,"external_tracker":""`,
		`"title":"Odd"`:           `"title":7,"id":null`,
		`"title":"Odd","body":""`: `"body":[],"number":"2"`,
	} {
		s.replacing(pattern, odd)
		feed, events := s.feed(ours.Place), s.get(ours).Events
		if feed.Err != nil || feed.Changes[len(feed.Changes)-1].Marker != marker || len(events) != 2 || events[1].Text != "/retest" {
			s.Errorf("with %s: %+v, events %+v", odd, feed, events)
		}
		if problems := s.check().Problems; len(problems) != 0 {
			s.Errorf("with %s: %+v", odd, problems)
		}
	}
	s.replacing(`"number":1,`, `"number":"1",`)
	if got := s.feed(ours.Place); got.Err == nil {
		s.Errorf("our issue is left out of %+v", got)
	}
	s.replacing(`"updated_at":"[^"]*"`, `"updated_at":""`)
	if got := s.tryGet(ours); got.Err == nil && !got.Ticket.Events[1].Edited {
		s.Errorf("a comment that may have been edited is read as %+v", got.Ticket.Events[1])
	}
}

func hugeItemsStopNothing(s *site) {
	ours := s.create(draft())
	theirs := s.File(person, s.repo, "Huge", "HUGE")
	s.Comment(person, theirs, "HUGE")
	s.Comment(person, ours.Key, "HUGE")
	var linked trackers.Ref
	for range 6 {
		linked = trackers.Ref{Key: s.File(person, s.repo, "By hand", "")}
		s.Comment(person, ours.Key, "Short")
	}
	_, err := s.tracker.Comment(s.Context(), linked, text("Linked"), marker)
	s.must(err)
	s.Close(person, ours.Key, sandbox.Fixed)

	// Imitate a server that allows only pages of three.
	s.through(func(req *http.Request) *http.Response {
		if query := req.URL.Query(); query.Get("limit") == "50" {
			query.Set("limit", "3")
			req.URL.RawQuery = query.Encode()
		}
		return s.rewritten(req, `"max_response_items":50`, `"max_response_items":3`)
	})
	feed := s.feed(ours.Place)
	if feed.Err != nil || len(feed.Changes) != 7 || !feed.Changes[0].MarkedComments || feed.Changes[6].Marker != marker {
		s.Errorf("got %+v; want all but the huge issue", feed)
	}
	if events := s.get(ours).Events; len(events) != 7 || events[6].Kind != trackers.ClosedFixed {
		s.Errorf("got %+v; want six comments and the close", events)
	}
}

func readOnlyTokenFailsCheck(s *site) {
	s.tracker, _ = connect(s.T, s.URL, s.ScopedToken(sandbox.Bot, "read:user", "read:repository", "read:issue"), nil)
	s.wantProblem("lacks the scope write:issue")
	if failure := s.failure(s.tryCreate(draft()).Err); failure.Credential || !strings.Contains(failure.Remedy, "write:issue") {
		s.Errorf("got %#v", failure)
	}
	s.tracker, _ = connect(s.T, s.URL, s.Token(sandbox.Bot), nil)
	if problems := s.check().Problems; len(problems) != 0 {
		s.Errorf("with the scope: %+v", problems)
	}
	s.create(draft())
}

func aRefusalOfOneRequestIsNoDeadToken(s *site) {
	ref := s.create(draft())
	for body, remedy := range map[string]string{`{"message":"no"}`: "write access", "<html>": "firewall or proxy"} {
		s.answering(http.MethodPost, "/comments", http.StatusUnauthorized, body)
		_, err := s.tracker.Comment(s.Context(), ref, text("Update"), marker)
		if failure := s.failure(err); failure.Credential || !strings.Contains(failure.Remedy, remedy) {
			s.Errorf("%s: got %#v", body, failure)
		}
	}
	s.Call(admin, http.MethodPatch, "/repos/"+s.repo, object{"has_issues": false}, nil)
	if got := s.tryGet(ref); got.Gone || !strings.Contains(s.failure(got.Err).Remedy, "switch on") {
		s.Errorf("with issues switched off: %+v", got)
	}
	s.Call(admin, http.MethodPatch, "/repos/"+s.repo, object{"has_issues": true}, nil)
	s.get(ref)
}

func TestACommentStampedAcrossTwoSecondsIsNotEdited(t *testing.T) {
	posted := time.Date(2031, time.March, 9, 12, 0, 0, 0, time.UTC)
	after := func(seconds int) trackers.Time {
		return trackers.Time{Time: posted.Add(time.Duration(seconds) * time.Second)}
	}
	for _, c := range []struct {
		comment, issue int // seconds from posting to their updated_at
		edited         bool
	}{{0, 0, false}, {1, 1, false}, {1, 60, false}, {1, 0, true}, {2, 2, true}} {
		comment := entry{Type: "comment", Body: "/retest", Created: after(0), Updated: after(c.comment)}
		if got := events(issue{Updated: after(c.issue)}, []entry{comment}, options{}); got[0].Edited != c.edited {
			t.Errorf("%+v: got %+v", c, got)
		}
	}
}
