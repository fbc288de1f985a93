package sync

// These tests are about repeats that join a ticket with no comment of their own.

import (
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// weekly has n weekly pentests report the same title. Every tenth is followed by a cycle, as are the first and the last.
func (w *world) weekly(n int) (ids []string) {
	w.instant = true
	for week := range n {
		time.Sleep(7 * 24 * time.Hour)
		ids = append(ids, w.platform.AddFinding(w.session(), finding(searchBug)))
		if week%10 == 0 || week == n-1 {
			w.step()
		}
	}
	return ids
}

func TestHundredRepeatsMakeOneCommentAndTheTicketCountsThem(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		ids := w.weekly(101)
		got := w.ticket(ids[0])
		w.wantSaid(got, "Found again", ids[1])
		if seen := "101 times, last on " + time.Now().UTC().Format(time.DateOnly); len(got.Comments) != 1 || !strings.Contains(strings.ReplaceAll(got.Body, `\`, ""), seen) {
			t.Fatalf("%d comments; want %q in %s", len(got.Comments), seen, got.Body)
		}
		w.wantRebuilt()
	}, "cloud", "github")
}

func TestRepeatsAreCountedInFewCommentsIfAPersonHasEditedTheText(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		first := w.reports(searchBug)
		key := w.ticket(first).Key
		w.remotes[0].AppendBody(sandbox.Engineer, key, "Our notes.")
		w.weekly(100)
		w.wantSaid(w.ticket(first), "seen 101 times")
		if got := w.ticket(first); len(got.Comments) > 5 || !strings.Contains(got.Body, "Our notes") {
			t.Fatalf("%+v", got)
		}
		w.wantRebuilt()
	}, "dc")
}

func TestQuietRepeatsShareTheRetestThroughALostStateFile(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		ids := w.weekly(5)
		w.claimFix(ids[0])
		w.wantRebuilt()
		w.loseState()
		w.retestEnds(map[string]platformsim.Outcome{ids[4]: platformsim.Fixed})
		w.wantStatus("REMEDIATED", ids...)
		w.wantRebuilt()
		back := w.reports(searchBug)
		w.wantSaid(w.ticket(back), "Regression", back)
		w.wantBugs(append(ids, back, w.reports(searchBug)))
		w.wantTicket(w.ticket(back), true)
		w.wantRebuilt()
	}, "cloud+github", "dc")
}

func TestRepeatThatIsListedLateIsStillARegression(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		ids, late := w.weekly(3), finding(searchBug)
		late.Created = time.Now()
		w.claimFix(ids[0])
		w.retestEnds(map[string]platformsim.Outcome{ids[2]: platformsim.Fixed})
		id := w.platform.AddFinding(w.session(), late)
		w.step()
		w.wantSaid(w.ticket(id), "Regression", id)
		w.wantTicket(w.ticket(id), true)
		w.wantRebuilt()
	}, "cloud")
}

func TestRepeatsThatInheritADecisionAreQuietToo(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", inherit_decisions: true"
		first := w.reports(searchBug)
		w.says(sandbox.Approver, first, "/false-positive a test page")
		w.wantStatus("FALSE_POSITIVE", w.weekly(12)...)
		if got := w.ticket(first).Comments; len(got) != 3 {
			t.Fatalf("want the command, its reply and one repeat: %+v", got)
		}
		w.wantRebuilt()
	}, "github")
}

func TestWorseRepeatAndQuietOneWithANewTitleGetComments(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		ids, worse := w.weekly(3), finding(searchBug)
		worse.Vector = vectors[0]
		id := w.platform.AddFinding(w.session(), worse)
		w.platform.EditFinding(ids[2], func(f *platformsim.Finding) { f.Title = "Renamed" })
		w.pass(10*time.Minute, 5*time.Minute)
		w.wantSaid(w.ticket(id), id, "critical")
		w.wantSaid(w.ticket(id), ids[2])
		w.wantRebuilt()
	}, "cloud")
}

func TestChangeToAQuietRepeatIsToldThoughItCrossesALaterRepeatsComment(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		ids := w.weekly(2)
		w.claimFix(ids[0])
		w.retestEnds(map[string]platformsim.Outcome{ids[1]: platformsim.Fixed})
		quiet := w.platform.AddFinding(w.session(), finding(searchBug))
		w.platform.SetStatus(quiet, "FALSE_POSITIVE", "tester", "Harmless.")
		w.step()
		beforeOurComment(w.remotes[0], func() { w.platform.SetStatus(quiet, "OPEN", "tester", "It works after all") })
		w.reports(searchBug)
		w.fullCycle()
		w.wantSaid(w.ticket(quiet), quiet, "It works after all")
		w.wantRebuilt()
	}, "dc")
}
