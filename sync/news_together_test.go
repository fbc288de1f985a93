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
