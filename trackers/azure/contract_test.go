package azure

import (
	"flag"
	"fmt"
	"net/http"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/azuresim"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/trackertest"
)

func contract(t *testing.T, name string, process azuresim.Process, kind string, opts azuresim.Options) {
	t.Run(name, func(t *testing.T) {
		if testing.Short() && name != string(azuresim.Agile) {
			t.Skip("one run of the contract is enough for the race detector")
		}
		t.Parallel()
		trackertest.Run(t, func(t *testing.T) trackertest.Fixture { return fixture(newSite(t, process, opts), kind) })
	})
}

func TestContract(t *testing.T) {
	for _, process := range azuresim.Processes {
		contract(t, string(process), process, "", azuresim.Options{})
	}
	contract(t, "UserStory", azuresim.Agile, "User Story", azuresim.Options{})
	contract(t, "AgileIssue", azuresim.Agile, "Issue", azuresim.Options{})
}

var eachPosition = flag.Bool("each-position", false, "run the contract under each switch of the simulator alone")

// Switches that exclude each other are neighbours in the list, so every third can be thrown at once.
func TestContractUnderEverySwitch(t *testing.T) {
	positions, sets := azuresim.Positions(), 3
	if *eachPosition {
		sets = len(positions)
	}
	for set := range sets {
		var opts azuresim.Options
		for i := set; i < len(positions); i += sets {
			positions[i].Apply(&opts)
		}
		contract(t, fmt.Sprint(set), []azuresim.Process{azuresim.CMMI, azuresim.Agile, azuresim.Scrum}[set%3], "", opts)
	}
}

func fixture(s *site, kind string) trackertest.Fixture {
	wrong, _ := s.open(func() (string, error) { return "wrong", nil })
	closures := map[trackers.State]sandbox.Closure{trackers.Done: sandbox.Fixed, trackers.NotPlanned: sandbox.NotPlanned}
	return trackertest.Fixture{
		Tracker: s.tracker, Traits: s.traits, WrongCredential: wrong, Missing: "nope",
		Destination: trackers.Destination{Name: "web shop", Options: &options{WorkItemType: kind}},
		Person:      person + azuresim.Domain,
		File:        func(title, body string) string { return s.sim.File(person, place, title, body) },
		Close:       func(key string, as trackers.State) { s.sim.Close(person, key, closures[as]) },
		Reopen:      func(key string) { s.sim.Reopen(person, key) },
		Comment:     func(key, text string) string { return s.sim.Comment(person, key, text) },
		EditComment: func(key, id, text string) { s.sim.EditComment(person, key, id, text) },
		SetTitle:    func(key, title string) { s.sim.SetTitle(person, key, title) },
		AppendBody:  func(key, text string) { s.sim.AppendBody(person, key, text) },
		AddLabel:    func(key, label string) { s.sim.AddLabel(person, key, label) },
		RemoveLabel: func(key, label string) { s.sim.RemoveLabel(person, key, label) },
		Delete:      s.sim.Delete,
		Clone:       func(key string) string { return s.sim.Clone(person, key) },
		Move:        func(key string) string { return s.sim.Move(person, key, "Ops") },

		Mentions:         func(key string) []string { return sandbox.LastMentions(s.sim, key) },
		Webhook:          func(secret string) func() (http.Header, []byte) { return sandbox.Subscribe(s.sim, secret) },
		CommentAsVisitor: func(key, text string) { s.sim.Comment(sandbox.Visitor, key, text) },
		DuplicateOf:      func(key string) string { return s.sim.Ticket(key).DuplicateOf },
	}
}
