package gitlab

import (
	"net/http"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/trackertest"
)

func (w *world) fixture() trackertest.Fixture {
	closures := map[trackers.State]sandbox.Closure{trackers.Done: sandbox.Fixed, trackers.NotPlanned: sandbox.NotPlanned}
	return trackertest.Fixture{
		Tracker: w.tracker, Traits: w.traits, Destination: trackers.Destination{Name: shop}, Missing: "acme/missing",
		WrongCredential: w.open("wrong"),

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

		Mentions:         func(key string) []string { return sandbox.LastMentions(w.sim, key) },
		CommentAsVisitor: func(key, text string) { w.sim.Comment(sandbox.Visitor, key, text) },
		DuplicateOf:      func(key string) string { return w.sim.Ticket(key).DuplicateOf },
		Webhook:          func(secret string) func() (http.Header, []byte) { return sandbox.Subscribe(w.sim, secret) },
		RunsDuplicate:    true,
	}
}

// Each switch is tried in both positions. They take two turns, since a move can be followed only through GraphQL or its
// note. IgnoresConfidential and StripsComments leave nothing to conform with, and the limits need a virtual clock.
func TestConformance(t *testing.T) {
	for name, opts := range map[string]gitlabsim.Options{
		"as known": {},
		"opposite": {
			Prefix: "/gitlab", PlainMessages: true, ForbidsHidden: true, InvitedRoles: true, NoTokenInfo: true, NoEditors: true,
			ExclusiveAfter: true, MaxOffset: 400, SparsePages: true, ThrottleAll: true, ThrottleLabels: true, DeletionTouches: true, LateNoteStamps: true,
			ReopenedAsOpened: true, DistinctIDs: true, ReverseEvents: true, NullEvents: true, StateNotes: true, NoFirstLabels: true,
			NoMoveNote: true, MoveCleansUp: true, MoveCopiesClose: true,
			RefusesRepeats: true, CutsTitles: true, FoldsLabels: true, ScopedLabels: true, PlainTitles: true, OldExtractor: true,
		},
		"without GraphQL": {NoGraphQL: true, LateNoteStamps: true, MoveCleansUp: true},
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "as known" {
				t.Skip("one run of the contract is enough for the race detector")
			}
			t.Parallel()
			trackertest.Run(t, func(t *testing.T) trackertest.Fixture { return newWorld(t, opts).fixture() })
		})
	}
}
