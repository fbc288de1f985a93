package sync

// These tests are about the news of bugs whose findings are merged, split or moved.

import (
	"net/http"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestABugIsNewEvenIfAKnownOneIsMergedIntoItBeforeItIsToldOf(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		known := w.reports(searchBug)
		w.wantEvents("new_bug")
		id := w.platform.AddFinding(w.session(), finding(cookieBug))
		w.remotes[0].gate.Inject(func(r *http.Request) sandbox.Fault {
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/issues") {
				return sandbox.AfterEffect(sandbox.Drop)
			}
			return nil
		})
		w.step()
		w.remotes[0].gate.Inject(nil)
		w.wantTickets(w.remotes[0], 2)
		w.remotes[0].Comment(sandbox.Engineer, w.ticket(known).Key, "/duplicate "+w.remotes[0].Tickets()[1].Key)
		if got := w.wantEvents("new_bug"); got[0].Data.ID != id || got[0].Data.Findings != 2 {
			t.Errorf("the event is of %+v", got[0].Data)
		}
	}, siem)
}

func TestASplitTellsOfABugThatWasTakenForARepeatAndOfNoOther(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		first, repeat, merged := w.reports(searchBug), w.reports(reworded), w.reports(cookieBug)
		w.wantEvents("new_bug", "new_bug")
		w.mustMerge(merged, first)
		w.says(sandbox.Engineer, first, "/split %.8s", merged)
		w.wantEvents()
		w.says(sandbox.Engineer, first, "/split %.8s", repeat)
		if got := w.wantEvents("new_bug"); got[0].Data.ID != repeat {
			t.Errorf("the event is of %+v", got[0].Data)
		}
		w.wantBugs([]string{first}, []string{repeat}, []string{merged})
		w.loseState()
		w.wantEvents()
	}, siem)
}
