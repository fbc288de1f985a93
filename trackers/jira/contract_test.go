package jira

import (
	"net/http"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/trackertest"
)

func TestContract(t *testing.T) {
	awkward := jirasim.Options{
		German: true, Zone: time.FixedZone("IST", 19800), NormalizeText: true, ReverseBulk: true, PageSize: 7,
		EmptyPages: true, DuplicateRows: true, NoIsLast: true, NullLastToken: true, RoundEpoch: true,
		CountADFAsJSON: true, LengthErrorInMessages: true, NoLoginReason: true, StrictJQL: true,
	}
	awkwardDataCenter := awkward
	awkwardDataCenter.DataCenter, awkwardDataCenter.IgnoreProperties, awkwardDataCenter.ResultWindow = true, true, 20
	for name, opt := range map[string]jirasim.Options{
		"Cloud": {}, "DataCenter": {DataCenter: true, ContextPath: "/jira"},
		"AwkwardCloud": awkward, "AwkwardDataCenter": awkwardDataCenter,
	} {
		t.Run(name, func(t *testing.T) {
			if testing.Short() && name != "Cloud" {
				t.Skip("one run of the contract is enough for the race detector")
			}
			t.Parallel()
			trackertest.Run(t, func(t *testing.T) trackertest.Fixture {
				return fixture(newSite(t, opt, jirasim.Standard("SEC"), jirasim.Standard("OPS")))
			})
		})
	}
}

func fixture(s *site) trackertest.Fixture {
	const person = sandbox.Engineer
	return trackertest.Fixture{
		Tracker: s.Tracker, Traits: s.traits, Destination: trackers.Destination{Name: "SEC"}, Missing: "NOPE",
		WrongCredential: s.open(s.settings("wrong"), memory{}),
		Person:          person,
		File:            func(title, body string) string { return s.sim.File(person, "SEC", title, body) },
		Close: func(key string, as trackers.State) {
			s.sim.Close(person, key, map[trackers.State]sandbox.Closure{trackers.Done: sandbox.Fixed, trackers.NotPlanned: sandbox.NotPlanned}[as])
		},
		Reopen:      func(key string) { s.sim.Reopen(person, key) },
		Comment:     func(key, text string) string { return s.sim.Comment(person, key, text) },
		EditComment: func(key, id, text string) { s.sim.EditComment(person, key, id, text) },
		SetTitle:    func(key, title string) { s.sim.SetTitle(person, key, title) },
		AppendBody:  func(key, text string) { s.sim.AppendBody(person, key, text) },
		AddLabel:    func(key, label string) { s.sim.AddLabel(person, key, label) },
		RemoveLabel: func(key, label string) { s.sim.RemoveLabel(person, key, label) },
		Delete:      s.sim.Delete,
		Clone:       func(key string) string { return s.sim.Clone(person, key) },
		Move:        func(key string) string { return s.sim.Move(person, key, "OPS") },

		SetGroup:         func(name string, logins ...string) string { return s.sim.SetGroup("SEC", name, logins...) },
		Mentions:         func(key string) []string { return sandbox.LastMentions(s.sim, key) },
		CommentAsVisitor: func(key, text string) { s.sim.Comment(sandbox.Visitor, key, text) },
		DuplicateOf:      func(key string) string { return s.sim.Ticket(key).DuplicateOf },
		Webhook:          func(secret string) func() (http.Header, []byte) { return sandbox.Subscribe(s.sim, secret) },
	}
}

// onVirtualClock runs a test on Cloud and on Data Center, with a virtual clock.
func onVirtualClock(t *testing.T, opt jirasim.Options, test func(*site), projects ...jirasim.Project) {
	t.Helper()
	eachDialect(t, opt, func(outer *site) {
		synctest.Test(outer.T, func(t *testing.T) { test(newSite(t, outer.opt, projects...)) })
	}, projects...)
}
