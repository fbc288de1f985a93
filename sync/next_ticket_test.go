package sync

// These tests hold that the events of a finding's next ticket in a place are never taken for those of an earlier one.

import (
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestClosingTwoTicketsThatWereFiledForOneFindingAtOnceRetestsBoth(t *testing.T) {
	for name, lose := range map[string]func(*world){"with one state file": func(*world) {}, "with new ones": (*world).loseState} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				r, first, repeat := w.remotes[0], w.reports(searchBug), w.reports(searchBug)
				w.unlink(first, "")
				lose(w)
				w.minutes(5)
				w.platform.EditFinding(first, func(f *platformsim.Finding) { f.Description = "It is worse." })
				w.minutes(5)
				lose(w)
				w.minutes(1)
				w.wantTickets(r, 2)
				for _, ticket := range r.Tickets() {
					r.Close(sandbox.Engineer, ticket.Key, sandbox.Fixed)
				}
				fail(w.platformGate, repeat+"/transition") // So the other ticket's claim buys its session first.
				w.pass(20*time.Minute, 10*time.Minute)
				w.platformGate.Inject(nil)
				w.pass(time.Hour, 20*time.Minute)
				var retested []string
				for _, s := range w.bought() {
					retested = append(retested, w.platform.Retested(s.ID)...)
				}
				if len(retested) != 2 || !slices.Contains(retested, first) || !slices.Contains(retested, repeat) {
					t.Errorf("the sessions test %q, want %s and %s", retested, first, repeat)
				}
				w.wantRebuilt()
			}, "github", "gitlab")
		})
	}
}
