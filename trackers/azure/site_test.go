package azure

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/azuresim"
	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/trackers"
)

const (
	host   = "127.0.0.1:1"
	place  = "Web Shop"
	person = sandbox.Engineer
)

// site is a simulated organisation with two projects, and a tracker that is open on it.
type site struct {
	*testing.T
	*tracker
	traits trackers.Traits
	sim    *azuresim.Server
	gate   *sandbox.Gate
	url    string
	secret string
	opts   options
}

func newSite(t *testing.T, process azuresim.Process, opts azuresim.Options) *site {
	s := &site{T: t, sim: azuresim.New(process, opts), url: "http://" + host + opts.Root, secret: sandbox.Token(sandbox.Bot)}
	s.sim.AddPlace(place)
	s.sim.AddPlace("Ops")
	s.gate = sandbox.NewGate(s.sim)
	s.tracker, s.traits = s.open(func() (string, error) { return s.secret, nil })
	return s
}

func (s *site) open(token trackers.Secret) (*tracker, trackers.Traits) {
	opened, traits, err := Adapter().Open(trackers.Connection{URL: s.url, Settings: &settings{Token: token}, Client: func(root string) (*http.Client, error) {
		return transport.New(transport.Options{Root: root, Base: sandbox.Network{host: s.gate}})
	}})
	s.must(err)
	return opened.(*tracker), traits
}

// eachProcess runs a test on a virtual clock, once for each process.
func eachProcess(t *testing.T, opts azuresim.Options, test func(*site, azuresim.Process)) {
	for _, process := range azuresim.Processes {
		t.Run(string(process), func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) { test(newSite(t, process, opts), process) })
		})
	}
}

func (s *site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func say(text string) trackers.Document {
	return trackers.Document{{{Spans: []trackers.Span{{Text: text}}}}}
}

func content() trackers.Content {
	return trackers.Content{Title: "SQL injection", Body: say("It is broken."), Marker: "findingsync/1 ticket n=1", Severity: "high"}
}

func (s *site) try(draft trackers.Draft) trackers.Result {
	results, err := s.Create(s.Context(), trackers.Destination{Name: place, Options: &s.opts}, []trackers.Draft{draft})
	if err != nil {
		return trackers.Result{Err: err}
	}
	return results[0]
}

func (s *site) file() trackers.Ticket {
	s.Helper()
	result := s.try(trackers.Draft{Content: content(), Labels: []string{"findingsync"}})
	s.must(result.Err)
	return result.Ticket
}

func refOf(t trackers.Ticket) trackers.Ref { return trackers.Ref{ID: t.ID, Key: t.Key, Place: t.Place} }

func (s *site) get(t trackers.Ticket) trackers.Ticket {
	s.Helper()
	results, err := s.Get(s.Context(), []trackers.Ref{refOf(t)})
	s.must(err)
	s.must(results[0].Err)
	return results[0].Ticket
}

func (s *site) set(t trackers.Ticket, state trackers.State) trackers.Ticket {
	s.Helper()
	got, err := s.SetState(s.Context(), refOf(t), state)
	s.must(err)
	return got
}

// moves returns the kinds of a ticket's events, other than comments and labels.
func (s *site) moves(t trackers.Ticket) string {
	s.Helper()
	var kinds []string
	for _, e := range s.get(t).Events {
		if e.Kind != trackers.Commented && e.Kind != trackers.Labeled && e.Kind != trackers.Unlabeled {
			kinds = append(kinds, string(e.Kind))
		}
	}
	return strings.Join(kinds, " ")
}

// before has someone act just before the next request that is such.
func (s *site) before(such func(*http.Request) bool, act func()) {
	done := false
	s.gate.Inject(func(r *http.Request) sandbox.Fault {
		if !done && such(r) {
			done = true
			act()
		}
		return nil
	})
}

func failure(err error) trackers.Error {
	if e, ok := errors.AsType[*trackers.Error](err); ok {
		return *e
	}
	return trackers.Error{Kind: -1}
}
