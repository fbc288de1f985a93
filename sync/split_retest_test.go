package sync

// These tests hold that one claim buys one session, though the finding that the session names goes away before its start.

import (
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// wantOneRetestOf fails the test unless one session was bought, and it names just these findings.
func (w *world) wantOneRetestOf(ids ...string) {
	w.t.Helper()
	if got := w.bought(); len(got) != 1 || !slices.Equal(w.platform.Retested(got[0].ID), ids) {
		w.t.Fatalf("want one session, for %q: %+v\n%s", ids, got, &w.story)
	}
}

func TestWaitingRetestGoesToAnotherRepeatWhenItsFindingGoesAway(t *testing.T) {
	split := func(w *world, id string) { w.says(sandbox.Engineer, id, "/split %s", id) }
	for name, goAway := range map[string]func(w *world, ids []string) (staying []string){
		"split off": func(w *world, ids []string) []string {
			split(w, ids[3])
			w.wantStatus("OPEN", ids[3])
			return ids[:3]
		},
		"two split off, and the state file lost before the scope changes": func(w *world, ids []string) []string {
			fail(w.platformGate, "^PATCH ")
			split(w, ids[3])
			split(w, ids[2])
			w.platformGate.Inject(nil)
			w.loseState()
			return ids[:2]
		},
		"deleted": func(w *world, ids []string) []string {
			w.platform.DeleteFinding(ids[3])
			w.pass(50*time.Hour, 10*time.Hour)
			return ids[:3]
		},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				ids := []string{w.reports(searchBug), w.reports(searchBug), w.reports(searchBug), w.reports(searchBug)}
				w.setBalance(false)
				w.claimFix(ids[0])
				w.wantOneRetestOf(ids[3])
				staying := goAway(w, ids)
				w.setBalance(true)
				w.pass(80*time.Minute, 20*time.Minute)
				standIn := staying[len(staying)-1]
				w.wantOneRetestOf(standIn)
				w.wantStarted(1)
				w.retestEnds(map[string]platformsim.Outcome{standIn: platformsim.Fixed})
				w.wantStatus("REMEDIATED", staying...)
			}, "dc")
		})
	}
}

func TestSplitDuringAnUnansweredPurchaseBuysNoSecondSession(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		first, lead := w.reports(searchBug), w.reports(searchBug)
		w.platform.Set(func(o *platformsim.Options) { o.CommitLag = 50 * time.Second })
		w.platformGate.Inject(when(carries("Retest only"), sandbox.AfterEffect(badGateway)))
		w.claimFix(first)
		w.platformGate.Inject(nil)
		w.says(sandbox.Engineer, first, "/split %s", lead)
		w.minutes(5)
		w.wantOneRetestOf(first)
	}, "dc")
}

func TestSplitCallsOffAWaitingRetestThatCanTestNoneOfTheRest(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		first, lead := w.reports(searchBug), w.reports(searchBug)
		elsewhere := w.platform.AddFinding(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://api.shop.example"}), finding(loginBug))
		w.step()
		w.mustMerge(elsewhere, first)
		w.platform.SetStatus(first, "ACCEPTED_RISK", "tester", "Agreed.")
		w.step()
		w.setBalance(false)
		w.claimFix(first)
		w.wantOneRetestOf(lead)
		w.says(sandbox.Engineer, first, "/split %s", lead)
		w.minutes(3)
		w.wantOneRetestOf()
		w.wantStatus("OPEN", lead, elsewhere)
		w.wantTicket(w.ticket(first), true)
		w.wantRebuilt()
	}, "dc")
}

func TestClaimKeepsItsRetestWhenTheStandInIsSplitOffAfterTheStart(t *testing.T) {
	for name, goAway := range map[string]func(w *world, id string){
		"split off": func(w *world, id string) { w.says(sandbox.Engineer, id, "/split %s", id) },
		"deleted": func(w *world, id string) {
			w.platform.DeleteFinding(id)
			w.pass(50*time.Hour, 10*time.Hour)
		},
	} {
		for when, lost := range map[string]bool{"state file kept": false, "state file lost": true} {
			t.Run(name+", "+when, func(t *testing.T) {
				overTime(t, func(_ *testing.T, w *world) {
					first, standIn, lead := w.reports(searchBug), w.reports(searchBug), w.reports(searchBug)
					w.setBalance(false)
					w.claimFix(first)
					goAway(w, lead)
					w.setBalance(true)
					w.pass(80*time.Minute, 20*time.Minute)
					w.wantStarted(1)
					w.says(sandbox.Engineer, first, "/split %s", standIn)
					if lost {
						w.loseState()
					}
					w.minutes(3)
					w.wantOneRetestOf(standIn)
					w.retestEnds(map[string]platformsim.Outcome{standIn: platformsim.Fixed})
					w.wantStatus("IN_RETEST", first)
					w.wantSaid(w.ticket(first), "finished without a verdict")
					w.minutes(3)
					w.wantOneRetestOf(standIn)
				}, "dc")
			})
		}
	}
}

func TestFindingThatLeftBeforeThePurchaseIsRetestedApartFromThoseThatStayed(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		first, lead := w.reports(searchBug), w.reports(searchBug)
		w.platformGate.Inject(when(carries("Retest only"), sandbox.Answer(http.StatusPaymentRequired, "{}")))
		w.claimFix(first)
		w.wantStatus("IN_RETEST", first, lead)
		w.unlink(lead, "")
		w.platformGate.Inject(nil)
		w.pass(80*time.Minute, 20*time.Minute)
		w.wantOneRetestOf(first)
		w.claimFix(lead)
		bought := w.bought()
		if len(bought) != 2 || !slices.Equal(w.platform.Retested(bought[1].ID), []string{lead}) {
			w.t.Fatalf("want a second session, for the finding that left: %+v", bought)
		}
		w.platform.Conclude(bought[0].ID, func(string) platformsim.Outcome { return platformsim.Silent })
		w.minutes(2)
		w.wantSaid(w.ticket(first), "finished without a verdict", bought[0].ID)
		w.checkState(w.remotes[0].tracked()[0])
	}, "dc")
}

func TestWordingNeedsVerificationWhenItsLeadIsSplitOffARunningRetest(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, first, cover := w.remotes[0], w.reports(searchBug), w.reports(searchBug)
		key, lead := w.ticket(first).Key, w.reports(searchBug)
		// The lead is quiet until its cover leaves, and gets its comment in the second of the claim.
		r.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.changeHold()
		w.instant = true
		fail(w.platformGate, "^POST .*/sessions$")
		w.unlink(cover, "")
		w.cycle()
		w.platformGate.Inject(nil)
		w.minutes(5)
		w.wantOneRetestOf(lead)
		w.says(sandbox.Engineer, first, "/split %s", lead)
		w.retestEnds(nil)
		w.wantTicket(r.Ticket(key), false, "needs-verification")
		w.checkState(w.withQuietRepeats(r, w.rows())[0])
	}, "dc")
}
