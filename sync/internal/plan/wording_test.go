package plan

import (
	"testing"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
)

// reworded puts a finding on the ticket as the matcher does.
func (s *scene) reworded(id string) {
	s.add(id, marker.Join)
	on := s.Ticket.Member(id)
	on.Wording, on.Reason = id, "SQL injection, GET /search"
}

func TestAGuessSettlesNothing(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{name: "its comment has the reason and the text", given: func(s *scene) { s.reworded("f2") }, want: []string{"comment with the text of f2 (reworded)"}, says: "GET /search"},
		{name: "it inherits no decision", want: []string{"comment with the text of f2 (reworded)", "edit +needs-decision (labels_changed)"}, given: func(s *scene) {
			s.Route.InheritDecisions = true
			s.settled(model.AcceptedRisk)
			s.reworded("f2")
		}},
		{name: "it follows no other wording's pass", says: "Finding f2, which was not retested",
			want: []string{"comment with evidence (verdict)", "comment with evidence (retest_silent)", "edit +needs-verification -awaiting-retest (labels_changed)"},
			given: func(s *scene) {
				s.reworded("f2")
				s.sync()
				s.claimed()
				s.out.Order.RetestRef = s.out.Order.Others[0]
				session := s.sessionCreated()
				session.Retest.Started = s.Now
				s.becomes("f1", model.Remediated)
				s.ends(session, model.Complete)
			}},
	})
}

func TestClaimRetestsEachWordingOfOneTarget(t *testing.T) {
	s := newScene(t)
	s.add("f2", marker.Join)
	s.reworded("f3")
	s.reworded("f4")
	s.Findings["f4"].Target = "another"
	s.sync()
	s.claimed()
	var retested []string
	for _, ref := range s.out.Order.Refs() {
		retested = append(retested, ref.Finding)
	}
	equal(t, retested, []string{"f3", "f2"})
}
