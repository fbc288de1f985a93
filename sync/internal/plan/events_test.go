package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/trackers"
)

func TestOnlyAnApproverSettlesAFindingFromTheTicket(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name:  "closing as not planned settles nothing",
			given: func(s *scene) { s.event(developer, trackers.ClosedNotPlanned, "") },
			want:  []string{"comment (needs_decision)", "edit +needs-decision (labels_changed)"},
			says:  "comment /accept-risk",
		},
		{
			name: "with no approvers the comment points to the platform",
			given: func(s *scene) {
				s.Route.Approvers = nil
				s.event(developer, trackers.ClosedNotPlanned, "")
			},
			want: []string{"comment (needs_decision)", "edit +needs-decision (labels_changed)"},
			says: "decide on the platform",
		},
		{
			name: "reopening ends the need for a decision",
			given: func(s *scene) {
				s.event(developer, trackers.ClosedNotPlanned, "")
				s.sync()
				s.reopen(developer)
			},
			want: []string{"edit -needs-decision (labels_changed)"},
		},
		{
			name:  "an approver's mapped resolution is a decision",
			given: func(s *scene) { s.event(approver, trackers.MarkedFalse, "Invalid") },
			want:  []string{"f1 to FALSE_POSITIVE by approver (decision)"},
			says:  "set to Invalid",
		},
		{
			name:  "anyone else's is not",
			given: func(s *scene) { s.event(developer, trackers.MarkedAccepted, "Accepted") },
			want:  []string{"comment (needs_decision)", "edit +needs-decision (labels_changed)"},
		},
		{
			name: "a mapped resolution that was taken back decides nothing",
			given: func(s *scene) {
				s.event(approver, trackers.MarkedAccepted, "Accepted")
				s.reopen(approver)
			},
		},
	})
}

func TestReopeningATicketWithSettledFindings(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name: "anyone can reopen a fixed finding",
			given: func(s *scene) {
				s.settled(model.Remediated)
				s.reopen(developer)
			},
			want: []string{"f1 to OPEN by ticket (ticket_reopened)"},
		},
		{
			name: "an approver can take a decision back",
			given: func(s *scene) {
				s.settled(model.AcceptedRisk)
				s.reopen(approver)
			},
			want: []string{"f1 to OPEN by ticket (ticket_reopened)"},
		},
		{
			name: "nobody else can",
			given: func(s *scene) {
				s.settled(model.AcceptedRisk)
				s.reopen(developer)
			},
			want: []string{"comment (needs_decision)", "edit +needs-decision (labels_changed)"},
			says: "The finding stays ACCEPTED_RISK",
		},
		{
			name: "repeating the decision closes the ticket again",
			given: func(s *scene) {
				s.settled(model.FalsePositive)
				s.reopen(developer)
				s.sync()
				s.comment(approver, "/false-positive test data")
			},
			want: []string{"comment (command_reply)", "close as not_planned (waived)", "edit -needs-decision (labels_changed)"},
			says: "stays so",
		},
	})
}

// reversedThreeTimes uses up what a ticket may cause without an approver.
func (s *scene) reversedThreeTimes() {
	for range 3 {
		s.settled(model.Remediated)
		s.reopen(developer)
		s.sync()
	}
}

func TestAfterThreeRetestsOrReversalsOnlyAnApproverCausesAnother(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name: "a claim is refused",
			given: func(s *scene) {
				s.reversedThreeTimes()
				s.close(developer)
				s.wait(time.Hour)
			},
			want: []string{"comment (needs_decision)", "edit +needs-decision (labels_changed)", "attention (retest_limit)"},
		},
		{
			name: "a reopening is refused",
			given: func(s *scene) {
				s.reversedThreeTimes()
				s.settled(model.Remediated)
				s.reopen(developer)
			},
			want: []string{"comment (needs_decision)", "edit +needs-decision (labels_changed)", "attention (retest_limit)"},
		},
		{
			name: "an approver's claim is accepted",
			given: func(s *scene) {
				s.reversedThreeTimes()
				s.close(approver)
				s.wait(time.Hour)
			},
			want: []string{"f1 to IN_RETEST by ticket (claim)", "edit +awaiting-retest (labels_changed)", "retest f1"},
		},
	})
}

func TestReopeningKeepsToTheKindOfStatusThatItBeganWith(t *testing.T) {
	s := newScene(t)
	s.add("f2", marker.Join)
	s.becomes("f1", model.AcceptedRisk)
	s.becomes("f2", model.Remediated)
	s.sync()
	s.reopen(developer)
	s.sync()
	equal(t, s.Findings["f2"].Status, model.Open)
	// A merge's comment dates the finding anew, which leaves f1 the newest that the ticket showed at the reopening.
	s.wait(time.Minute)
	s.Ticket.Member("f2").Shown = s.Now
	s.sync()
	equal(t, s.Findings["f1"].Status, model.AcceptedRisk)
}
