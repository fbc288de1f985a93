package sync

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestTestersChangeThatCrossesADecisionIsTold(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		id := w.reports(searchBug)
		isTransition := func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/transition") }
		w.platformGate.Inject(when(isTransition, func(out http.ResponseWriter, r *http.Request, next http.Handler) {
			w.platform.SetStatus(id, "REMEDIATED", "tester", "Gone already.")
			time.Sleep(time.Millisecond)
			next.ServeHTTP(out, r)
		}))
		w.says(sandbox.Approver, id, "/accept-risk It is internal.")
		w.pass(50*time.Hour, 10*time.Hour)
		w.wantStatus("ACCEPTED_RISK", id)
		w.wantSaidTimes(w.ticket(id).Key, "Gone already.", 1)
		w.wantRebuilt()
	}, "dc")
}
