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
