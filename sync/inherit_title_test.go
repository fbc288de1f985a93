package sync

import "testing"

// A link puts findings with different titles in one wording.
func TestRepeatInheritsOnlyTheDecisionOnItsOwnTitle(t *testing.T) {
	for own, want := range map[string]string{"REMEDIATED": "OPEN", "FALSE_POSITIVE": "FALSE_POSITIVE"} {
		t.Run(own, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				w.routeKeys = ", inherit_decisions: true"
				first := w.reports(searchBug)
				linked := w.platform.AddFinding(w.session(), finding(cookieBug))
				w.linkTo(linked, w.ticket(first).Key)
				w.platform.SetStatus(first, own, "tester", "Looked at.")
				w.platform.SetStatus(linked, "ACCEPTED_RISK", "tester", "Agreed.")
				w.fullCycle()
				repeat := w.reports(searchBug)
				w.minutes(2)
				w.wantStatus(want, repeat)
				w.wantRebuilt()
			}, "dc")
		})
	}
}
