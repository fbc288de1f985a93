package sync

import (
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestTwoUnreadTicketsWithOneMarkerDoNotWaitForEachOther(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, id := w.remotes[0], w.reports(searchBug)
		w.onHold = true
		w.reload()
		w.unlink(id, "")
		r.AddPlace(r.second)
		r.Move(sandbox.Engineer, r.Tickets()[0].Key, r.second)
		w.changeHold()
		w.minutes(5)
		w.wantTickets(r, 2)
		w.amend = func(text string) string {
			return strings.Replace(text, "index_lag:", "previous_places: ["+r.second+"], index_lag:", 1)
		}
		w.loseState()
		fail(r.gate, `^GET .*/issues?/\d+$`)
		w.minutes(2)
		r.gate.Inject(nil)
		w.pass(3*time.Hour, time.Hour)
		w.wantAttention()
		w.checkHealthy()
	}, "dc")
}
