package sync

// These tests hold that a split gives its title one further ticket, whichever finding is filed first.

import (
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestSplitFindingSharesTheTicketOfALaterOneThatWasFiledFirst(t *testing.T) {
	for name, title := range map[string]string{"with the ticket's title": searchBug, "reworded": reworded} {
		for when, meanwhile := range map[string]func(*world){"state file kept": func(*world) {}, "state file lost": (*world).loseState} {
			t.Run(name+", "+when, func(t *testing.T) {
				overTime(t, func(_ *testing.T, w *world) {
					first, split := w.reports(searchBug), w.reports(title)
					w.changeHold()
					w.says(sandbox.Engineer, first, "/split %s", split)
					later := w.reportsWorse(title)
					w.minutes(5)
					meanwhile(w)
					w.changeHold()
					w.minutes(5)
					w.wantTickets(w.remotes[0], 2)
					w.wantOn(split, w.ticket(later).Key)
					w.wantRebuilt()
				}, "dc", "github")
			})
		}
	}
}

func TestTwoSplitFindingsDoNotBothJoinALaterOnesTicket(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		first, one, other := w.reports(searchBug), w.reports(searchBug), w.reports(searchBug)
		w.changeHold()
		w.says(sandbox.Engineer, first, "/split %s", one)
		w.says(sandbox.Engineer, first, "/split %s", other)
		w.reportsWorse(searchBug)
		w.changeHold()
		w.minutes(5)
		w.wantTickets(w.remotes[0], 3)
		if key := w.ticket(one).Key; key == w.ticket(other).Key {
			t.Errorf("both are on %s", key)
		}
		w.wantRebuilt()
	}, "dc")
}

// reportsWorse is reports for a finding that is filed before the others.
func (w *world) reportsWorse(title string) (id string) {
	worse := finding(title)
	worse.Vector = vectors[0]
	id = w.platform.AddFinding(w.session(), worse)
	w.step()
	return id
}
