package sync

import (
	"net/http"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestAzuresLongestDelayIsWaitedOut(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		r.gate.Inject(func(req *http.Request) sandbox.Fault {
			if sandbox.IsWrite(req) {
				return sandbox.Delay(31 * time.Second) // It holds a request back for 30 seconds, and then has to do the work.
			}
			return nil
		})
		w.file(1)
		w.wantTickets(r, 1)
		if len(w.answered) != 1 {
			w.t.Errorf("the create got no answer\n%s", &w.logs)
		}
	}, "azure")
}
