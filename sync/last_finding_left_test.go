package sync

import (
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// lastFindingLeaves has the ways in which an operator empties the ticket of a finding.
var lastFindingLeaves = map[string]func(w *world, finding, other string){
	"unlink": func(w *world, finding, _ string) { w.unlink(finding, "") },
	"merge":  func(w *world, finding, other string) { w.mustMerge(finding, other) },
	"refile": func(w *world, finding, _ string) {
		w.routeElsewhere()
		w.refile(finding, "")
	},
}

// wantSaidTimes fails the test unless a ticket's comments have a text n times.
func (w *world) wantSaidTimes(key, text string, n int) {
	w.t.Helper()
	var all string
	for _, c := range w.remotes[0].Ticket(key).Comments {
		all += plain(c.Body) + "\n"
	}
	if strings.Count(all, text) != n {
		w.t.Errorf("want %q %d times on %s:\n%s", text, n, key, all)
	}
}

func TestCommandGetsItsReplyBeforeTheTicketsLastFindingLeaves(t *testing.T) {
	for name, leave := range lastFindingLeaves {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r, id, other := w.remotes[0], w.reports(searchBug), w.reports(cookieBug)
				key := w.ticket(id).Key
				w.says(sandbox.Engineer, id, "/false-positive harmless")
				for _, command := range []string{"/approve", "/accept-risk fine", "/status", "/lgtm"} {
					r.Comment(sandbox.Approver, key, command)
				}
				time.Sleep(5 * time.Second)
				leave(w, id, other)
				w.minutes(5)
				r.Comment(sandbox.Approver, key, "/retest")
				w.minutes(2)
				w.wantRebuilt()
				w.wantStatus("OPEN", id)
				w.wantSaidTimes(key, "Not done:", 3)
			}, "dc", "github")
		})
	}
}

func TestCommandThatWasCarriedOutIsNotDeclinedWhenTheLastFindingLeaves(t *testing.T) {
	for command, want := range map[string]struct{ status, reply string }{
		"/accept-risk fine": {"ACCEPTED_RISK", "as approver decided"},
		"/approve":          {"FALSE_POSITIVE", "as approver approved"},
		"/retest":           {"IN_RETEST", "Retest requested"},
	} {
		t.Run(command[1:], func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r, id := w.remotes[0], w.reports(searchBug)
				key := w.ticket(id).Key
				w.says(sandbox.Engineer, id, "/false-positive harmless")
				fail(r.gate, "^POST .*/comments?$")
				w.says(sandbox.Approver, id, "%s", command)
				w.wantStatus(want.status, id)
				r.gate.Inject(nil)
				w.unlink(id, "")
				w.minutes(10)
				w.wantSaidTimes(key, "Not done:", 0)
				w.wantSaidTimes(key, want.reply, 1)
				w.wantSaidTimes(key, "no longer tracks", 1)
			}, "dc", "github")
		})
	}
}

// joinsUnshown has a repeat join a ticket with a comment that is lost on its way.
func (w *world) joinsUnshown() (repeat string) {
	gate := w.remotes[0].gate
	gate.Inject(when(carries("Found again"), sandbox.Drop))
	defer gate.Inject(nil)
	return w.reports(reworded)
}

func TestCommandDoesNotPassToARepeatThatItsTicketDidNotShow(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, id, other := w.remotes[0], w.reports(searchBug), w.reports(cookieBug)
		key, repeat := w.ticket(id).Key, w.joinsUnshown()
		w.unlink(id, "")
		w.says(sandbox.Engineer, repeat, "/duplicate %s", w.ticket(other).Key)
		w.minutes(10)
		w.wantOn(repeat, key)
		w.wantSaidTimes(key, "Not done:", 1)
		w.wantTicket(r.Ticket(key), true)
	}, "dc", "github")
}

func TestMergeWaitsUntilItsTicketShowsAFinding(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, id, other := w.remotes[0], w.reports(searchBug), w.reports(cookieBug)
		key, into, repeat := w.ticket(id).Key, w.ticket(other).Key, w.joinsUnshown()
		r.gate.Inject(when(carries("Found again"), sandbox.Drop))
		w.unlink(id, "")
		w.minutes(6)
		w.wantSaidTimes(key, "no longer tracks", 1)
		if refusal := w.merges(key, into); !strings.Contains(refusal, "still coming") {
			t.Errorf("the merge was answered with %q", refusal)
		}
		r.Comment(sandbox.Engineer, key, "/duplicate "+into)
		w.minutes(6)
		r.gate.Inject(nil)
		w.pass(2*time.Hour, 10*time.Minute)
		w.wantOn(repeat, into)
		w.wantSaidTimes(key, "Duplicate of", 1)
		w.wantTicket(r.Ticket(key), false)
		w.wantRebuilt()
	}, "dc", "github")
}
