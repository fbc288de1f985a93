package sync

// These tests hold that closing a duplicate gives none of its other findings a new ticket.

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestDuplicateKeepsItsRepeatWhereNoRouteLeadsAnyMore(t *testing.T) {
	for name, moved := range map[string]bool{"in its place": false, "moved away": true} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r := w.remotes[0]
				r.AddPlace(r.second)
				r.Desk.(*jirasim.Server).Set(func(o *jirasim.Options) { o.IndexLag = maxLag })
				first := w.reports(searchBug)
				w.loseState()
				w.step()
				repeat := w.reports(searchBug)
				duplicate := w.ticket(repeat).Key
				if moved {
					duplicate = r.Move(sandbox.Engineer, duplicate, r.other)
				}
				r.former, r.into = r.into, r.second
				w.reload()
				w.fullCycle()
				w.pass(10*time.Minute, time.Minute)
				w.wantTickets(r, 2)
				w.wantOn(first, "SEC-1")
				w.wantOn(repeat, duplicate)
				w.checkQuiet()
			}, "dc")
		})
	}
}

// repeatOnADuplicate has a finding filed twice, by losing the state file while search lags, and returns a repeat that joins the younger ticket.
func (w *world) repeatOnADuplicate() string {
	w.remotes[0].Desk.(*jirasim.Server).Set(func(o *jirasim.Options) { o.IndexLag = maxLag })
	w.reports(searchBug)
	w.loseState()
	w.step()
	return w.reports(searchBug)
}

func TestDuplicatesRepeatMovesToTheOlderTicketWhateverChangesOnceThatIsSaid(t *testing.T) {
	for name, change := range map[string]func(w *world, repeat string){
		"its title": func(w *world, repeat string) {
			w.platform.EditFinding(repeat, func(f *platformsim.Finding) { f.Title = cookieBug })
		},
		"the route": func(w *world, _ string) { w.routeElsewhere() },
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r, repeat := w.remotes[0], w.repeatOnADuplicate()
				w.changeHold()
				w.minutes(5)
				w.wantSaid(r.Ticket("SEC-2"), "Duplicate of")
				change(w, repeat)
				w.fullCycle()
				w.changeHold()
				w.minutes(5)
				w.wantTickets(r, 2)
				w.wantOn(repeat, "SEC-1")
				w.wantRebuilt()
			}, "dc")
		})
	}
}

func TestDuplicatesRepeatMovesToTheOlderTicketThoughTheRouteChangesBeforeItIsShownThere(t *testing.T) {
	for name, fault := range map[string]func(*http.Request) sandbox.Fault{
		"the retirement's reply is lost": when(carries("Duplicate of"), sandbox.AfterEffect(badGateway)),
		"the older ticket takes no comment": when(func(r *http.Request) bool {
			return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/20001/comment")
		}, badGateway),
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r, repeat := w.remotes[0], w.repeatOnADuplicate()
				r.gate.Inject(fault)
				for i := 0; i < 5 && !slices.ContainsFunc(r.Ticket("SEC-2").Comments, func(c sandbox.Comment) bool { return strings.Contains(c.Body, "Duplicate of") }); i++ {
					w.minutes(1)
				}
				w.wantSaid(r.Ticket("SEC-2"), "Duplicate of")
				w.routeElsewhere()
				r.gate.Inject(nil)
				w.pass(10*time.Minute, time.Minute)
				w.wantTickets(r, 2)
				w.wantOn(repeat, "SEC-1")
				w.wantRebuilt()
			}, "dc")
		})
	}
}

func TestDuplicatesRepeatStaysWithTheOlderTicketThoughThatIsDeletedBeforeItIsShownThere(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, repeat := w.remotes[0], w.repeatOnADuplicate()
		r.gate.Inject(when(func(r *http.Request) bool {
			return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/20001/comment")
		}, sandbox.Answer(http.StatusForbidden, "{}")))
		w.minutes(5)
		w.wantSaid(r.Ticket("SEC-2"), "Duplicate of")
		r.Delete("SEC-1")
		r.gate.Inject(nil)
		w.fullCycle()
		w.pass(time.Hour, 10*time.Minute)
		w.wantTickets(r, 1)
		if got := w.exportOf(repeat).Tickets; len(got) != 1 || got[0].Key != "SEC-1" || w.status().AttentionBy["ticket_unreachable"] != 1 {
			t.Fatalf("the repeat is on %v, want it listed with SEC-1; %+v", got, w.status().Attention)
		}
		w.refile(repeat, "")
		w.minutes(2)
		w.wantOn(repeat, "SEC-3")
	}, "dc")
}
