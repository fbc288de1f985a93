package plan

import (
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

const riskRequest = "/accept-risk until 2027-06-01 behind the VPN"

// requested has the developer's request announced, and returns its key.
func (s *scene) requested(text string) string {
	key := s.comment(developer, text).Key
	s.sync()
	return key
}

func (s *scene) entry(key string) *record.Entry {
	return &s.Ticket.Log[slices.IndexFunc(s.Ticket.Log, func(e record.Entry) bool { return e.Key == key })]
}

// forget leaves an entry out of the log, as a new state file does with a deleted comment.
func (s *scene) forget(key string) {
	*s.entry(key) = record.Entry{Key: "other", Kind: trackers.Commented, Ignored: true}
}

var (
	announced  = []string{"comment (decision_requested)", "edit +needs-decision (labels_changed)"}
	refusedOne = []string{"comment (command_refused)"}
	withdrawn  = []string{"comment (request_lapsed)", "edit -needs-decision (labels_changed)"}
	accepted   = []string{"f1 to ACCEPTED_RISK by approver (decision)", "comment (command_reply)", "close as not_planned (waived)", "edit -needs-decision (labels_changed)"}
)

func TestACommandFromSomeoneElseBecomesARequest(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{name: "it notifies the approvers", given: func(s *scene) { s.comment(developer, riskRequest) }, want: announced, says: "notifies sec"},
		{name: "without its reason", given: func(s *scene) { s.comment(developer, "/false-positive") }, want: refusedOne, says: "needs a reason"},
		{name: "edited", given: func(s *scene) { s.comment(developer, riskRequest).Edited = true }, want: refusedOne, says: "was edited"},
		{name: "deleted before its reply", given: func(s *scene) { s.comment(developer, riskRequest).Deleted = true }},
		{name: "with a past date", given: func(s *scene) { s.comment(developer, "/accept-risk until 2027-01-01 x") }, want: refusedOne, says: "not in the future"},
		{name: "older than the upgrade", given: func(s *scene) { s.comment(developer, riskRequest).Digest = "" }, want: refusedOne, says: "only an approver"},
		{
			name: "with no approvers",
			given: func(s *scene) {
				s.Route.Approvers = nil
				s.comment(developer, riskRequest)
			},
			want: refusedOne, says: "ask the security team",
		},
		{
			name: "on a fixed finding",
			given: func(s *scene) {
				s.settled(model.Remediated)
				s.comment(developer, riskRequest)
			},
			want: refusedOne, says: "is REMEDIATED",
		},
		{
			name: "to renew an accepted risk",
			given: func(s *scene) {
				s.settled(model.AcceptedRisk)
				s.comment(developer, riskRequest)
			},
			want: announced,
		},
		{
			name: "another person's does not replace an open one",
			given: func(s *scene) {
				s.requested(riskRequest)
				s.comment("other", "/false-positive mine")
			},
			want: refusedOne, says: "request by dev is still open", neverSays: "notifies",
		},
		{
			name: "the fourth in a day notifies nobody",
			given: func(s *scene) {
				for range maxNotices {
					s.requested(riskRequest)
				}
				s.comment(developer, riskRequest)
			},
			want: announced[:1], says: "replaces their earlier", neverSays: "notifies",
		},
		{
			name: "it waits while the tracker does not say who is an approver",
			given: func(s *scene) {
				s.comment(developer, riskRequest).GroupsUnknown = true
			},
			want: []string{"attention (approver_unknown)"},
		},
	})
}

func TestOnlyAnApproverCarriesOutTheOpenRequest(t *testing.T) {
	// after has the request announced, and then does more.
	after := func(then func(s *scene, key string)) func(*scene) {
		return func(s *scene) { then(s, s.requested(riskRequest)) }
	}
	approve := func(s *scene) { s.comment(approver, "/approve") }
	runTicketCases(t, []ticketCase{
		{
			name: "the reason has both people and the words", given: after(func(s *scene, _ string) { approve(s) }), want: accepted,
			says: "Risk accepted until 2027-06-01 at the request of dev, approved by sec in https://tracker.example/SEC-1 : behind the VPN",
		},
		{name: "by a group's member", given: after(func(s *scene, _ string) { s.comment("lead", "/approve").InGroup = true }), want: accepted},
		{name: "by the requester", given: after(func(s *scene, _ string) { s.comment(developer, "/approve") }), want: refusedOne, says: "only an approver"},
		{
			name:  "by the requester, who has become an approver",
			given: after(func(s *scene, _ string) { s.comment(developer, "/approve").InGroup = true }), want: refusedOne, says: "their own request",
		},
		{name: "with no request", given: approve},
		{
			name: "before our reply",
			given: func(s *scene) {
				s.comment(developer, riskRequest)
				approve(s)
			},
			want: announced,
		},
		{name: "edited", given: after(func(s *scene, key string) { s.entry(key).Edited = true; approve(s) }), want: withdrawn},
		{name: "deleted", given: after(func(s *scene, key string) { s.entry(key).Deleted = true; approve(s) }), want: withdrawn},
		{name: "deleted, with a new state file", given: after(func(s *scene, key string) { s.forget(key); approve(s) }), want: withdrawn},
		{
			name: "edited in secret, with a new state file",
			given: after(func(s *scene, key string) {
				e := s.entry(key)
				e.Text, e.Digest = "/accept-risk for good", digestOf("/accept-risk for good")
				approve(s)
			}),
			want: withdrawn,
		},
		{
			name:  "replaced just before the approval",
			given: after(func(s *scene, _ string) { s.comment(developer, "/false-positive mine"); approve(s) }),
			want:  announced[:1], says: "only if it is written after",
		},
		{name: "replaced just after it", given: after(func(s *scene, _ string) { approve(s); s.comment(developer, riskRequest) }), want: slices.Insert(slices.Clone(accepted), 2, refusedOne...)},
		{
			name:  "denied first",
			given: after(func(s *scene, _ string) { s.comment(approver, "/deny fix it"); approve(s) }),
			want:  []string{"comment (request_denied)", "edit -needs-decision (labels_changed)"}, says: "fix it",
		},
		{
			name: "denied, and the denial deleted",
			given: after(func(s *scene, _ string) {
				denial := s.comment(approver, "/deny fix it").Key
				s.sync()
				s.forget(denial)
				approve(s)
			}),
		},
		{name: "a denial needs a reason", given: after(func(s *scene, _ string) { s.comment(approver, "/deny") }), want: refusedOne, says: "needs a reason"},
		{
			name: "overtaken by a fix that came back",
			given: after(func(s *scene, _ string) {
				s.settled(model.Remediated)
				s.settled(model.Open)
				approve(s)
			}),
		},
		{
			name: "overtaken by an approver's own decision",
			given: after(func(s *scene, _ string) {
				s.comment(approver, "/false-positive test data")
				s.sync()
				approve(s)
			}),
		},
		{
			name: "not overtaken by a failed retest",
			given: after(func(s *scene, _ string) {
				s.settled(model.InRetest)
				s.settled(model.Open)
				approve(s)
			}),
			want: accepted,
		},
		{
			name:  "after its date",
			given: after(func(s *scene, _ string) { s.wait(100 * 24 * time.Hour); approve(s) }), want: withdrawn, says: "has passed",
		},
		{
			name: "it covers only the findings that the ticket showed at the request",
			given: after(func(s *scene, _ string) {
				s.add("f2", marker.Link)
				s.sync()
				approve(s)
			}),
			want: []string{accepted[0], accepted[1], accepted[3]},
		},
		{name: "a near miss of the answer", given: after(func(s *scene, _ string) { s.comment(approver, "/approved") }), want: refusedOne, says: "If /approve was meant"},
		{name: "a near miss with no request", given: func(s *scene) {
			s.comment(approver, "/approved").Answers = "none"
		}},
	})
}

func TestTheRecordSaysWhileARequestIsOpen(t *testing.T) {
	s := newScene(t)
	key := s.requested(riskRequest)
	equal(t, s.Ticket.Request, &record.Request{Key: key, Verb: "/accept-risk", Login: developer, At: s.entry(key).At, Until: time.Date(2027, 6, 1, 0, 0, 0, 0, time.UTC)})
	s.comment(approver, "/deny no")
	s.sync()
	equal(t, s.Ticket.Request, nil)
}

func TestAnEventWaitsUntilTheTrackerSaysWhoIsAnApprover(t *testing.T) {
	for name, act := range map[string]func(*scene) *record.Entry{
		"a command": func(s *scene) *record.Entry { return s.comment("lead", "/false-positive test data") },
		"a status":  func(s *scene) *record.Entry { return s.event("lead", trackers.MarkedFalse, "Not a bug") },
		"a reopening": func(s *scene) *record.Entry {
			s.settled(model.AcceptedRisk)
			return s.reopen("lead")
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newScene(t)
			e := act(s)
			e.GroupsUnknown = true
			if lines := s.sync(); !slices.Contains(lines, "attention (approver_unknown)") || s.text != "" {
				t.Fatalf("%q\n%s", lines, s.text)
			}
			e.GroupsUnknown, e.InGroup = false, true
			if out := Ticket(s.Case); len(out.Transitions) != 1 {
				t.Errorf("once the tracker has answered: %+v", out)
			}
		})
	}
}
