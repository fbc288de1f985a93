package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// evidence is in the command of every event with which the simulated platform validates a finding.
const evidence = "curl"

func TestVerdictWhenThePlatformMovesTheFinding(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		_, key := w.fileAndClaim("Injection")
		w.conclude(platformsim.StillOpen)
		w.once()
		w.wantClosed(key, open)
		w.wantWaiting(key)
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.once()
		w.conclude(platformsim.Fixed)
		w.once()
		w.wantClosed(key, sandbox.Fixed)
		w.wantWaiting(key)
		w.wantComments(key, "result: not fixed", "result: fixed")
		wantContains(t, w.botComments(key)[0], evidence)
		wantContains(t, w.run(0, "export", "--events"), "platform,REMEDIATED")
		w.retests(2)
		w.wantNoMoreWrites()
	})
}

func TestVerdictWhenReportedAgainUnderANewID(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.routeKeys = ", dedupe: false"
		id, key := w.fileAndClaim("Injection")
		w.conclude(platformsim.ReportedAgain)
		w.once()
		duplicate := w.platform.Findings()[1].ID
		w.wantStatus("OPEN", id, duplicate)
		w.wantClosed(key, open)
		w.wantComments(key, duplicate, "not fixed")
		w.wantNoMoreWrites()

		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.once()
		if got := w.platform.Retested(w.retests(2)[1].ID); len(got) != 1 || got[0] != id {
			t.Errorf("retested %q, want only the original", got)
		}
		w.conclude(platformsim.Fixed)
		w.once()
		w.wantStatus("REMEDIATED", id, duplicate)
		if len(w.Tickets()) != 1 {
			t.Errorf("%d tickets", len(w.Tickets()))
		}
		w.wantNoMoreWrites()
	})
}

func TestSilenceOrTheOldIDIsNeverAFix(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for i, outcome := range []platformsim.Outcome{platformsim.Silent, platformsim.ListedAgain} {
			id, key := w.fileAndClaim(fmt.Sprint("Injection ", i))
			w.conclude(outcome)
			w.once()
			w.wantNoMoreWrites()
			w.wantStatus("IN_RETEST", id)
			w.wantWaiting(key, "needs-verification")
			w.wantComments(key, "/verified")
			wantContains(t, w.botComments(key)[0], evidence)
		}
		w.retests(2)
	})
}

func TestFailedOrHaltedRetestGivesNoVerdictAndANewClaimIsAccepted(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.fileAndClaim("Injection")
		for i, status := range []string{"failed", "halted"} {
			w.platform.SetSessionStatus(w.retests(i + 1)[i].ID, status)
			w.once()
			w.wantStatus("IN_RETEST", id)
			w.wantAttention("retest_failed")
			w.wantWaiting(key)
			w.wantNoMoreWrites()
			w.Reopen(sandbox.Engineer, key)
			w.Close(sandbox.Engineer, key, sandbox.Fixed)
			w.fullCycle()
			w.wantAttention()
		}
		for _, s := range w.retests(3) {
			if s.Starts != 1 {
				t.Errorf("a session was started %d times", s.Starts)
			}
		}
		w.wantComments(key, "failed", "halted part-way")
		w.wantNoMoreWrites()
	})
}

func TestRetestThatFindsSomethingElseGivesANewTicket(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, _ := w.fileAndClaim("Injection")
		other := w.addTo(w.retests(1)[0].ID, "Open redirect")
		w.conclude(platformsim.Fixed)
		w.once()
		w.wantStatus("REMEDIATED", id)
		w.Close(sandbox.Engineer, w.ticketOf(t, other).Key, sandbox.Fixed)
		w.once()
		if scope := w.retests(2)[1].Scope; strings.Contains(scope, id) || strings.Count(scope, "findingsync/") != 1 {
			t.Errorf("the earlier retest's orders are in the scope:\n%s", scope)
		}
		w.wantNoMoreWrites()
	})
}

func TestLaterDecisionVoidsAVerdict(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.fileAndClaim("Injection")
		w.approve(key, "/accept-risk not worth it")
		w.conclude(platformsim.ReportedAgain)
		w.once()
		w.wantStatus("ACCEPTED_RISK", id)
		w.wantClosed(key, sandbox.Fixed)
		w.wantWaiting(key, "needs-decision") // of the copy
		w.wantNoMoreWrites()
	})
}

func TestAddressOutsideTargetsIsNeverStarted(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.retest = `retest: {mode: run, delay: 0s, targets: [shop.example]}`
		for i, address := range []string{"https://shop.example.evil.test", "https://shop.example@evil.test"} {
			w.session = w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: address})
			_, key := w.fileAndClaim("Injection")
			w.approve(key, "/retest")
			w.wantComments(key, "not among the targets", "not among the targets")
			if w.retests(i + 1)[i].Starts != 0 {
				t.Errorf("%s was attacked", address)
			}
		}
		w.wantNoMoreWrites()
		wantContains(t, w.run(0, "check"), "target shop.example matches no session")
	})
}

func TestOverMaxPerDayClaimsWaitAlsoAfterALostStateFile(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.retest = strings.Replace(attack, "}", ", max_per_day: 1}", 1)
		w.fileAndClaim("First")
		_, key := w.fileAndClaim("Second")
		w.wantComments(key, "max_per_day")
		if got := w.status().Retests; got.Spent != 1 || got.OverBudget != 1 {
			t.Errorf("status: %+v", got)
		}
		w.wantNoMoreWritesWithState()
		w.routeKeys = ", retest: {max_per_day: 2}"
		w.once()
		w.retests(2)
		w.routeKeys = ""
		w.fileAndClaim("Third")
		w.wantNoMoreWrites()
		w.retests(2)
	})
}

func TestOutsideTheWindowClaimsWait(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		opens := time.Now().UTC().Add(3 * time.Hour)
		w.routeKeys = fmt.Sprintf(`, retest: {window: "%s-%s"}`, opens.Format("15:04"), opens.Add(time.Hour).Format("15:04"))
		_, key := w.fileAndClaim("Injection")
		w.wantComments(key, "allowed hours")
		w.wantNoMoreWrites()
		w.retests(0)
	})
}

func TestWithoutLifecycleControlTheTicketSaysSoOnce(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for i, answer := range []int{http.StatusForbidden, http.StatusNotFound, http.StatusMethodNotAllowed, http.StatusNotImplemented, http.StatusOK} {
			w.platform.Set(func(o *platformsim.Options) { o.LifecycleOff = answer })
			_, key := w.fileAndClaim(fmt.Sprint("Injection ", i))
			w.wantNoMoreWritesWithState()
			w.wantComments(key, "no lifecycle control")
		}
		w.retests(5)
	})
}

func TestWithoutBalanceTheRetestWaitsAndSaysSoOnce(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.platform.Set(func(o *platformsim.Options) { o.NoBalanceOnCreate, o.NoBalanceOnStart = 402, 422 })
		_, key := w.fileAndClaim("Injection")
		w.writes()
		w.once()
		if w.writes() != 0 {
			t.Error("it did not back off")
		}
		w.wantAttention("no_balance")
		w.platform.Set(func(o *platformsim.Options) { o.NoBalanceOnCreate = 0 })
		w.fullCycle()
		w.platform.Set(func(o *platformsim.Options) { o.NoBalanceOnStart = 0 })
		w.fullCycle()
		w.wantComments(key, "no balance")
		if w.retests(1)[0].Starts != 1 {
			t.Error("the session was not started")
		}
		w.wantAttention()
		w.wantNoMoreWrites()
	})
}

func TestClosingInJiraAndGitHubBuysOneRetestAndTheVerdictReachesBoth(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		hub := w.addTracker(gitHub)
		id, _ := w.addAndFile("Injection")
		for round, outcome := range []platformsim.Outcome{platformsim.StillOpen, platformsim.Fixed} {
			for _, tr := range w.trackers {
				tr.Close(sandbox.Engineer, tr.ticketOf(t, id).Key, sandbox.Fixed)
				if round == 0 {
					w.once() // one after the other; then both between two polls
				}
			}
			w.once()
			w.conclude(outcome)
			w.once()
			w.retests(round + 1)
			for _, tr := range []*tracker{w.tracker, hub} {
				ticket := tr.ticketOf(t, id)
				said := tr.botComments(ticket.Key)
				wantContains(t, said[len(said)-1], "Retest result", evidence)
				if (ticket.Closed == open) != (round == 0) {
					t.Errorf("round %d: %s is closed as %q", round, ticket.Key, ticket.Closed)
				}
			}
		}
		w.wantNoMoreWrites()
	}, jiraCloud, jiraDC)
}

func TestStateFileDeletedInTheMiddleOfARetest(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.fileAndClaim("Injection")
		w.wantNoMoreWrites()
		w.conclude(platformsim.StillOpen)
		w.loseState()
		w.once()
		w.wantStatus("OPEN", id)
		w.wantClosed(key, open)
		w.wantComments(key, "not fixed")
		w.retests(1)
		w.wantNoMoreWrites()
	})
}

func TestWholeStoryOnRealGitea(t *testing.T) {
	if testing.Short() {
		t.Skip("takes long")
	}
	each(t, func(t *testing.T, w *world) {
		keepInStep(t, w, 110)
		id, key := w.fileAndClaim("Retested")
		w.wantWaiting(key, "awaiting-retest")
		w.conclude(platformsim.ReportedAgain)
		w.once()
		w.wantClosed(key, open)
		w.approve(key, "/retest")
		w.conclude(platformsim.Silent)
		w.once()
		w.approve(key, "/verified")
		w.wantStatus("REMEDIATED", id)
		w.wantClosed(key, sandbox.Fixed)
		w.wantComments(key, "reported this bug again", evidence, "Retest running", "without a verdict", "Done")

		w.session = w.addSession()
		again := w.add("Retested")
		w.once()
		w.wantClosed(key, open)
		w.approve(key, "/accept-risk behind the VPN")
		w.wantStatus("ACCEPTED_RISK", again)
		w.wantClosed(key, sandbox.NotPlanned)
		// Our own "wontfix" must not make the next close a dismissal.
		w.Reopen(sandbox.Approver, key)
		w.once()
		w.Close(sandbox.Approver, key, sandbox.Fixed)
		w.once()
		w.conclude(platformsim.Fixed)
		w.once()
		w.wantStatus("REMEDIATED", again)
		w.retests(3)
		w.wantNoMoreWrites()
	}, gitea)
}
