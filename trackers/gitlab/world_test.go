package gitlab

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/trackers"
)

const (
	host = "gitlab.example"
	shop = "acme/web/shop"
	// sibling is in the same group as shop, and vault in another.
	sibling = "acme/web/cart"
	vault   = "acme/vault"
	person  = sandbox.Engineer
	exploit = "exploitcanary"
)

// world is a simulated GitLab with three projects, and a connection to it on a network without sockets.
type world struct {
	*testing.T
	sim     *gitlabsim.Server
	gate    *sandbox.Gate
	root    string
	tracker trackers.Tracker
	traits  trackers.Traits
	into    trackers.Destination
	place   trackers.Place
	memory  memory
}

type memory map[string]string

func (m memory) Recall(key string) string   { return m[key] }
func (m memory) Remember(key, value string) { m[key] = value }

func newWorld(t *testing.T, opts gitlabsim.Options) *world {
	w := &world{T: t, sim: gitlabsim.New(opts), root: "https://" + host + opts.Prefix, memory: memory{}}
	for _, path := range []string{shop, sibling, vault} {
		w.sim.AddPlace(path)
	}
	w.gate = sandbox.NewGate(w.sim)
	w.tracker = w.open(sandbox.Token(sandbox.Bot))
	w.place = w.check(trackers.Probe{Destination: &trackers.Destination{Name: shop}}).Place
	w.into = trackers.Destination{Name: shop, ID: w.place.ID}
	w.gate.Take()
	return w
}

// simulate runs a test on a virtual clock.
func simulate(t *testing.T, opts gitlabsim.Options, test func(*world)) {
	synctest.Test(t, func(t *testing.T) { test(newWorld(t, opts)) })
}

// simulateEach runs a test under each of the named switches.
func simulateEach(t *testing.T, positions map[string]gitlabsim.Options, test func(*world)) {
	for name, opts := range positions {
		t.Run(name, func(t *testing.T) { simulate(t, opts, test) })
	}
}

func (w *world) open(token string) trackers.Tracker {
	w.Helper()
	tracker, traits, err := Adapter().Open(trackers.Connection{
		URL: w.root, Memory: w.memory, Settings: &settings{Token: func() (string, error) { return token, nil }},
		Client: func(root string) (*http.Client, error) {
			return transport.New(transport.Options{Root: root, Base: sandbox.Network{host: w.gate}})
		},
	})
	w.must(err)
	w.traits = traits
	return tracker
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

func marker(n int) string { return fmt.Sprint("findingsync/1 test n=", n) }

func words(text string) trackers.Document {
	return trackers.Document{{{Spans: []trackers.Span{{Text: text}}}}}
}

func draft(n int) trackers.Draft {
	return trackers.Draft{Content: trackers.Content{Title: fmt.Sprint("Finding ", n), Body: words(exploit), Marker: marker(n)}, Labels: []string{"security"}}
}

func (w *world) tryCreate(d trackers.Draft) trackers.Result {
	results, err := w.tracker.Create(w.Context(), w.into, []trackers.Draft{d})
	if err != nil {
		return trackers.Result{Err: err}
	}
	return results[0]
}

func (w *world) create(d trackers.Draft) trackers.Ticket {
	w.Helper()
	result := w.tryCreate(d)
	w.must(result.Err)
	return result.Ticket
}

func (w *world) ref(t trackers.Ticket) trackers.Ref {
	return trackers.Ref{ID: t.ID, Key: t.Key, Place: t.Place, Options: w.into.Options}
}

func (w *world) tryGet(t trackers.Ticket) trackers.Result {
	w.Helper()
	results, err := w.tracker.Get(w.Context(), []trackers.Ref{w.ref(t)})
	w.must(err)
	return results[0]
}

func (w *world) get(t trackers.Ticket) trackers.Ticket {
	w.Helper()
	result := w.tryGet(t)
	if w.must(result.Err); result.Gone {
		w.Fatalf("%s is gone", t.Key)
	}
	return result.Ticket
}

func (w *world) comment(t trackers.Ticket, body trackers.Document) trackers.Event {
	w.Helper()
	event, err := w.tracker.Comment(w.Context(), w.ref(t), body, marker(99))
	w.must(err)
	return event
}

func (w *world) tryChanges(since time.Time) trackers.FeedResult {
	results, err := w.tracker.Changes(w.Context(), []trackers.Feed{{Place: w.place, Since: since}})
	if err != nil {
		return trackers.FeedResult{Err: err}
	}
	return results[0]
}

// changes returns the changes by key.
func (w *world) changes(since time.Time) map[string]trackers.Change {
	w.Helper()
	result := w.tryChanges(since)
	w.must(result.Err)
	changes := map[string]trackers.Change{}
	for _, change := range result.Changes {
		changes[change.Key] = change
	}
	return changes
}

// wantHistory checks a ticket's state and its events other than labels. A comment stands for itself by its text.
func (w *world) wantHistory(t trackers.Ticket, state trackers.State, want ...string) {
	w.Helper()
	var got []string
	t = w.get(t)
	for _, event := range t.Events {
		switch event.Kind {
		case trackers.Labeled, trackers.Unlabeled:
		case trackers.Commented:
			got = append(got, event.Text)
		default:
			got = append(got, string(event.Kind))
		}
	}
	if t.State != state || !slices.Equal(got, want) {
		w.Errorf("%s is %s after %q; want %s after %q", t.Key, t.State, got, state, want)
	}
}

func (w *world) failure(err error) *trackers.Error {
	w.Helper()
	failure, ok := errors.AsType[*trackers.Error](err)
	if !ok {
		w.Fatalf("got %v; want a classified error", err)
	}
	return failure
}
