package sync

import (
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestEveryEventAboutAFindingNamesItsTicketsOnOneLine(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		id := w.reports(searchBug)
		var keys []string
		for _, r := range w.remotes {
			keys = append(keys, w.ticketIn(r, id).Key)
		}
		slices.Sort(keys)
		rebuilt := false
		// Want has how often each event on the platform is in the trail.
		check := func(want map[string]int) {
			t.Helper()
			w.must(w.engine.Events(time.Time{}, time.Time{}, func(e report.Event) error {
				if rebuilt && e.Event == "retest_ended" {
					return nil // A new state file reads the platform first, when it knows no ticket.
				}
				named := slices.Sorted(slices.Values(append(e.OtherTickets, e.Ticket)))
				if _, onPlatform := want[e.Event]; onPlatform && !slices.Equal(named, keys) || !onPlatform && (len(named) != 1 || !slices.Contains(keys, e.Ticket)) {
					t.Errorf("the tickets are %q: %+v", keys, e)
				} else if onPlatform {
					want[e.Event]--
				}
				return nil
			}))
			for event, n := range want {
				if n != 0 {
					t.Errorf("%s is there %d times too seldom", event, n)
				}
			}
		}
		w.claimFix(id)
		w.retestEnds(map[string]platformsim.Outcome{id: platformsim.StillOpen})
		w.says(sandbox.Approver, id, "/accept-risk until %s for now", time.Now().AddDate(0, 0, 2).Format(time.DateOnly))
		w.pass(3*24*time.Hour, 24*time.Hour)
		w.wantStatus("OPEN", id)
		w.platform.SetStatus(id, "FALSE_POSITIVE", "tester", "")
		w.fullCycle()
		check(map[string]int{"transition": 3, "create_session": 1, "start_session": 1, "verdict": 1, "retest_ended": 1, "status_changed": 1})

		w.loseState()
		rebuilt = true
		w.fullCycle()
		w.platform.DeleteFinding(id)
		w.fullCycle()
		check(map[string]int{"transition": 3, "verdict": 1, "status_changed": 1, "finding_gone": 1})
	}, "cloud+github", "dc")
}
