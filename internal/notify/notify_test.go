package notify

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
	"github.com/findingsync/findingsync/trackers"
)

const (
	hostile   = "<!channel> <@U024BE7LH> <https://evil.example|click> [a](https://evil.example) {{DATE(2026-01-01T00:00:00Z)}}\r\nBcc: x@evil.example\u202e"
	ticketURL = "https://tracker.example/browse/SEC-1"
	hookKey   = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"
)

func value(text string) trackers.Secret { return func() (string, error) { return text, nil } }

func item(event model.News, title string) Item {
	return Item{Event: event, Bug: report.Bug{
		ID: "f-1", Title: title, Severity: "critical", Project: "Storefront", Due: new("2026-03-09"), Tickets: []report.Placed{{Ticket: report.Ticket{Key: "SEC-1", URL: ticketURL}}},
	}}
}

func newBug(title string) Message {
	return Message{ID: "msg_1", Type: model.NewsNewBug, At: time.Now(), Items: []Item{item(model.NewsNewBug, title)}}
}

// largest is a summary with as many events as one lists, whose titles grow most when they are escaped.
func largest() Message {
	m := Message{ID: "msg_2", Type: model.NewsSummary, Counts: map[model.News]int{}}
	for _, event := range model.NewsEvents {
		for range ListedPerKind {
			m.Items, m.Counts[event] = append(m.Items, item(event, strings.Repeat(`"&😀`, 400))), 1000
		}
	}
	return m
}

func wantParts(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func wantNone(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("%q is in:\n%s", part, text)
		}
	}
}

func wantFailure(t *testing.T, err error, fault Fault, words string) *Error {
	t.Helper()
	failure, ok := errors.AsType[*Error](err)
	if !ok || failure.Fault != fault || failure.Remedy == "" || !strings.Contains(failure.Error(), words) {
		t.Fatalf("the error is %#v, want fault %d and %q", err, fault, words)
	}
	wantNone(t, failure.Error(), "127.0.0.1", "canary", "acme.example")
	return failure
}

func freeAddress(t *testing.T) string {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

func overHTTP(kind, address string) Channel {
	s := Settings{Type: kind, URL: value(address + "/canary?sig=canary")}
	if kind == Webhook {
		s.Secret = value(hookKey)
	}
	return Open(s)
}

func TestEachReplyIsJudgedAndNoErrorHasTheAddress(t *testing.T) {
	var requests, status atomic.Int64
	handler := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		requests.Add(1)
		w.Header().Set("Location", "/elsewhere")
		w.Header().Set("Retry-After", "30")
		w.WriteHeader(int(status.Load()))
		fmt.Fprint(w, "cannot POST ", r.Host, r.URL)
	})
	server, untrusted := httptest.NewServer(handler), httptest.NewTLSServer(handler)
	defer server.Close()
	defer untrusted.Close()
	for _, kind := range []string{"slack", "teams", "ntfy", Webhook} {
		for code, fault := range map[int]Fault{307: Lasting, 400: Refused, 403: Lasting, 410: Lasting, 413: Refused, 429: Passing, 503: Passing} {
			status.Store(int64(code))
			failure := wantFailure(t, overHTTP(kind, server.URL).Send(t.Context(), newBug("")), fault, fmt.Sprint(code))
			if n := requests.Swap(0); n != 1 || failure.RetryAfter != 30*time.Second {
				t.Errorf("%s, %d: %d requests, and a pause of %v", kind, code, n, failure.RetryAfter)
			}
		}
		for address, want := range map[string]Error{
			"http://" + freeAddress(t): {Detail: "connection refused"},
			untrusted.URL:              {Fault: Lasting, Detail: "ca_file"},
			strings.Replace(server.URL, "http", "https", 1): {Fault: Lasting, Detail: "scheme and port"},
		} {
			_ = wantFailure(t, overHTTP(kind, address).Send(t.Context(), newBug("")), want.Fault, want.Detail)
			_, err := overHTTP(kind, address).Check(t.Context())
			_ = wantFailure(t, err, want.Fault, want.Detail)
		}
		if _, err := overHTTP(kind, server.URL).Check(t.Context()); err != nil || requests.Load() > 0 {
			t.Errorf("%s: the check made %d requests: %v", kind, requests.Load(), err)
		}
	}
}

func TestOthersWordsStayInertInEveryChannelForPeople(t *testing.T) {
	bodies := make(chan string, 1)
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- string(body)
	}))
	defer server.Close()
	m := newBug(hostile)
	b := &m.Items[0].Bug
	b.Project = hostile
	b.Tickets = append(b.Tickets, report.Placed{Ticket: report.Ticket{Key: "<!here>", URL: "javascript:alert(1)"}}, report.Placed{Ticket: report.Ticket{Key: "X", URL: "https://evil.example/><!here"}})
	for _, kind := range []string{"slack", "teams", "ntfy"} {
		if err := overHTTP(kind, server.URL).Send(t.Context(), m); err != nil {
			t.Fatal(err)
		}
		body := <-bodies
		wantParts(t, body, "New bug (critical)", "due 2026-03-09", ticketURL, "channel", "close its ticket")
		wantNone(t, body, "https://evil.example", "javascript:", "{{DATE", `\r`, "\u202e")
		if kind == "slack" {
			wantNone(t, body, "<!", "<@")
			wantParts(t, body, `"unfurl_links":false`, `"unfurl_media":false`)
		}
	}
}

func TestEveryEventHasWords(t *testing.T) {
	for _, event := range model.NewsEvents {
		if w := wording[event]; w.one == "" || w.many == "" || w.counted == "" || w.next == "" {
			t.Errorf("%s has %+v", event, w)
		}
	}
}

func TestASubjectSaysWhatTheMessageIsAbout(t *testing.T) {
	unrouted := newBug("canary")
	unrouted.Items[0].Bug.Tickets, unrouted.Items[0].Bug.Project = nil, "two\r\nlines"
	counts := map[model.News]int{model.NewsOverdue: 2, model.NewsNewBug: 40}
	for want, m := range map[string]Message{
		"New bug (critical): SEC-1 in Storefront":         newBug("canary"),
		"New bug (critical): bug f-1 in two lines":        unrouted,
		"Security bugs: 40 new, 2 overdue":                {Type: model.NewsSummary, Counts: counts},
		"Security digest: 40 new, 2 overdue":              {Type: model.NewsDigest, Counts: counts},
		"findingsync needs attention: ticket unreachable": {Type: model.NewsAttention, Items: []Item{{Event: model.NewsAttention, Reason: "ticket_unreachable"}}},
	} {
		if got := compose(m, ListedPerKind).subject(); got != want {
			t.Errorf("the subject is %q, want %q", got, want)
		}
	}
}

func TestAnImportShowsWhatIsOverdueAlready(t *testing.T) {
	late := item(model.NewsNewBug, "")
	late.Bug.Overdue = true
	m := Message{Type: model.NewsImport, Items: []Item{late}, Counts: map[model.News]int{model.NewsNewBug: 1}}
	wantParts(t, compose(m, ListedPerKind).plain(), "Bugs filed: 1", "was due 2026-03-09")
}

func TestARotatedAddressIsUsedAtOnceAndAnUnfitOneIsNot(t *testing.T) {
	var address string
	channel := Open(Settings{Type: "slack", URL: func() (string, error) { return address, nil }})
	for i := range 2 {
		var got atomic.Bool
		server := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { got.Store(true) }))
		defer server.Close()
		address = server.URL
		if err := channel.Send(t.Context(), newBug("")); err != nil || !got.Load() {
			t.Errorf("server %d has got nothing: %v", i, err)
		}
	}
	address = "canary"
	_ = wantFailure(t, channel.Send(t.Context(), newBug("")), Lasting, "url is not a usable address")
}

// A message does not know its tickets' trackers, so it names only commands that all of them let through.
func TestNoMessageNamesACommandThatGitLabSwallows(t *testing.T) {
	lab := gitlabsim.New(gitlabsim.Options{})
	lab.AddPlace("acme/shop")
	key := lab.File(sandbox.Engineer, "acme/shop", "Injection", "")
	for _, words := range wording {
		for _, command := range regexp.MustCompile(`/[a-z-]+`).FindAllString(words.next, -1) {
			lab.Comment(sandbox.Approver, key, command)
		}
	}
	if ran := lab.QuickActions(); len(ran) > 0 || len(lab.Ticket(key).Comments) == 0 {
		t.Errorf("GitLab ran %v", ran)
	}
}
