package jira

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/trackers"
)

// throughGateway opens the tracker again, with a cloud id.
func (s *site) throughGateway() {
	keys := s.settings(sandbox.Token(sandbox.Bot))
	keys.CloudID, keys.GatewayURL = s.opt.CloudID, "http://"+gatewayHost
	s.Tracker = s.open(keys, s.memory)
}

func (s *site) wantRefusalWithGoodLogin(err error, parts ...string) {
	s.Helper()
	if s.wantError(err, trackers.Refused, parts...).Credential {
		s.Errorf("%v blames the credential", err)
	}
}

func TestRefusedUserSearchDoesNotFailTheCheck(t *testing.T) {
	eachDialect(t, jirasim.Options{UserSearch401: true}, func(s *site) {
		d := draft(1)
		d.Assignee = engineer
		s.want("problems", s.problems(d), "")
		s.want("assignee", s.sim.Ticket(s.create(d).Key).Assignee, engineer)
	})
}

func TestMissingPermissionAnswered401IsNoDeadCredential(t *testing.T) {
	for _, opt := range []jirasim.Options{{Permission401: true}, {Permission401: true, NoLoginReason: true}} {
		eachDialect(t, opt, func(s *site) {
			if s.opt.DataCenter { // A password that looks rejected would be withheld for an hour.
				keys := s.settings(sandbox.Token(sandbox.Bot))
				keys.User = sandbox.Bot
				s.Tracker = s.open(keys, s.memory)
			}
			ticket := s.create(draft(1))
			s.sim.SetProject("SEC", func(p *jirasim.Project) { p.Denied = []string{"ADD_COMMENTS", "CREATE_ISSUES"} })
			_, err := s.Comment(s.Context(), s.ref(ticket), prose("Hello"), "")
			s.wantRefusalWithGoodLogin(err, "`findingsync check` for the permission")
			s.wantRefusalWithGoodLogin(s.try(drafts(2)...)[1].Err, "`findingsync check` for the permission")
			s.must(s.setState(ticket, trackers.Done))
			s.wantText(s.problems(), "lacks the permission Add Comments", "lacks the permission Create Issues")

			s.sim.SetProject("SEC", func(p *jirasim.Project) { p.Denied = nil })
			_, err = s.Comment(s.Context(), s.ref(s.create(draft(2))), prose("Hello"), "")
			s.must(err)
		})
	}
}

func TestReadAnswered401FailsOnlyWhatItAskedFor(t *testing.T) {
	s := newSite(t, jirasim.Options{DataCenter: true})
	shut, open := s.create(draft(1)), s.create(draft(2))
	s.fail("GET", "/issue/"+shut.ID, sandbox.Answer(401, "<html>Unauthorized</html>"))
	results, err := s.Get(t.Context(), []trackers.Ref{s.ref(shut), s.ref(open)})
	s.must(err)
	s.must(results[1].Err)
	s.wantRefusalWithGoodLogin(results[0].Err, "permission")

	s.fail("GET", "/project/SEC", sandbox.Answer(401, ""))
	s.wantText(s.problems(), "error [into]", "Browse Projects")
}

func TestDeadTokenAnsweredWithABare401StopsAtOnce(t *testing.T) {
	s := newSite(t, jirasim.Options{DataCenter: true})
	ref := s.ref(s.create(draft(1)))
	s.gate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Answer(401, "") })
	s.gate.Take()
	_, err := s.Get(t.Context(), []trackers.Ref{ref, ref, ref, ref})
	s.wantCredential(err)
	s.wantAtMost(2, "Get")
}

func TestCheckFindsEachMissingScopeAndWritesNothing(t *testing.T) {
	s := newSite(t, jirasim.Options{CloudID: "c-1", ScopedTokens: true})
	s.throughGateway()
	var sent []string
	s.gate.Inject(func(r *http.Request) sandbox.Fault {
		if sandbox.IsWrite(r) {
			body, _ := io.ReadAll(r.Body)
			sent, r.Body = append(sent, strings.TrimSpace(string(body))), io.NopCloser(strings.NewReader(string(body)))
		}
		return nil
	})
	lack := func(scopes ...string) { s.sim.Set(func(o *jirasim.Options) { o.MissingScopes = scopes }) }
	for _, scope := range []string{"read:jira-user", "read:jira-work"} {
		lack(scope)
		_, err := s.Check(t.Context(), trackers.Probe{Destination: &s.into, Deep: true})
		s.wantError(err, trackers.Refused, "lacks the scope "+scope)
	}
	lack("write:jira-work")
	s.wantText(s.problems(), "error [token] the token lacks the scope write:jira-work")
	lack()
	s.want("problems", s.problems(), "")
	s.want("requests to create", sent, `[{"issueUpdates":[]} {"issueUpdates":[]}]`)

	ticket := s.create(draft(1))
	lack("write:jira-work")
	s.wantRefusalWithGoodLogin(s.try(draft(2))[0].Err, "lacks the scope write:jira-work")
	s.get(ticket)
}

func TestDisabledPasswordsAskForAnAccessToken(t *testing.T) {
	s := newSite(t, jirasim.Options{DataCenter: true, NoPasswords: true})
	place, keys := s.create(draft(1)).Place, s.settings(sandbox.Token(sandbox.Bot))
	keys.User = sandbox.Bot
	for _, kept := range []memory{{}, s.memory} {
		s.Tracker = s.open(keys, kept)
		err := s.poll(place, recently()).Err
		s.wantCredential(err)
		s.wantError(err, trackers.Refused, "takes no passwords", "remove user", "personal access token")
	}
	keys.User = ""
	s.create(draft(2))
}

func TestCheckWarnsOfAPublicProjectBehindTheGateway(t *testing.T) {
	project := jirasim.Standard("SEC")
	project.Public = true
	s := newSite(t, jirasim.Options{CloudID: "c-1", ScopedTokens: true, GatewayNeedsLogin: true}, project)
	s.throughGateway()
	s.gate.Inject(func(r *http.Request) sandbox.Fault {
		if r.Host == siteHost && r.Header.Get("Authorization") != "" {
			t.Errorf("%s carried the token past the gateway", r.URL.Path)
		}
		return nil
	})
	s.wantText(s.problems(), "warning [into] SEC can be read without logging in")
	s.sim.SetProject("SEC", func(p *jirasim.Project) { p.Public = false })
	s.want("problems", s.problems(), "")
}
