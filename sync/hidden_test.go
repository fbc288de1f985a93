package sync

// These tests hold that a create which the tracker has acknowledged is never sent again.

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// setDefaultLevel gives new tickets a security level with some members. With none, it admits everyone.
func (r *remote) setDefaultLevel(members ...string) {
	site := r.Desk.(*jirasim.Server)
	site.Set(func(o *jirasim.Options) { o.Hidden403, o.ReverseBulk = true, true })
	site.SetProject(r.place, func(p *jirasim.Project) {
		p.SecurityLevels, p.DefaultLevel = []jirasim.SecurityLevel{{Name: "Board", Members: members}, {Name: "Security"}}, "Board"
	})
}

func (w *world) wantListed(subject, remedy string) {
	w.t.Helper()
	list := w.status().Attention
	if !slices.ContainsFunc(list, func(a report.Attention) bool {
		return strings.Contains(a.Subject+" "+a.Detail, subject) && strings.Contains(a.Remedy, remedy)
	}) {
		w.t.Errorf("status does not list %s with %q: %+v", subject, remedy, list)
	}
}

func TestDefaultLevelThatShutsUsOutStopsFilingAfterOneTicket(t *testing.T) {
	for name, remedy := range map[string]struct {
		follow  func(w *world, r *remote, finding string)
		tickets int
	}{
		"join the level": {func(_ *world, r *remote, _ string) { r.setDefaultLevel() }, 5},
		"delete and unlink": {func(w *world, r *remote, finding string) {
			r.Delete("SEC-1")
			w.unlink(finding, "")
			w.minutes(2)
			w.wantTickets(r, 1) // The place still hides them, so that was one more trial.
			r.setDefaultLevel()
		}, 5},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r := w.remotes[0]
				r.setDefaultLevel(sandbox.Approver)
				w.file(5)
				for range 4 {
					w.pass(time.Hour, 20*time.Minute)
					w.stop()
					w.fullCycle()
				}
				w.wantTickets(r, 1)
				finding := markerIn(r.Ticket("SEC-1").Body).Finding
				w.wantListed("SEC-1", "security level")
				w.wantListed("SEC-1", "unlink "+finding)
				remedy.follow(w, r, finding)
				w.minutes(1)
				w.wantTickets(r, remedy.tickets)
				w.wantAttention()
				w.checkQuiet()
			}, "cloud", "dc")
		})
	}
}

func TestRouteWithALevelOfItsOwnFilesAgain(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		r.setDefaultLevel(sandbox.Approver)
		w.file(3)
		w.routeKeys = ", security_level: Security"
		w.reload()
		w.minutes(1)
		w.wantTickets(r, 3)
		w.wantAttention("ticket_unreachable")
	}, "cloud")
}

func TestBatchThatANewDefaultLevelHidesIsListedAndLaterKeptInStep(t *testing.T) {
	for name, ids := range map[string]sandbox.Renumbering{"ids in order": sandbox.Kept, "ids in another order": sandbox.Reversed} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				r := w.remotes[0]
				w.file(1)
				r.setDefaultLevel(sandbox.Approver)
				var findings []string
				session := w.session()
				for i := range 6 { // Each severity is a batch.
					findings = append(findings, w.platform.AddFinding(session, platformsim.Finding{Title: w.token("Issue"), Vector: vectors[i%2]}))
				}
				w.pass(time.Hour, 10*time.Minute)
				hidden := r.Tickets()[1:]
				if len(hidden) != 3 {
					t.Fatalf("want one severity's batch, got %d tickets", len(hidden))
				}
				for _, ticket := range hidden {
					w.wantListed(ticket.Key, "security level")
				}
				r.imported(sandbox.Import{Tickets: ids})
				r.setDefaultLevel()
				w.minutes(12)
				w.wantAttention()
				for _, id := range findings {
					w.platform.SetStatus(id, "REMEDIATED", "tester", "Verified.")
				}
				w.minutes(5)
				w.wantTickets(r, 7)
				for _, id := range findings {
					if got := w.ticketsOf(id); len(got) != 1 || got[0].Closed != sandbox.Fixed {
						t.Errorf("finding %s has %+v", id, got)
					}
				}
				w.checkStateFile()
			}, "cloud", "dc")
		})
	}
}

func TestAcknowledgedCreateIsNotRepeatedWhileReadsFailAndSearchLags(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		r.Desk.(*jirasim.Server).Set(func(o *jirasim.Options) { o.IndexLag = time.Hour })
		fail(r.gate, `GET .*/issue/\d+$`)
		w.file(1)
		w.minutes(10)
		w.wantTickets(r, 1)
		w.wantListed("SEC-1", "tried again")
		r.gate.Inject(func(*http.Request) sandbox.Fault { return nil })
		w.pass(2*time.Hour, 10*time.Minute)
		w.wantTickets(r, 1)
		w.wantAttention()
	}, "cloud", "dc")
}

func TestRefileFilesNoMoreInAPlaceThatHidesOurTickets(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		r.setDefaultLevel(sandbox.Approver)
		findings := w.file(3)
		hidden := markerIn(r.Ticket("SEC-1").Body).Finding
		waiting := findings[slices.IndexFunc(findings, func(id string) bool { return id != hidden })]
		change, _ := w.command(func(ctx context.Context, dry bool) (report.Changes, error) {
			return w.engine.Refile(ctx, waiting, "", dry)
		})
		if !strings.Contains(change.Error, "security level") {
			t.Errorf("refile says %+v", change)
		}
		w.minutes(2)
		w.wantTickets(r, 1)
		r.setDefaultLevel()
		w.minutes(2)
		w.wantTickets(r, 3)
	}, "cloud", "dc")
}

func TestPlaceIsSearchedAgainWhenATicketWasHiddenOnlyJustAfterItsCreate(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		r.setDefaultLevel()
		w.file(1)
		r.setDefaultLevel(sandbox.Approver)
		creates, reads := 0, 0
		r.gate.Inject(func(request *http.Request) sandbox.Fault {
			switch {
			case strings.HasSuffix(request.URL.Path, "/issue/bulk"):
				if creates++; creates == 1 {
					return sandbox.AfterEffect(sandbox.Drop)
				}
			case creates == 2:
				if reads++; reads > 1 { // Only the read that follows the second create gets through.
					return sandbox.Drop
				}
			}
			return nil
		})
		id := w.file(1)[0]
		for i := 0; i < 5 && creates < 2; i++ {
			w.pass(time.Hour, time.Hour)
		}
		r.gate.Inject(nil)
		r.setDefaultLevel()
		w.pass(time.Hour, 20*time.Minute)
		w.wantOn(id, "SEC-2")
	}, "cloud", "dc")
}

// fileHiddenAndUnanswered files one finding as usual, and returns a second whose ticket is hidden from us and whose create gets no answer.
func (w *world) fileHiddenAndUnanswered() string {
	r := w.remotes[0]
	r.setDefaultLevel()
	w.file(1)
	r.setDefaultLevel(sandbox.Approver)
	r.loseRepliesToWrites()
	return w.file(1)[0]
}

func TestUnansweredCreateIsLookedForAgainJustBeforeItIsResent(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, id := w.remotes[0], w.fileHiddenAndUnanswered()
		fail(r.gate, "^POST .*/issue/bulk$")
		w.minutes(30)
		r.setDefaultLevel()
		r.gate.Inject(nil)
		w.pass(2*time.Hour, 20*time.Minute)
		w.wantTickets(r, 2)
		w.wantOn(id, "SEC-2")
		w.wantAttention()
	}, "cloud", "dc")
}

func TestUnansweredCreateIsLookedForAgainAfterAHold(t *testing.T) {
	for name, resume := range map[string]func(*world){
		"in the same place": (*world).changeHold,
		"in a previous place": func(w *world) {
			w.onHold = false
			w.moveRoute(w.remotes[0], w.remotes[0].place)
		},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r, id := w.remotes[0], w.fileHiddenAndUnanswered()
				r.gate.Inject(nil)
				w.changeHold()
				w.minutes(30)
				r.setDefaultLevel()
				resume(w)
				w.minutes(10)
				w.wantTickets(r, 2)
				w.wantOn(id, "SEC-2")
			}, "dc")
		})
	}
}
