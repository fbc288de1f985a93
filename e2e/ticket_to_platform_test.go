package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func (w *world) lastReason(finding string) string {
	history := w.platform.Finding(finding).History
	return history[len(history)-1].Reason
}

// approve posts a comment as the approver, and runs a cycle.
func (w *world) approve(key, command string) {
	w.t.Helper()
	w.Comment(sandbox.Approver, key, command)
	w.once()
}

func TestClaimByClosingAsFixed(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.fileAndClaim("Secret title")
		wantContains(t, w.lastReason(id), sandbox.Engineer, w.Ticket(key).URL)
		s := w.retests(1)[0]
		if s.Type != "retest" || s.Status != "active_auto" || s.Address != address || s.ProjectID != w.project || s.TimeLimit != 3600 {
			t.Errorf("session: %+v", s)
		}
		wantContains(t, s.Scope, "without the payment provider", id)
		if strings.Contains(s.Scope, "Secret") || strings.Contains(s.Scope, key) {
			t.Errorf("text of the finding or ticket is in the scope: %s", s.Scope)
		}
		w.wantWaiting(key, "awaiting-retest")
		w.wantComments(key) // not echoed to the ticket that caused it
		w.wantNoMoreWrites()
	})
}

func TestClaimByLabel(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		w.AddLabel(sandbox.Engineer, key, "retest")
		w.once()
		w.wantStatus("IN_RETEST", id)
		w.conclude(platformsim.Fixed)
		w.once()
		w.wantClosed(key, sandbox.Fixed)
		w.retests(1)
		w.wantNoMoreWrites()
	})
}

func TestClaimByRetestOnStatus(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.routeKeys = ", workflow: {retest_on: [ready for retest]}"
		id, key := w.addAndFile("Injection")
		for _, outcome := range []platformsim.Outcome{platformsim.StillOpen, platformsim.Fixed} {
			w.jira().Transition(sandbox.Engineer, key, "Ready for Retest", "")
			w.once()
			w.wantStatus("IN_RETEST", id)
			w.conclude(outcome)
			w.once()
			if w.Ticket(key).Status == "Ready for Retest" {
				t.Fatal("the verdict left the ticket waiting")
			}
		}
		w.wantClosed(key, sandbox.Fixed)
		w.retests(2)
		w.wantNoMoreWrites()
	}, jiraCloud, jiraDC)
}

func TestClaimWithModeOffDoesNothingEvenOnceSwitchedOn(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.retest = "retest: {mode: off, delay: 0s}"
		id, key := w.addAndFile("Injection")
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.wantNoMoreWrites()
		w.retest = attack
		w.wantNoMoreWritesWithState()
		w.wantStatus("OPEN", id)
	})
}

func TestClaimByAnIgnoredActorDoesNothing(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.keys += ", ignore_actors: [Stalebot]"
		_, key := w.addAndFile("Injection")
		w.Close("stalebot", key, sandbox.Fixed)
		w.Comment("stalebot", key, "/retest")
		w.wantNoMoreWrites()
	})
}

func TestFiveTicketsClosedWithinTheDelayBuyOneSession(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		var ids []string
		for i := range 5 {
			ids = append(ids, w.add(fmt.Sprint("Injection ", i)))
		}
		w.retest = strings.Replace(attack, "0s", "1h", 1)
		w.once()
		for _, ticket := range w.Tickets() {
			w.Close(sandbox.Engineer, ticket.Key, sandbox.Fixed)
			w.once()
		}
		w.wantStatus("OPEN", ids...)
		if plan := decode[report.Plan](w, 0, "plan"); len(plan.Waiting) != 5 {
			t.Errorf("plan shows %+v", plan.Waiting)
		}
		w.retest = attack // the delay is over
		w.writes()
		wantContains(t, w.run(0, "plan"), "5 transition", "1 create_session", "1 start_session", "5 edit")
		if w.writes() != 0 {
			t.Error("plan wrote")
		}
		w.once()
		w.wantStatus("IN_RETEST", ids...)
		wantContains(t, w.retests(1)[0].Scope, ids...)
		w.wantNoMoreWrites()
	})
}

func TestClaimTakenBackWithinTheDelayBuysNothing(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.retest = strings.Replace(attack, "0s", "1h", 1)
		_, key := w.addAndFile("Injection")
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.once()
		w.Reopen(sandbox.Engineer, key)
		w.retest = attack
		w.wantNoMoreWrites()
		w.retests(0)
	})
}

func TestClaimTakenBackBeforeTheRetestStartsLeavesTheBatch(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.retest = request
		kept, keptKey := w.addAndFile("Kept")
		back, backKey := w.addAndFile("Taken back")
		w.Close(sandbox.Engineer, keptKey, sandbox.Fixed)
		w.Close(sandbox.Engineer, backKey, sandbox.Fixed)
		w.once()
		w.Reopen(sandbox.Engineer, backKey)
		w.once()
		w.wantStatus("OPEN", back)
		w.wantWaiting(backKey)
		if scope := w.retests(1)[0].Scope; strings.Contains(scope, back) || !strings.Contains(scope, kept) {
			t.Errorf("scope: %s", scope)
		}
		w.wantNoMoreWrites()
	})
}

func TestCloseReopenAndCloseBetweenTwoPollsEachCountOnce(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.fileAndClaim("Injection")
		w.conclude(platformsim.Fixed)
		w.once()
		w.Reopen(sandbox.Engineer, key)
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.fullCycle()
		var statuses []string
		for _, item := range w.platform.Finding(id).History {
			statuses = append(statuses, item.Status)
		}
		if got := strings.Join(statuses, " "); got != "IN_RETEST REMEDIATED OPEN IN_RETEST" {
			t.Errorf("history: %s", got)
		}
		w.retests(2)
		w.wantNoMoreWrites()
	})
}

func TestRetestCommandActsAtOnceAndStartsAWaitingSession(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.retest = `retest: {mode: request, delay: 1h, targets: ["*.shop.example"]}`
		id, key := w.addAndFile("Injection")
		w.approve(key, "  /ReTest  please")
		w.wantStatus("IN_RETEST", id)
		w.wantComments(key, "started by a person")
		if w.retests(1)[0].Starts != 0 {
			t.Fatal("a requested session was started")
		}
		w.approve(key, "/retest")
		w.wantComments(key, "started by a person", "Retest running")
		if w.retests(1)[0].Starts != 1 {
			t.Fatal("the waiting session was not started")
		}
		w.wantNoMoreWrites()
	})
}

func TestClosedAsNotPlannedSettlesNothing(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for _, how := range []sandbox.Closure{sandbox.NotPlanned, sandbox.Duplicate} {
			id, key := w.addAndFile(string(how))
			w.Close(sandbox.Approver, key, how)
			w.once()
			w.wantStatus("OPEN", id)
			w.wantComments(key, "/accept-risk")
			w.wantWaiting(key, "needs-decision")
			w.wantClosed(key, how)
		}
		w.retests(0)
		w.wantNoMoreWrites()
	})
}

func TestLateResolutionReclassifiesTheSameClose(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.retest = request
		id, key := w.addAndFile("Injection")
		w.jira().Transition(sandbox.Engineer, key, "Done", "") // no resolution: fixed
		w.once()
		w.wantStatus("IN_RETEST", id)
		w.jira().SetResolution(sandbox.Engineer, key, "Won't Do")
		w.once()
		w.wantStatus("OPEN", id)
		w.wantClosed(key, sandbox.NotPlanned)
		w.wantWaiting(key, "needs-decision")
		w.wantNoMoreWrites()
	}, jiraCloud, jiraDC)
}

func TestAcceptRiskAndFalsePositiveByAnApprover(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.extra = "accept_risk_max: 30d"
		accepted, acceptedKey := w.addAndFile("Accepted")
		harmless, harmlessKey := w.addAndFile("Harmless")
		w.approve(acceptedKey, "/accept-risk")
		w.approve(acceptedKey, "/accept-risk until tomorrow it is fine")
		w.approve(acceptedKey, "/accept-risk until 2001-01-01 it was fine")
		w.wantStatus("OPEN", accepted)
		w.approve(acceptedKey, "/Accept-Risk until 2999-01-01 behind the VPN")
		w.approve(harmlessKey, "/false-positive test data only")
		limit := time.Now().UTC().AddDate(0, 0, 30).Format(time.DateOnly)
		w.wantStatus("ACCEPTED_RISK", accepted)
		w.wantStatus("FALSE_POSITIVE", harmless)
		wantContains(t, w.lastReason(accepted), sandbox.Approver, "behind the VPN", limit)
		w.wantComments(acceptedKey, "needs a reason", "YYYY-MM-DD", "not in the future", limit)
		w.wantComments(harmlessKey, "Done")
		w.wantClosed(acceptedKey, sandbox.NotPlanned)
		w.wantClosed(harmlessKey, sandbox.NotPlanned)
		w.wantNoMoreWrites()
		wantContains(t, w.run(0, "explain", acceptedKey), "expires on "+limit)
	})
}

func TestMappedStatusOrResolutionDecidesOnlyForAnApprover(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.routeKeys = ", workflow: {accept_risk_on: [Risk Accepted], false_positive_on: [False Positive]}"
		accepted, acceptedKey := w.addAndFile("Accepted")
		harmless, harmlessKey := w.addAndFile("Harmless")
		tried, triedKey := w.addAndFile("Tried")
		w.jira().Transition(sandbox.Approver, acceptedKey, "Risk Accepted", "")
		w.jira().Transition(sandbox.Approver, harmlessKey, "Done", "False Positive")
		w.jira().Transition(sandbox.Engineer, triedKey, "Risk Accepted", "")
		w.once()
		w.wantStatus("ACCEPTED_RISK", accepted)
		w.wantStatus("FALSE_POSITIVE", harmless)
		w.wantStatus("OPEN", tried)
		wantContains(t, w.lastReason(accepted), sandbox.Approver, "Risk Accepted")
		w.wantWaiting(triedKey, "needs-decision")
		w.retests(0)
		w.wantNoMoreWrites()
	}, jiraCloud, jiraDC)
}

func TestVerifiedAndNotFixedAnswerOnlyARetest(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		w.approve(key, "/verified")
		w.wantStatus("OPEN", id)
		for _, step := range []struct {
			command, status string
			closed          sandbox.Closure
		}{{"/not-fixed", "OPEN", open}, {"/verified", "REMEDIATED", sandbox.Fixed}} {
			w.Close(sandbox.Engineer, key, sandbox.Fixed)
			w.once()
			w.conclude(platformsim.Silent)
			w.once()
			w.approve(key, step.command)
			w.wantStatus(step.status, id)
			w.wantClosed(key, step.closed)
			w.wantWaiting(key)
		}
		w.wantComments(key, "not IN_RETEST", "without a verdict", "is OPEN", "without a verdict", "is REMEDIATED")
		wantContains(t, w.run(0, "export", "--events"), "transition,decision,approver,approver,REMEDIATED")
		w.wantNoMoreWrites()
	})
}

func TestCommandByAnyoneElseOrInAnEditedCommentGetsOnlyAReply(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.fileAndClaim("Injection")
		for _, command := range []string{"/verified", "/false-positive no", "/accept-risk no"} {
			w.Comment(sandbox.Engineer, key, command)
		}
		w.Comment(sandbox.Bot, key, "/verified")
		w.Comment(sandbox.Approver, key, "Should I say\n/verified")
		innocent := w.Comment(sandbox.Approver, key, "Looking at it.")
		w.once()
		time.Sleep(time.Second) // GitHub shows an edit only by a later second
		w.EditComment(sandbox.Engineer, key, innocent, "/verified")
		w.fullCycle()
		w.wantStatus("IN_RETEST", id)
		w.wantComments(key, "/verified", "only an approver", "Decision requested", "replaces their earlier request", "was edited")
		w.wantNoMoreWrites()
	})
}

func TestReopenedAfterRemediatedOpensTheFinding(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		w.platform.SetStatus(id, "REMEDIATED", "tester", "fixed")
		w.fullCycle()
		w.Reopen(sandbox.Engineer, key)
		w.once()
		w.wantStatus("OPEN", id)
		w.wantClosed(key, open)
		w.wantComments(key, "fixed")
		w.wantNoMoreWrites()
	})
}

func TestReopenedAfterADecisionNeedsAnApprover(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		w.approve(key, "/accept-risk for now")
		w.Reopen(sandbox.Engineer, key)
		w.once()
		w.wantStatus("ACCEPTED_RISK", id)
		w.wantClosed(key, open)
		w.wantWaiting(key, "needs-decision")
		w.approve(key, "/accept-risk still fine")
		w.wantClosed(key, sandbox.NotPlanned)
		w.wantWaiting(key)
		w.Reopen(sandbox.Approver, key)
		w.once()
		w.wantStatus("OPEN", id)
		w.wantComments(key, "Done", "only an approver can take it back", "already")
		w.wantNoMoreWrites()
	})
}

func TestSettledStatusNewerThanTheTicketsEventWins(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.Comment(sandbox.Approver, key, "/accept-risk fine")
		time.Sleep(10 * time.Millisecond)
		w.platform.SetStatus(id, "FALSE_POSITIVE", "tester", "was never real")
		w.once() // the session is not due: only the read before a move can tell
		w.wantStatus("FALSE_POSITIVE", id)
		w.wantComments(key, "after it was written", "was never real")
		w.retests(0)
		w.wantNoMoreWrites()
	})
}

func TestDeletedTicketNeedsAttentionAndIsNotFiledAgain(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		w.Delete(key)
		w.wantNoMoreWritesWithState()
		w.wantStatus("OPEN", id)
		w.wantAttention("ticket_unreachable")
	})
}

func TestMovedTicketIsFollowedButGetsNoEvidence(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		key = w.Move(sandbox.Engineer, key, w.other)
		w.platform.EditFinding(id, func(f *platformsim.Finding) { f.Title, f.PoC = "newsecret", "newsecret" })
		w.fullCycle()
		w.wantAttention("ticket_moved")
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.once()
		w.conclude(platformsim.StillOpen)
		w.once()
		w.wantClosed(key, open)
		w.wantComments(key, "changed on the pentest platform", "not fixed")
		if all := fmt.Sprint(w.Ticket(key).Title, w.Ticket(key).Body, w.botComments(key)); strings.Contains(all, "newsecret") || strings.Contains(all, "curl") {
			t.Errorf("evidence went to a place that no route names:\n%s", all)
		}
		w.wantNoMoreWritesWithState()
	})
}

func TestRefusedMoveIsSaidOnceAndBuysNoSession(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.platform.Set(func(o *platformsim.Options) { o.AllowMove = func(string, string) bool { return false } })
		_, closed := w.addAndFile("Closed")
		_, commanded := w.addAndFile("Commanded")
		w.Close(sandbox.Engineer, closed, sandbox.Fixed)
		w.approve(commanded, "/false-positive no")
		w.wantComments(closed, "refused")
		w.wantComments(commanded, "refused")
		w.wantAttention("move_refused", "move_refused")
		w.retests(0)
		w.wantNoMoreWrites()
		w.wantAttention("move_refused", "move_refused")
	})
}

func TestAutomationThatReclosesStopsCostingMoneyAfterThreeRounds(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		for range 6 {
			w.Close("automation", key, sandbox.Fixed)
			w.once()
			w.conclude(platformsim.StillOpen)
			w.once()
		}
		w.retests(3)
		w.wantStatus("OPEN", id)
		w.wantComments(key, "not fixed", "not fixed", "not fixed", "three retests")
		w.wantAttention("retest_limit")
		w.wantNoMoreWrites()
		w.approve(key, "/retest")
		w.retests(4)
		w.wantWaiting(key, "awaiting-retest")
		w.wantAttention()
		w.wantNoMoreWrites()
	})
}
