package sync

// This file is what untidy sites and bad days add to the simulation. To add an oddity, add a row to a table.

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// A habit is an oddity that a site has from the start, and keeps.
var (
	jiraHabits = map[string]func(*jirasim.Options){
		"apps' fields":               func(o *jirasim.Options) { o.AppFields = true },
		"members of odd types":       func(o *jirasim.Options) { o.OddMembers = true },
		"edits need fields":          func(o *jirasim.Options) { o.EditNeedsFields = true },
		"transitions need a comment": func(o *jirasim.Options) { o.TransitionsNeedComment = true },
		"late comment times":         func(o *jirasim.Options) { o.LateCommentStamps = true },
	}
	githubHabits = map[string]func(*githubsim.Options){
		"custom properties":    func(o *githubsim.Options) { o.CustomProperties = true },
		"members of odd types": func(o *githubsim.Options) { o.OddMembers = true },
		"odd rows":             func(o *githubsim.Options) { o.OddRows = true },
		"late comment times":   func(o *githubsim.Options) { o.LateCommentStamps = true },
	}
)

func (w *world) drawHabits() {
	for _, r := range w.remotes {
		switch sim := r.Desk.(type) {
		case *githubsim.Server:
			drawSome(w, r.name, githubHabits, sim.Set)
		case *jirasim.Server:
			drawSome(w, r.name, jiraHabits, sim.Set)
		}
	}
}

func drawSome[Options any](w *world, site string, habits map[string]func(*Options), set func(func(*Options))) {
	for _, name := range slices.Sorted(maps.Keys(habits)) {
		if w.chance(0.1) {
			set(habits[name])
			w.tell("%s has a habit: %s", site, name)
		}
	}
}

// A spell is an oddity that lasts for some cycles. Each begins one at a tracker or the platform, and returns how to end it.
var spells = map[string]func(*world, *remote) (end func()){
	"a rate limit smaller than a batch": func(w *world, r *remote) func() {
		return w.obstruct(r.gate, tokenBucket(pick(w, 3, 25), pick(w, time.Second, 20*time.Second)))
	},
	"every few reads fail": func(w *world, r *remote) func() {
		return w.obstruct(pick(w, r.gate, w.platformGate), everyFewReads(pick(w, 2, 10), badGateway))
	},
	"the reads of one kind fail": func(w *world, r *remote) func() {
		part := pick(w, "/issue/", "/issues/", "/search", "/history", "/events", "/findings", "/sessions")
		fails := func(request *http.Request) bool {
			return !sandbox.IsWrite(request) && strings.Contains(request.URL.Path, part)
		}
		endOne, endOther := w.obstruct(r.gate, when(fails, badGateway)), w.obstruct(w.platformGate, when(fails, badGateway))
		return func() {
			endOne()
			endOther()
		}
	},
	"a firewall refuses a title": func(w *world, r *remote) func() {
		return w.obstruct(r.gate, when(carries("Traversal"), blockPage))
	},
	"closed tickets take no label": func(w *world, r *remote) func() {
		r.refusesLabels = true
		return w.obstruct(r.gate, when(carries("awaiting-retest"), readOnly))
	},
	"a remote hangs": func(w *world, r *remote) func() {
		w.hung.Store(pick(w, r.gate, w.platformGate))
		return func() { w.hung.Store(nil) }
	},
	"a proxy answers for the platform": func(w *world, _ *remote) func() {
		answer := proxyAnswers[pick(w, slices.Sorted(maps.Keys(proxyAnswers))...)]
		return w.obstruct(w.platformGate, when(func(*http.Request) bool { return w.chance(0.2) }, answer))
	},
	"a security level shuts us out": func(w *world, r *remote) func() {
		if _, ok := r.Desk.(*jirasim.Server); !ok {
			return func() {}
		}
		r.setDefaultLevel(sandbox.Approver, sandbox.Engineer)
		r.shutOut, r.shutOuts = true, append(r.shutOuts, period{from: time.Now()})
		return func() {
			r.setDefaultLevel()
			r.shutOut, r.shutOuts[len(r.shutOuts)-1].to = false, time.Now()
		}
	},
}

// obstruct injects faults at a gate, and counts them as the simulation's own.
func (w *world) obstruct(gate *sandbox.Gate, choose func(*http.Request) sandbox.Fault) (end func()) {
	gate.Inject(func(r *http.Request) sandbox.Fault {
		fault := choose(r)
		if fault != nil {
			w.faultsMade++
			w.tell("  the spell catches %s %s", r.Method, r.URL.Path)
		}
		return fault
	})
	return func() { gate.Inject(nil) }
}

// oddity now and then begins or ends a spell, or has something rare happen at once.
func (w *world) oddity() {
	switch {
	case w.endSpell != nil && w.chance(0.3):
		w.stopSpell()
	case w.endSpell == nil && w.chance(0.06):
		name, r := pick(w, slices.Sorted(maps.Keys(spells))...), pick(w, w.remotes...)
		w.tell("a spell begins at %s: %s", r.name, name)
		w.endSpell = spells[name](w, r)
	case w.chance(0.02):
		pick(w, w.importSite, w.swapAccount)()
	}
}

func (w *world) stopSpell() {
	if w.endSpell != nil {
		w.tell("the spell ends")
		w.endSpell()
		w.endSpell = nil
	}
}

// importSite gives a tracker's tickets other ids.
func (w *world) importSite() {
	r, how := pick(w, w.remotes...), pick(w, sandbox.Fresh, sandbox.Reversed)
	if _, ok := r.Desk.(sandbox.Importer); !ok { // A work item's id is its number, which stays.
		return
	}
	w.tell("%s is imported, and its tickets get %s ids", r.name, map[sandbox.Renumbering]string{sandbox.Fresh: "new", sandbox.Reversed: "each other's"}[how])
	r.imported(sandbox.Import{Tickets: how})
}

// swapAccount runs a cycle with the key of another account, and holds that it writes nothing.
func (w *world) swapAccount() {
	n := len(w.cleanCycles)
	if n == 0 || slices.ContainsFunc(w.losses, func(loss stateLoss) bool { return loss.at.After(w.cleanCycles[n-1].from) }) {
		return // The state file may not know the account yet.
	}
	w.tell("for one cycle, the platform's key is that of another account")
	setAccount := func(id string) {
		w.stop()
		w.platform.Set(func(o *platformsim.Options) { o.AccountID = id })
	}
	setAccount("another-account")
	defer setAccount("")
	// The key's account cannot be known while the platform fails, hangs or must not be asked.
	sent, faults, paused := w.writesSent.Load(), w.faultsMade, time.Now().Before(w.platformPause)
	w.inProcess(func(ctx context.Context) { _, _ = w.engine.cycle(ctx, scheduled, time.Minute) })
	if w.writesSent.Load() > sent && w.faultsMade == faults && w.hung.Load() == nil && !paused {
		w.t.Error("a cycle wrote with the key of another account")
	}
}
