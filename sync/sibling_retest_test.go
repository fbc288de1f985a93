package sync

import (
	"net/http"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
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

func TestPurchaseWaitsAWhileForASiblingsClaimWithMoreWordings(t *testing.T) {
	// claim has both tickets claimed, and no session bought yet. Only the first ticket has the second wording.
	claim := func(w *world) (first, second string) {
		first, second = w.reports(searchBug), w.reports(reworded)
		w.unlink(second, w.ticketIn(w.remotes[1], first).Key)
		w.minutes(2)
		w.platformGate.Inject(when(func(r *http.Request) bool {
			return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/sessions")
		}, sandbox.Drop))
		for _, r := range w.remotes {
			r.Close(sandbox.Engineer, w.ticketIn(r, first).Key, sandbox.Fixed)
			w.step()
		}
		w.platformGate.Inject(nil)
		w.wantStatus("IN_RETEST", first, second)
		return first, second
	}
	for name, stall := range map[string]func(w *world, second string){
		"its tracker is down":            func(w *world, _ string) { fail(w.remotes[0].gate, ".") },
		"a finding cannot be read again": func(w *world, second string) { fail(w.platformGate, "/findings/"+second) },
		"a history is unread": func(w *world, second string) {
			w.platform.EditFinding(second, func(f *platformsim.Finding) { f.Vector = vectors[0] })
			fail(w.platformGate, second+"/history")
			w.fullCycle()
		},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				first, second := claim(w)
				stall(w, second)
				w.minutes(9)
				w.remotes[0].gate.Inject(nil)
				w.platformGate.Inject(nil)
				w.minutes(20)
				w.wantOneRetestOf(second, first)
			}, "dc+github")
		})
	}
	t.Run("its tracker stays down", func(t *testing.T) {
		overTime(t, func(_ *testing.T, w *world) {
			first, _ := claim(w)
			fail(w.remotes[0].gate, ".")
			w.minutes(25)
			w.wantOneRetestOf(first)
		}, "dc+github")
	})
}
