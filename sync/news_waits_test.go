package sync

import (
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestWaitOfSeveralRepeatsIsToldOnceThoughTheFirstOfThemLeaves(t *testing.T) {
	listeningTo(t, func(_ *testing.T, w *world) {
		first := w.reports(searchBug)
		w.says(sandbox.Approver, first, "/false-positive harmless")
		w.wantEvents("new_bug")
		other := w.reports(reworded)
		w.wantEvents("needs_decision")
		w.reports(searchBug)
		w.wantEvents()
		w.says(sandbox.Engineer, first, "/split %.8s", other)
		w.wantEvents("new_bug")

		w.says(sandbox.Approver, first, "/false-positive still harmless")
		w.reports(searchBug)
		w.wantEvents("needs_decision")
	}, siem)
}
