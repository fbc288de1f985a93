package sync

// These tests hold that a ticket is told once why its retest waits, whichever of its findings comes first.

import (
	"fmt"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestWaitIsToldOnceThoughTheFindingsWentIntoRetestApart(t *testing.T) {
	for _, settled := range []int{0, 1} {
		t.Run(fmt.Sprint("finding ", settled, " is settled meanwhile"), func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				w.retest = "mode: request, delay: 0s"
				first, other := w.reports(searchBug), w.reports(reworded)
				w.platform.SetStatus(first, "IN_RETEST", "tester", "Looking.")
				w.step()
				w.claimFix(first)
				w.wantOneRetestOf(other, first)
				ids := []string{first, other}
				w.platform.SetStatus(ids[settled], "REMEDIATED", "tester", "Verified.")
				w.fullCycle()
				w.minutes(2)
				w.wantOneRetestOf(ids[1-settled])
				w.wantRebuilt()
				told := 0
				for _, c := range w.ticket(other).Comments {
					if c.Author == sandbox.Bot && strings.Contains(c.Body, "The retest is waiting") {
						told++
					}
				}
				if told != 1 {
					t.Errorf("the wait was told %d times", told)
				}
			}, "dc")
		})
	}
}
