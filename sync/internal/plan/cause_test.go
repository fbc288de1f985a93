package plan

import (
	"testing"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// The parts are those of the first release, whose markers are in users' tickets.
func TestCausesNeverChange(t *testing.T) {
	for _, c := range []struct {
		got   string
		parts []string
	}{
		{replyCause("e"), []string{"reply", "e"}},
		{confirmedCause("e"), []string{"confirmed", "e"}},
		{needsDecisionCause("e"), []string{"decision", "e"}},
		{refusedCause("e"), []string{"refused", "e"}},
		{goneCause("f"), []string{"gone", "f"}},
		{stuckCause(trackers.Done, noon), []string{"stuck", "done", "2027-03-01 12:00 UTC"}},
		{editCause(2), []string{"edit", "2"}},
		{joinCause("f", 1), []string{"member", "f", "1"}},
		{leaveCause("f", 1), []string{"leave", "f", "1"}},
		{waitCause(marker.RetestRef{Item: "i", Claim: "e"}, WaitBudget), []string{"wait", "i", "e", "retest_budget"}},
		{sessionWaitCause(&record.Session{ID: "s"}, WaitTurn), []string{"wait", "s", "retest_turn"}},
		{leftToPersonCause(&record.Session{ID: "s"}), []string{"person", "s"}},
		{retestEndedCause(&record.Session{ID: "s", Status: model.Failed}), []string{"ended", "s", "failed"}},
		{reportedAgainCause("s", "f"), []string{"copy", "s", "f"}},
		{followCause("f", "i"), []string{"follow", "f", "i"}},
		{inheritCause("f"), []string{"inherit", "f"}},
		{expiryCause("i"), []string{"expire", "i"}},
		{unrecordedKey("f", "i"), []string{"seen", "f", "i"}},
		{budgetKey("web"), []string{"budget", "web"}},
	} {
		if c.got != marker.Key(c.parts...) {
			t.Errorf("the key of %q has changed", c.parts)
		}
	}
	equal(t, PurchaseCause("e", "b"), "e/b")
	equal(t, BudgetOf("e/b"), "b")
}
