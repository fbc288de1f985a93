package sync

// These tests are about which tickets a retest's copy joins, and when.

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// reportedAgain has the latest retest report its findings again, and returns the last copy. It makes no cycle.
func (w *world) reportedAgain() (copied string) {
	bought := w.bought()
	session := bought[len(bought)-1].ID
	known := map[string]bool{}
	for _, f := range w.platform.Findings() {
		known[f.ID] = true
	}
	w.platform.Conclude(session, func(string) platformsim.Outcome { return platformsim.ReportedAgain })
	for _, f := range w.platform.Findings() {
		if !known[f.ID] {
			copied = f.ID
		}
	}
	return copied
}

func TestCopyJoinsNoTicketUntilThePreviousPlaceHasBeenSearched(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, original := w.remotes[0], w.reports(searchBug)
		key := w.ticket(original).Key
		w.claimFix(original)
		copied := w.reportedAgain()
		w.minutes(2)
		w.moveRoute(r, r.place)
		w.linkTo(original, r.File(sandbox.Engineer, r.second, "Mine", "By hand."))
		w.minutes(10)
		w.wantOn(copied, key)
		w.loseState()
		r.gate.Inject(when(func(request *http.Request) bool { return strings.Contains(request.URL.Path, r.place) }, badGateway))
		w.minutes(2)
		r.gate.Inject(nil)
		w.minutes(10)
		w.wantOn(copied, key)
	}, "github")
}

func TestCopyThatNoRouteTakesJoinsEveryTicketOnceThePreviousPlaceHasBeenSearched(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		original, old := w.reports(searchBug), w.remotes[1]
		keys := []string{w.ticket(original).Key, w.ticketIn(old, original).Key}
		w.claimFix(original)
		old.AddPlace(old.second)
		old.former, old.into, w.onHold = old.into, old.second, true
		time.Sleep(10 * time.Minute)
		w.loseState()
		fail(old.gate, ".")
		copied := w.reportedAgain()
		w.minutes(3)
		old.gate.Inject(nil)
		w.minutes(15)
		w.wantOn(copied, keys...)
	}, "dc+github")
}

func TestCopyJoinsNoTicketThatIsAboutToBeClosedAsADuplicate(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		original, other := w.reports(searchBug), w.reports(cookieBug)
		older, duplicate := w.fileTwice(original)
		w.claimFix(original)
		r.Reopen(sandbox.Engineer, duplicate)
		w.step()
		r.Move(sandbox.Engineer, w.ticket(other).Key, r.other) // The rotation follows it to where the older ticket is.
		time.Sleep(7 * time.Hour)
		copied := w.reportedAgain()
		w.minutes(10)
		w.wantOn(copied, older)
		if r.Ticket(duplicate).Closed == "" {
			t.Errorf("%s is still open", duplicate)
		}
	}, "github")
}

func TestCopyOfARetitledFindingOverrulesNoOtherWordingsPassAfterALostStateFile(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		failed, passed := w.reports(searchBug), w.reports(rewordedToo)
		w.claimFix(failed)
		w.retestEnds(map[string]platformsim.Outcome{failed: platformsim.ReportedAgain, passed: platformsim.Fixed})
		w.platform.EditFinding(failed, func(f *platformsim.Finding) { f.Title = "Another issue" })
		w.minutes(10)
		w.wantStatus("REMEDIATED", passed)
		w.wantRebuilt()
	}, "dc")
}

func TestCopyThatWasSettledWhenFirstReadFailsItsRetestOnceItIsOpen(t *testing.T) {
	for name, title := range map[string]string{"with the title": searchBug, "reworded": reworded, "reworded, in a bare row": reworded} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				if strings.HasSuffix(name, "bare row") {
					w.platform.Set(func(o *platformsim.Options) { o.FindingRows = platformsim.BareRows })
				}
				original := w.reports(searchBug)
				w.claimFix(original)
				copied := w.platform.AddFinding(w.bought()[0].ID, finding(title))
				w.platform.SetStatus(copied, "ACCEPTED_RISK", "tester", "Known.")
				w.retestEnds(nil)
				w.wantStatus("IN_RETEST", original)
				w.platform.SetStatus(copied, "OPEN", "tester", "Changed my mind.")
				w.pass(50*time.Hour, 10*time.Hour)
				w.wantStatus("OPEN", original)
				w.wantBugs([]string{original, copied})
				w.wantRebuilt()
			}, "dc")
		})
	}
}

func TestCopyThatWasSettledWhenFirstReadFailsItsRetestOnceItsTicketReopensIt(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, original := w.remotes[0], w.reports(searchBug)
		w.claimFix(original)
		copied := w.platform.AddFinding(w.bought()[0].ID, finding(searchBug))
		w.platform.SetStatus(copied, "REMEDIATED", "tester", "Gone since.")
		w.retestEnds(nil)
		key := r.File(sandbox.Engineer, r.place, "Mine", "By hand.")
		w.linkTo(copied, key)
		w.minutes(2)
		r.Reopen(sandbox.Engineer, key)
		w.minutes(2)
		w.wantStatus("OPEN", copied, original)
		w.wantRebuilt()
	}, "dc")
}
