package sync

import (
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// These tests follow findings that are put on a ticket which exists already.

func TestTicketSharedByTwoShardsClosesOnlyWhenBothFindingsAreSettled(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		dirs := []string{t.TempDir(), t.TempDir()}
		other := w.platform.AddProject("Other", nil)
		both := func() {
			for range 2 {
				for i, project := range []string{"Storefront", "Other"} {
					w.stop()
					w.dir, w.amend = dirs[i], strings.NewReplacer("concurrency:", "projects: ["+project+"], concurrency:").Replace
					w.fullCycle()
					time.Sleep(2 * time.Minute)
				}
			}
		}
		first, moving := w.add(w.session(), "Injection"), w.session()
		both()
		second := w.add(moving, "Injection")
		both()
		w.platform.MoveSession(moving, other)
		for _, id := range []string{second, first} {
			if closed := w.remotes[0].Tickets()[0].Closed; closed != "" {
				t.Fatalf("closed as %q too early", closed)
			}
			w.platform.SetStatus(id, "REMEDIATED", "tester", "fixed")
			both()
		}
		w.wantTickets(w.remotes[0], 1)
		if w.remotes[0].Tickets()[0].Closed != sandbox.Fixed {
			t.Error("never closed")
		}
	}, "github")
}

func TestRegressionDoesNotJoinATicketThatWasMovedAway(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		id := w.add(w.session(), "Injection")
		w.minutes(1)
		w.platform.SetStatus(id, "REMEDIATED", "tester", "fixed")
		w.minutes(5)
		r.Move(sandbox.Engineer, r.Tickets()[0].Key, r.other)
		w.add(w.session(), "Injection")
		w.minutes(1)
		w.wantTickets(r, 2)
	})
}

func TestLinkCommentHasNoPasswordFromTheAddress(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", hold: true"
		r := w.remotes[0]
		id := w.add(w.platform.AddSession(platformsim.Session{Address: "https://admin:canary@www.shop.example"}), "Injection")
		key := r.File(sandbox.Engineer, r.place, "Mine", "")
		w.minutes(1)
		_, err := w.engine.Link(t.Context(), []linkfile.Row{{Finding: id, Ticket: key}}, false)
		if said := r.Ticket(key).Comments; err != nil || len(said) != 1 || strings.Contains(said[0].Body, "canary") {
			t.Errorf("%v: %+v", err, said)
		}
	}, "github")
}

func TestStateLostBeforeARepeatWasShownBuysNoSecondSession(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		w.add(w.session(), "Injection")
		w.minutes(1)
		fail(r.gate, "^POST .*/comments$")
		w.add(w.session(), "Injection")
		w.minutes(1)
		w.platform.Set(func(o *platformsim.Options) { o.CommitLag = 30 * time.Second })
		w.closeFirst()
		w.cycle()
		w.wantStarted(1)
		w.loseState()
		r.gate.Inject(nil)
		w.minutes(10)
		w.wantStarted(1)
	}, "github")
}
