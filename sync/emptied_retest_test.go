package sync

// These tests hold that a claim buys no second session when its first loses a finding whose title no other has.

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestWaitingRetestGoesToALinkedFindingWhenItsOwnIsDeleted(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		first, lead := w.reports(searchBug), w.platform.AddFinding(w.session(), finding(cookieBug))
		w.linkTo(lead, w.ticket(first).Key)
		w.step()
		w.setBalance(false)
		w.claimFix(first)
		w.wantOneRetestOf(lead)
		w.platform.DeleteFinding(lead)
		w.pass(50*time.Hour, 10*time.Hour)
		w.setBalance(true)
		w.pass(80*time.Minute, 20*time.Minute)
		w.wantOneRetestOf(first)
		w.wantStarted(1)
	}, "dc")
}

func TestWaitingRetestThatLosesItsOnlyFindingIsCalledOff(t *testing.T) {
	for name, goAway := range map[string]func(w *world, id string){
		"deleted":             func(w *world, id string) { w.platform.DeleteFinding(id) },
		"settled by a tester": func(w *world, id string) { w.platform.SetStatus(id, "FALSE_POSITIVE", "tester", "Not real.") },
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				lead := w.reports(searchBug)
				elsewhere := w.platform.AddFinding(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://api.shop.example"}), finding(loginBug))
				w.step()
				w.mustMerge(elsewhere, lead)
				w.setBalance(false)
				w.claimFix(lead)
				w.wantOneRetestOf(lead)
				w.backUp()
				goAway(w, lead)
				w.pass(50*time.Hour, 10*time.Hour)
				for _, forget := range []func(){func() {}, w.restoreState, w.loseState} {
					forget()
					w.minutes(2)
					w.wantOneRetestOf()
					w.wantStatus("OPEN", elsewhere)
					w.wantTicket(w.ticket(elsewhere), true)
				}
				w.setBalance(true)
				w.claimFix(elsewhere)
				w.minutes(1)
				w.wantStarted(2)
			}, "dc")
		})
	}
}
