package e2e

import (
	"fmt"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/google/go-cmp/cmp"
)

// crasher kills the binary in each step of a lifecycle, as soon as the step's
// nth remote write has taken effect and before its reply is sent.
type crasher struct {
	*world
	mu sync.Mutex
	// killAt is that n, counted from 1. With 0, nothing is killed.
	killAt int
	// steps has the number of writes in each step so far.
	steps   []int
	running *process
	kills   int
}

func newCrasher(t *testing.T, d dialect, killAt int) *crasher {
	c := &crasher{world: newWorld(t, d), killAt: killAt}
	c.platformGate.Inject(c.choose)
	c.gate.Inject(c.choose)
	return c
}

func (c *crasher) choose(r *http.Request) sandbox.Fault {
	if !sandbox.IsWrite(r) {
		return nil
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	step := len(c.steps) - 1
	if c.steps[step]++; c.steps[step] != c.killAt {
		return nil
	}
	c.t.Logf("step %d: killed after %s %s", step+1, r.Method, r.URL.Path)
	victim := c.running
	return sandbox.AfterEffect(func(http.ResponseWriter, *http.Request, http.Handler) { victim.kill() })
}

func (c *crasher) step(flags ...string) {
	c.t.Helper()
	c.mu.Lock()
	c.steps = append(c.steps, 0)
	c.mu.Unlock()
	c.cycle(flags...)
}

// cycle runs `once`, and runs it again if it was killed.
func (c *crasher) cycle(flags ...string) {
	c.t.Helper()
	c.mu.Lock()
	p := c.background(append([]string{"once"}, flags...)...)
	c.running = p
	c.mu.Unlock()
	if p.wait() != -1 {
		p.wantExit(0)
		return
	}
	c.kills++
	c.cycle(flags...)
}

// lifecycle takes two findings through every kind of write.
func (c *crasher) lifecycle() {
	fixed, accepted := c.add("Injection"), c.add("Open redirect")
	c.platform.EditFinding(fixed, func(f *platformsim.Finding) { f.Vector = critical }) // to be filed first
	c.step()
	key, other := c.ticketOf(c.t, fixed).Key, c.ticketOf(c.t, accepted).Key

	c.platform.EditFinding(accepted, func(f *platformsim.Finding) { f.Title, f.Vector = "Open redirect at login", critical })
	repeat := c.addTo(c.addSession(), "Injection")
	c.step("--full")

	for _, outcome := range []platformsim.Outcome{platformsim.StillOpen, platformsim.Fixed} {
		c.wantClosed(key, open)
		c.Close(sandbox.Engineer, key, sandbox.Fixed)
		c.step()
		c.wantStatus("IN_RETEST", repeat)
		c.conclude(outcome)
		c.step()
	}
	c.Comment(sandbox.Approver, other, "/accept-risk the page goes away in spring")
	c.step()

	c.wantStatus("REMEDIATED", fixed, repeat)
	c.wantStatus("ACCEPTED_RISK", accepted)
	c.wantClosed(key, sandbox.Fixed)
	c.wantClosed(other, sandbox.NotPlanned)
	c.retests(2)
}

var (
	anyID = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}`)
	// varying matches what differs between two undisturbed runs: ports, times, and digests of those.
	varying = regexp.MustCompile(`127\.0\.0\.1:\d+|\d{4}-\d\d-\d\d([ T]\d\d:\d\d(:\d\d)?)?|\b[0-9a-f]{16}\b|seal=[0-9a-f.]+`)
)

// outcome returns, as lines of text, all that people can see in the tracker and on the platform.
func (w *world) outcome() []string {
	var out strings.Builder
	for _, ticket := range w.Tickets() {
		fmt.Fprintf(&out, "ticket %s %q %s %q %s %q\n%s\n", ticket.Key, ticket.Title, ticket.Priority, slices.Sorted(slices.Values(ticket.Labels)), ticket.Status, ticket.Closed, ticket.Body)
		for _, comment := range ticket.Comments {
			fmt.Fprintf(&out, "comment by %s:\n%s\n", comment.Author, comment.Body)
		}
		for _, change := range ticket.Changes {
			if change.Field == "state" {
				fmt.Fprintf(&out, "made %s by %s\n", change.Value, change.Actor)
			}
		}
	}
	for _, f := range w.platform.Findings() {
		fmt.Fprintf(&out, "finding %s %q %s\n", f.ID, f.Title, f.Status)
		for _, item := range f.History {
			fmt.Fprintf(&out, "became %s by %s: %s\n", item.Status, item.Actor, item.Reason)
		}
	}
	for _, s := range w.platform.Sessions() {
		fmt.Fprintf(&out, "session %s %s %s %s, %d start(s)\n%s\n", s.ID, s.Type, s.Address, s.Status, s.Starts, s.Scope)
	}
	var ids []string
	text := anyID.ReplaceAllStringFunc(unescape(out.String()), func(id string) string {
		if !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
		return fmt.Sprintf("<id %d>", slices.Index(ids, id))
	})
	return strings.Split(varying.ReplaceAllString(text, "*"), "\n")
}

func TestSIGKILLAfterEachWriteOfALifecycleEndsAsAnUndisturbedRun(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs the lifecycle many times")
	}
	t.Parallel()
	for _, d := range simulated {
		t.Run(string(d), func(t *testing.T) {
			t.Parallel()
			undisturbed := newCrasher(t, d, 0)
			undisturbed.lifecycle()
			want := undisturbed.outcome()
			t.Log("writes in each step:", undisturbed.steps)
			for n := 1; n <= slices.Max(undisturbed.steps); n++ {
				t.Run(fmt.Sprint("write ", n), func(t *testing.T) {
					t.Parallel()
					c := newCrasher(t, d, n)
					c.lifecycle()
					if long := slices.DeleteFunc(slices.Clone(undisturbed.steps), func(writes int) bool { return writes < n }); c.kills != len(long) {
						t.Errorf("%d kills, want %d", c.kills, len(long))
					}
					c.killAt = 0
					c.step("--full") // a full cycle brings out any write that is still missing or would be repeated
					if diff := cmp.Diff(want, c.outcome()); diff != "" {
						t.Errorf("-undisturbed +killed:\n%s", diff)
					}
					c.wantAttention()
				})
			}
		})
	}
}
