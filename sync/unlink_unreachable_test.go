package sync

import (
	"testing"
	"time"
)

func TestDepartureThatWaitsForItsCommentIsCompletedIfTheTicketIsDeleted(t *testing.T) {
	for name, takeOff := range map[string]func(w *world, finding string){
		"unlink": func(w *world, finding string) { w.unlink(finding, "") },
		"refile": func(w *world, finding string) {
			r := w.remotes[0]
			r.AddPlace(r.second)
			r.into = r.second
			w.reload()
			w.refile(finding, "")
		},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r, id := w.remotes[0], w.reports(searchBug)
				key := w.ticket(id).Key
				fail(r.gate, "^POST .*/comments?$")
				takeOff(w, id)
				r.gate.Inject(nil)
				r.Delete(key)
				w.pass(time.Hour, 10*time.Minute)
				w.wantTickets(r, 1)
				w.wantTicket(w.ticket(id), true)
				w.wantAttention()
			}, "dc", "github")
		})
	}
}
