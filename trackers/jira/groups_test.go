package jira

import (
	"fmt"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

func (s *site) groups() trackers.Groups { return s.Tracker.(trackers.Groups) }

func (s *site) wantInGroup(group, login string, want bool) {
	s.Helper()
	if got, err := s.groups().InGroup(s.Context(), group, trackers.Actor{Login: login}); got != want || err != nil {
		s.Errorf("InGroup(%q, %s) = %t, %v; want %t", group, login, got, err, want)
	}
}

func (s *site) checkGroup(group string) string {
	s.Helper()
	found, err := s.groups().CheckGroup(s.Context(), group)
	s.must(err)
	return fmt.Sprintf("%+v", found)
}

func TestOnlyActiveMembersCountWhicheverCallAnswers(t *testing.T) {
	eachDialect(t, jirasim.Options{PageSize: 1}, func(s *site) {
		s.sim.SetGroup("", "R&D Leads", sandbox.Approver, "former", "zoe")
		s.sim.Deactivate("former")
		for _, fault := range []sandbox.Fault{nil, sandbox.Answer(404, "{}"), sandbox.Answer(405, "")} {
			s.failPath("/user", fault)
			for login, want := range map[string]bool{"zoe": true, "former": false, engineer: false, "nobody": false} {
				s.wantInGroup("group: r&d leads", login, want)
			}
		}
	})
}

func TestAGroupThatCannotBeListedStillApproves(t *testing.T) {
	test := func(s *site) {
		group := s.sim.SetGroup("", "Security Leads", sandbox.Approver)
		s.wantInGroup(group, sandbox.Approver, true)
		s.wantInGroup(group, "nobody", false)
		s.wantText(s.checkGroup(group), "Warning:true")
		s.wantText(s.checkGroup("group:Security"), "Jira has no group")
		if _, err := s.groups().Members(s.Context(), group, 5); !rest.IsDeclined(err) {
			s.Errorf("Members: %v; want a refusal", err)
		}

		s.sim.Set(func(o *jirasim.Options) { o.NoBrowseUsers = true })
		s.wantText(s.checkGroup(group), browseRemedy+" Warning:false")
		_, err := s.groups().InGroup(s.Context(), group, trackers.Actor{Login: sandbox.Approver})
		s.wantText(fmt.Sprint(err), browseRemedy)
	}
	test(newSite(t, jirasim.Options{DataCenter: true, GroupsNeedAdmin: true}))
	test(newSite(t, jirasim.Options{MissingScopes: []string{"manage:jira-configuration"}}))
}
