package sync

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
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

func TestQuietRepeatLeavesWhenItsOwnTicketIsFoundInAnotherPlace(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, first, second := w.remotes[0], w.reports(searchBug), w.reports(searchBug)
		w.routeElsewhere()
		r.Desk.(*jirasim.Server).Set(func(o *jirasim.Options) { o.IndexLag = maxLag })
		own := w.reports(searchBug)
		w.wantOn(own, "APP-1")
		w.loseState()
		w.loseMemo() // With it, the repeat would wait for the search and never join.
		w.routeElsewhere()
		w.step()
		w.wantBugs([]string{first, second, own})
		w.minutes(10)
		w.wantOn(own, "APP-1")
		w.wantBugs([]string{first, second}, []string{own})
		w.wantRebuilt()
	}, "dc")
}
