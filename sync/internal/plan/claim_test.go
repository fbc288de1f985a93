package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/trackers"
)

func TestAClaimLeadsToARetest(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name:  "nothing happens on a ticket that nobody has touched",
			given: func(*scene) {},
		},
		{
			name:  "a close waits for the delay",
			given: func(s *scene) { s.close(developer) },
			want:  []string{"retest f1 after the delay"},
		},
		{
			name: "after the delay the finding is IN_RETEST",
			given: func(s *scene) {
				s.close(developer)
				s.wait(time.Hour)
			},
			want: []string{"f1 to IN_RETEST by ticket (claim)", "edit +awaiting-retest (labels_changed)", "retest f1"},
			says: "Retest requested by dev in https://tracker.example/SEC-1",
		},
		{
			name: "the retest label is a claim",
			given: func(s *scene) {
				s.event(developer, trackers.Labeled, LabelRetest)
				s.wait(time.Hour)
			},
			want: []string{"f1 to IN_RETEST by ticket (claim)", "edit +awaiting-retest (labels_changed)", "retest f1"},
		},
		{
			name: "a close by an ignored actor is no claim",
			given: func(s *scene) {
				s.close("bot").Ignored = true
				s.wait(time.Hour)
			},
			want: []string{"attention (ticket_closed)"},
		},
		{
			name: "a claim made while retests are off stays ignored",
			given: func(s *scene) {
				s.Route.Retest.Mode = config.RetestOff
				s.close(developer)
				s.sync()
				s.Route.Retest.Mode = config.RetestRun
				s.wait(time.Hour)
			},
			want: []string{"attention (ticket_closed)"},
		},
		{
			name: "a newer status on the platform wins",
			given: func(s *scene) {
				s.close(developer)
				s.becomes("f1", model.Remediated)
				s.wait(time.Hour)
			},
			want: []string{"comment (history)"},
		},
		{
			name: "a second claim buys nothing while the retest runs",
			given: func(s *scene) {
				s.retestRunning()
				s.event(developer, trackers.Labeled, LabelRetest)
				s.wait(time.Hour)
			},
		},
		{
			name: "one claim retests the newest finding for all",
			given: func(s *scene) {
				s.add("f2", marker.Join)
				s.sync()
				s.close(developer)
				s.wait(time.Hour)
			},
			want: []string{
				"f2 to IN_RETEST by ticket (claim)",
				"f1 to IN_RETEST by ticket (claim)",
				"edit +awaiting-retest (labels_changed)",
				"retest f2",
			},
		},
		{
			name: "a retest's copy is not retested on its own",
			given: func(s *scene) {
				s.add("f2", marker.Join).CopyOf = "f1"
				s.sync()
				s.close(developer)
				s.wait(time.Hour)
			},
			want: []string{
				"f1 to IN_RETEST by ticket (claim)",
				"f2 to IN_RETEST by ticket (claim)",
				"edit +awaiting-retest (labels_changed)",
				"retest f1",
			},
		},
		{
			name: "no session is bought if the platform refuses IN_RETEST",
			given: func(s *scene) {
				s.Ticket.Refused = map[string]string{s.close(developer).Key: "forbidden"}
				s.wait(time.Hour)
			},
			want: []string{"comment (move_refused)", "attention (move_refused)"},
			says: "refused to move the finding to IN_RETEST",
		},
	})
}

func TestAClaimCanBeTakenBackUntilItsRetestStarts(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name: "reopened during the delay",
			given: func(s *scene) {
				s.close(developer)
				s.reopen(developer)
				s.wait(time.Hour)
			},
		},
		{
			name: "label removed during the delay",
			given: func(s *scene) {
				s.event(developer, trackers.Labeled, LabelRetest)
				s.event(developer, trackers.Unlabeled, LabelRetest)
				s.wait(time.Hour)
			},
		},
		{
			name: "reopened after the delay",
			given: func(s *scene) {
				s.claimed()
				s.reopen(developer)
			},
			want: []string{"f1 to OPEN by ticket (claim_withdrawn)", "edit -awaiting-retest (labels_changed)"},
		},
		{
			name: "reopened while the session waits to be started",
			given: func(s *scene) {
				s.claimed()
				s.sessionCreated()
				s.reopen(developer)
			},
			want: []string{"f1 to OPEN by ticket (claim_withdrawn)", "edit -awaiting-retest (labels_changed)"},
		},
		{
			name: "reopened too late",
			given: func(s *scene) {
				s.retestRunning()
				s.reopen(developer)
			},
		},
		{
			name: "another claim still holds",
			given: func(s *scene) {
				s.claimed()
				s.event(developer, trackers.Labeled, LabelRetest)
				s.reopen(developer)
				s.wait(time.Hour)
			},
			want: []string{"retest f1"},
		},
	})
}

func TestClaimBuysNoSecondSessionAfterALeadThatWasInRetestAlreadyHasLeft(t *testing.T) {
	s := newScene(t)
	s.add("f2", marker.Join)
	s.sync()
	s.becomes("f2", model.InRetest)
	s.claimed()
	session := s.sessionCreated()
	s.Ticket.Drop("f2")
	s.sync()
	equal(t, s.out.Order.Session, session)
}
