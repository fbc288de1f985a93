package azure

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/azuresim"
	"github.com/findingsync/findingsync/trackers"
)

// revoke has the server stop knowing the token, which the tracker has already used.
func (s *site) revoke() {
	s.gate.Inject(func(r *http.Request) sandbox.Fault {
		r.SetBasicAuth("", "revoked")
		return nil
	})
}

func TestARevokedTokenIsNeverAMissingTicket(t *testing.T) {
	calls := map[string]func(*site, trackers.Ticket) error{
		"Get": func(s *site, ticket trackers.Ticket) error {
			_, err := s.Get(s.Context(), []trackers.Ref{refOf(ticket)})
			return err
		},
		"Changes": func(s *site, ticket trackers.Ticket) error {
			_, err := s.Changes(s.Context(), []trackers.Feed{{Place: ticket.Place}})
			return err
		},
		"Check": func(s *site, _ trackers.Ticket) error {
			_, err := s.Check(s.Context(), trackers.Probe{Destination: &trackers.Destination{Name: place}})
			return err
		},
		"SetState": func(s *site, ticket trackers.Ticket) error {
			_, err := s.SetState(s.Context(), refOf(ticket), trackers.Done)
			return err
		},
		"Create": func(s *site, _ trackers.Ticket) error { return s.try(trackers.Draft{Content: content()}).Err },
	}
	for _, opts := range []azuresim.Options{
		{}, {BadToken: azuresim.SignInPage}, {BadToken: azuresim.SignInRedirect}, {BadToken: azuresim.Stranger}, {BadToken: azuresim.Stranger, NoUserData: true},
	} {
		for name, call := range calls {
			s := newSite(t, azuresim.Agile, opts)
			ticket := s.file()
			s.revoke()
			if e := failure(call(s, ticket)); !e.Credential || e.Kind != trackers.Refused || !strings.Contains(e.Remedy, "Work Items (Read & write)") {
				t.Errorf("%s under %+v: %+v", name, opts, e)
			}
		}
	}
}

func TestAStrangersViewOfAPublicProjectIsNoFeed(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{BadToken: azuresim.Stranger})
	s.sim.SetVisibility(place, "public")
	ticket := s.file()
	s.revoke()
	if _, err := s.Changes(t.Context(), []trackers.Feed{{Place: ticket.Place}}); !failure(err).Credential {
		t.Errorf("Changes: %v", err)
	}
}

func TestOnlyAPrivateProjectIsUnexposed(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{})
	for visibility, want := range map[string]string{"private": "", "public": "public", "organization": "internal", "": "internal"} {
		s.sim.SetVisibility(place, visibility)
		if report, err := s.Check(t.Context(), trackers.Probe{Destination: &trackers.Destination{Name: place}}); err != nil || report.Exposure != want {
			t.Errorf("%q: %+v, %v", visibility, report, err)
		}
	}
}

func TestATokenCanBeReplacedByOneFromEntra(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{})
	s.file()
	s.secret = azuresim.EntraToken(sandbox.Approver)
	if report, err := s.Check(t.Context(), trackers.Probe{}); err != nil || report.Account.Login != sandbox.Approver+azuresim.Domain {
		t.Errorf("%+v, %v", report, err)
	}
}

func TestCheckNamesTheKeyAndTheRemedy(t *testing.T) {
	required := func(s *site) {
		s.sim.AddField(place, azuresim.Field{Reference: "Custom.Team", Name: "Team", Type: "string", Required: true})
	}
	for name, test := range map[string]struct {
		sim         azuresim.Options
		opts        options
		prepare     func(*site)
		key, remedy string
		warning     bool
	}{
		"a token that only reads": {sim: azuresim.Options{ReadOnlyToken: true}, key: "token", remedy: "Read & write"},
		"no scope for projects":   {sim: azuresim.Options{NoProjectScope: true}, key: "token", remedy: "Project and Team"},
		"no right to make tags":   {sim: azuresim.Options{NoNewTags: true}, key: "labels", remedy: "Create tag definition", warning: true},
		"an unknown type":         {opts: options{WorkItemType: "Defect"}, key: "work_item_type", remedy: "work_item_type"},
		"an unknown area":         {opts: options{Area: "Nowhere"}, key: "area", remedy: "area"},
		"an unknown iteration":    {opts: options{Iteration: "Never"}, key: "iteration", remedy: "settings", warning: true},
		"an unknown field":        {opts: options{Fields: map[string]any{"Team": "Red"}}, key: "fields.Team", remedy: "reference name", warning: true},
		"a required field":        {prepare: required, key: "into", remedy: "fields"},
		"templates":               {prepare: required, opts: options{Area: "{{.Project}}", Fields: map[string]any{"Team": "{{.Project}}"}}},
	} {
		s := newSite(t, azuresim.Agile, test.sim)
		if test.prepare != nil {
			test.prepare(s)
		}
		probe := trackers.Probe{Destination: &trackers.Destination{Name: place, Options: &test.opts}, Deep: true, Sample: []trackers.Draft{{Labels: []string{"findingsync"}}}}
		report, err := s.Check(t.Context(), probe)
		got := append(report.Problems, trackers.Problem{})[0]
		if err != nil || len(report.Problems) > 1 || got.Key != test.key || !strings.Contains(got.Remedy, test.remedy) || got.Warning != test.warning {
			t.Errorf("%s: %+v, %v", name, report.Problems, err)
		}
		if len(s.sim.Tickets())+s.gate.Take().Writes > 0 {
			t.Errorf("%s: Check wrote", name)
		}
	}
}

func TestCheckLooksUpApproversOrSaysThatItCouldNot(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{})
	want := func(address, what string) {
		t.Helper()
		report, err := s.Check(t.Context(), trackers.Probe{Destination: &trackers.Destination{Name: place, Options: &s.opts}, Deep: true, Approvers: []string{address}})
		got := append(report.Problems, trackers.Problem{})[0]
		if err != nil || len(report.Problems) > 1 || got.Warning != (what != "") || !strings.Contains(got.What, what) || s.gate.Take().Writes > 0 {
			t.Errorf("%s: %+v, %v", address, report.Problems, err)
		}
	}
	want(strings.ToUpper(sandbox.Approver+azuresim.Domain), "")
	want("aprover"+azuresim.Domain, "is unknown")
	s.sim.AddField(place, azuresim.Field{Reference: "Custom.Team", Name: "Team", Type: "string", Required: true})
	s.opts.Fields = map[string]any{"Team": "{{.Project}}"}
	want(sandbox.Approver+azuresim.Domain, "could not be verified")
}

func TestAThrottledSuccessIsKeptAndTheNextCallWaits(t *testing.T) {
	eachProcess(t, azuresim.Options{}, func(s *site, _ azuresim.Process) {
		s.gate.Inject(func(*http.Request) sandbox.Fault {
			return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
				w.Header().Set("Retry-After", "30")
				next.ServeHTTP(w, r)
			}
		})
		ticket := s.file()
		s.gate.Inject(nil)
		s.gate.Take()
		_, err := s.Get(s.Context(), []trackers.Ref{refOf(ticket)})
		if e := failure(err); e.Kind != trackers.Wait || time.Until(e.Until) != 30*time.Second || s.gate.Take().Requests > 0 {
			s.Errorf("%+v", e)
		}
		time.Sleep(30 * time.Second)
		s.get(ticket)
	})
}

func TestTeamMembers(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{PageSize: 1})
	ticket := s.file()
	s.sim.Comment(sandbox.Visitor, ticket.Key, "Hello")
	visitor := s.get(ticket).Events[0].Actor
	want := func(when string, actor trackers.Actor, member bool) {
		if got, err := s.IsTeamMember(t.Context(), ticket.Place, actor); got != member || err != nil {
			t.Errorf("%s: %t, %v", when, got, err)
		}
	}
	want("in no team", visitor, false)
	want("with a query for a name", trackers.Actor{ID: "x", Login: "x' OR [System.TeamProject] = 'Web Shop"}, false)
	s.sim.SetGroup(place, "Red", sandbox.Approver, sandbox.Visitor)
	want("in the second team", visitor, true)
	s.sim.Set(func(o *azuresim.Options) { o.HistoryTimeout = http.StatusRequestTimeout })
	want("when the query for assignments is too slow", visitor, true)
	s.sim.Set(func(o *azuresim.Options) { o.HistoryTimeout = 0 })
	s.sim.SetGroup(place, "Red")
	s.sim.SetFields(person, ticket.Key, fieldAssignee, visitor.Login)
	want("with work assigned", visitor, true)
}

func TestAServerThatHasItsNewestVersionOnlyAsAPreview(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{Preview71: true})
	s.file()
	s.gate.Take()
	if s.file(); s.gate.Take().Requests != 1 || len(s.sim.Tickets()) != 2 {
		t.Errorf("%d work items, and the second took more than its create", len(s.sim.Tickets()))
	}
}
