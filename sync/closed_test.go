package sync

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// These tests hold that an unsettled finding never sits on a closed ticket in silence.

// wantAttention fails the test unless status lists just these reasons.
func (w *world) wantAttention(reasons ...string) {
	w.t.Helper()
	got := w.status().Attention
	if !slices.EqualFunc(got, reasons, func(a report.Attention, reason string) bool { return a.Reason == reason }) {
		w.t.Errorf("status lists %+v, want %q", got, reasons)
	}
}

func TestTicketThatAStaleBotClosedIsListedUntilARemedyIsFollowed(t *testing.T) {
	remedies := map[string]func(r *remote, key string){
		"reopen": func(r *remote, key string) { r.Reopen(sandbox.Engineer, key) },
		"retest": func(r *remote, key string) { r.Comment(sandbox.Approver, key, "/retest") },
		"decide": func(r *remote, key string) { r.Comment(sandbox.Approver, key, "/accept-risk fine") },
	}
	for name, remedy := range remedies {
		for _, how := range []sandbox.Closure{sandbox.Fixed, sandbox.NotPlanned} {
			t.Run(name+"/"+string(how), func(t *testing.T) {
				overTime(t, func(t *testing.T, w *world) {
					w.file(1)
					r := w.remotes[0]
					key := r.Tickets()[0].Key
					r.Close(staleBot, key, how)
					w.writes()
					w.minutes(3)
					w.wantAttention("ticket_closed")
					if x, _ := w.engine.Explain(key); !slices.Equal(x.Next, []string{key + " needs attention"}) {
						t.Errorf("explain says that next comes %q", x.Next)
					}
					if n := w.writes(); n > 0 {
						t.Errorf("the bot's close caused %d writes", n)
					}
					w.loseState()
					w.minutes(2)
					w.wantAttention("ticket_closed")
					remedy(r, key)
					w.minutes(2)
					w.wantAttention()
				}, "cloud", "github")
			})
		}
	}
}

func TestClaimWhileRetestsAreOffIsListedOnlyOnceTheyAreOn(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.retest = "mode: off"
		w.file(1)
		w.closeFirst()
		w.minutes(2)
		w.wantAttention()
		w.retest = "mode: run"
		w.reload()
		w.minutes(2)
		w.wantAttention("ticket_closed")
	}, "github")
}

func TestFindingThatIsLinkedToAClosedTicketIsListed(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.onHold = true
		id, r := w.file(1)[0], w.remotes[0]
		key := r.File(sandbox.Engineer, r.place, "Mine", "")
		r.Close(sandbox.Engineer, key, sandbox.Fixed)
		time.Sleep(time.Minute)
		w.linkTo(id, key)
		w.minutes(2)
		w.wantAttention("ticket_closed")
	})
}

func TestVerdictsArriveAfterThePlatformsClockIsSetBack(t *testing.T) {
	for name, age := range map[string]time.Duration{"new finding": 0, "old finding": 3 * time.Hour} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				w.file(1)
				r := w.remotes[0]
				time.Sleep(age)
				key := w.closeFirst()
				w.minutes(3)
				w.platform.Set(func(o *platformsim.Options) { o.ClockOffset = -time.Hour })
				wantVerdict := func(round int, outcome platformsim.Outcome, words string, closed sandbox.Closure) {
					t.Helper()
					w.wantStarted(round)
					running := slices.IndexFunc(w.bought(), func(s platformsim.Session) bool { return s.Status == "active_auto" })
					w.platform.Conclude(w.bought()[running].ID, func(string) platformsim.Outcome { return outcome })
					w.minutes(5)
					if got := r.tracked()[0]; got.Closed != closed || strings.Count(got.text, words) != 1 || slices.Contains(got.Labels, "awaiting-retest") {
						t.Fatalf("after retest %d the ticket is %q, with %q:\n%s\n%s", round, got.Closed, got.Labels, got.text, &w.story)
					}
					w.wantAttention()
				}
				wantVerdict(1, platformsim.StillOpen, "Retest result: not fixed", "")
				r.Close(sandbox.Engineer, key, sandbox.Fixed)
				w.minutes(3)
				wantVerdict(2, platformsim.Fixed, "Retest result: fixed", sandbox.Fixed)
				w.writes()
				w.loseState()
				w.minutes(5)
				if n := w.writes(); n > 0 {
					t.Errorf("a new state file made %d writes", n)
				}
			}, "cloud", "github")
		})
	}
}
