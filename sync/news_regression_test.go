package sync

// These tests hold that a bug's return is told once, whichever findings leave the bug.

import (
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestARegressionIsToldOnceThoughTheFindingThatWasFixedLastLeavesTheBug(t *testing.T) {
	listeningTo(t, func(_ *testing.T, w *world) {
		first, other := w.reports(searchBug), w.reports(reworded)
		for _, id := range []string{first, other} {
			w.platform.SetStatus(id, "REMEDIATED", "tester", "Verified.")
			w.fullCycle()
			w.step()
		}
		w.wantEvents("new_bug", "fixed")
		w.platform.SetStatus(first, "OPEN", "tester", "It is back.")
		w.fullCycle()
		w.wantEvents("regression")
		w.says(sandbox.Engineer, first, "/split %.8s", other)
		w.wantEvents("fixed") // The first finding's own fix, which was not the bug's until now.
	}, siem)
}

func TestARegressionIsToldThoughAWrongJoinWasTakenForOne(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		first := w.reports(searchBug)
		w.platform.SetStatus(first, "REMEDIATED", "tester", "Verified.")
		w.fullCycle()
		w.wantEvents("new_bug", "fixed")
		other := w.reports(reworded)
		mistaken := w.wantEvents("regression")
		w.says(sandbox.Engineer, first, "/split %.8s", other)
		w.wantEvents("new_bug")
		w.reports(searchBug)
		if got := w.wantEvents("regression"); got[0].id == mistaken[0].id {
			t.Error("a receiver would drop it, since it has the earlier one's id")
		}
	}, siem)
}

func TestARegressionIsToldOnceThoughTheFindingThatBeganItLeavesTheBug(t *testing.T) {
	listeningTo(t, func(_ *testing.T, w *world) {
		first := w.reports(searchBug)
		w.platform.SetStatus(first, "REMEDIATED", "tester", "Verified.")
		w.fullCycle()
		w.wantEvents("new_bug", "fixed")
		other := w.reports(reworded)
		w.wantEvents("regression")
		w.reports(searchBug)
		w.says(sandbox.Engineer, first, "/split %.8s", other)
		w.wantEvents("new_bug")
	}, siem)
}
