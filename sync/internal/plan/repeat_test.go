package plan

import (
	"testing"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestARepeatOnATicket(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name:  "of an unsettled finding gets a short comment",
			given: func(s *scene) { s.add("f2", marker.Join) },
			want:  []string{"comment (repeat)"},
			says:  "Found again in session pentest-f2",
		},
		{
			name: "of a fixed finding is a regression",
			given: func(s *scene) {
				s.settled(model.Remediated)
				s.add("f2", marker.Join)
			},
			want: []string{"comment with the text of f2 (regression)", "reopen (regression)"},
		},
		{
			name: "of a waived finding needs a decision",
			given: func(s *scene) {
				s.settled(model.AcceptedRisk)
				s.add("f2", marker.Join)
			},
			want: []string{"comment (repeat)", "edit +needs-decision (labels_changed)"},
			says: "does not cover it",
		},
		{
			name: "inherits the decision if the route says so",
			given: func(s *scene) {
				s.Route.InheritDecisions = true
				s.settled(model.AcceptedRisk)
				s.add("f2", marker.Join)
			},
			want: []string{"f2 to ACCEPTED_RISK by policy (inherited_decision)", "comment (repeat)"},
			says: "carries over",
		},
		{
			name: "does not inherit if the severity has risen",
			given: func(s *scene) {
				s.Route.InheritDecisions = true
				s.settled(model.AcceptedRisk)
				s.add("f2", marker.Join).Severity = model.Critical
			},
			want: []string{"comment (repeat)", "edit body priority +needs-decision +severity:critical -severity:high (finding_edited)"},
		},
		{
			name:  "that is a retest's copy brings its text",
			given: func(s *scene) { s.add("f2", marker.Join).CopyOf = "f1" },
			want:  []string{"comment with the text of f2 (repeat)"},
		},
	})
}

func TestFindingsComeOntoATicketAndLeaveIt(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name:      "a link names only the host of the target",
			given:     func(s *scene) { s.add("f2", marker.Link) },
			want:      []string{"comment (linked)"},
			says:      "target shop.example",
			neverSays: "/app",
		},
		{
			name:  "an unlinked ticket stays open",
			given: func(s *scene) { s.Ticket.Members[0].Leaving = marker.Unlinked },
			want:  []string{"comment (unlinked)"},
		},
		{
			name:  "a refiled ticket is closed",
			given: func(s *scene) { s.Ticket.Members[0].Leaving = marker.Refiled },
			want:  []string{"comment (refiled)", "close as not_planned (refiled)"},
		},
		{
			name:  "the younger of two tickets is closed as a duplicate",
			given: func(s *scene) { s.OlderTickets = map[string]*record.Ticket{"f1": {Key: "SEC-0"}} },
			want:  []string{"comment (twin)", "close as duplicate (twin)"},
			says:  "Duplicate of SEC-0",
		},
		{
			name: "a retired ticket that a person reopens stays open",
			given: func(s *scene) {
				s.Ticket.Members[0].Leaving = marker.Refiled
				s.sync()
				s.reopen(developer)
			},
		},
	})
}
