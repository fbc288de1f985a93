package sync

// These tests hold that a refused change of status is listed for as long as changing that finding's status would help.

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestRefusalIsListedOnlyWhileItsFindingIsOnTheTicket(t *testing.T) {
	for name, tc := range map[string]struct {
		then   func(w *world, first, other, refused string)
		listed bool
	}{
		"it is split off": {then: func(w *world, first, _, refused string) { w.says(sandbox.Engineer, first, "/split %s", refused) }},
		"it is unlinked":  {then: func(w *world, _, _, refused string) { w.unlink(refused, "") }},
		"it is deleted": {then: func(w *world, _, _, refused string) {
			w.platform.DeleteFinding(refused)
			w.pass(50*time.Hour, 10*time.Hour)
		}},
		"another is split off": {then: func(w *world, first, other, _ string) { w.says(sandbox.Engineer, first, "/split %s", other) }, listed: true},
	} {
		for _, ask := range []string{"command", "close"} {
			t.Run(ask+", "+name, func(t *testing.T) {
				overTime(t, func(t *testing.T, w *world) {
					first, other, refused := w.reports(searchBug), w.reports(reworded), w.reports(rewordedToo)
					for _, id := range []string{first, other} {
						w.platform.SetStatus(id, "FALSE_POSITIVE", "tester", "Harmless.")
					}
					w.fullCycle()
					w.step()
					w.platform.Set(func(o *platformsim.Options) { o.AllowMove = func(_, _ string) bool { return false } })
					if ask == "close" {
						w.claimFix(first)
					} else {
						w.says(sandbox.Approver, first, "/accept-risk It is internal.")
					}
					wantListed := func(want bool) {
						t.Helper()
						if w.needsAttention(w.remotes[0].tracked()[0], "move_refused") != want {
							t.Fatalf("want the refusal listed: %t; %+v", want, w.status().Attention)
						}
					}
					wantListed(true)
					tc.then(w, first, other, refused)
					w.minutes(2)
					wantListed(tc.listed)
					w.loseState()
					w.minutes(2)
					wantListed(tc.listed)
				}, "dc")
			})
		}
	}
}
