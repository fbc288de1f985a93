package sync

// These tests are about findings that the matcher joins or suggests.

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestRewordedRepeatJoinsWithItsReasonAndEvidence(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		first, again, other := w.reports(searchBug), w.reports(reworded), w.reports(loginBug)
		w.wantBugs([]string{first, again}, []string{other})
		w.wantSaid(w.ticket(first), again, "taken for the same bug", "SQL injection", "UNION-based", exploit)
		w.wantRebuilt()
	}, "cloud+github", "dc")
}

func TestWordingsOfOneImportShareATicketUnlessOneSessionHasBoth(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		session := w.session()
		first, sibling := w.platform.AddFinding(session, finding(searchBug)), w.platform.AddFinding(session, finding(reworded))
		login := w.platform.AddFinding(w.session(), finding(loginBug))
		again := w.reports(loginBug + ".")
		w.wantBugs([]string{first}, []string{sibling}, []string{login, again})
		w.wantTicket(w.ticket(sibling), true)
		w.wantRebuilt()
	})
}

// The worst are filed first, so the later session's finding has its turn before the one whose title it repeats.
func TestNoGuessDrawsAFindingOntoATicketThatItsOwnSessionStarted(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		session, worst, mildest := w.session(), finding(searchBug), finding(reworded)
		worst.Vector, mildest.Vector = vectors[0], vectors[2]
		first, sibling := w.platform.AddFinding(session, worst), w.platform.AddFinding(session, mildest)
		again := w.reports(reworded)
		w.wantBugs([]string{first}, []string{again, sibling})
		w.wantRebuilt()
	}, "github")
}

func TestDedupeExactAsksNoMatcherAndDuplicatesListsThePair(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", dedupe: exact"
		first, again := w.reports(searchBug), w.reports(reworded)
		w.routeKeys = ""
		w.wantRebuilt()
		w.wantBugs([]string{first}, []string{again})
		pairs, err := w.engine.Duplicates()
		if err != nil || len(pairs) != 1 || pairs[0].Ticket != w.ticket(again).Key || pairs[0].SameAs != w.ticket(first).Key {
			t.Fatalf("%+v, %v", pairs, err)
		}
		w.says(sandbox.Engineer, again, "/not-duplicate")
		if pairs, _ = w.engine.Duplicates(); len(pairs) > 0 {
			t.Errorf("after /not-duplicate: %+v", pairs)
		}
	}, "cloud")
}

func TestPossibleDuplicateNamesTheOtherTicketAndItsLabelDoesNotComeBack(t *testing.T) {
	for name, answer := range map[string]func(w *world, id string){
		"the command": func(w *world, id string) { w.says(sandbox.Engineer, id, "/not-duplicate") },
		"by hand": func(w *world, id string) {
			w.remotes[0].RemoveLabel(sandbox.Engineer, w.ticket(id).Key, "possible-duplicate")
			w.step()
		},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				first, maybe := w.reports(searchBug), w.reports(bundle)
				w.wantTicket(w.ticket(maybe), true, "possible-duplicate")
				if body := strings.ReplaceAll(w.ticket(maybe).Body, `\`, ""); !strings.Contains(body, "/duplicate "+w.ticket(first).Key) {
					t.Fatal(body)
				}
				w.wantRebuilt()
				answer(w, maybe)
				w.wantTicket(w.ticket(maybe), true)
				w.wantRebuilt()
			})
		})
	}
}

func TestClaimRetestsTheNewestFindingOfEachWording(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		ids := []string{w.reports(searchBug), w.reports(reworded), w.reports(searchBug), w.reports(reworded)}
		w.claimFix(ids[0])
		w.wantStarted(1)
		if got := w.platform.Retested(w.bought()[0].ID); !slices.Equal(got, []string{ids[3], ids[2]}) {
			t.Fatalf("retested %q of %q", got, ids)
		}
		w.wantRebuilt()
		w.retestEnds(map[string]platformsim.Outcome{ids[2]: platformsim.Fixed, ids[3]: platformsim.Fixed})
		w.wantStatus("REMEDIATED", ids...)
		w.wantTicket(w.ticket(ids[0]), false)
		w.wantRebuilt()
	}, "cloud+github", "dc")
}

func TestWordingsPastTwentyGoToAnApprover(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.instant = true
		ids, passed := []string{w.reports(searchBug)}, map[string]platformsim.Outcome{}
		for i := range 21 {
			ids = append(ids, w.reports(searchBug+strings.Repeat(".", i+1)))
		}
		w.claimFix(ids[0])
		for _, id := range w.platform.Retested(w.bought()[0].ID) {
			passed[id] = platformsim.Fixed
		}
		w.retestEnds(passed)
		w.wantStatus("IN_RETEST", ids[1:3]...)
		w.wantStatus("REMEDIATED", append(ids[3:], ids[0])...)
		w.wantSaid(w.ticket(ids[0]), ids[1], ids[2], "not retested")
		w.wantTicket(w.ticket(ids[0]), false, "needs-verification")
		w.wantRebuilt()
	}, "cloud")
}

func TestWordingFollowsNoOthersPassAndOneVerifiedAnswersForAll(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		first, second, third := w.reports(searchBug), w.reports(reworded), w.reports(rewordedToo)
		w.claimFix(first)
		w.retestEnds(map[string]platformsim.Outcome{first: platformsim.Fixed})
		w.wantStatus("IN_RETEST", second, third)
		w.wantTicket(w.ticket(first), false, "needs-verification")
		w.wantSaid(w.ticket(first), "passed in part")
		w.wantRebuilt()
		w.says(sandbox.Approver, first, "/verified")
		w.wantStatus("REMEDIATED", first, second, third)
		w.wantTicket(w.ticket(first), false)
		w.wantRebuilt()
	})
}

func TestAnyWordingThatFailsReopensTheTicket(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		first, second := w.reports(searchBug), w.reports(reworded)
		w.claimFix(first)
		w.retestEnds(map[string]platformsim.Outcome{first: platformsim.StillOpen, second: platformsim.Fixed})
		w.wantTicket(w.ticket(first), true)
		w.wantSaid(w.ticket(first), "not fixed")
		w.wantRebuilt()
		w.claimFix(first)
		if got := w.platform.Retested(w.bought()[1].ID); !slices.Equal(got, []string{first}) {
			t.Errorf("the second retest names %q", got)
		}
	})
}

func TestRewordedRepeatInheritsNoDecision(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", inherit_decisions: true"
		first := w.reports(searchBug)
		w.says(sandbox.Approver, first, "/accept-risk behind the VPN")
		again, equal := w.reports(reworded), w.reports(searchBug)
		w.wantStatus("OPEN", again)
		w.wantStatus("ACCEPTED_RISK", equal)
		w.wantTicket(w.ticket(first), false, "needs-decision")
		w.wantRebuilt()
	})
}

func TestRewordedRepeatOfARemediatedBugIsARegression(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		first := w.reports(searchBug)
		w.claimFix(first)
		w.retestEnds(map[string]platformsim.Outcome{first: platformsim.Fixed})
		again := w.reports(reworded)
		w.wantTicket(w.ticket(first), true)
		w.wantSaid(w.ticket(first), "Regression", again)
		w.wantRebuilt()
	})
}

func TestRetestThatRewordsHasFailed(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		first := w.reports(searchBug)
		w.claimFix(first)
		again := w.platform.AddFinding(w.bought()[0].ID, finding(reworded))
		w.retestEnds(nil)
		w.wantStatus("OPEN", first, again)
		w.wantBugs([]string{first, again})
		w.wantTicket(w.ticket(first), true)
		w.wantSaid(w.ticket(first), again, exploit)
		w.wantRebuilt()
	}, "cloud+github", "dc")
}

func TestRetestThatPassesAFindingAndRewordsItHasFailed(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		first, repeat := w.reports(searchBug), w.reports(searchBug)
		w.claimFix(first)
		again := w.platform.AddFinding(w.bought()[0].ID, finding(reworded))
		w.retestEnds(map[string]platformsim.Outcome{repeat: platformsim.Fixed})
		w.wantStatus("OPEN", first, repeat, again)
		w.wantTicket(w.ticket(first), true)
		w.wantSaid(w.ticket(first), "result: not fixed")
		w.wantRebuilt()
	}, "cloud")
}

func TestRetestThatPossiblyRewordsNamesTheOtherTicketToTheApprover(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		first := w.reports(searchBug)
		w.claimFix(first)
		maybe := w.platform.AddFinding(w.bought()[0].ID, finding(bundle))
		w.retestEnds(nil)
		w.wantTicket(w.ticket(first), false, "needs-verification")
		w.wantSaid(w.ticket(first), "possibly found this bug again", w.ticket(maybe).Key)
		w.wantRebuilt()
	})
}

func TestPlanAndExplainGiveTheReasonOfAJoinAndOfASuggestion(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		key := w.ticket(w.reports(searchBug)).Key
		want := map[string]string{
			w.platform.AddFinding(w.session(), finding(reworded)): "the same bug in other words: SQL injection",
			w.platform.AddFinding(w.session(), finding(bundle)):   "possibly the same as " + key + ": ",
		}
		planned := fmt.Sprint(w.planned())
		w.step()
		for id, reason := range want {
			x, err := w.engine.Explain(id)
			if err != nil || !strings.Contains(planned, reason) || !strings.Contains(fmt.Sprint(x.Timeline), reason) {
				t.Errorf("want %q in the plan %s\nand in %v (%v)", reason, planned, x.Timeline, err)
			}
		}
	}, "cloud")
}

func TestDuplicatesNamesEachYoungerTicketOnceInWhateverOrderFindingsWereSeen(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", dedupe: exact"
		var ids []string
		for i, vector := range []string{vectors[2], vectors[1], vectors[0]} { // The last is the worst, and is filed first.
			f := finding(searchBug + strings.Repeat(".", i))
			f.Vector = vector
			ids = append(ids, w.platform.AddFinding(w.session(), f))
			time.Sleep(time.Minute)
		}
		w.step()
		want := []string{w.ticket(ids[1]).Key, w.ticket(ids[0]).Key}
		for range 2 {
			pairs, err := w.engine.Duplicates()
			var younger []string
			for _, pair := range pairs {
				younger = append(younger, pair.Ticket)
			}
			if err != nil || !slices.Equal(younger, want) {
				t.Fatalf("%+v, %v", pairs, err)
			}
			w.wantRebuilt()
		}
	}, "github")
}
