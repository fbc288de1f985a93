package e2e

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// endless sends a JSON string that never ends, so many bytes at a time.
func endless(chunk int, pause time.Duration) sandbox.Fault {
	return func(w http.ResponseWriter, r *http.Request, _ http.Handler) {
		w.Header().Set("Content-Type", "application/json")
		more := []byte(strings.Repeat("a", chunk))
		for _, err := w.Write([]byte(`{"items": "`)); err == nil && r.Context().Err() == nil; _, err = w.Write(more) {
			_ = http.NewResponseController(w).Flush()
			time.Sleep(pause)
		}
	}
}

func TestASlowOrEndlessReplyCannotHangOnce(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		fault   sandbox.Fault
		timeout string
	}{
		"silent":    {sandbox.Delay(time.Hour), "500ms"},
		"trickling": {endless(1, 10*time.Millisecond), "500ms"},
		"flooding":  {endless(1<<20, 0), "1h"}, // ended by the limit on a reply's size
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var stuck []*process
			for _, d := range []dialect{"", jiraCloud, gitHub} {
				var w *world
				if d == "" {
					w = newWorld(t, gitHub)
					always(w.platformGate, c.fault)
				} else {
					w = newWorld(t, d)
					always(w.gate, c.fault)
				}
				w.add("Injection")
				stuck = append(stuck, w.background("once", "--timeout", c.timeout))
			}
			for _, once := range stuck {
				// Time can run out between two requests, which is no failure.
				code, out := once.wait(), once.stdout.String()
				if failed := strings.Contains(out, "Failed"); failed != (code == 1) || !failed && !strings.Contains(out, "Deferred") {
					t.Errorf("exit code %d:\n%s", code, out)
				}
			}
		})
	}
}

func TestASummaryNamesWhatARateLimitSkips(t *testing.T) {
	t.Parallel()
	for _, onPlatform := range []bool{true, false} {
		w := newWorld(t, gitHub)
		w.add("Injection")
		w.run(0, "once")
		gate := w.gate
		if onPlatform {
			gate = w.platformGate
		}
		always(gate, sandbox.Answer(http.StatusTooManyRequests, "{}", "Retry-After", "600"))
		met := decode[report.Summary](w, 0, "once")
		if _, named := met.PausedUntil[report.Platform]; len(met.PausedUntil) != 1 || named != onPlatform {
			t.Fatalf("paused: %v", met.PausedUntil)
		}
		gate.Inject(nil) // From here on, only the state file knows of the limit.
		for name, until := range met.PausedUntil {
			for _, command := range []string{"once", "plan"} {
				out := w.run(0, command)
				if wantContains(t, out, name+" is skipped until "+until.Format(time.DateTime)); strings.Contains(out, "Nothing") {
					t.Errorf("%s says that nothing is to be done:\n%s", command, out)
				}
			}
		}
	}
}

func TestAFloodingTrackerHoldsUpNoOther(t *testing.T) {
	w := gitHubWorld(t)
	always(w.addTracker(jiraDC).gate, endless(1<<20, 0))
	id := w.add("Injection")
	w.run(1, "once")
	w.ticketOf(t, id)
}

func TestAnOversizeFindingCostsOnlyItself(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		before := w.add("Before")
		long := w.platform.AddFinding(w.session, platformsim.Finding{Title: strings.Repeat("長い", 1000), Vector: high, PoC: strings.Repeat("a long proof\n", 20_000)})
		huge := w.platform.AddFinding(w.session, platformsim.Finding{Title: "Huge", Vector: high, PoC: strings.Repeat("x", 5<<20)})
		after := w.add("After")
		summary := decode[report.Summary](w, 1, "once")
		if len(summary.Failures) != 1 || !strings.Contains(summary.Failures[0].Subject+summary.Failures[0].Detail, huge) {
			t.Errorf("failures: %+v", summary.Failures)
		}
		for _, id := range []string{before, long, after} {
			w.ticketOf(t, id)
		}
		w.wantAttention("malformed_finding")
	}, jiraCloud)
}
