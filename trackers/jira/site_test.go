package jira

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/trackers"
)

const siteHost, gatewayHost = "127.0.0.1:8001", "127.0.0.1:8002"

type memory map[string]string

func (m memory) Recall(key string) string   { return m[key] }
func (m memory) Remember(key, value string) { m[key] = value }

// site is a simulated Jira with the project SEC, and a tracker opened on it.
type site struct {
	*testing.T
	trackers.Tracker
	sim    *jirasim.Server
	gate   *sandbox.Gate
	opt    jirasim.Options
	memory memory
	traits trackers.Traits
	into   trackers.Destination
	opts   *options
}

func newSite(t *testing.T, opt jirasim.Options, projects ...jirasim.Project) *site {
	t.Helper()
	s := &site{T: t, sim: jirasim.New(opt), opt: opt, memory: memory{}, opts: new(options)}
	if len(projects) == 0 {
		projects = []jirasim.Project{jirasim.Standard("SEC")}
	}
	for _, p := range projects {
		s.sim.AddProject(p)
	}
	s.gate = sandbox.NewGate(s.sim)
	s.into = trackers.Destination{Name: projects[0].Key, Options: s.opts}
	s.restart()
	return s
}

// eachDialect runs a test on Cloud, and on Data Center under a context path.
func eachDialect(t *testing.T, opt jirasim.Options, test func(*site), projects ...jirasim.Project) {
	t.Helper()
	t.Run("Cloud", func(t *testing.T) { test(newSite(t, opt, projects...)) })
	opt.DataCenter, opt.ContextPath = true, "/jira"
	t.Run("DataCenter", func(t *testing.T) { test(newSite(t, opt, projects...)) })
}

func (s *site) settings(token string) *settings {
	keys := &settings{Token: func() (string, error) { return token, nil }}
	if !s.opt.DataCenter {
		keys.User = sandbox.Bot + "@sandbox.example"
	}
	return keys
}

func (s *site) open(keys *settings, kept memory) trackers.Tracker {
	s.Helper()
	tracker, traits, err := Adapter().Open(trackers.Connection{
		URL: "http://" + siteHost + s.opt.ContextPath, Settings: keys, Memory: kept,
		Client: func(root string) (*http.Client, error) {
			return transport.New(transport.Options{Root: root, Base: sandbox.Network{siteHost: s.gate, gatewayHost: s.gate}})
		},
	})
	s.must(err)
	s.traits = traits
	return tracker
}

// restart opens the tracker again with the same Memory, as a new process would.
func (s *site) restart() { s.Tracker = s.open(s.settings(sandbox.Token(sandbox.Bot)), s.memory) }

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func draft(n int) trackers.Draft {
	return trackers.Draft{
		Content: trackers.Content{Title: fmt.Sprintf("Finding %d", n), Body: prose("Details"), Marker: fmt.Sprintf("findingsync/1 f=f-%d", n), Severity: "high"},
		Labels:  []string{"pentest"},
	}
}

func drafts(n int) []trackers.Draft {
	all := make([]trackers.Draft, n)
	for i := range all {
		all[i] = draft(i)
	}
	return all
}

func prose(text string) trackers.Document {
	return trackers.Document{{{Spans: []trackers.Span{{Text: text}}}}}
}

// try returns a result per draft, also where Create fails as a whole.
func (s *site) try(all ...trackers.Draft) []trackers.Result {
	results, err := s.Create(s.Context(), s.into, all)
	if err != nil {
		return slices.Repeat([]trackers.Result{{Err: err}}, len(all))
	}
	return results
}

func (s *site) create(all ...trackers.Draft) trackers.Ticket {
	s.Helper()
	results := s.try(all...)
	for i, result := range results {
		s.must(result.Err)
		if result.Ticket.Marker != all[i].Marker {
			s.Fatalf("draft %q became the ticket of %q", all[i].Marker, result.Ticket.Marker)
		}
	}
	return results[0].Ticket
}

func (s *site) ref(ticket trackers.Ticket) trackers.Ref {
	return trackers.Ref{ID: ticket.ID, Key: ticket.Key, Place: ticket.Place, Options: s.opts}
}

func (s *site) result(ticket trackers.Ticket) trackers.Result {
	s.Helper()
	results, err := s.Get(s.Context(), []trackers.Ref{s.ref(ticket)})
	s.must(err)
	s.must(results[0].Err)
	return results[0]
}

func (s *site) get(ticket trackers.Ticket) trackers.Ticket {
	s.Helper()
	return s.result(ticket).Ticket
}

func (s *site) setState(ticket trackers.Ticket, state trackers.State) error {
	_, err := s.SetState(s.Context(), s.ref(ticket), state)
	return err
}

func (s *site) place(key string) trackers.Place {
	s.Helper()
	report, err := s.Check(s.Context(), trackers.Probe{Destination: &trackers.Destination{Name: key}})
	s.must(err)
	return report.Place
}

// poll reads one feed, with either kind of error in Err.
func (s *site) poll(place trackers.Place, since time.Time) trackers.FeedResult {
	results, err := s.Changes(s.Context(), []trackers.Feed{{Place: place, Since: since}})
	if err != nil {
		return trackers.FeedResult{Err: err}
	}
	return results[0]
}

func (s *site) problems(sample ...trackers.Draft) string {
	s.Helper()
	report, err := s.Check(s.Context(), trackers.Probe{Destination: &s.into, Deep: true, Sample: sample})
	s.must(err)
	var lines []string
	for _, p := range report.Problems {
		lines = append(lines, fmt.Sprintf("%s [%s] %s; %s", map[bool]string{true: "warning", false: "error"}[p.Warning], p.Key, p.What, p.Remedy))
	}
	return strings.Join(lines, "\n")
}

// fail injects a fault into the requests whose method and path match, in place of any earlier one.
func (s *site) fail(method, pathEnd string, fault sandbox.Fault) {
	s.gate.Inject(func(r *http.Request) sandbox.Fault {
		if r.Method == method && strings.HasSuffix(r.URL.Path, pathEnd) {
			return fault
		}
		return nil
	})
}

func (s *site) wantError(err error, kind trackers.ErrorKind, parts ...string) trackers.Error {
	s.Helper()
	failure, ok := errors.AsType[*trackers.Error](err)
	if !ok || failure.Kind != kind || kind == trackers.Refused && failure.Remedy == "" {
		s.Fatalf("error = %#v; want kind %d", failure, kind)
	}
	s.wantText(failure.Error(), parts...)
	return *failure
}

func (s *site) wantText(text string, parts ...string) {
	s.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			s.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}

func (s *site) want(what string, got, want any) {
	s.Helper()
	if fmt.Sprint(got) != fmt.Sprint(want) {
		s.Errorf("%s = %v; want %v", what, got, want)
	}
}

// wantHistory checks a ticket's state, and its events, each written as "kind actor".
func (s *site) wantHistory(ticket trackers.Ticket, state trackers.State, events ...string) {
	s.Helper()
	ticket = s.get(ticket)
	var got []string
	for _, event := range ticket.Events {
		got = append(got, string(event.Kind)+" "+event.Actor.Login)
	}
	s.want("state", ticket.State, state)
	s.want("events", strings.Join(got, ", "), strings.Join(events, ", "))
}

func (s *site) wantAtMost(requests int, what string) {
	s.Helper()
	if got := s.gate.Take().Requests; got > requests {
		s.Errorf("%s took %d requests; want at most %d", what, got, requests)
	}
}
