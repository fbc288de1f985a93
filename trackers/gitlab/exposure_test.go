package gitlab

import (
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
	"github.com/findingsync/findingsync/trackers"
)

func (w *world) guestSeesExploit(key string) bool {
	return strings.Contains(w.sim.ShownTo(sandbox.Visitor, key), exploit)
}

func TestIssuesAreConfidentialUnlessTheRouteSaysOtherwise(t *testing.T) {
	for name, c := range map[string]struct {
		options any
		shown   bool
	}{"no route": {nil, false}, "the default": {Adapter().NewOptions(), false}, "confidential: false": {&options{}, true}} {
		t.Run(name, func(t *testing.T) {
			w := newWorld(t, gitlabsim.Options{})
			w.into.Options = c.options
			key := w.create(draft(1)).Key
			if got := w.guestSeesExploit(key); got != c.shown || !strings.Contains(w.sim.ShownTo(person, key), exploit) {
				t.Errorf("a guest reads the proof in a new issue: %t; a developer reads %q", got, w.sim.ShownTo(person, key))
			}
			linked := trackers.Ticket{Key: w.sim.File(person, shop, "Filed by hand", "")}
			w.comment(linked, words(exploit))
			if got := w.guestSeesExploit(linked.Key); got != c.shown || !strings.Contains(w.sim.ShownTo(person, linked.Key), exploit) {
				t.Errorf("a guest reads the proof in a note on an ordinary issue: %t", got)
			}
		})
	}
}

func TestOnlyAPrivateProjectHasNoExposure(t *testing.T) {
	w := newWorld(t, gitlabsim.Options{})
	for visibility, want := range map[string]string{"private": "", "internal": "internal", "public": "public", "": "public"} {
		w.sim.SetProject(shop, func(p *gitlabsim.Project) { p.Visibility, p.IssuesAccess = visibility, "private" })
		if got := w.check(trackers.Probe{Destination: &w.into}).Exposure; got != want {
			t.Errorf("the visibility %q is reported as %q", visibility, got)
		}
	}
}

func TestNothingIsFiledWithTooLowARole(t *testing.T) {
	simulateEach(t, map[string]gitlabsim.Options{"direct": {}, "invited": {InvitedRoles: true}}, func(w *world) {
		w.sim.SetProject(shop, func(p *gitlabsim.Project) { p.Visibility = "public" })
		for _, role := range []gitlabsim.Role{gitlabsim.NoRole, gitlabsim.Guest} {
			w.sim.SetRole(shop, sandbox.Bot, role)
			w.check(trackers.Probe{Destination: &w.into})
			if failure := w.failure(w.tryCreate(draft(1)).Err); failure.Kind != trackers.Refused || !strings.Contains(failure.Remedy, "Reporter") || len(w.sim.Tickets()) > 0 {
				w.Errorf("with the role %d: %v, and %d issues", role, failure, len(w.sim.Tickets()))
			}
		}
		w.sim.SetRole(shop, sandbox.Bot, gitlabsim.Reporter)
		w.create(draft(1))
	})
}

func TestALostMarkerIsAWarning(t *testing.T) {
	simulate(t, gitlabsim.Options{StripsComments: true}, func(w *world) {
		if got := w.tryCreate(draft(1)).Warnings; len(got) != 1 || !strings.Contains(got[0], "marker") {
			w.Errorf("warnings: %q", got)
		}
	})
}

func TestAnEmptyTokenIsNeverSent(t *testing.T) {
	w := newWorld(t, gitlabsim.Options{})
	w.sim.SetProject(shop, func(p *gitlabsim.Project) { p.Visibility = "public" })
	ticket := w.create(draft(1))
	w.tracker = w.open("")
	w.gate.Take()
	if !w.failure(w.tryGet(ticket).Err).Credential || w.gate.Take().Requests > 0 {
		t.Error("a request was made without a token")
	}
}
