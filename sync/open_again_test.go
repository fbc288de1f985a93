package sync

import (
	"net/http"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestTicketReopensIfItsFindingWasOpenOnlyUntilAClaimThatHasNoRetest(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		id, other := w.reports(searchBug), w.remotes[1]
		w.platformGate.Inject(when(carries("Retest only"), sandbox.Answer(http.StatusPaymentRequired, "{}")))
		w.claimFix(id)
		key := w.ticketIn(other, id).Key
		other.Comment(sandbox.Approver, key, "/not-fixed")
		time.Sleep(2 * time.Second)
		other.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.minutes(2)
		other.Delete(key)
		w.platformGate.Inject(nil)
		w.pass(2*time.Hour, 30*time.Minute)
		w.wantStatus("IN_RETEST", id)
		if ticket := w.ticketIn(w.remotes[0], id); ticket.Closed != "" {
			w.t.Fatalf("%s is still closed", ticket.Key)
		}
		w.claimFix(id)
		w.wantStarted(1)
	}, "dc+github")
}
