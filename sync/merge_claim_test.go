package sync

// These tests hold that a claim buys no retest of a bug that a merge shows only afterwards.

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// mergeFixedUnshown begins to merge a fixed bug into an open one, whose ticket takes no comment yet.
func (w *world) mergeFixedUnshown() (from, into string) {
	w.retest = "mode: run, delay: 30m"
	into, from = w.reports(searchBug), w.reports(cookieBug)
	w.platform.SetStatus(from, "REMEDIATED", "tester", "Verified.")
	w.fullCycle()
	fail(w.remotes[0].gate, "^POST .*/comment$")
	w.says(sandbox.Engineer, from, "/duplicate %s", w.ticket(into).Key)
	return from, into
}

func TestMergedBugThatIsOpenAgainBeforeItsCommentTakesTheClaimBack(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		from, into := w.mergeFixedUnshown()
		w.platform.SetStatus(from, "OPEN", "tester", "It is back.")
		w.fullCycle()
		time.Sleep(2 * time.Second)
		w.claimFix(into)
		w.remotes[0].gate.Inject(nil)
		w.pass(time.Hour, 10*time.Minute)
		w.wantStatus("OPEN", from, into)
		w.wantTicket(w.ticket(into), true)
		w.wantRebuilt()
	}, "dc")
}

func TestMergedBugThatIsOpenAgainUnnoticedIsLeftOutOfAnEarlierClaim(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		from, into := w.mergeFixedUnshown()
		time.Sleep(10 * time.Minute)
		w.remotes[0].gate.Inject(func(r *http.Request) sandbox.Fault {
			if r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/comment") && w.platform.Finding(from).Status != "OPEN" {
				w.platform.SetStatus(from, "OPEN", "tester", "It is back.")
				time.Sleep(2 * time.Second)
				w.remotes[0].Close(sandbox.Engineer, "SEC-1", sandbox.Fixed)
				time.Sleep(2 * time.Second)
			}
			return nil
		})
		w.step()
		w.fullCycle()
		w.pass(time.Hour, 10*time.Minute)
		w.wantStatus("OPEN", from)
		w.wantOneRetestOf(into)
	}, "dc")
}

func TestClaimFromBeforeAMergeDoesNotCoverARepeatOfTheMergedBug(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.retest = "mode: run, delay: 30m"
		into, merged := w.reports(searchBug), w.reports(cookieBug)
		w.platform.SetStatus(merged, "REMEDIATED", "tester", "Verified.")
		w.fullCycle()
		w.claimFix(into)
		fail(w.remotes[0].gate, "^POST .*/comments?$")
		w.mustMerge(merged, into)
		repeat := w.reports(cookieBug)
		w.pass(time.Hour, 10*time.Minute)
		w.wantBugs([]string{into, repeat})
		w.wantStatus("OPEN", repeat)
		w.wantOneRetestOf(into)
	}, "dc", "github")
}
