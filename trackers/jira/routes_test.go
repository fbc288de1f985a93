package jira

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/trackers"
)

func TestCompanyManagedProjectFromOptionsAlone(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		const remedy = "add `fields: {\"Team\": \"Payments\"}` to the route (allowed: \"Payments\", \"Platform\", \"Storefront\")"
		s.wantText(s.problems(), "error [fields.Team]", remedy)
		s.wantError(s.try(draft(1))[0].Err, trackers.Refused, remedy)

		*s.opts = options{IssueType: "epic", Fields: map[string]any{"team": "payments"}}
		epic := s.create(draft(0))
		*s.opts = options{SecurityLevel: "security team", Components: []string{"backend"}, Parent: strings.ToLower(epic.Key), Fields: map[string]any{
			"Team": "Platform", "customfield_10311": uint64(42), "Notes": "[~admin]\nline", "CVSS Score": "7.5", "Target URL": "https://shop.example",
			"Environments": []any{"production", "Staging"}, "Category": "Web > XSS", "Found On": "2027-01-24", "Found At": "2027-01-24T10:00:00Z",
			"Security Contact": approver, "Tags": "two words", "fixVersions": "1.0",
		}}
		s.want("problems", s.problems(draft(1)), "")
		d := draft(1)
		d.Due, d.Assignee, d.Severity = time.Date(2031, 3, 9, 0, 0, 0, 0, time.UTC), engineer, "critical"
		results := s.try(d, draft(2))
		s.must(results[0].Err)
		s.want("warnings", results[0].Warnings, "[]")
		ticket := results[0].Ticket
		s.want("sealed", ticket.Sealed, "[title body priority due]")
		stored, _ := json.Marshal(s.sim.Fields(ticket.Key))
		s.wantText(string(stored), `"Platform"`, `"Security Team"`, `"Backend"`, `"`+epic.Key+`"`, `"42"`, `:7.5`, `"Production"`, `"Staging"`,
			`"XSS"`, `"2027-01-24"`, `2027-01-24T10:00`, `"approver"`, `"two-words"`, `"1.0"`, `"Highest"`, `"2031-03-09"`, `"engineer"`, `"Bug"`)
		for _, step := range [][2]string{{"done", "fixed"}, {"open", ""}, {"duplicate", "duplicate"}} {
			s.must(s.setState(ticket, trackers.State(step[0])))
			s.want("closure", s.sim.Ticket(ticket.Key).Closed, step[1])
		}
	}, jirasim.CompanyManaged("SEC"))
}

func TestGermanTeamManagedProjectFromOptionsAlone(t *testing.T) {
	project := jirasim.TeamManagedGerman("SICH")
	project.Statuses[2].Name, project.Transitions[2].To = "Zurückgezogen", "Zurückgezogen"
	s := newSite(t, jirasim.Options{German: true}, project)
	ticket := s.create(draft(1))
	s.want("type", s.sim.Fields(ticket.Key)["issuetype"].(object)["name"], "Fehler")
	if _, has := ticket.Values[trackers.Priority]; has {
		t.Error("the ticket has a priority")
	}
	s.wantText(s.problems(draft(1)), "warning [workflow.not_planned]", "workflow.not_planned_on")
	s.opts.Workflow = workflow{NotPlannedOn: []string{"Verzichtet"}, Done: "In Arbeit"}
	s.wantText(s.problems(), `error [workflow.not_planned_on] "Verzichtet"`, `"Zurückgezogen"`, `error [workflow.done] a ticket in "In Arbeit" counts as open`)

	s.opts.Workflow = workflow{NotPlannedOn: []string{"ZURÜCKGEZOGEN"}}
	s.want("problems", s.problems(draft(1)), "")
	for _, step := range [][2]string{{"not_planned", "Zurückgezogen"}, {"done", "Fertig"}, {"open", "Zu erledigen"}} {
		s.must(s.setState(ticket, trackers.State(step[0])))
		s.want("status", s.sim.Ticket(ticket.Key).Status, step[1])
	}
	s.wantHistory(ticket, trackers.Open, "closed_not_planned secbot", "closed_fixed secbot", "reopened secbot")
}

func TestBadOptionalValuesNeverCostTheTicket(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		*s.opts = options{Components: []string{"Backend", "Nope"}, Parent: "SEC-999", Fields: map[string]any{"Team": "Payments", "CVSS Score": "canary", "Unheard Of": 1}}
		d := draft(1)
		d.Assignee, d.Priority = "left", "Urgent"
		result := s.try(d)[0]
		s.must(result.Err)
		warnings := strings.Join(result.Warnings, "\n")
		s.wantText(warnings, "components: ", "parent: ", "fields.CVSS Score: ", "fields.Unheard Of: ", "assignee: ", "priority: ")
		s.want("a value in the warnings", strings.Contains(warnings, "canary"), false)
		s.want("priority", s.sim.Ticket(result.Ticket.Key).Priority, "High")
		s.want("components", len(s.sim.Fields(result.Ticket.Key)["components"].([]any)), 1)
		s.wantText(s.problems(d), "warning [components]", "warning [parent]", "warning [assignee]", `warning [priority]`, `"Lowest"`)

		s.opts.IssueType = "Story"
		s.wantError(s.try(d)[0].Err, trackers.Refused, `"Bug", "Task", "Epic"`)
		*s.opts = options{SecurityLevel: "{{.Level}}", Components: []string{"{{.Part}}"}, Fields: map[string]any{"Team": "{{.Team}}"}}
		s.want("problems of templates", s.problems(), "")
	}, jirasim.CompanyManaged("SEC"))
}

func TestSecurityLevelFailsClosed(t *testing.T) {
	project := jirasim.CompanyManaged("SEC")
	project.Fields = nil
	eachDialect(t, jirasim.Options{}, func(s *site) {
		s.opts.SecurityLevel = "Secret"
		s.wantError(s.try(draft(1))[0].Err, trackers.Refused, `"Security Team"`)
		s.opts.SecurityLevel = "{{.Level}}"
		unfilled := draft(1)
		unfilled.Options = &options{}
		s.wantError(s.try(unfilled)[0].Err, trackers.Refused, "empty")

		s.opts.SecurityLevel = "Security Team"
		s.fail("POST", "/issue/bulk", sandbox.Answer(400, `{"errors":{"security":"no"}}`))
		s.gate.Take()
		s.wantError(s.try(draft(1))[0].Err, trackers.Refused, "security_level")
		s.want("writes", s.gate.Take().Writes, 1)
		s.gate.Inject(nil)
		s.sim.SetProject("SEC", func(p *jirasim.Project) { p.Denied = []string{"SET_ISSUE_SECURITY"} })
		s.wantError(s.try(draft(1))[0].Err, trackers.Refused, "security")
		s.wantText(s.problems(), "error [security_level]", "Set Issue Security")
		s.want("tickets", len(s.sim.Tickets()), 0)
	}, project)
}

func TestSecurityLevelThatShutsUsOutMakesOneTicket(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		*s.opts = options{SecurityLevel: "Board Only", Fields: map[string]any{"Team": "Payments"}}
		results := s.try(drafts(3)...)
		s.must(results[0].Err)
		s.want("gone", s.result(results[0].Ticket).Gone, true)
		s.wantError(results[2].Err, trackers.Refused, "hides SEC-1")
		s.wantError(s.try(draft(1))[0].Err, trackers.Refused, "hides SEC-1")
		s.want("tickets", len(s.sim.Tickets()), 1)
		s.sim.SetProject("SEC", func(p *jirasim.Project) { p.SecurityLevels = []jirasim.SecurityLevel{{Name: "Board Only"}} })
		s.create(draft(1), draft(2))
	}, jirasim.CompanyManaged("SEC"))
}

func TestSeparateScreensAndValidators(t *testing.T) {
	project := jirasim.CompanyManaged("SEC")
	project.CreateScreen, project.EditScreen = []string{"description", "customfield_10311"}, []string{"summary", "description"}
	project.Validated = []string{"customfield_10311"}
	project.Fields[0].Required = false
	eachDialect(t, jirasim.Options{}, func(s *site) {
		d := draft(1)
		d.Due = time.Date(2031, 3, 9, 0, 0, 0, 0, time.UTC)
		s.wantError(s.try(d)[0].Err, trackers.Refused, "add `fields: {\"Finding ID\": VALUE}`")
		s.opts.Fields = map[string]any{"Finding ID": "f-1"}
		ticket := s.create(d)
		d.Title, d.Severity = "Renamed", "low"
		after, err := s.Edit(s.Context(), s.ref(ticket), trackers.Edit{
			Content: d.Content, Fields: []trackers.Field{trackers.Title, trackers.Priority, trackers.Due}, AddLabels: []string{"x"},
		})
		s.must(err)
		s.want("title and due date", []string{after.Values[trackers.Title], after.Values[trackers.Due]}, []string{"Renamed", ""})
	}, project)
}

func TestCheckWarnsOfAnonymousAccess(t *testing.T) {
	s := newSite(t, jirasim.Options{DataCenter: true})
	s.want("problems", s.problems(), "")
	s.gate.Inject(func(r *http.Request) sandbox.Fault {
		if r.Header.Get("Authorization") == "" {
			r.Header.Set("Authorization", "Bearer "+sandbox.Token(engineer))
		}
		return nil
	})
	s.wantText(s.problems(), "warning [into] SEC can be read without logging in")
}

func TestCommentsAreInternalOnServiceDesks(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		ticket := s.create(draft(1))
		var sent strings.Builder
		s.fail("POST", "/comment", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			r.Body = io.NopCloser(io.TeeReader(r.Body, &sent))
			next.ServeHTTP(w, r)
		})
		_, err := s.Comment(s.Context(), s.ref(ticket), prose("Hello"), "findingsync/1 c=1")
		s.must(err)
		s.wantText(sent.String(), `{"key":"sd.public.comment","value":{"internal":true}}`)
	})
}

func TestConfigIsCheckedOffline(t *testing.T) {
	s := &site{T: t}
	keys := func(found []trackers.Problem) (keys []string) {
		for _, problem := range found {
			keys = append(keys, problem.Key)
		}
		return keys
	}
	s.want("settings", keys((&settings{User: "a:b", CloudID: "../x", GatewayURL: "127.0.0.1"}).Validate()), "[token user cloud_id gateway_url]")
	s.want("options", keys((&options{Parent: "SEC", Fields: map[string]any{"Security": "x"}, Workflow: workflow{
		Done: map[string]any{}, Reopened: "{{.X}}", RetestOn: []string{"QA"}, AcceptRiskOn: []string{"qa"},
	}}).Validate()), "[parent fields.Security workflow.done workflow.accept_risk_on workflow]")
	s.want("good options", (&options{Parent: "{{.Epic}}", Workflow: workflow{Done: []any{"Review", uint64(10002)}}}).Validate(), "[]")
	for into, want := range map[string]string{" sec ": "SEC", "a/b": "", `A" OR`: "", "": ""} {
		got, _ := Adapter().Place(into)
		s.want("Place of "+into, got, want)
	}
}

func TestLocate(t *testing.T) {
	s := newSite(t, jirasim.Options{DataCenter: true, ContextPath: "/jira"})
	const root = "http://" + siteHost
	for text, want := range map[string]string{
		" sec-7 ": "SEC-7", root + "/jira/browse/SEC-7/?focusedId=1#c": "SEC-7", root + "/jira/board/1?selectedIssue=SEC-8": "SEC-8",
		root + "/other/browse/SEC-7": "", "http://" + gatewayHost + "/jira/browse/SEC-7": "", "SEC-0": "", "acme/shop#7": "",
	} {
		ref, _ := s.traits.Locate(text)
		s.want(text, ref.Key, want)
	}
}

func TestPriorityFollowsSeverityInAnyScheme(t *testing.T) {
	for scheme, want := range map[string]string{
		"Blocker Critical Major Minor Trivial": "Blocker Critical Major Minor Trivial",
		"P1 P2 P3":                             "P1 P2 P2 P3 P3",
		"Low Medium High Critical Lowest":      "Critical High Medium Low Lowest",
	} {
		var allowed []named
		var got []string
		for name := range strings.FieldsSeq(scheme) {
			allowed = append(allowed, named{ID: strings.Repeat("1", len(allowed)+1), Name: name})
		}
		for severity := range strings.FieldsSeq("critical high medium low info unknown") {
			if priority, ok := priorityFor(severity, allowed); ok {
				got = append(got, priority.Name)
			}
		}
		(&site{T: t}).want(scheme, strings.Join(got, " "), want)
	}
}
