package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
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
			name:  "a duplicate's repeat can follow to the older ticket",
			given: func(s *scene) { s.duplicateWith(marker.Join) },
			want:  []string{"comment (twin)", "close as duplicate (twin)"},
		},
		{
			name:  "a duplicate stays open for a repeat if the older ticket was moved",
			given: func(s *scene) { s.duplicateWith(marker.Join).Place.ID = "elsewhere" },
			want:  []string{"comment (twin)"},
		},
		{
			name:  "a duplicate stays open for a linked finding",
			given: func(s *scene) { s.duplicateWith(marker.Link) },
			want:  []string{"comment (twin)"},
		},
		{
			name: "a reopening for a finding that has left undoes no decision on another",
			given: func(s *scene) {
				s.settled(model.AcceptedRisk)
				s.add("f2", marker.Join)
				s.sync()
				s.reopen(approver)
				s.Ticket.Member("f2").Leaving = marker.Unlinked
			},
			want: []string{"comment (unlinked)", "close as not_planned (waived)", "edit -needs-decision (labels_changed)"},
		},
		{
			name: "a refused reopening keeps the ticket open only while the decided finding is on it",
			given: func(s *scene) {
				s.add("f2", marker.Link)
				s.becomes("f1", model.Remediated)
				s.becomes("f2", model.AcceptedRisk)
				s.sync()
				s.reopen(developer)
				s.sync()
				s.Ticket.Member("f2").Leaving = marker.Unlinked
			},
			want: []string{"comment (unlinked)", "close as done (remediated)", "edit -needs-decision (labels_changed)"},
		},
		{
			name: "a reopening still counts after a settled finding has left",
			given: func(s *scene) {
				s.add("f2", marker.Link)
				s.becomes("f2", model.Remediated)
				s.settled(model.Remediated)
				s.reopen(developer)
				s.Ticket.Member("f2").Leaving = marker.Unlinked
			},
			want: []string{"comment (unlinked)", "f1 to OPEN by ticket (ticket_reopened)"},
		},
		{
			name: "a session that was bought for a repeat is still ordered when the first finding leaves",
			given: func(s *scene) {
				s.close(developer)
				s.add("f2", marker.Join).Found = noon
				s.wait(time.Hour)
				s.sync()
				s.sessionCreated()
				s.Ticket.Members[0].Leaving = marker.Unlinked
				s.sync()
			},
			want: []string{"retest f2"},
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

// duplicateWith puts a second finding of the same bug on the ticket, and returns an older ticket that has the first.
func (s *scene) duplicateWith(how marker.Kind) *record.Ticket {
	s.Route.Dedupe = config.DedupeExact
	s.Findings["f1"].Repeat, s.add("f2", how).Repeat = "same", "same"
	s.sync()
	older := &record.Ticket{Key: "SEC-0", FiledIn: record.Place{}.Key()}
	s.OlderTickets = map[string]*record.Ticket{"f1": older}
	return older
}
