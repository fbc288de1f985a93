package sync

// These tests hold that a label which a person took off comes back for a new wait, and never for the same one.

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestRemovedLabelStaysOffWhenTheSameVerificationIsAwaitedAgain(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.maxPerDay = 1
		r, first := w.remotes[0], w.reports(searchBug)
		key := w.ticket(first).Key
		w.claimFix(first)
		w.retestEnds(nil)
		w.wantTicket(r.Ticket(key), false, "needs-verification")
		r.RemoveLabel(sandbox.Engineer, key, "needs-verification")
		claim := func() {
			r.AddLabel(sandbox.Engineer, key, "retest")
			w.step()
		}
		claim()
		w.wantTicket(r.Ticket(key), false, "retest", "awaiting-retest")
		r.RemoveLabel(sandbox.Engineer, key, "retest")
		w.step()
		w.wantTicket(r.Ticket(key), false)
		w.wantRebuilt()

		time.Sleep(25 * time.Hour)
		claim()
		w.wantStarted(2)
		w.retestEnds(nil)
		w.wantTicket(r.Ticket(key), false, "retest", "needs-verification")
	}, "github")
}

func TestRemovedLabelStaysOffWhenTheSameDeadlineCountsAgain(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.routeKeys = ", sla: {critical: 1, high: 1, medium: 1}"
		id := w.reports(searchBug)
		w.pass(72*time.Hour, 24*time.Hour)
		w.wantTicket(w.ticket(id), true, "overdue")
		w.remotes[0].RemoveLabel(sandbox.Engineer, w.ticket(id).Key, "overdue")
		for _, status := range []string{"ACCEPTED_RISK", "OPEN"} {
			w.platform.SetStatus(id, status, "tester", "Changed my mind.")
			w.fullCycle()
			w.step()
		}
		w.wantTicket(w.ticket(id), true)
		w.wantRebuilt()
	}, "dc")
}

func TestRemovedLabelStaysOffWhenTheSameDeploymentIsAwaitedAgain(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.retest = "mode: run, delay: 1h, after: deploy"
		r, other, shared := w.remotes[0], w.remotes[1], w.reports(searchBug)
		key := w.ticket(shared).Key
		w.changeHold()
		own := w.reports(loginBug)
		w.linkTo(own, key) // The other ticket's retest leaves this one for the claim.
		w.changeHold()
		w.step()
		w.claimFix(shared)
		w.wantTicket(r.Ticket(key), false, "awaiting-deploy")
		r.RemoveLabel(sandbox.Engineer, key, "awaiting-deploy")

		other.Comment(sandbox.Approver, w.ticketIn(other, shared).Key, "/retest")
		w.minutes(2)
		w.wantTicket(r.Ticket(key), false, "awaiting-retest")
		w.retestEnds(map[string]platformsim.Outcome{shared: platformsim.Fixed})
		w.wantTicket(r.Ticket(key), false)
		w.wantRebuilt()
		w.pass(2*time.Hour, time.Hour)
		w.wantStatus("OPEN", own)

		r.Reopen(sandbox.Engineer, key)
		w.step()
		w.claimFix(own)
		w.wantTicket(r.Ticket(key), false, "awaiting-deploy")
	}, "dc+github")
}

func TestRemovedLabelStaysOffWhenTheSameDecisionIsAwaitedAgain(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, first := w.remotes[0], w.reports(searchBug)
		key := w.ticket(first).Key
		decide := func(status string) {
			w.platform.SetStatus(first, status, "tester", "Changed my mind.")
			w.fullCycle()
			w.step()
		}
		decide("ACCEPTED_RISK")
		w.reports(reworded)
		w.wantTicket(r.Ticket(key), false, "needs-decision")
		r.RemoveLabel(sandbox.Engineer, key, "needs-decision")
		decide("OPEN")
		decide("ACCEPTED_RISK")
		w.wantTicket(r.Ticket(key), true)
		w.wantRebuilt()

		decide("OPEN")
		w.says(sandbox.Engineer, first, "/accept-risk It is internal.")
		w.wantTicket(r.Ticket(key), true, "needs-decision")
	}, "github")
}

func TestRemovedLabelStaysOffWhenAHaltedRetestIsResumed(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, first := w.remotes[0], w.reports(searchBug)
		key := w.ticket(first).Key
		w.claimFix(first)
		w.wantTicket(r.Ticket(key), false, "awaiting-retest")
		r.RemoveLabel(sandbox.Engineer, key, "awaiting-retest")
		for _, status := range []string{"halted", "active_auto"} {
			w.platform.SetSessionStatus(w.bought()[0].ID, status)
			w.fullCycle()
			w.step()
		}
		w.wantTicket(r.Ticket(key), false)
		w.wantRebuilt()

		w.retestEnds(nil)
		w.says(sandbox.Approver, first, "/retest")
		w.wantStarted(2)
		w.wantTicket(r.Ticket(key), false, "awaiting-retest")
	}, "dc")
}

func TestRemovedLabelComesBackForTheRetestOfAMergedFinding(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, first, merged := w.remotes[0], w.reports(searchBug), w.reports(cookieBug)
		key := w.ticket(first).Key
		for _, id := range []string{merged, first} {
			w.platform.SetStatus(id, "IN_RETEST", "tester", "Testing it again.")
			w.fullCycle()
			w.step()
		}
		r.RemoveLabel(sandbox.Engineer, key, "awaiting-retest")
		w.platform.SetStatus(first, "OPEN", "tester", "Still there.")
		w.fullCycle()
		w.step()
		w.wantTicket(r.Ticket(key), true)

		w.mustMerge(merged, first)
		w.step()
		w.wantTicket(r.Ticket(key), true, "awaiting-retest")
		w.checkEditsStay(w.ticketsOf(first)[0])
	}, "dc", "github")
}

func TestLabelThatAPersonPutsOnAfterAMoveHasDroppedItStays(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, id := w.remotes[0], w.reports(searchBug)
		w.says(sandbox.Engineer, id, "/accept-risk It is internal.")
		key := r.Move(sandbox.Engineer, w.ticket(id).Key, r.other)
		w.fullCycle()
		w.wantTicket(r.Ticket(key), true)
		r.AddLabel(sandbox.Engineer, key, "needs-decision")
		r.Comment(sandbox.Approver, key, "/deny No.")
		w.fullCycle()
		w.wantSaid(r.Ticket(key), "Request denied")
		w.wantTicket(r.Ticket(key), true, "needs-decision")
	}, "github")
}
