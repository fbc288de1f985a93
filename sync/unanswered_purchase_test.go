package sync

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestWordingThatJoinsDuringAnUnansweredPurchaseIsInRetestOnlyIfTheSessionNamesIt(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{"the session was made": sandbox.AfterEffect(sandbox.Drop), "it was not": sandbox.Drop} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				first := w.reports(searchBug)
				w.changeHold()
				late := w.reports(reworded)
				w.platform.Set(func(o *platformsim.Options) { o.CommitLag = 50 * time.Second })
				w.platformGate.Inject(when(func(r *http.Request) bool {
					return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/sessions")
				}, fault))
				w.claimFix(first)
				w.platformGate.Inject(nil)
				w.changeHold()
				w.minutes(10)
				w.wantBugs([]string{first, late})
				if name == "it was not" {
					w.wantOneRetestOf(late, first)
					return
				}
				w.wantOneRetestOf(first)
				w.wantStatus("OPEN", late)
				w.retestEnds(map[string]platformsim.Outcome{first: platformsim.Fixed})
				w.wantTicket(w.ticket(first), true)
				w.wantRebuilt()
			}, "dc", "github")
		})
	}
}
