package github

import (
	"net/http"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/trackertest"
)

func (w *world) fixture() trackertest.Fixture {
	closures := map[trackers.State]sandbox.Closure{trackers.Done: sandbox.Fixed, trackers.NotPlanned: sandbox.NotPlanned}
	return trackertest.Fixture{
		Tracker: w.tracker, Traits: w.traits, Destination: trackers.Destination{Name: shop}, Missing: "acme/missing",
		WrongCredential: w.open(&settings{Token: secret("wrong")}, w.memory),

		Person:      person,
		File:        func(title, body string) string { return w.sim.File(person, shop, title, body) },
		Close:       func(key string, as trackers.State) { w.sim.Close(person, key, closures[as]) },
		Reopen:      func(key string) { w.sim.Reopen(person, key) },
		Comment:     func(key, text string) string { return w.sim.Comment(person, key, text) },
		EditComment: func(key, id, text string) { w.sim.EditComment(person, key, id, text) },
		SetTitle:    func(key, title string) { w.sim.SetTitle(person, key, title) },
		AppendBody:  func(key, text string) { w.sim.AppendBody(person, key, text) },
		AddLabel:    func(key, label string) { w.sim.AddLabel(person, key, label) },
		RemoveLabel: func(key, label string) { w.sim.RemoveLabel(person, key, label) },
		Delete:      w.sim.Delete,
		Clone:       func(key string) string { return w.sim.Clone(person, key) },
		Move:        func(key string) string { return w.sim.Move(person, key, vault) },

		SetGroup:         func(name string, logins ...string) string { return w.sim.SetGroup(shop, name, logins...) },
		Mentions:         func(key string) []string { return sandbox.LastMentions(w.sim, key) },
		CommentAsVisitor: func(key, text string) { w.sim.Comment(sandbox.Visitor, key, text) },
		DuplicateOf:      func(key string) string { return w.sim.Ticket(key).DuplicateOf },
		Webhook:          func(secret string) func() (http.Header, []byte) { return sandbox.Subscribe(w.sim, secret) },
	}
}

func TestConformance(t *testing.T) {
	if testing.Short() {
		t.Skip("one run of the contract is enough for the race detector")
	}
	t.Parallel()
	trackertest.Run(t, func(t *testing.T) trackertest.Fixture { return newWorld(t, githubsim.Options{}).fixture() })
}

// The simulator is served under /api/v3, and takes the opposite choice wherever GitHub's behaviour is undocumented.
func TestConformanceWithTheOppositeUndocumentedBehaviour(t *testing.T) {
	if testing.Short() {
		t.Skip("one run of the contract is enough for the race detector")
	}
	t.Parallel()
	opts := githubsim.Options{
		Prefix: "/api/v3", Paging: githubsim.PageNumbers, SinceExclusive: true, ReverseEvents: true,
		CommentsKeepUpdatedAt: true, LabelsKeepUpdatedAt: true, CommentEditsMoveUpdatedAt: true,
		NoClosedByInLists: true, NullClosedBy: true, NullCloseReason: true, RefuseCommaLabels: true,
		LargeBodies: true, SilentOversizePatch: true, TrimBodies: true, WebEditorCRLF: true,
		TransferKeepsID: true, TransferRenumbersHistory: true, TransferWrites307: true, TransferEmptyLocation: true,
		UnreliablePermissions: true, CustomRoles: true,
	}
	trackertest.Run(t, func(t *testing.T) trackertest.Fixture { return newWorld(t, opts).fixture() })
}

func TestConformanceAsAnApp(t *testing.T) {
	t.Parallel()
	trackertest.Run(t, func(t *testing.T) trackertest.Fixture {
		w := newWorld(t, githubsim.Options{Paging: githubsim.CursorOnly})
		w.useApp()
		return w.fixture()
	})
}
