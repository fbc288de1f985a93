package gitea

import (
	"net/http"
	"strings"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/trackers"
)

// team makes a team. That makes the bot an owner, so it is a plain writer again for the next test.
func (s *site) team(name string, logins ...string) string {
	s.Cleanup(func() {
		var owners struct{ Data []team }
		s.Call(admin, http.MethodGet, "/orgs/acme/teams/search?q=Owners", nil, &owners)
		s.Call(admin, http.MethodDelete, owners.Data[0].path()+"/members/"+sandbox.Bot, nil, nil)
	})
	return s.SetGroup(s.repo, name, logins...)
}

func teamsNeedAScopeAndAMembership(s *site) {
	team := s.team("approvers", sandbox.Approver)
	for _, test := range []struct {
		name, token string
		works       bool
	}{
		{"a member", s.Token(sandbox.Approver), true},
		{"another writer", s.Token(person), false},
		{"a token without the scope", s.ScopedToken(sandbox.Approver, "write:issue", "read:user"), false},
	} {
		opened, _ := connect(s.T, s.URL, test.token, nil)
		problems, err := opened.(trackers.Groups).CheckGroup(s.Context(), team)
		s.must(err)
		if named := len(problems) == 1 && strings.Contains(problems[0].Remedy, teamRemedy); named == test.works {
			s.Errorf("%s: CheckGroup = %+v", test.name, problems)
		}
		if in, err := opened.(trackers.Groups).InGroup(s.Context(), team, trackers.Actor{Login: sandbox.Approver}); in != test.works {
			s.Errorf("%s: InGroup = %t, %v", test.name, in, err)
		}
	}
}

// mentionsNotify asks Gitea itself which issues mention a person.
func mentionsNotify(s *site) {
	team := s.team("leads", sandbox.Approver)
	s.Token(person)
	body := trackers.Document{{{Spans: []trackers.Span{{Text: "Ask"}, {Mention: person}, {Text: ".x or "}, {Mention: team}, {Text: "."}}}}}
	_, err := s.tracker.Comment(s.Context(), s.create(draft()), body, marker)
	s.must(err)
	for _, login := range []string{person, sandbox.Approver} {
		var issues []object
		s.Call(admin, http.MethodGet, "/repos/"+s.repo+"/issues?mentioned_by="+login, nil, &issues)
		if len(issues) != 1 {
			s.Errorf("%d issues mention %s; want 1", len(issues), login)
		}
	}
}
