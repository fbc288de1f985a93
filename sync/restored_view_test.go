package sync

// These tests hold that a restored backup files nothing on the strength of what it knew of a tracker that is now down.

import (
	"context"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// routeOnlyTo leaves only the route to one tracker in the config.
func (w *world) routeOnlyTo(kept *remote) {
	w.amend = func(text string) string {
		for _, r := range w.remotes {
			if r != kept {
				text = strings.Replace(text, "  - {tracker: "+r.name+", into: "+r.into+", continue: true}\n", "", 1)
			}
		}
		return text
	}
	w.reload()
}

func TestBackupFromBeforeARouteMovedWaitsForThePreviousPlace(t *testing.T) {
	for name, c := range map[string]struct {
		later, failing string
		tickets        int
	}{
		"a new ticket, and the tracker is down":         {loginBug, ".", 2},
		"a repeat, and its ticket is listed but unread": {reworded, `/issues/\d`, 1},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				old, current := w.remotes[0], w.remotes[1]
				w.routeOnlyTo(old)
				w.reports(searchBug)
				w.minutes(5)
				w.backUp()
				w.reports(c.later)
				time.Sleep(10 * time.Minute)
				old.former = old.place
				w.routeOnlyTo(current)
				w.minutes(1)
				w.restoreState()
				fail(old.gate, c.failing)
				w.minutes(3)
				w.wantTickets(current, 0)
				old.gate.Inject(nil)
				w.reports(cookieBug)
				w.minutes(10)
				w.wantTickets(old, c.tickets)
				w.wantTickets(current, 1)

				// A restart is no reason to wait again.
				w.stop()
				fail(old.gate, ".")
				w.file(1)
				w.wantTickets(current, 2)
			}, "github+dc")
		})
	}
}

func TestQuietPlaceThatBecomesAPreviousOneIsSearchedAtOnce(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		old, current := w.remotes[0], w.remotes[1]
		w.routeOnlyTo(old)
		w.file(1)
		w.pass(2*time.Hour, 30*time.Minute)
		old.former = old.place
		w.routeOnlyTo(current)
		w.file(1)
		w.wantTickets(current, 1)
	}, "github+dc")
}

func TestBackupFromBeforeAMergeAcrossTrackersWaitsForTheOtherTracker(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		source, target := w.remotes[0], w.remotes[1]
		w.amend = strings.NewReplacer("into: "+source.into+", continue: true", "into: "+source.into+", match: {address: [api.shop.example]}").Replace
		onAPI := func(title string) string {
			id := w.platform.AddFinding(w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://api.shop.example"}), finding(title))
			w.step()
			return id
		}
		from, into := onAPI(loginBug), w.reports(searchBug)
		w.minutes(5)
		w.backUp()
		w.mustMerge(from, into)
		w.minutes(10)
		w.restoreState()
		fail(target.gate, ".")
		w.minutes(3)
		w.wantTickets(source, 1)
		target.gate.Inject(nil)
		w.minutes(10)
		w.wantOn(from, w.ticketIn(target, into).Key)

		fail(target.gate, ".")
		onAPI(cookieBug)
		w.wantTickets(source, 2)
	}, "github+dc", "dc+github")
}

func TestBackupJoinsNoRepeatBeforeItHasListedThePlaceWhereThatWasLinked(t *testing.T) {
	for name, afterRestore := range map[string]func(w *world, key string){
		"in a wake-up": func(w *world, key string) {
			w.remotes[0].Comment(sandbox.Engineer, key, "/status")
			w.inProcess(func(ctx context.Context) {
				last := w.post.underWay[len(w.post.underWay)-1]
				w.must(w.engine.Webhook(last.to)(last.Header, last.Body))
				w.engine.hooks.Inbox.Wait(ctx)
				w.engine.wakeUp(ctx)
			})
			w.wantSaid(w.remotes[0].Ticket(key), "OPEN")
		},
		"while the linked ticket cannot be read": func(w *world, _ string) {
			fail(w.remotes[0].gate, "GET .*/(issues/2|issue/20002)|graphql")
			w.minutes(3)
			w.remotes[0].gate.Inject(nil)
		},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				w.addPost(rand.New(rand.NewPCG(1, 1)))
				r, key := w.remotes[0], w.ticket(w.reports(searchBug)).Key
				w.reports(searchBug)
				w.changeHold()
				linked := finding(searchBug)
				linked.Vector = vectors[0] // It is worse, so it would get a comment.
				id := w.platform.AddFinding(w.session(), linked)
				w.step()
				w.backUp()
				mine := r.File(sandbox.Engineer, r.into, "Mine", "Filed by hand.")
				w.linkTo(id, mine)
				w.changeHold()
				time.Sleep(10 * time.Minute)
				w.restoreState()
				afterRestore(w, key)
				w.pass(time.Hour, 10*time.Minute)
				w.wantOn(id, mine)
			}, "dc", "github")
		})
	}
}
