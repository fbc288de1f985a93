package sync

// These tests hold that link does what it reports, when an earlier command on the ticket is still to be carried out.

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestSplitThatWasAskedForBeforeALinkDoesNotUndoIt(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		key := w.ticket(w.reports(searchBug)).Key
		w.changeHold()
		linked := w.reports(loginBug)
		w.remotes[0].Comment(sandbox.Approver, key, "/split "+linked)
		time.Sleep(2 * time.Second)
		w.linkTo(linked, key)
		w.changeHold()
		w.minutes(2)
		w.wantOn(linked, key)
		w.wantSaid(w.ticket(linked), "Not done", "linked to this ticket after")
		w.wantRebuilt()

		w.says(sandbox.Approver, linked, "/split %s", linked)
		w.minutes(2)
		w.wantTickets(w.remotes[0], 2)
	}, "dc", "github")
}

func TestLinkFailsIfAnEarlierCommandTakesTheFindingOff(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		key := w.ticket(w.reports(searchBug)).Key
		repeat := w.reports(searchBug)
		w.remotes[0].Comment(sandbox.Approver, key, "/split "+repeat)
		time.Sleep(2 * time.Second)
		w.inProcess(func(ctx context.Context) {
			result, err := w.engine.Link(ctx, []linkfile.Row{{Finding: repeat, Ticket: key}}, false)
			w.must(err)
			if change := result.Changes[0]; !strings.Contains(change.Error, "an earlier command") || len(change.To) > 0 || change.Note != "" {
				t.Errorf("link reports %+v", change)
			}
		})
		w.linkTo(repeat, key)
		w.minutes(2)
		w.wantOn(repeat, key)
		w.wantRebuilt()
	}, "dc")
}
