package github

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/trackers"
)

const (
	host   = "127.0.0.1:1"
	shop   = "acme/shop"
	vault  = "acme/vault"
	person = sandbox.Engineer
)

type memory map[string]string

func (m memory) Recall(key string) string   { return m[key] }
func (m memory) Remember(key, value string) { m[key] = value }

func secret(value string) trackers.Secret { return func() (string, error) { return value, nil } }

// world is a simulated GitHub with two repositories, and a connection to it.
type world struct {
	*testing.T
	sim     *githubsim.Server
	gate    *sandbox.Gate
	network sandbox.Network
	root    string
	memory  memory
	tracker trackers.Tracker
	traits  trackers.Traits
	into    trackers.Destination
	place   trackers.Place
}

func newWorld(t *testing.T, opts githubsim.Options) *world {
	w := &world{T: t, sim: githubsim.New(opts), root: "http://" + host + opts.Prefix, memory: memory{}}
	w.sim.AddPlace(shop)
	w.sim.AddPlace(vault)
	w.gate = sandbox.NewGate(w.sim)
	w.network = sandbox.Network{host: w.gate}
	w.restart()
	w.place = w.check(trackers.Probe{Destination: &trackers.Destination{Name: shop}}).Place
	w.into = trackers.Destination{Name: shop, ID: w.place.ID}
	w.gate.Take()
	return w
}

// simulate runs a test on a virtual clock.
func simulate(t *testing.T, opts githubsim.Options, test func(*world)) {
	synctest.Test(t, func(t *testing.T) { test(newWorld(t, opts)) })
}

func (w *world) open(keys *settings, m memory) trackers.Tracker {
	w.Helper()
	tracker, traits, err := Adapter().Open(trackers.Connection{
		URL: w.root, Settings: keys, Memory: m,
		Client: func(root string) (*http.Client, error) {
			return transport.New(transport.Options{Root: root, Base: w.network})
		},
	})
	w.must(err)
	w.traits = traits
	return tracker
}

// restart opens the tracker again with the same Memory, as a new process would.
func (w *world) restart() {
	w.tracker = w.open(&settings{Token: secret(sandbox.Token(sandbox.Bot))}, w.memory)
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

func (w *world) check(probe trackers.Probe) trackers.Report {
	w.Helper()
	report, err := w.tracker.Check(w.Context(), probe)
	w.must(err)
	return report
}

func text(words string) trackers.Document {
	return trackers.Document{{{Spans: []trackers.Span{{Text: words}}}}}
}

func marker(n int) string { return fmt.Sprintf("findingsync/1 test n=%d", n) }

func draft(n int) trackers.Draft {
	return trackers.Draft{
		Content: trackers.Content{Title: fmt.Sprint("Finding ", n), Body: text("Evidence"), Marker: marker(n)},
		Labels:  []string{"findingsync"},
	}
}

func ref(ticket trackers.Ticket) trackers.Ref {
	return trackers.Ref{ID: ticket.ID, Key: ticket.Key, Place: ticket.Place}
}

func single(results []trackers.Result, err error) trackers.Result {
	if err != nil {
		return trackers.Result{Err: err}
	}
	return results[0]
}

func (w *world) tryCreate(d trackers.Draft) trackers.Result {
	return single(w.tracker.Create(w.Context(), w.into, []trackers.Draft{d}))
}

func (w *world) create(n int) trackers.Ticket {
	w.Helper()
	result := w.tryCreate(draft(n))
	w.must(result.Err)
	return result.Ticket
}

func (w *world) tryGet(ticket trackers.Ticket) trackers.Result {
	return single(w.tracker.Get(w.Context(), []trackers.Ref{ref(ticket)}))
}

func (w *world) get(ticket trackers.Ticket) trackers.Ticket {
	w.Helper()
	result := w.tryGet(ticket)
	if result.Err != nil || result.Gone {
		w.Fatalf("Get = %+v", result)
	}
	return result.Ticket
}

func (w *world) comment(ticket trackers.Ticket, n int) error {
	_, err := w.tracker.Comment(w.Context(), ref(ticket), text("Update"), marker(n))
	return err
}

func (w *world) tryFeed(since time.Time, token string) trackers.FeedResult {
	results, err := w.tracker.Changes(w.Context(), []trackers.Feed{{Place: w.place, Since: since, Token: token}})
	if err != nil {
		return trackers.FeedResult{Err: err}
	}
	return results[0]
}

// poll reads the feed since the result last, with an overlap of a minute. An empty last reads everything.
func (w *world) poll(last trackers.FeedResult) trackers.FeedResult {
	w.Helper()
	var since time.Time
	if !last.AsOf.IsZero() {
		since = last.AsOf.Add(-time.Minute)
	}
	result := w.tryFeed(since, last.Token)
	w.must(result.Err)
	return result
}

func changed(result trackers.FeedResult, key string) (trackers.Change, bool) {
	for _, change := range result.Changes {
		if change.Key == key {
			return change, true
		}
	}
	return trackers.Change{}, false
}

// once makes the next request fail.
func (w *world) once(fault sandbox.Fault) {
	w.gate.Inject(func(*http.Request) sandbox.Fault {
		next := fault
		fault = nil
		return next
	})
}

func (w *world) always(fault sandbox.Fault) {
	w.gate.Inject(func(*http.Request) sandbox.Fault { return fault })
}

// wantError checks that err is of this kind, and that its text contains words.
func (w *world) wantError(err error, kind trackers.ErrorKind, words string) trackers.Error {
	w.Helper()
	failure, ok := errors.AsType[*trackers.Error](err)
	if !ok || failure.Kind != kind || !strings.Contains(err.Error(), words) || kind == trackers.Refused && failure.Remedy == "" {
		w.Fatalf("error = %#v (%v); want kind %d and %q", failure, err, kind, words)
	}
	return *failure
}

func (w *world) wantRequests(what string, want int) {
	w.Helper()
	if got := w.gate.Take().Requests; got != want {
		w.Errorf("%s took %d requests; want %d", what, got, want)
	}
}
