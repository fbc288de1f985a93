package e2e

import (
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// addInNewSession reports a finding in a new session.
func (w *world) addInNewSession(title string) string { return w.addTo(w.addSession(), title) }

func (w *world) wantTickets(n int) {
	w.t.Helper()
	if got := len(w.Tickets()); got != n {
		w.t.Fatalf("%d tickets, want %d", got, n)
	}
}

func TestBugInTwelveWeeklySessionsHasOneTicketAndOneRetest(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		ids := []string{w.add("SQL injection in search")}
		for week := 1; week < 12; week++ {
			ids = append(ids, w.addInNewSession("sql  Injection in SEARCH "))
			if week > 5 {
				w.once() // the first six arrive in one import
			}
		}
		w.wantTickets(1)
		key := w.ticketOf(t, ids[0]).Key
		w.wantComments(key, ids[1])
		wantContains(t, unescape(w.Ticket(key).Body), "12 times")
		w.wantNoMoreWrites()

		awaitNextSecond() // A repeat in the second of a close may have come after it, and so gets a comment.
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.once()
		if got := w.platform.Retested(w.retests(1)[0].ID); len(got) != 1 || got[0] != ids[11] {
			t.Errorf("retested %q, want the newest", got)
		}
		w.conclude(platformsim.Fixed)
		w.once()
		w.wantStatus("REMEDIATED", ids...)
		w.wantClosed(key, sandbox.Fixed)
		w.wantComments(key, ids[1], "result: fixed")
		w.retests(1)
		w.wantNoMoreWrites()
	})
}

func TestRepeatOfARemediatedFindingIsARegression(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		first, key := w.fileAndClaim("Injection")
		w.conclude(platformsim.Fixed)
		w.once()
		second := w.addInNewSession("Injection")
		w.once()
		w.wantClosed(key, open)
		w.wantComments(key, "result: fixed", "Regression")
		wantContains(t, w.botComments(key)[1], second, "exploitcanary")
		w.wantStatus("REMEDIATED", first)
		w.retests(1)
		w.wantNoMoreWrites()
	})
}

func TestRepeatOfADecidedFindingNeedsADecision(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		_, key := w.addAndFile("Injection")
		w.approve(key, "/accept-risk fine")
		second := w.addInNewSession("Injection")
		w.once()
		w.wantStatus("OPEN", second)
		w.wantClosed(key, sandbox.NotPlanned)
		w.wantWaiting(key, "needs-decision")
		w.wantNoMoreWrites()
		w.approve(key, "/accept-risk still fine")
		w.wantStatus("ACCEPTED_RISK", second)
		w.wantWaiting(key)
		w.wantNoMoreWrites()
	})
}

func TestRepeatInheritsADecisionUnlessTheSeverityHasRisen(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.routeKeys = ", inherit_decisions: true"
		_, key := w.addAndFile("Injection")
		w.approve(key, "/false-positive test data")
		same := w.addInNewSession("Injection")
		w.once()
		w.wantStatus("FALSE_POSITIVE", same)
		w.wantWaiting(key)
		worse := w.platform.AddFinding(w.addSession(), platformsim.Finding{Title: "Injection", Vector: critical})
		w.once()
		w.wantStatus("OPEN", worse)
		w.wantWaiting(key, "needs-decision")
		w.wantComments(key, "Done", "carries over", "needs one of its own")
		w.wantNoMoreWrites()
	})
}

func TestCommandCoversOnlyTheFindingsThatTheTicketShowed(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		first, key := w.addAndFile("Injection")
		w.Comment(sandbox.Approver, key, "/accept-risk fine")
		second := w.addInNewSession("Injection")
		w.once()
		w.wantStatus("ACCEPTED_RISK", first)
		w.wantStatus("OPEN", second)
		w.wantWaiting(key, "needs-decision")
		w.wantNoMoreWrites()
	})
}

func TestNothingMergesOnAGuess(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		_, key := w.addAndFile("Injection")
		twice := w.addSession()
		w.addTo(twice, "Injection")
		w.addTo(twice, "Injection")
		w.addTo(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://api.shop.example"}), "Injection")
		w.addTo(w.platform.AddSession(platformsim.Session{ProjectID: w.platform.AddProject("Other", nil), Address: address}), "Injection")
		w.once()
		w.wantTickets(5)
		w.Delete(key)
		w.addInNewSession("Injection")
		w.once()
		w.wantTickets(5)
		w.routeKeys = ", dedupe: false"
		w.addInNewSession("Injection")
		w.once()
		w.wantTickets(6)
		w.wantNoMoreWritesWithState()
	})
}
