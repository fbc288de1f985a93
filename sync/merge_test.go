package sync

// These tests are about people who correct the matcher.

import (
	"context"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestMergeClosesFromAndLaterRepeatsOfEitherLandOnInto(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", sla: {critical: 7, high: 30}"
		worse := finding(loginBug)
		worse.Vector = vectors[0]
		from := w.platform.AddFinding(w.session(), worse)
		w.step()
		repeats := []string{w.reports(loginBug), w.reports(loginBug)}
		due, old := w.rows()[from].Due, w.ticket(from).Key
		time.Sleep(48 * time.Hour)
		into := w.reports(cookieBug)
		w.mustMerge(from, into)
		bug := append([]string{into, from}, repeats...)
		w.wantBugs(bug)
		if got := w.rows()[into].Due; got != due || !slices.Contains(w.ticket(into).Labels, "severity:critical") {
			t.Errorf("due %s, want %s; labels %q", got, due, w.ticket(into).Labels)
		}
		w.wantTicket(w.remotes[0].Ticket(old), false)
		w.wantSaid(w.remotes[0].Ticket(old), "Duplicate of", w.ticket(into).Key)
		if got := w.remotes[0].Ticket(old); got.Closed != sandbox.Duplicate || got.DuplicateOf != w.ticket(into).Key {
			t.Errorf("it is closed as %q, and tied to %q", got.Closed, got.DuplicateOf)
		}
		w.wantRebuilt()
		bug = append(bug, w.reports(loginBug), w.reports("SQLi in the login form"), w.reports(cookieBug))
		w.wantBugs(bug)
		w.wantStatus("OPEN", bug...)
		w.wantRebuilt()
		if len(w.bought()) > 0 {
			t.Error("a merge bought a retest")
		}
	}, "cloud+github", "dc")
}

func TestDuplicateCommandMergesAndACloseThatComesWithItIsNoClaim(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		into, from := w.reports(searchBug), w.reports(bundle)
		r, old := w.remotes[0], w.ticket(from).Key
		r.Close(sandbox.Engineer, old, sandbox.Fixed)
		w.says(sandbox.Engineer, from, "/duplicate %s", w.ticket(into).Key)
		w.wantBugs([]string{into, from})
		w.wantStatus("OPEN", into, from)
		w.wantTicket(r.Ticket(old), false)
		if got := r.Ticket(old).Comments; len(got) != 2 || len(w.bought()) > 0 {
			t.Errorf("%d retests; comments %+v", len(w.bought()), got)
		}
		w.wantRebuilt()
	})
}

func TestPasserByCannotMergeSplitOrDismissASuggestion(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		first, again, maybe := w.reports(searchBug), w.reports(reworded), w.reports(bundle)
		w.says(sandbox.Visitor, maybe, "/duplicate %s", w.ticket(first).Key)
		w.says(sandbox.Visitor, maybe, "/not-duplicate")
		w.says(sandbox.Visitor, first, "/split %s", again)
		w.wantBugs([]string{first, again}, []string{maybe})
		w.wantTicket(w.ticket(maybe), true, "possible-duplicate")
		w.wantSaid(w.ticket(maybe), "Not done", "only a team member")
		w.wantRebuilt()
	})
}

func TestMergeIntoASettledBugReopensItOrNeedsADecision(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		fixed, accepted := w.reports(searchBug), w.reports(cookieBug)
		w.platform.SetStatus(fixed, "REMEDIATED", "tester", "")
		w.fullCycle()
		w.wantTicket(w.ticket(fixed), false)
		w.says(sandbox.Approver, accepted, "/accept-risk no cookies matter")
		one, two := w.reports(loginBug), w.reports(w.token("Issue"))
		w.mustMerge(one, fixed)
		w.mustMerge(two, accepted)
		w.wantStatus("OPEN", one, two)
		w.wantTicket(w.ticket(fixed), true)
		w.wantTicket(w.ticket(accepted), false, "needs-decision")
		w.wantRebuilt()
	})
}

func TestMergeTakesBackTheClaimOfEitherTicket(t *testing.T) {
	for _, retest := range []string{"mode: run, delay: 1h", "mode: request, delay: 0s"} {
		t.Run(retest, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				w.retest = retest
				into, from := w.reports(searchBug), w.reports(loginBug)
				w.claimFix(into)
				w.claimFix(from)
				bought := len(w.bought())
				w.mustMerge(from, into)
				w.pass(2*time.Hour, time.Hour)
				w.wantStatus("OPEN", into, from)
				w.wantTicket(w.ticket(into), true)
				if len(w.bought()) != bought || slices.ContainsFunc(w.bought(), func(s platformsim.Session) bool { return len(w.platform.Retested(s.ID)) > 0 }) {
					t.Errorf("sessions: %+v", w.bought())
				}
				w.wantRebuilt()
			}, "cloud", "github")
		})
	}
}

func TestMergedFindingFollowsNoVerdictOnTheOther(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		into, from := w.reports(searchBug), w.reports(loginBug)
		w.mustMerge(from, into)
		w.claimFix(into)
		w.retestEnds(map[string]platformsim.Outcome{into: platformsim.Fixed})
		w.wantStatus("IN_RETEST", from)
		w.wantRebuilt()
	}, "dc")
}

func TestMergeAcrossDestinationsNeedsAnApproverAndLasts(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		w.amend = strings.NewReplacer("routes:\n", "routes:\n  - {tracker: "+r.name+", into: "+r.other+", match: {address: [api.shop.example]}}\n").Replace
		elsewhere := func() string {
			id := w.platform.AddFinding(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://api.shop.example"}), finding(loginBug))
			w.step()
			return id
		}
		into, from := w.reports(searchBug), elsewhere()
		w.says(sandbox.Engineer, from, "/duplicate %s", w.ticket(into).Key)
		w.wantSaid(w.ticket(from), "Not done", "only an approver")
		w.says(sandbox.Approver, from, "/duplicate %s", w.ticket(into).Key)
		w.wantRebuilt()
		w.wantBugs([]string{into, from, elsewhere()})
		w.wantRebuilt()
		w.claimFix(into)
		if got := w.platform.Retested(w.bought()[0].ID); !slices.Equal(got, []string{into}) {
			t.Errorf("the retest of one address names %q", got)
		}
	}, "cloud", "github")
}

func TestFindingMergedIntoAPlaceIsLinkedToNoSecondTicketThere(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		w.amend = strings.NewReplacer("routes:\n", "routes:\n  - {tracker: "+r.name+", into: "+r.other+", match: {address: [api.shop.example]}}\n").Replace
		from := w.platform.AddFinding(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://api.shop.example"}), finding(loginBug))
		w.mustMerge(from, w.reports(searchBug))
		key := r.File(sandbox.Engineer, r.into, "Mine", "Filed by hand.")
		w.inProcess(func(ctx context.Context) {
			result, err := w.engine.Link(ctx, []linkfile.Row{{Finding: from, Ticket: key}}, false)
			w.must(err)
			if got := result.Changes[0].Error; !strings.Contains(got, "in the same place") {
				t.Errorf("link says %q", got)
			}
		})
	}, "cloud")
}

func TestMergeOfAStrangerOrIntoItselfOrInALoopIsRefused(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		one, two := w.reports(searchBug), w.reports(loginBug)
		a, b := w.ticket(one).Key, w.ticket(two).Key
		w.mustMerge(b, a)
		for _, c := range [][3]string{{a, "SEC-99", "not a ticket on which"}, {a, a, "into itself"}, {a, b, "loop"}, {two, one, "into itself"}} {
			if got := w.merges(c[0], c[1]); !strings.Contains(got, c[2]) {
				t.Errorf("merging %s into %s: %q, want %q", c[0], c[1], got, c[2])
			}
		}
		w.mustMerge(b, a) // Doing it again changes nothing.
		w.says(sandbox.Approver, one, "/duplicate %s", b)
		w.wantSaid(w.ticket(one), "Not done", "loop")
		w.wantRebuilt()
	}, "cloud")
}

func TestSplitGivesAWordingItsOwnTicketForGood(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		first, wrong, repeat := w.reports(searchBug), w.reports(reworded), w.reports(reworded)
		w.says(sandbox.Engineer, first, "/split %.8s", wrong)
		w.wantBugs([]string{first}, []string{wrong, repeat})
		w.wantTicket(w.ticket(wrong), true)
		w.wantRebuilt()
		w.wantBugs([]string{first, w.reports(searchBug)}, []string{wrong, repeat, w.reports(reworded)})
		if pairs, _ := w.engine.Duplicates(); len(pairs) > 0 {
			t.Errorf("duplicates: %+v", pairs)
		}
		w.wantRebuilt()
		w.mustMerge(wrong, first)
		w.wantBugs([]string{first, wrong, repeat, w.reports(reworded)})
		w.wantRebuilt()
	}, "cloud+github", "dc")
}

func TestMergeOfWhatWasSplitOffByAQuietRepeatsIDLasts(t *testing.T) {
	for name, into := range map[string]int{"back": 0, "into a third": 1} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				ids := []string{w.reports(searchBug), w.reports(loginBug), w.reports(reworded), w.reports(reworded), w.reports(reworded)}
				w.says(sandbox.Engineer, ids[0], "/split %s", ids[4])
				w.wantSaid(w.ticket(ids[0]), "The 3 findings")
				w.wantRebuilt()
				w.mustMerge(ids[4], ids[into])
				w.wantRebuilt()
				w.wantBugs([]string{ids[into], ids[2], ids[3], ids[4], w.reports(reworded)})
				w.wantRebuilt()
			}, "github")
		})
	}
}

func TestCloseAsADuplicateIsToldHowToMergeAndTheMergeHowToUndo(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		into, from := w.reports(searchBug), w.reports(loginBug)
		r, old := w.remotes[0], w.ticket(from).Key
		r.Close(sandbox.Engineer, old, sandbox.Duplicate)
		w.minutes(2)
		w.wantSaid(r.Ticket(old), "does not settle", "/duplicate TICKET")
		w.says(sandbox.Engineer, from, "/duplicate %s", w.ticket(into).Key)
		w.wantSaid(r.Ticket(old), "/split "+from)
		w.says(sandbox.Engineer, into, "/split %s", from)
		w.wantBugs([]string{into}, []string{from})
	}, "github")
}

func TestSplitOfAnEqualTitleTakesOnlyThatFindingAndLaterOnes(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		ids := []string{w.reports(searchBug), w.reports(searchBug), w.reports(searchBug), w.reports(searchBug), w.reports(searchBug)}
		w.inProcess(func(ctx context.Context) {
			_, err := w.engine.Split(ctx, ids[2], false)
			w.must(err)
		})
		w.wantRebuilt()
		w.wantBugs([]string{ids[0], ids[1], ids[3], ids[4]}, []string{ids[2], w.reports(searchBug), w.reports(searchBug)})
		w.wantRebuilt()
	}, "cloud", "github")
}
