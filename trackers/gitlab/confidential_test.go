package gitlab

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
	"github.com/findingsync/findingsync/trackers"
)

// afterADrop runs a test once GitLab has left a new issue in the open.
func afterADrop(t *testing.T, test func(*world, trackers.Result)) {
	simulate(t, gitlabsim.Options{}, func(w *world) {
		w.create(draft(1))
		w.ignoreConfidential(true)
		dropped := w.tryCreate(draft(2))
		w.must(dropped.Err)
		test(w, dropped)
	})
}

func (w *world) ignoreConfidential(ignores bool) {
	w.sim.Set(func(o *gitlabsim.Options) { o.IgnoresConfidential = ignores })
}

// makeConfidential sets the flag as a person with the right to do so would.
func (w *world) makeConfidential(t trackers.Ticket) {
	w.ignoreConfidential(false)
	defer w.ignoreConfidential(true)
	theirs := w.open(sandbox.Token(person)).(*tracker)
	found, err := theirs.issue(w.Context(), w.ref(t))
	w.must(err)
	_, err = theirs.update(w.Context(), "hide", found, map[string]any{"confidential": true})
	w.must(err)
}

func (w *world) restart() { w.tracker = w.open(sandbox.Token(sandbox.Bot)) }

func TestTheTextIsTakenOutOfAnIssueThatGitLabLeftInTheOpen(t *testing.T) {
	afterADrop(t, func(w *world, result trackers.Result) {
		if w.guestSeesExploit(result.Ticket.Key) || len(result.Warnings) != 1 || result.Ticket.Marker != marker(2) {
			w.Errorf("got %+v", result)
		}
		edit := trackers.Edit{Content: draft(2).Content, Fields: []trackers.Field{trackers.Body}}
		if _, err := w.tracker.Edit(w.Context(), w.ref(result.Ticket), edit); err == nil || w.guestSeesExploit(result.Ticket.Key) {
			w.Fatal("an edit of the finding put its proof back")
		}
		w.makeConfidential(result.Ticket)
		_, err := w.tracker.Edit(w.Context(), w.ref(result.Ticket), edit)
		if w.must(err); !strings.Contains(w.sim.ShownTo(person, result.Ticket.Key), exploit) {
			w.Error("the issue is confidential now, and an edit left its text out")
		}
	})
}

func TestAfterADropNoFindingIsSentUntilGitLabKeepsTheFlag(t *testing.T) {
	for name, c := range map[string]struct {
		then func(*world, trackers.Ticket)
		// trials is how many issues without a finding it takes.
		trials int
	}{
		"a restart":         {func(*world, trackers.Ticket) {}, 0},
		"a lost state file": {func(w *world, _ trackers.Ticket) { clear(w.memory) }, 0},
		"the issue deleted": {func(w *world, t trackers.Ticket) { w.sim.Delete(t.Key) }, 1},
		"the issue hidden by hand, and a lost state file": {func(w *world, t trackers.Ticket) {
			w.makeConfidential(t)
			clear(w.memory)
		}, 1},
		"many issues of people, and a lost state file": {func(w *world, _ trackers.Ticket) {
			for range 101 {
				w.sim.File(person, shop, "Filed by hand", "")
			}
			clear(w.memory)
		}, 0},
	} {
		t.Run(name, func(t *testing.T) {
			afterADrop(t, func(w *world, dropped trackers.Result) {
				c.then(w, dropped.Ticket)
				before := len(w.sim.Tickets())
				for range 3 {
					w.restart()
					if failure := w.failure(w.tryCreate(draft(3)).Err); failure.Kind != trackers.Refused || failure.Remedy == "" {
						w.Fatalf("got %#v", failure)
					}
				}
				if w.gate.Take(); w.tryCreate(draft(4)).Err == nil || w.gate.Take().Requests > 0 {
					w.Error("each waiting finding of a cycle costs a trial")
				}
				if got := w.check(trackers.Probe{Destination: &w.into, Deep: true}).Problems; len(got) != 1 || got[0].Key != "confidential" || w.gate.Take().Writes > 0 {
					w.Errorf("check says %+v", got)
				}

				w.ignoreConfidential(false)
				if key := w.create(draft(3)).Key; w.guestSeesExploit(key) {
					w.Errorf("%s is in the open", key)
				}
				w.restart()
				w.create(draft(4))
				trials := w.sim.Tickets()[before:]
				trials = trials[:len(trials)-2]
				if len(trials) != c.trials || slices.ContainsFunc(trials, func(trial sandbox.Ticket) bool { return trial.Closed == "" || strings.Contains(trial.Body, exploit) }) {
					w.Errorf("the trials are %+v", trials)
				}
			})
		})
	}
}

func TestALostReplyToATrialLeavesNoDoubtAboutTheFinding(t *testing.T) {
	afterADrop(t, func(w *world, dropped trackers.Result) {
		w.sim.Delete(dropped.Ticket.Key)
		w.restart()
		w.gate.Inject(onWrites(sandbox.AfterEffect(sandbox.Drop)))
		if failure := w.failure(w.tryCreate(draft(3)).Err); failure.Kind != trackers.Transient {
			w.Errorf("got %#v", failure)
		}
	})
}

func onWrites(fault sandbox.Fault) func(*http.Request) sandbox.Fault {
	return func(r *http.Request) sandbox.Fault {
		if sandbox.IsWrite(r) {
			return fault
		}
		return nil
	}
}
