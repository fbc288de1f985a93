package plan

import (
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/model"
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
			if got := NearMiss(line); got != want {
				t.Errorf("%q is taken for %q, want %q", line, got, want)
			}
		}
	}
}
