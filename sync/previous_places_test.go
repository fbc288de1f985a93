package sync

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
)

// moveRoute leads the route to the second place, and gives the connection some previous places.
func (w *world) moveRoute(r *remote, previous ...string) {
	if r.into != r.second {
		r.AddPlace(r.second)
		r.into = r.second
	}
	w.amend = func(text string) string {
		return strings.Replace(text, "index_lag:", "previous_places: ["+strings.Join(previous, ", ")+"], index_lag:", 1)
	}
	w.reload()
}

// checkResults returns what `check` warns of or fails on.
func (w *world) checkResults() (results []report.CheckResult) {
	w.inProcess(func(ctx context.Context) { results = w.engine.Check(ctx, false).Results })
	return slices.DeleteFunc(results, func(r report.CheckResult) bool { return !strings.Contains(r.Remedy, "previous_places") })
}

func TestPreviousPlaceIsSearchedAndKeptInStepButGetsNoNewTicket(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", approvers: [lead]"
		ids, r := w.file(3), w.remotes[0]
		w.moveRoute(r)
		if got := w.checkResults(); len(got) != 1 || got[0].Remedy != "set trackers."+r.name+".previous_places to ["+r.place+"]" {
			t.Errorf("check says %+v", got)
		}
		w.moveRoute(r, strings.ToLower(r.place))
		if got := w.checkResults(); len(got) > 0 {
			t.Errorf("check says %+v", got)
		}
		byHand := r.File(sandbox.Engineer, r.place, "Ours", "By hand.")
		w.linkTo(w.add(w.session(), "Known"), byHand)
		w.minutes(15)
		w.loseState()
		fresh := w.file(1)[0]
		w.wantTickets(r, 5)
		if got := w.ticketsOf(fresh)[0]; got.Place != r.second {
			t.Errorf("the new ticket is %s", got.Key)
		}
		w.platform.SetStatus(ids[0], "REMEDIATED", "tester", "Verified.")
		r.Close(sandbox.Engineer, w.ticketsOf(ids[1])[0].Key, sandbox.Fixed)
		r.Comment("lead", w.ticketsOf(ids[2])[0].Key, "/accept-risk fine") // The route's own approver still decides.
		w.minutes(5)
		w.wantStarted(1)
		if closed, status := w.ticketsOf(ids[0])[0].Closed, w.platform.Finding(ids[2]).Status; closed != sandbox.Fixed || status != "ACCEPTED_RISK" {
			t.Errorf("the first is closed as %q, and the third is %s", closed, status)
		}
		w.wantAttention()
		w.checkQuiet()
	})
}

func TestNothingIsFiledUntilThePreviousPlaceHasBeenSearched(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		w.file(2)
		w.moveRoute(r, r.place)
		w.loseState()
		fail(r.gate, "/repositories/700000001/issues")
		w.minutes(5)
		r.gate.Inject(func(*http.Request) sandbox.Fault { return nil })
		w.minutes(10)
		w.wantTickets(r, 2)
		w.wantAttention()
	}, "github")
}

func TestRouteThatMovedToAnotherTrackerWaitsForTheFirstSearchOfItsPreviousPlace(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		old, current := w.remotes[0], w.remotes[1]
		withoutRoute := func(text string, r *remote) string {
			return strings.Replace(text, "  - {tracker: "+r.name+", into: "+r.into+", continue: true}\n", "", 1)
		}
		w.amend = func(text string) string { return withoutRoute(text, current) }
		w.reload()
		w.file(2)
		w.amend = func(text string) string {
			return strings.Replace(withoutRoute(text, old), "index_lag:", "previous_places: "+old.place+", index_lag:", 1)
		}
		w.loseState()
		fail(old.gate, ".")
		w.file(1)
		w.minutes(40)
		w.wantTickets(current, 0)
		if got := w.status().Trackers; !slices.ContainsFunc(got, func(c report.Connection) bool { return c.Name == current.name && c.State == report.Working }) {
			w.t.Errorf("the tracker that only waits is not working: %+v", got)
		}

		old.gate.Inject(func(*http.Request) sandbox.Fault { return nil })
		w.minutes(5)
		w.wantTickets(old, 2)
		w.wantTickets(current, 1)

		fail(old.gate, ".")
		w.file(1)
		w.wantTickets(current, 2)
	}, "github+cloud", "dc+github")
}

func TestPreviousPlaceThatDoesNotExistIsListed(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		w.moveRoute(r, r.place+"2")
		w.file(1)
		w.wantTickets(r, 0)
		w.wantListed(r.place+"2", "correct previous_places")
		if got := w.checkResults(); len(got) != 1 || got[0].Level != report.Fail {
			t.Errorf("check says %+v", got)
		}
		w.moveRoute(r, r.place)
		w.minutes(1)
		w.wantTickets(r, 1)
		w.wantAttention()
	})
}

func TestTemplateThatLeadsToAPreviousPlaceFilesNothingThere(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		r.second = "acme/storefront"
		w.moveRoute(r)
		w.amend = func(text string) string {
			return strings.NewReplacer("index_lag:", "previous_places: acme/storefront, index_lag:", "into: acme/storefront", `into: "acme/{{.Project.Name}}"`).Replace(text)
		}
		w.reload()
		w.file(1)
		w.wantTickets(r, 0)
		w.wantAttention("bad_destination")
	}, "github")
}
