package sync

// These tests hold that a ticket which the state file does not know is found, even if an import has given it the id of one that it knows.

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestUnknownTicketThatGetsTheIDOfADeletedOneIsNotFiledAgain(t *testing.T) {
	unknown := map[string]func(*world) string{
		"the reply is lost": func(w *world) string {
			w.remotes[0].loseRepliesToWrites()
			defer w.remotes[0].gate.Inject(nil)
			return w.file(1)[0]
		},
		"a backup is restored": func(w *world) string {
			w.backUp()
			defer w.restoreState()
			return w.file(1)[0]
		},
	}
	for how, file := range unknown {
		for when, noticed := range map[string]bool{"noticed": true, "unnoticed": false} {
			t.Run(how+", the deletion "+when, func(t *testing.T) {
				overTime(t, func(_ *testing.T, w *world) {
					r, old := w.remotes[0], w.file(1)[0]
					w.platform.SetStatus(old, "REMEDIATED", "tester", "Verified.")
					w.pass(15*time.Minute, 5*time.Minute)
					r.Delete(r.Tickets()[0].Key)
					if noticed {
						w.fullCycle()
					}
					id := file(w)
					r.imported(sandbox.Import{Tickets: sandbox.Reversed})
					w.minutes(10)
					w.wantTickets(r, 1)
					w.wantTicket(w.ticket(id), true)
					w.wantAttention()
					w.checkQuiet()
					w.checkStateFile()
				}, "github", "gitlab", "dc")
			})
		}
	}
}

func TestLinkThatWaitsForItsCommentSurvivesAnImport(t *testing.T) {
	for name, ticket := range map[string]func(w *world, r *remote) string{
		"filed by hand": func(_ *world, r *remote) string { return r.File(sandbox.Engineer, r.into, "Mine", "Filed by hand.") },
		"filed for a finding that has left": func(w *world, r *remote) string {
			id := w.reports(cookieBug)
			w.platform.SetStatus(id, "REMEDIATED", "tester", "Verified.")
			w.pass(20*time.Minute, 5*time.Minute)
			key := w.ticket(id).Key
			w.unlink(id, "")
			return key
		},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r := w.remotes[0]
				key := ticket(w, r)
				w.routeElsewhere()
				other := w.reports(loginBug)
				w.changeHold()
				id := w.reports(searchBug)
				fail(r.gate, "^POST .*/(comments?|notes)$")
				w.linkTo(id, key)
				w.platform.SetStatus(id, "REMEDIATED", "tester", "Verified.") // The lost ticket of an unsettled finding is looked for anyway.
				w.minutes(20)
				r.imported(sandbox.Import{Tickets: sandbox.Reversed})
				r.gate.Inject(nil)
				w.unlink(other, "") // This reads only the other ticket, which now has the id of the linked one.
				w.pass(2*time.Hour, 5*time.Minute)
				w.wantOn(id, key)
				w.wantAttention()
				w.checkQuiet()
			}, "github", "gitlab", "dc")
		})
	}
}
