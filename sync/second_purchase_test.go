package sync

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestEarlierRetestIsNotTakenForAPurchaseThatIsNotListedYet(t *testing.T) {
	for name, forget := range map[string]func(w *world, earlier string){
		"a backup is restored":   func(w *world, _ string) { w.restoreState() },
		"the state file is lost": func(w *world, _ string) { w.loseState() },
		"it is lost, and the earlier retest is read late": func(w *world, earlier string) {
			w.platform.Set(func(o *platformsim.Options) { o.SessionRows = platformsim.BareRows })
			w.loseState()
			fail(w.platformGate, "^GET .*/sessions/"+earlier+"$")
			fail(w.remotes[0].gate, ".")
			w.cycle()
			w.remotes[0].gate.Inject(nil)
			w.fullCycle()
			w.platformGate.Inject(nil)
			w.fullCycle()
		},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				id := w.reports(searchBug)
				w.claimFix(id)
				earlier := w.bought()[0].ID
				w.platform.SetSessionStatus(earlier, "failed")
				w.minutes(5)
				w.backUp()
				w.platform.Set(func(o *platformsim.Options) { o.CommitLag = 50 * time.Second })
				w.remotes[0].AddLabel(sandbox.Engineer, w.ticket(id).Key, "retest")
				w.step()
				w.wantStarted(2)
				forget(w, earlier)
				w.pass(3*time.Minute, 5*time.Second)
				w.wantStarted(2)
			}, "github")
		})
	}
}

func TestSecondClaimBuysNoFurtherSessionWhenTheRepeatThatItNamesLeaves(t *testing.T) {
	for _, mode := range []string{"run", "request"} {
		t.Run("mode "+mode, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				w.retest = "delay: 0s, mode: " + mode
				r, first := w.remotes[0], w.reports(searchBug)
				key := w.ticket(first).Key
				r.AddLabel(sandbox.Engineer, key, "retest")
				w.step()
				w.platform.SetSessionStatus(w.bought()[0].ID, "active_auto")
				w.retestEnds(nil)
				repeat := w.reports(searchBug)
				w.claimFix(first)
				w.wantStatus("IN_RETEST", first, repeat)
				w.says(sandbox.Engineer, first, "/split %s", repeat)
				w.minutes(5)
				w.wantRebuilt()
				w.minutes(5)
				if got := len(w.bought()); got != 2 {
					w.t.Errorf("two claims bought %d sessions", got)
				}
				w.wantTicket(r.Ticket(key), false, "retest", "needs-verification")
			}, "github")
		})
	}
}
