package plan

import (
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/trackers"
)

func TestHelpDescribesEveryCommand(t *testing.T) {
	s := newScene(t)
	s.comment("anybody", "/help")
	equal(t, s.sync(), []string{"comment (command_reply)"})
	for _, rule := range commandRules {
		if rule.does == "" || !strings.Contains(s.text, rule.spelling()+" "+rule.does) {
			t.Errorf("%s is not described in:\n%s", rule.verb, s.text)
		}
	}
}

func TestStatusSaysWhatTheTicketWaitsFor(t *testing.T) {
	for says, given := range map[string]func(*scene){
		"It waits for a fix":                     func(*scene) {},
		"was due on 2027-03-08":                  (*scene).overdue,
		"due on 2027-06-01, after an extension":  func(s *scene) { s.overdue(); s.extended() },
		"dev has asked for /accept-risk until":   func(s *scene) { s.requested(riskRequest) },
		"the result of retest session retest-1":  func(s *scene) { s.retestRunning() },
		"is REMEDIATED.\n\nIt waits for nothing": func(s *scene) { s.settled(model.Remediated) },
		"has no approvers":                       func(s *scene) { s.Route.Approvers = nil },
	} {
		s := newScene(t)
		given(s)
		s.comment("anybody", "/status")
		if s.sync(); !strings.Contains(s.text, says) || strings.Contains(s.text, "notifies") || strings.Contains(s.text, s.Title) {
			t.Errorf("want %q in:\n%s", says, s.text)
		}
	}
}

func TestRepliesSayWhatCanBeDoneNext(t *testing.T) {
	for name, c := range map[string]struct {
		given       func(*scene)
		says, lacks string
	}{
		"a refusal names the approvers": {given: func(s *scene) { s.comment(developer, "/retest") }, says: "Approvers: ", lacks: "notifies"},
		"a request for good says so":    {given: func(s *scene) { s.comment(developer, "/accept-risk fine") }, says: "no end date", lacks: "longest"},
		"a close does not ask for the request that came with it": {
			given: func(s *scene) { s.comment(developer, riskRequest); s.event(developer, trackers.ClosedNotPlanned, "") },
			says:  "dev has asked for", lacks: "To leave it unfixed",
		},
		"a denial says that a closed ticket is not done with": {
			given: func(s *scene) {
				s.event(developer, trackers.ClosedNotPlanned, "")
				s.requested(riskRequest)
				s.comment(approver, "/deny fix it")
			},
			says: "so reopen this ticket", lacks: "Not done",
		},
		"the status of an accepted risk does not offer to accept it": {
			given: func(s *scene) {
				s.settled(model.AcceptedRisk)
				s.reopen(developer)
				s.sync()
				s.comment(developer, "/status")
			},
			says: "repeat the decision", lacks: "To leave it unfixed",
		},
	} {
		s := newScene(t)
		c.given(s)
		if s.sync(); !strings.Contains(s.text, c.says) || strings.Contains(s.text, c.lacks) {
			t.Errorf("%s: want %q and not %q in:\n%s", name, c.says, c.lacks, s.text)
		}
	}
}

func TestNearMiss(t *testing.T) {
	for want, lines := range map[Verb][]string{
		VerbAcceptRisk:    {"/accept_risk fine", "/AcceptRisk", "/accept risk until 2027-01-01", "/accepted-risk", "/acept-risk: fine"},
		VerbFalsePositive: {"/false_positive", "/false positive", "/false-posiitve x"},
		VerbNotFixed:      {"/notfixed", "/not fixed"},
		VerbRetest:        {"/re-test", "/retset"},
		VerbApprove:       {"/approved", "/aprove"},
		VerbStatus:        {"/staus"},
		"": {
			"", "/", "/accept-risk fine", "accept_risk", "see /accept_risk", "/lgtm", "/assign ana", "/var/log is full", "/close", "/test", "/retest-required",
			"/deploy", "/reset", "/hold", "/stats", "/statue is a path", "/status/health fails", "/retest.php", "/verify", "/dev", "/not now", "/accept cookies",
		},
	} {
		for _, line := range lines {
			if got := nearMiss(line); got != want {
				t.Errorf("%q is taken for %q, want %q", line, got, want)
			}
		}
	}
}
