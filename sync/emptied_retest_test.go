package sync

// These tests hold that a claim buys no second session when its first loses a finding whose title no other has.

import (
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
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

func TestNewStateFileReplacesTheDeletedFindingOfAWaitingRetest(t *testing.T) {
	for name, deleted := range map[string]int{"the lead": 1, "the lead, and later its stand-in": 2} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				ids := []string{w.reports(searchBug), w.reports(searchBug), w.reports(searchBug), w.reports(searchBug)}
				w.setBalance(false)
				w.claimFix(ids[0])
				for i := range deleted {
					if i > 0 {
						w.pass(50*time.Hour, 10*time.Hour)
					}
					w.wantOneRetestOf(ids[len(ids)-1])
					w.platform.DeleteFinding(ids[len(ids)-1])
					ids = ids[:len(ids)-1]
				}
				w.loseState()
				w.setBalance(true)
				fail(w.remotes[0].gate, "") // Until the ticket is read, nothing shows who could stand in.
				w.minutes(2)
				w.remotes[0].gate.Inject(nil)
				w.pass(80*time.Minute, 20*time.Minute)
				w.wantStarted(1)
				tested := w.platform.Retested(w.bought()[0].ID)
				if len(tested) != 1 || !slices.Contains(ids, tested[0]) {
					w.t.Fatalf("the session tests %q, want one of %q", tested, ids)
				}
				w.retestEnds(map[string]platformsim.Outcome{tested[0]: platformsim.Fixed})
				w.wantStatus("REMEDIATED", ids...)
			}, "dc")
		})
	}
}

func TestNewStateFileCallsOffARetestThatHasLostItsOnlyFinding(t *testing.T) {
	for name, beforeLoss := range map[string]func(w *world){
		"lost before the session is emptied": func(*world) {},
		"lost before the retest is called off": func(w *world) {
			fail(w.platformGate, "/transition$")
			w.pass(50*time.Hour, 10*time.Hour)
			w.wantOneRetestOf()
			w.platformGate.Inject(nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				lead := w.reports(searchBug)
				elsewhere := w.platform.AddFinding(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://api.shop.example"}), finding(loginBug))
				w.step()
				w.mustMerge(elsewhere, lead)
				w.setBalance(false)
				w.claimFix(lead)
				w.platform.DeleteFinding(lead)
				beforeLoss(w)
				w.wantStatus("IN_RETEST", elsewhere)
				w.loseState()
				w.setBalance(true)
				w.pass(80*time.Minute, 20*time.Minute)
				w.wantOneRetestOf()
				if starts := w.bought()[0].Starts; starts > 0 {
					w.t.Errorf("the empty session was started %d times", starts)
				}
				w.wantStatus("OPEN", elsewhere)
			}, "dc")
		})
	}
}

func TestNewStateFileKnowsThatASecondClaimsSessionWasEmptied(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		lead := w.reports(searchBug)
		elsewhere := w.platform.AddFinding(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://api.shop.example"}), finding(loginBug))
		w.step()
		w.mustMerge(elsewhere, lead)
		w.claimFix(lead)
		w.retestEnds(map[string]platformsim.Outcome{lead: platformsim.Silent})
		w.setBalance(false)
		w.remotes[0].Reopen(sandbox.Engineer, w.ticket(lead).Key)
		w.step()
		w.claimFix(lead) // The findings are still IN_RETEST for the first claim.
		w.platform.DeleteFinding(lead)
		w.pass(50*time.Hour, 10*time.Hour)
		w.loseState()
		w.pass(80*time.Minute, 20*time.Minute)
		if bought := w.bought(); len(bought) != 2 {
			w.t.Errorf("two claims have bought %d sessions", len(bought))
		}
	}, "dc")
}

func TestNewStateFileReplacesAStandInThatWasDeletedBeforeTheScopeNamedIt(t *testing.T) {
	for name, earlier := range map[string]int{"one that a comment names": 1, "a quiet one": 2} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				var staying []string
				for range earlier {
					staying = append(staying, w.reports(searchBug))
				}
				standIn, lead := w.reports(searchBug), w.reports(searchBug)
				w.setBalance(false)
				w.claimFix(lead)
				fail(w.platformGate, "^PATCH ")
				w.says(sandbox.Engineer, lead, "/split %s", lead)
				w.wantOneRetestOf(lead)
				w.platform.DeleteFinding(standIn)
				w.platformGate.Inject(nil)
				w.loseState()
				w.setBalance(true)
				w.pass(80*time.Minute, 20*time.Minute)
				w.wantOneRetestOf(staying[len(staying)-1])
				w.wantStarted(1)
				w.retestEnds(map[string]platformsim.Outcome{staying[len(staying)-1]: platformsim.Fixed})
				w.wantStatus("REMEDIATED", staying...)
				w.wantStatus("OPEN", lead)
			}, "dc")
		})
	}
}
