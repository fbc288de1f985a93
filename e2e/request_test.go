package e2e

import (
	"os"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestOnlyAnApproverApprovesAnUneditedRequestAlsoAfterTheStateIsLost(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		kept, edited := w.add("Injection"), w.add("Traversal")
		w.once()
		key, editedKey := w.ticketOf(t, kept).Key, w.ticketOf(t, edited).Key
		w.Comment(sandbox.Engineer, key, "/accept-risk only staff can reach it")
		comment := w.Comment(sandbox.Engineer, editedKey, "/accept-risk until 2099-01-01 for now")
		w.once()
		w.wantWaiting(key, "needs-decision")
		if got := w.Mentions(key, w.Ticket(key).Comments[1].ID); len(got) != 1 || got[0] != sandbox.Approver {
			t.Errorf("the reply notifies %q", got)
		}
		w.Comment(sandbox.Engineer, key, "/approve")
		w.once()
		w.wantStatus("OPEN", kept, edited)

		w.loseState()
		w.EditComment(sandbox.Engineer, editedKey, comment, "/accept-risk for good")
		w.Comment(sandbox.Approver, key, "/approve")
		w.Comment(sandbox.Approver, editedKey, "/approve")
		w.once()
		w.wantStatus("ACCEPTED_RISK", kept)
		history := w.platform.Finding(kept).History
		wantContains(t, history[len(history)-1].Reason, sandbox.Engineer, sandbox.Approver, "only staff can reach it")
		w.wantComments(key, "Decision requested", "only an approver", "Done:")
		w.wantWaiting(key)
		w.wantStatus("OPEN", edited)
		w.wantComments(editedKey, "Decision requested", "Request withdrawn")
		w.wantWaiting(editedKey)
		w.wantNoMoreWrites()
	}, jiraCloud, jiraDC, gitHub, gitea)
}

// This test needs a binary of the first release. Package sync has one like it that does not.
func TestWhatTheFirstReleaseLeftCausesNoWrite(t *testing.T) {
	released := os.Getenv("FIRST_RELEASE")
	if released == "" {
		t.Skip("FIRST_RELEASE does not name a binary of the first release")
	}
	each(t, func(t *testing.T, w *world) {
		oldCycle := func() {
			cmd := w.command("once")
			cmd.Path = released
			if out, err := cmd.CombinedOutput(); err != nil {
				t.Fatalf("%v\n%s", err, out)
			}
		}
		w.routeKeys = ", sla: {high: 7}"
		id := w.add("Injection")
		oldCycle()
		key := w.ticketOf(t, id).Key
		for _, text := range []string{"/accept-risk fine", "/false-positive no", "/extend until 2099-01-01 later", "/status", "/accept_risk x"} {
			w.Comment(sandbox.Engineer, key, text)
		}
		for _, text := range []string{"/approve", "/deny no", "/extend until 2099-01-01 later", "/help"} {
			w.Comment(sandbox.Approver, key, text)
		}
		oldCycle()
		w.wantComments(key, "only an approver", "only an approver")
		w.wantNoMoreWrites()

		time.Sleep(time.Second) // Some trackers date comments in whole seconds.
		w.Comment(sandbox.Engineer, key, "/accept-risk fine")
		w.once()
		w.loseState()
		w.Comment(sandbox.Approver, key, "/approve")
		w.once()
		w.wantStatus("ACCEPTED_RISK", id)
	}, jiraCloud, jiraDC, gitHub, gitea)
}
