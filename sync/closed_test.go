package sync

import (
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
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
