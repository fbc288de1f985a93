package sync

// These tests hold that a label which a person took off comes back for a new wait, and never for the same one.

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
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
