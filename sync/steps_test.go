package sync

import (
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// This file has the steps from which the scripted tests are written.

// overTime runs a test on the virtual clock, in a world without faults, once for each
// set of trackers. A set is "cloud", "dc" or "github", or several joined by "+".
func overTime(t *testing.T, test func(*testing.T, *world), dialects ...string) {
	if len(dialects) == 0 {
		dialects = []string{"cloud", "dc", "github"}
	}
	if testing.Short() {
		// These worlds make one request at a time, so the race detector gets only a sample. Package e2e gives it the concurrency.
		if !strings.Contains(dialects[0], "+") {
			t.Skip("it has one tracker")
		}
		dialects = dialects[:1]
	}
	for _, set := range dialects {
		t.Run(set, func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				w := newWorld(t, 1, strings.Split(set, "+")...)
				defer w.stop()
				test(t, w)
				if t.Failed() {
					t.Log("\n", &w.story)
				}
			})
		})
	}
}

// pass makes cycles, a step apart, for a while.
func (w *world) pass(d, step time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		time.Sleep(step)
		w.cycle()
	}
}

// minutes makes a cycle at the start of each of the next n minutes.
func (w *world) minutes(n int) {
	for range n {
		began := time.Now()
		w.cycle()
		time.Sleep(max(time.Minute-time.Since(began), time.Second))
	}
}

// session adds an empty pentest session, and returns its id.
func (w *world) session() string {
	return w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://www.shop.example"})
}

// file gives a new session some findings, and makes a cycle.
func (w *world) file(n int) (ids []string) {
	session := w.session()
	for range n {
		ids = append(ids, w.add(session, w.token("Issue")))
	}
	w.cycle()
	time.Sleep(2 * time.Second)
	return ids
}

// closeFirst has an engineer close the first ticket as fixed.
func (w *world) closeFirst() (key string) {
	key = w.remotes[0].Tickets()[0].Key
	w.remotes[0].Close(sandbox.Engineer, key, sandbox.Fixed)
	return key
}

// bought returns the retest sessions that findingsync has created.
func (w *world) bought() []platformsim.Session {
	return slices.DeleteFunc(w.platform.Sessions(), func(s platformsim.Session) bool { return !s.ByAPI })
}

// wantStarted fails the test unless n retest sessions were bought, and the last was started.
func (w *world) wantStarted(n int) {
	w.t.Helper()
	bought := w.bought()
	if len(bought) != n || bought[n-1].Starts != 1 {
		w.t.Fatalf("want %d sessions, the last one started: %+v\n%s", n, bought, &w.story)
	}
}

func (w *world) wantTickets(r *remote, n int) {
	w.t.Helper()
	if got := len(r.Tickets()); got != n {
		w.t.Fatalf("%s has %d tickets, want %d; %+v", r.name, got, n, w.status().Attention)
	}
}

// fail answers 500 to the requests whose method and path match, and counts them.
func fail(gate *sandbox.Gate, pattern string) *int {
	match, count := regexp.MustCompile(pattern), 0
	gate.Inject(func(r *http.Request) sandbox.Fault {
		if !match.MatchString(r.Method + " " + r.URL.Path) {
			return nil
		}
		count++
		return sandbox.Answer(http.StatusInternalServerError, "{}")
	})
	return &count
}

// linkTo has an operator put a finding on a ticket.
func (w *world) linkTo(finding, key string) {
	w.inProcess(func(ctx context.Context) {
		result, err := w.engine.Link(ctx, []linkfile.Row{{Finding: finding, Ticket: key}}, false)
		w.must(err)
		if refusal := result.Changes[0].Error; refusal != "" {
			w.t.Fatalf("link: %s\n%s", refusal, &w.story)
		}
	})
}

// wantOn fails the test unless a finding is on just these tickets.
func (w *world) wantOn(finding string, want ...string) {
	w.t.Helper()
	var keys []string
	for _, ticket := range w.ticketsOf(finding) {
		keys = append(keys, ticket.Key)
	}
	if !slices.Equal(keys, want) {
		w.t.Errorf("finding %.8s is on %q, want %q", finding, keys, want)
	}
}
