package sync

// These tests are about the news of bugs whose findings are merged, split or moved.

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestABugIsNewEvenIfAKnownOneIsMergedIntoItBeforeItIsToldOf(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		known := w.reports(searchBug)
		w.wantEvents("new_bug")
		id := w.platform.AddFinding(w.session(), finding(cookieBug))
		w.remotes[0].gate.Inject(func(r *http.Request) sandbox.Fault {
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/issues") {
				return sandbox.AfterEffect(sandbox.Drop)
			}
			return nil
		})
		w.step()
		w.remotes[0].gate.Inject(nil)
		w.wantTickets(w.remotes[0], 2)
		w.remotes[0].Comment(sandbox.Engineer, w.ticket(known).Key, "/duplicate "+w.remotes[0].Tickets()[1].Key)
		if got := w.wantEvents("new_bug"); got[0].Data.ID != id || got[0].Data.Findings != 2 {
			t.Errorf("the event is of %+v", got[0].Data)
		}
	}, siem)
}

func TestASplitTellsOfABugThatWasTakenForARepeatAndOfNoOther(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		first, repeat, merged := w.reports(searchBug), w.reports(reworded), w.reports(cookieBug)
		w.wantEvents("new_bug", "new_bug")
		w.mustMerge(merged, first)
		w.says(sandbox.Engineer, first, "/split %.8s", merged)
		w.wantEvents()
		w.says(sandbox.Engineer, first, "/split %.8s", repeat)
		if got := w.wantEvents("new_bug"); got[0].Data.ID != repeat {
			t.Errorf("the event is of %+v", got[0].Data)
		}
		w.wantBugs([]string{first}, []string{repeat}, []string{merged})
		w.loseState()
		w.wantEvents()
	}, siem)
}

func TestEachWaitingRetestOfOneBugIsToldOf(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		hub, jira := w.remotes[0], w.remotes[1]
		w.platform.Set(func(o *platformsim.Options) { o.TimeLayout = time.RFC3339 })
		w.retest, w.instant = "mode: request, delay: 0s", true
		w.notify(siem + ", events: [retest_waiting, new_bug]")
		w.wantEvents()
		first := w.reports(searchBug)
		second := w.platform.AddFinding(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://api.shop.example"}), finding(cookieBug))
		w.step()
		w.unlink(second, w.ticketIn(jira, second).Key)
		w.linkTo(second, w.ticketIn(jira, first).Key)
		w.step()
		hub.Close(sandbox.Engineer, w.ticketIn(hub, first).Key, sandbox.Fixed)
		hub.Close(sandbox.Engineer, w.ticketIn(hub, second).Key, sandbox.Fixed)
		got := w.wantEvents("new_bug", "new_bug", "retest_waiting", "retest_waiting")
		if a, b := got[2], got[3]; a.Data.ID != b.Data.ID || !a.Timestamp.Equal(b.Timestamp) || a.id == b.id {
			t.Errorf("want two events of one bug in one second: %+v", got[2:])
		}
		w.receiver.got["siem"] = got
		w.checkEvents()
	}, "github+dc")
}

func TestEachOfTwoRepeatsFromOneMomentThatNeedsADecisionOfItsOwnIsToldOf(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.notify(siem + ", events: [needs_decision, new_bug]")
		w.wantEvents()
		first, session := w.reports(searchBug), w.session()
		w.says(sandbox.Approver, first, "/accept-risk fine")
		w.platform.AddFinding(session, finding(searchBug))
		other := w.platform.AddFinding(session, finding(cookieBug))
		w.step()
		w.says(sandbox.Approver, first, "/accept-risk still fine")
		w.mustMerge(other, first)
		got := w.wantEvents("new_bug", "needs_decision", "new_bug", "needs_decision")
		if a, b := got[1], got[3]; a.Data.ID != b.Data.ID || !a.Timestamp.Equal(b.Timestamp) || a.id == b.id {
			t.Errorf("want two events of one bug with one time: %+v", got)
		}
		w.receiver.got["siem"] = got
		w.checkEvents()
	}, "dc")
}

func TestReopeningAndRepeatOfAWaivedBugInOneMomentAreEachToldOf(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.notify(siem + ", events: [needs_decision, new_bug]")
		w.wantEvents()
		first := w.reports(searchBug)
		w.says(sandbox.Approver, first, "/accept-risk fine")
		key := w.ticket(first).Key
		time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second)))
		w.remotes[0].Reopen(sandbox.Engineer, key)
		w.reports(searchBug)
		got := w.wantEvents("new_bug", "needs_decision", "needs_decision")
		if a, b := got[1], got[2]; !a.Timestamp.Equal(b.Timestamp) || a.id == b.id {
			t.Errorf("want two events with one time: %+v", got)
		}
		w.receiver.got["siem"] = got
		w.checkEvents()
	}, "github")
}

func TestABugIsNewIfItsLinkToAKnownOneEndsBeforeATicketShowsIt(t *testing.T) {
	for name, shown := range map[string]bool{"never shown": false, "shown late": true} {
		t.Run(name, func(t *testing.T) {
			listeningTo(t, func(t *testing.T, w *world) {
				r, known := w.remotes[0], w.reports(searchBug)
				w.wantEvents("new_bug")
				linked := w.platform.AddFinding(w.session(), finding(cookieBug))
				r.gate.Inject(when(carries("now tracks"), sandbox.Drop))
				w.linkTo(linked, w.ticket(known).Key)
				w.wantEvents()
				if shown {
					r.gate.Inject(nil)
				}
				w.minutes(10)
				w.routeElsewhere()
				w.refile(known, "")
				w.minutes(10)
				w.wantBugs([]string{known}, []string{linked})
				if shown {
					w.wantEvents()
				} else if got := w.wantEvents("new_bug"); got[0].Data.ID != linked {
					t.Errorf("the event is of %+v", got[0].Data)
				}
			}, siem)
		})
	}
}

func TestARepeatIsNewIfItsTicketIsDeletedBeforeItShowsIt(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		r, known := w.remotes[0], w.reports(searchBug)
		w.wantEvents("new_bug")
		r.gate.Inject(when(carries("Found again"), sandbox.Answer(http.StatusUnprocessableEntity, "{}")))
		repeat := w.reports(searchBug)
		w.wantEvents()
		r.Delete(w.ticket(known).Key)
		r.gate.Inject(nil)
		w.fullCycle()
		if got := w.wantEvents("new_bug"); got[0].Data.ID != repeat {
			t.Errorf("the event is of %+v", got[0].Data)
		}
	}, siem+", events: [new_bug]")
}

func TestABugIsNewEvenIfItLeavesItsTicketBeforeItIsToldOf(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		r.gate.Inject(when(func(r *http.Request) bool {
			return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/issues")
		}, sandbox.AfterEffect(sandbox.Drop)))
		id := w.reports(searchBug)
		r.gate.Inject(nil)
		w.changeHold()
		w.unlink(id, "")
		w.wantTickets(r, 1)
		w.wantOn(id)
		if got := w.wantEvents("new_bug"); got[0].Data.ID != id {
			t.Errorf("the event is of %+v", got[0].Data)
		}
		w.changeHold()
		w.wantEvents()
		w.wantTickets(r, 2)
	}, siem+", events: [new_bug]")
}
