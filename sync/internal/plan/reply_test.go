package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
)

func TestACommandThatIsNotCarriedOutGetsOneReply(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name:  "not from an approver",
			given: func(s *scene) { s.comment(developer, "/retest") },
			want:  []string{"comment (command_refused)"},
			says:  "only an approver",
		},
		{
			name:  "edited",
			given: func(s *scene) { s.comment(approver, "/retest").Edited = true },
			want:  []string{"comment (command_refused)"},
			says:  "the comment was edited",
		},
		{
			name:  "without its reason",
			given: func(s *scene) { s.comment(approver, "/accept-risk") },
			want:  []string{"comment (command_refused)"},
			says:  "needs a reason",
		},
		{
			name:  "with a date in the past",
			given: func(s *scene) { s.comment(approver, "/accept-risk until 2027-01-01 behind the VPN") },
			want:  []string{"comment (command_refused)"},
			says:  "not in the future",
		},
		{
			name:  "a verdict with no retest",
			given: func(s *scene) { s.comment(approver, "/verified") },
			want:  []string{"comment (command_refused)"},
			says:  "not IN_RETEST",
		},
		{
			name: "a decision on a fixed finding",
			given: func(s *scene) {
				s.settled(model.Remediated)
				s.comment(approver, "/false-positive test data")
			},
			want: []string{"comment (command_refused)"},
			says: "the finding is REMEDIATED",
		},
		{
			name: "older than a change on the platform",
			given: func(s *scene) {
				s.comment(approver, "/false-positive test data")
				s.becomes("f1", model.Remediated)
			},
			want: []string{"comment (command_refused)", "comment (history)", "close as done (remediated)"},
			says: "after it was written",
		},
		{
			name: "refused by the platform",
			given: func(s *scene) {
				s.Ticket.Refused = map[string]string{s.comment(approver, "/false-positive test data").Key: "forbidden"}
			},
			want: []string{"comment (move_refused)", "attention (move_refused)"},
			says: "refused /false-positive by sec",
		},
		{
			name: "refused by the platform, and overtaken by a reopening",
			given: func(s *scene) {
				s.settled(model.AcceptedRisk)
				s.Ticket.Refused = map[string]string{s.comment(approver, "/false-positive test data").Key: "forbidden"}
				s.reopen(approver)
				s.wait(time.Minute)
				s.Ticket.RefusedAt = s.Now
				s.sync()
			},
		},
		{
			name: "/retest with retests off",
			given: func(s *scene) {
				s.Route.Retest.Mode = config.RetestOff
				s.comment(approver, "/retest")
			},
			want: []string{"comment (command_refused)"},
			says: "switched off",
		},
		{
			name: "/retest on a settled finding",
			given: func(s *scene) {
				s.settled(model.Remediated)
				s.comment(approver, "/retest")
			},
			want: []string{"comment (command_refused)"},
			says: "reopen the ticket first",
		},
	})
}

func TestAnApproversDecisionIsCarriedOut(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name:  "/false-positive, with the login in any case",
			given: func(s *scene) { s.comment("SEC", "/false-positive test data") },
			want:  []string{"f1 to FALSE_POSITIVE by approver (decision)", "comment (command_reply)", "close as not_planned (waived)"},
			says:  ": test data",
		},
		{
			name:  "/accept-risk with a date",
			given: func(s *scene) { s.comment(approver, "/accept-risk until 2027-06-01 behind the VPN") },
			want:  []string{"f1 to ACCEPTED_RISK by approver (decision)", "comment (command_reply)", "close as not_planned (waived)"},
			says:  "open again on 2027-06-01",
		},
		{
			name: "accept_risk_max caps the date",
			given: func(s *scene) {
				s.Route.AcceptRiskMax = 10 * 24 * time.Hour
				s.comment(approver, "/accept-risk until 2027-06-01 behind the VPN")
			},
			want: []string{"f1 to ACCEPTED_RISK by approver (decision)", "comment (command_reply)", "close as not_planned (waived)"},
			says: "open again on 2027-03-11. That is the longest",
		},
		{
			name: "a decision replaces an earlier one",
			given: func(s *scene) {
				s.settled(model.FalsePositive)
				s.comment(approver, "/accept-risk real after all")
			},
			want: []string{"f1 to ACCEPTED_RISK by approver (decision)", "comment (command_reply)"},
		},
		{
			name: "/verified",
			given: func(s *scene) {
				s.ends(s.retestRunning(), model.Complete)
				s.comment(approver, "/verified")
			},
			want: []string{"f1 to REMEDIATED by approver (decision)", "comment (command_reply)", "edit -awaiting-retest (labels_changed)"},
		},
		{
			name: "/not-fixed",
			given: func(s *scene) {
				s.ends(s.retestRunning(), model.Complete)
				s.comment(approver, "/not-fixed")
			},
			want: []string{
				"f1 to OPEN by approver (decision)",
				"comment (command_reply)",
				"reopen (open_again)",
				"edit -awaiting-retest (labels_changed)",
			},
		},
		{
			name: "it covers only the findings that the ticket showed",
			given: func(s *scene) {
				s.comment(approver, "/false-positive test data")
				s.add("f2", marker.Link)
			},
			want: []string{"f1 to FALSE_POSITIVE by approver (decision)", "comment (command_reply)", "comment (linked)"},
		},
	})
}

func TestTheRetestCommand(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name:  "has no delay, and no reply before there is a session",
			given: func(s *scene) { s.comment(approver, "/retest") },
			want:  []string{"f1 to IN_RETEST by ticket (claim)", "edit +awaiting-retest (labels_changed)", "retest f1"},
		},
		{
			name: "starts a session that waits for a person",
			given: func(s *scene) {
				s.Route.Retest.Mode = config.RetestRequest
				s.claimed()
				s.sessionCreated()
				s.comment(approver, "/retest")
			},
			want: []string{"start retest-1"},
		},
		{
			name: "does not start one outside the targets",
			given: func(s *scene) {
				s.Route.Retest.Targets = nil
				s.claimed()
				s.sessionCreated()
				s.comment(approver, "/retest")
			},
			want: []string{"comment (command_reply)", "retest f1"},
			says: "not among the targets",
		},
		{
			name: "names the session that is running",
			given: func(s *scene) {
				s.retestRunning()
				s.comment(approver, "/retest")
			},
			want: []string{"comment (command_reply)"},
			says: "in session retest-1",
		},
	})
}
