package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

func TestTheTicketFollowsThePlatform(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name:  "a fix closes it as done",
			given: func(s *scene) { s.becomes("f1", model.Remediated) },
			want:  []string{"comment (history)", "close as done (remediated)"},
			says:  "REMEDIATED by the platform, 2027-03-01 12:02 UTC",
		},
		{
			name:  "a decision closes it as not planned",
			given: func(s *scene) { s.becomes("f1", model.AcceptedRisk).Reason = "behind the VPN" },
			want:  []string{"comment (history)", "close as not_planned (waived)"},
			says:  "behind the VPN",
		},
		{
			name: "open again reopens it",
			given: func(s *scene) {
				s.settled(model.Remediated)
				s.becomes("f1", model.Open)
			},
			want: []string{"comment (history)", "reopen (open_again)"},
		},
		{
			name: "several items share a comment",
			given: func(s *scene) {
				s.becomes("f1", model.Remediated)
				s.becomes("f1", model.Open)
			},
			want: []string{"comment (history)"},
		},
		{
			name:  "a status with no history item closes it without a comment",
			given: func(s *scene) { s.Findings["f1"].Status = model.Remediated },
			want:  []string{"close as done (remediated)"},
		},
		{
			name: "it stays open while one finding is unsettled",
			given: func(s *scene) {
				s.add("f2", marker.Join)
				s.sync()
				s.becomes("f1", model.Remediated)
			},
			want: []string{"comment (history)"},
			says: "finding f1",
		},
		{
			name:  "a deleted finding never closes it",
			given: func(s *scene) { s.Findings["f1"].Gone = true },
			want:  []string{"comment (finding_gone)", "attention (finding_gone)"},
		},
		{
			name: "a settled finding on a closed ticket goes quietly",
			given: func(s *scene) {
				s.settled(model.Remediated)
				s.Findings["f1"].Gone = true
			},
		},
		{
			name: "a ticket out of reach gets no write",
			given: func(s *scene) {
				s.Ticket.Gone = true
				s.becomes("f1", model.InRetest)
			},
			want: []string{"attention (ticket_unreachable)"},
		},
		{
			name: "a ticket that was moved away gets no reasons",
			given: func(s *scene) {
				s.MovedAway = true
				s.becomes("f1", model.InRetest).Reason = "secret"
			},
			want:      []string{"comment (history)", "edit +awaiting-retest (labels_changed)", "attention (ticket_moved)"},
			neverSays: "secret",
		},
		{
			name: "a close that the workflow refused is asked of people",
			given: func(s *scene) {
				s.becomes("f1", model.Remediated)
				s.Ticket.Stuck = &record.Stuck{State: trackers.Done, Retry: record.Retry{At: s.Now.Add(time.Hour)}}
			},
			want: []string{"comment (history)", "comment (no_transition)", "attention (no_transition)"},
			says: "close it by hand",
		},
		{
			name: "nothing is planned before the history is read",
			given: func(s *scene) {
				s.becomes("f1", model.Remediated)
				s.Findings["f1"].NeedsHistory = true
			},
		},
		{
			name: "nor while a member may be in a session that was never read",
			given: func(s *scene) {
				s.becomes("f1", model.Remediated)
				s.add("f2", marker.Join).Session = ""
				s.Partial = true
			},
		},
	})
}

func TestAnotherShardsFindingKeepsTheTicketOpenUnlessKnownToBeSettled(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name: "never asked for",
			given: func(s *scene) {
				s.add("f2", marker.Join).Outside = true
				s.becomes("f1", model.Remediated)
			},
			want: []string{"comment (history)"},
		},
		{
			name: "unsettled",
			given: func(s *scene) {
				s.add("f2", marker.Join).Outside = true
				s.becomes("f1", model.Remediated)
				s.Findings["f2"].Elsewhere = &record.Elsewhere{Unsettled: true, Asked: s.Now}
			},
			want: []string{"comment (history)"},
		},
		{
			name: "settled, but asked for too long ago",
			given: func(s *scene) {
				s.add("f2", marker.Join).Outside = true
				s.becomes("f1", model.Remediated)
				s.Findings["f2"].Elsewhere = &record.Elsewhere{Asked: noon}
			},
			want: []string{"comment (history)"},
		},
		{
			name: "settled",
			given: func(s *scene) {
				s.add("f2", marker.Join).Outside = true
				s.becomes("f1", model.Remediated)
				s.Findings["f2"].Elsewhere = &record.Elsewhere{Asked: s.Now}
			},
			want: []string{"comment (history)", "close as done (remediated)"},
		},
	})
}
