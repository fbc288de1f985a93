package sync

import (
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestOneVerdictOnSeveralWordingsIsToldOnceThoughOneLeavesTheBug(t *testing.T) {
	for event, outcome := range map[string]platformsim.Outcome{"fixed": platformsim.Fixed, "retest_failed": platformsim.StillOpen} {
		t.Run(event, func(t *testing.T) {
			listeningTo(t, func(_ *testing.T, w *world) {
				ids := []string{w.reports(searchBug), w.reports(reworded)}
				w.wantEvents("new_bug")
				w.claimFix(ids[0])
				w.retestEnds(map[string]platformsim.Outcome{ids[0]: outcome, ids[1]: outcome})
				w.wantEvents(event)
				w.says(sandbox.Engineer, ids[0], "/split %s", ids[1])
				if outcome == platformsim.Fixed {
					w.wantEvents()
				} else {
					w.wantEvents("new_bug")
				}
			}, siem)
		})
	}
}

func TestOneVerdictOnSeveralWordingsKeepsItsIDThroughASplitAndARestore(t *testing.T) {
	for event, outcome := range map[string]platformsim.Outcome{"fixed": platformsim.Fixed, "retest_failed": platformsim.StillOpen} {
		t.Run(event, func(t *testing.T) {
			listeningTo(t, func(t *testing.T, w *world) {
				first := w.platform.AddFinding(w.session(), platformsim.Finding{ID: "ffffffff-0000-4000-8000-000000000000", Title: searchBug, Vector: vectors[1]})
				w.step()
				second := w.reports(reworded)
				w.claimFix(first)
				w.backUp()
				w.retestEnds(map[string]platformsim.Outcome{first: outcome, second: outcome})
				told := w.wantEvents(event)[0]
				w.says(sandbox.Engineer, first, "/split %s", second)
				w.restoreState()
				for _, again := range w.wantEvents(event, event) {
					if again.Data.ID == first && again.id != told.id {
						t.Errorf("%s was sent again as %s", told.id, again.id)
					}
				}
			}, siem+", events: ["+event+"]")
		})
	}
}
