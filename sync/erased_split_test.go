package sync

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestSplitThatWasDeletedWithItsTicketLeavesTheFindingListedByABackup(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, first, split := w.remotes[0], w.reports(searchBug), w.reports(searchBug)
		ticket := w.ticket(first).Key
		w.platform.EditFinding(split, func(f *platformsim.Finding) { f.Title = cookieBug })
		w.formerTitles[split] = []string{searchBug}
		w.changeHold()
		w.fullCycle()
		w.backUp()
		w.corrections = append(w.corrections, correction{finding: split, by: sandbox.Engineer, at: time.Now()})
		w.says(sandbox.Engineer, first, "/split %s", split)
		fail(r.gate, "^POST .*/issue/bulk$")
		w.changeHold()
		w.reports(searchBug)
		r.deleted, r.departures[ticket] = append(r.deleted, r.Ticket(ticket)), departure{ticket, r.place, time.Now()}
		r.Delete(ticket)
		w.restoreState()
		r.gate.Inject(nil)
		w.settleDown()
		w.wantListed(ticket, "refile")
		w.checkPromises()
	}, "dc")
}
