package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestTheResultOfARetest(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name: "fixed",
			given: func(s *scene) {
				s.retestRunning()
				s.becomes("f1", model.Remediated)
			},
			want: []string{"comment with evidence (verdict)", "edit -awaiting-retest (labels_changed)"},
			says: "Retest result: fixed",
		},
		{
			name: "not fixed",
			given: func(s *scene) {
				s.retestRunning()
				s.becomes("f1", model.Open)
			},
			want: []string{"comment with evidence (verdict)", "reopen (open_again)", "edit -awaiting-retest (labels_changed)"},
			says: "Retest result: not fixed",
		},
		{
			name:  "reported again under a new id",
			given: func(s *scene) { s.retestRunning().Retest.Copies = map[string]string{"f1": "f9"} },
			want: []string{
				"f1 to OPEN by platform (reported_again)",
				"comment with evidence (verdict)",
				"reopen (open_again)",
				"edit -awaiting-retest (labels_changed)",
			},
			says: "as finding f9",
		},
		{
			name:  "silence is no fix",
			given: func(s *scene) { s.ends(s.retestRunning(), model.Complete) },
			want:  []string{"comment with evidence (retest_silent)", "edit +needs-verification -awaiting-retest (labels_changed)"},
		},
		{
			name:  "failed",
			given: func(s *scene) { s.ends(s.retestRunning(), model.Failed) },
			want:  []string{"comment (retest_failed)", "edit -awaiting-retest (labels_changed)", "attention (retest_failed)"},
			says:  "The retest failed",
		},
		{
			name:  "halted",
			given: func(s *scene) { s.ends(s.retestRunning(), model.Halted) },
			want:  []string{"comment (retest_failed)", "edit -awaiting-retest (labels_changed)", "attention (retest_failed)"},
			says:  "halted part-way",
		},
		{
			name: "an hour past its time limit",
			given: func(s *scene) {
				s.retestRunning()
				s.wait(2 * time.Hour)
			},
			want: []string{"comment (retest_failed)", "edit -awaiting-retest (labels_changed)", "attention (retest_failed)"},
			says: "is overdue",
		},
		{
			name: "a new claim is accepted after a failure",
			given: func(s *scene) {
				s.ends(s.retestRunning(), model.Failed)
				s.sync()
				s.comment(approver, "/retest")
			},
			want: []string{"edit +awaiting-retest (labels_changed)", "retest f1"},
		},
		{
			name: "the other findings follow the verdict",
			given: func(s *scene) {
				s.add("f2", marker.Join)
				s.sync()
				s.retestRunning()
				s.becomes("f2", model.Remediated)
			},
			want: []string{
				"f1 to REMEDIATED by platform (follows_verdict)",
				"comment with evidence (verdict)",
				"edit -awaiting-retest (labels_changed)",
			},
			says: "Follows finding f2",
		},
	})
}

func TestTheTicketIsToldOnceWhyItsRetestWaits(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name: "a session that is about to start needs no comment",
			given: func(s *scene) {
				s.claimed()
				s.sessionCreated()
			},
			want: []string{"retest f1"},
		},
		{
			name: "budget",
			given: func(s *scene) {
				s.claimed()
				s.Ticket.PendingRetest.Wait = string(WaitBudget)
			},
			want: []string{"comment (retest_budget)", "retest f1"},
			says: "max_per_day",
		},
		{
			name: "balance",
			given: func(s *scene) {
				s.claimed()
				s.Ticket.PendingRetest.Wait = string(WaitBalance)
			},
			want: []string{"comment (no_balance)", "retest f1", "attention (no_balance)"},
			says: "no balance",
		},
		{
			name: "no balance for a start that has been left to a person since",
			given: func(s *scene) {
				s.claimed()
				r := s.sessionCreated().Retest
				r.Run, r.Blocked = false, &record.Retry{Trouble: record.Trouble{Reason: string(WaitBalance)}}
			},
			want: []string{"comment (retest_requested)", "retest f1"},
			says: "started by a person",
		},
		{
			name: "refused",
			given: func(s *scene) {
				s.claimed()
				s.Ticket.PendingRetest.Wait = string(WaitRefused)
			},
			want: []string{"comment (retest_refused)", "retest f1", "attention (retest_refused)"},
			says: "refuses it",
		},
		{
			name: "mode: request",
			given: func(s *scene) {
				s.Route.Retest.Mode = config.RetestRequest
				s.claimed()
				s.sessionCreated()
			},
			want: []string{"comment (retest_requested)", "retest f1"},
			says: "started by a person",
		},
		{
			name: "someone else touched the session",
			given: func(s *scene) {
				s.claimed()
				s.sessionCreated().Retest.Run = false
			},
			want: []string{"comment (retest_requested)", "retest f1"},
			says: "started by a person",
		},
		{
			name: "window",
			given: func(s *scene) {
				s.Route.Retest.Window = nights(s.t)
				s.claimed()
				s.sessionCreated()
			},
			want: []string{"comment (retest_window)", "retest f1"},
			says: "22:00-06:00",
		},
		{
			name: "no lifecycle control",
			given: func(s *scene) {
				s.claimed()
				s.sessionCreated().Retest.Blocked = &record.Retry{Trouble: record.Trouble{Reason: string(WaitControl)}}
			},
			want: []string{"comment (no_lifecycle_control)", "retest f1"},
			says: "no lifecycle control",
		},
	})
}
