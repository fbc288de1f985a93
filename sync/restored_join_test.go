package sync

import (
	"testing"
	"time"
)

func TestBackupPostsNoJoinOfARepeatThatHasSinceJoinedATicketInAnotherPlace(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		w.reports(searchBug)
		fail(r.gate, "^POST .*/comments?$")
		filed, joined := w.reports(searchBug), w.reports(searchBug)
		w.backUp()
		time.Sleep(10 * time.Minute)
		w.routeElsewhere()
		w.loseState()
		r.gate.Inject(nil)
		w.minutes(10)
		key := w.ticket(filed).Key
		w.wantOn(joined, key)
		w.restoreState()
		w.pass(time.Hour, 10*time.Minute)
		w.wantOn(joined, key)
		w.checkFiledOnce(r, joined)
	}, "dc", "github")
}
