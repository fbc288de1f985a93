package plan

import (
	"testing"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
)

func TestStrandedFindings(t *testing.T) {
	listed := []string{"attention (ticket_closed)"}
	botCloses := func(s *scene) {
		s.IgnoreActors = []string{"Stale"}
		s.close("stale").Ignored = true
	}
	runTicketCases(t, []ticketCase{
		{name: "an ignored actor closes the ticket", given: botCloses, want: listed},
		{name: "it does so while retests are off", want: listed, given: func(s *scene) {
			s.Route.Retest.Mode = config.RetestOff
			botCloses(s)
		}},
		{name: "a person claims a fix while retests are off", given: func(s *scene) {
			s.Route.Retest.Mode = config.RetestOff
			s.close(developer)
		}},
		{name: "a tester is retesting the finding", given: func(s *scene) {
			botCloses(s)
			s.becomes("f1", model.InRetest)
			s.sync()
		}},
		{name: "a claim on another ticket has put it in retest, and has no session", want: listed, given: func(s *scene) {
			botCloses(s)
			s.becomes("f1", model.InRetest).Marker = marker.Marker{Kind: marker.Transition, Why: marker.Claimed, Causes: []string{"elsewhere"}, Lead: "f1"}.String()
			s.sync()
		}},
		{name: "its session was bought on a ticket that it has left, and never started", want: listed, given: func(s *scene) {
			s.claimed()
			s.sessionCreated()
			s.Ticket.Log = nil
			botCloses(s)
			s.sync()
		}},
		{name: "a finding joins while IN_RETEST, with no session", want: listed, given: func(s *scene) {
			s.settled(model.AcceptedRisk)
			s.add("f2", marker.Join).Status = model.InRetest
			s.Ticket.Member("f2").Status = model.InRetest
			s.sync()
		}},
	})
}
