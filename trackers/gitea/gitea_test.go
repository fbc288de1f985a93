package gitea

import (
	"errors"
	"fmt"
	"net/http"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/giteaserver"
	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/trackertest"
)

const (
	admin  = giteaserver.Admin
	person = sandbox.Engineer
	marker = "findingsync/1 test n=1"
)

type object = map[string]any

// TestRealGitea has every test that needs the server, which takes seconds to start.
func TestRealGitea(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a Gitea server")
	}
	server := giteaserver.Start(t)
	places := 0
	fresh := func(t *testing.T) *site {
		places++
		s := &site{T: t, Server: server, repo: fmt.Sprintf("acme/shop-%d", places)}
		server.AddPlace(s.repo)
		s.tracker, s.traits = connect(t, server.URL+"/api/v1", server.Token(sandbox.Bot), nil)
		return s
	}
	t.Run("Contract", func(t *testing.T) {
		trackertest.Run(t, func(t *testing.T) trackertest.Fixture { return fresh(t).fixture() })
	})
	for _, test := range []struct {
		name string
		run  func(*site)
	}{
		{"LabelsSayWhyAnIssueWasClosed", labelsGiveTheCloseReason},
		{"OnlyOurReasonIsTakenOff", onlyOurReasonIsTakenOff},
		{"OptionalValues", optionalValues},
		{"Exposure", exposure},
		{"CheckNamesWhatIsWrong", checkNamesWhatIsWrong},
		{"ReadOnlyAccount", readOnlyAccount},
		{"RenamedRepository", renamedRepository},
		{"TextIsInert", textIsInert},
		{"UnicodeArrivesIntact", unicodeArrivesIntact},
		{"FailuresAreClassified", failuresAreClassified},
		{"ListsAreWholeOrFail", listsAreWholeOrFail},
		{"AnImportIsListedOnce", anImportIsListedOnce},
		{"OddRepliesStopNothing", oddRepliesStopNothing},
		{"HugeItemsStopNothing", hugeItemsStopNothing},
		{"ReadOnlyTokenFailsCheck", readOnlyTokenFailsCheck},
		{"ARefusalOfOneRequestIsNoDeadToken", aRefusalOfOneRequestIsNoDeadToken},
		{"TeamsNeedAScopeAndAMembership", teamsNeedAScopeAndAMembership},
		{"MentionsNotify", mentionsNotify},
	} {
		t.Run(test.name, func(t *testing.T) { test.run(fresh(t)) })
	}
}

// connect opens the adapter. Requests pass through base, unless that is nil.
func connect(t *testing.T, url, token string, base http.RoundTripper) (trackers.Tracker, trackers.Traits) {
	t.Helper()
	opened, traits, err := Adapter().Open(trackers.Connection{
		URL:      url,
		Settings: &settings{Token: func() (string, error) { return token, nil }},
		Client: func(root string) (*http.Client, error) {
			return transport.New(transport.Options{Root: root, Base: base})
		},
	})
	if err != nil {
		t.Fatal(err)
	}
	return opened, traits
}

// site is one test's repository. Its helpers stop the test on an error.
type site struct {
	*testing.T
	*giteaserver.Server
	repo    string
	options options
	tracker trackers.Tracker
	traits  trackers.Traits
}

func (s *site) fixture() trackertest.Fixture {
	wrong, _ := connect(s.T, s.URL, "0123456789012345678901234567890123456789", nil)
	closures := map[trackers.State]sandbox.Closure{trackers.Done: sandbox.Fixed, trackers.NotPlanned: sandbox.NotPlanned}
	return trackertest.Fixture{
		Tracker: s.tracker, Traits: s.traits, Destination: trackers.Destination{Name: s.repo},
		Missing: "acme/missing", WrongCredential: wrong, Person: person,
		File:        func(title, body string) string { return s.File(person, s.repo, title, body) },
		Close:       func(key string, as trackers.State) { s.Close(person, key, closures[as]) },
		Reopen:      func(key string) { s.Reopen(person, key) },
		Comment:     func(key, text string) string { return s.Comment(person, key, text) },
		EditComment: func(key, id, text string) { s.EditComment(person, key, id, text) },
		SetTitle:    func(key, title string) { s.SetTitle(person, key, title) },
		AppendBody:  func(key, text string) { s.AppendBody(person, key, text) },
		AddLabel:    func(key, label string) { s.AddLabel(person, key, label) },
		RemoveLabel: func(key, label string) { s.RemoveLabel(person, key, label) },
		Delete:      s.Delete,
		Webhook:     s.subscribe,
		Clone:       func(key string) string { return s.Clone(person, key) },

		SetGroup:         s.team,
		Mentions:         func(key string) []string { return sandbox.LastMentions(s.Server, key) },
		CommentAsVisitor: func(key, text string) { s.Comment(sandbox.Visitor, key, text) },
	}
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func text(words string) trackers.Document {
	return trackers.Document{{{Spans: []trackers.Span{{Text: words}}}}}
}

func draft(labels ...string) trackers.Draft {
	return trackers.Draft{Content: trackers.Content{Title: "Finding", Body: text("Description"), Marker: marker}, Labels: labels}
}

func (s *site) destination() *trackers.Destination {
	return &trackers.Destination{Name: s.repo, Options: &s.options}
}

func (s *site) tryCreate(d trackers.Draft) trackers.Result {
	results, err := s.tracker.Create(s.Context(), *s.destination(), []trackers.Draft{d})
	if err != nil {
		return trackers.Result{Err: err}
	}
	return results[0]
}

func (s *site) create(d trackers.Draft) trackers.Ref {
	s.Helper()
	result := s.tryCreate(d)
	s.must(result.Err)
	return trackers.Ref{ID: result.Ticket.ID, Key: result.Ticket.Key, Place: result.Ticket.Place, Options: &s.options}
}

func (s *site) tryGet(ref trackers.Ref) trackers.Result {
	s.Helper()
	results, err := s.tracker.Get(s.Context(), []trackers.Ref{ref})
	s.must(err)
	return results[0]
}

func (s *site) get(ref trackers.Ref) trackers.Ticket {
	s.Helper()
	result := s.tryGet(ref)
	s.must(result.Err)
	return result.Ticket
}

func (s *site) feed(place trackers.Place) trackers.FeedResult {
	s.Helper()
	results, err := s.tracker.Changes(s.Context(), []trackers.Feed{{Place: place}})
	s.must(err)
	return results[0]
}

func (s *site) check(sample ...trackers.Draft) trackers.Report {
	s.Helper()
	report, err := s.tracker.Check(s.Context(), trackers.Probe{Destination: s.destination(), Deep: true, Sample: sample})
	s.must(err)
	return report
}

func (s *site) failure(err error) *trackers.Error {
	s.Helper()
	failure, ok := errors.AsType[*trackers.Error](err)
	if !ok {
		s.Fatalf("got %v, want a classified failure", err)
	}
	return failure
}

func TestPlace(t *testing.T) {
	for into, want := range map[string]string{
		"Acme/Shop": "acme/shop", " acme/shop.git/": "acme/shop", "acme/.profile": "acme/.profile",
		"acme": "", "acme/..": "", "a/b/c": "", "acme/shop?x": "", "https://git.example/acme/shop": "",
	} {
		if got, err := Adapter().Place(into); got != want || (err != nil) != (want == "") {
			t.Errorf("Place(%q) = %q, %v; want %q", into, got, err, want)
		}
	}
}

func TestLocate(t *testing.T) {
	_, traits := connect(t, "http://127.0.0.1:1/git/api/v1", "unused", nil)
	for pasted, want := range map[string]string{
		" acme/shop#7\n": "acme/shop#7",
		"http://127.0.0.1:1/git/acme/shop/issues/7/?a=b#issuecomment-3": "acme/shop#7",
		"http://127.0.0.1:1/git/acme/shop/pulls/7":                      "",
		"http://127.0.0.1:1/acme/shop/issues/7":                         "",
		"http://127.0.0.1:2/git/acme/shop/issues/7":                     "",
		"../..#7":     "",
		"acme/shop#0": "",
	} {
		if ref, ok := traits.Locate(pasted); ref.Key != want || ok != (want != "") {
			t.Errorf("Locate(%q) = %+v, %t; want %q", pasted, ref, ok, want)
		}
	}
}

func TestValidate(t *testing.T) {
	for key, problems := range map[string][]trackers.Problem{
		"token":              (&settings{}).Validate(),
		"not_planned_labels": (&options{NotPlannedLabels: []string{"wontfix", " "}}).Validate(),
	} {
		if len(problems) != 1 || problems[0].Key != key || problems[0].Remedy == "" {
			t.Errorf("%s: got %+v", key, problems)
		}
	}
}
