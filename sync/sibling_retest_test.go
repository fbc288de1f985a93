package sync

import (
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestTicketWaitsForItsSiblingsRetestOfARepeatThatHasLeftIt(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.retest = "mode: request, delay: 0s"
		first, repeat := w.reports(searchBug), w.reports(searchBug)
		w.unlink(repeat, w.ticketIn(w.remotes[1], first).Key)
		w.minutes(2)
		for _, r := range w.remotes {
			r.Close(sandbox.Engineer, w.ticketIn(r, first).Key, sandbox.Fixed)
			w.minutes(2)
		}
		w.wantOneRetestOf(repeat)
		for _, ticket := range w.ticketsOf(first) {
			w.wantTicket(ticket.Ticket, false, "awaiting-retest")
			w.checkState(ticket)
		}
	}, "dc+github")
}
