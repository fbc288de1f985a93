package jira

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/trackers"
)

func (s *site) comments(ticket trackers.Ticket) (texts []string) {
	for _, comment := range s.sim.Ticket(ticket.Key).Comments {
		texts = append(texts, comment.Body)
	}
	return texts
}

func TestTransitionCarriesACommentOnlyWhereOneIsDemanded(t *testing.T) {
	for _, opt := range []jirasim.Options{{}, {CommentErrorInMessages: true, German: true}, {CommentOnScreen: true}} {
		eachDialect(t, opt, func(s *site) {
			ticket := s.create(draft(1))
			s.must(s.setState(ticket, trackers.Done))
			s.sim.Set(func(o *jirasim.Options) { o.TransitionsNeedComment = true })
			s.want("problems", s.problems(), "")
			s.must(s.setState(ticket, trackers.Open))
			s.opts.Workflow.Fields = map[string]any{"Comment": "Approved under SEC-POLICY"}
			s.want("problems", s.problems(), "")
			s.must(s.setState(ticket, trackers.Done))
			s.want("comments", s.comments(ticket), []string{"Reopened by findingsync.", "Approved under SEC-POLICY"})
		})
	}
}

func TestEachStepOfAPathGetsItsComment(t *testing.T) {
	eachDialect(t, jirasim.Options{TransitionsNeedComment: true, CommentErrorInMessages: true}, func(s *site) {
		s.opts.Workflow.Done = []any{"In Progress", "In Review", "Done"}
		ticket := s.create(draft(1))
		s.must(s.setState(ticket, trackers.Done))
		s.want("comments", len(s.comments(ticket)), 3)
	}, jirasim.MultiHop("SEC"))
}

func TestDemandedCommentNeedsItsPermission(t *testing.T) {
	project := jirasim.Standard("SEC")
	project.Denied = []string{"ADD_COMMENTS"}
	eachDialect(t, jirasim.Options{TransitionsNeedComment: true}, func(s *site) {
		ticket := s.create(draft(1))
		s.wantError(s.setState(ticket, trackers.Done), trackers.Refused, "give the account Add Comments")
		s.sim.SetProject("SEC", func(p *jirasim.Project) { p.Denied = nil })
		s.must(s.setState(ticket, trackers.Done))
	}, project)
}

// closeScreenProject has required fields of several types on the screens for closing and reopening.
func closeScreenProject() jirasim.Project {
	project := jirasim.CompanyManaged("SEC")
	project.Fields[0].Required = false
	project.Fields = append(project.Fields, jirasim.Field{ID: "customfield_1", Name: "Account", Type: jirasim.AppSelect, Options: []string{"Upkeep", "Security"}})
	for _, t := range []*jirasim.Transition{&project.Transitions[3], &project.Transitions[4]} {
		t.Required = []string{"customfield_10310", "customfield_1", "fixVersions", "summary"}
		t.Screen = append(append(t.Screen, t.Required...), "customfield_10311")
	}
	return project
}

func TestTransitionKeepsWhatTheTicketHas(t *testing.T) {
	for _, opt := range []jirasim.Options{{}, {ResendRequired: true}, {ResendRequired: true, TransitionsNeedComment: true, CommentErrorInMessages: true}} {
		eachDialect(t, opt, func(s *site) {
			filled := s.create(draft(1))
			for id, value := range map[string]string{"customfield_10310": `{"value":"Platform"}`, "customfield_1": `9`, "fixVersions": `[{"name":"2.0"}]`, "customfield_10311": `"theirs"`} {
				s.sim.SetField(engineer, filled.Key, id, value)
			}
			s.want("problems", s.problems(), "")
			s.must(s.setState(filled, trackers.Done))

			empty := s.create(draft(2))
			s.wantError(s.setState(empty, trackers.Done), trackers.Refused, "add `workflow: {fields: {\"Account\": \"Upkeep\"}}`")
			s.opts.Workflow.Fields = map[string]any{"Account": "Upkeep", "Team": "Payments", "fixVersions": "1.0", "Finding ID": "ours"}
			s.must(s.setState(empty, trackers.Done))
			s.must(s.setState(filled, trackers.Open))
			for key, want := range map[string][]string{filled.Key: {`"Platform"`, `"Security"`, `"2.0"`, `"theirs"`}, empty.Key: {`"Payments"`, `"Upkeep"`, `"1.0"`, `"ours"`}} {
				stored, _ := json.Marshal(s.sim.Fields(key))
				s.wantText(string(stored), want...)
			}
		}, closeScreenProject())
	}
}

func TestCheckCountsOnTheFieldsThatTheRouteFilesWith(t *testing.T) {
	s := newSite(t, jirasim.Options{}, closeScreenProject())
	s.sim.File(engineer, "SEC", "Theirs, with no values", "")
	s.wantText(s.problems(), "error [workflow.fields]")
	s.opts.Fields = map[string]any{"Account": "Upkeep", "Team": "Payments", "fixVersions": "1.0"}
	s.want("problems", s.problems(), "")
	s.must(s.setState(s.create(draft(1)), trackers.Done))
}

func TestRefusedValueOfAPersonIsNotToBeOverwritten(t *testing.T) {
	project := closeScreenProject()
	project.Transitions[3].Required = []string{"customfield_10310"}
	s := newSite(t, jirasim.Options{ResendRequired: true}, project)
	ticket := s.create(draft(1))
	s.sim.SetField(engineer, ticket.Key, "customfield_10310", `{"value":"Storefront"}`)
	s.sim.SetProject("SEC", func(p *jirasim.Project) { p.Fields[0].Options = []string{"Payments"} })
	failure := s.wantError(s.setState(ticket, trackers.Done), trackers.Refused, `correct "Team" (customfield_10310) on the ticket`)
	s.want("a remedy in the config", strings.Contains(failure.Remedy, "workflow"), false)
	s.sim.SetField(engineer, ticket.Key, "customfield_10310", `{"value":"Payments"}`)
	s.must(s.setState(ticket, trackers.Done))
}

func TestReopeningThatRequiresAResolutionKeepsIt(t *testing.T) {
	project := jirasim.Standard("SEC")
	project.Transitions[4].Screen, project.Transitions[4].Required = []string{"resolution"}, []string{"resolution"}
	s := newSite(t, jirasim.Options{}, project)
	ticket := s.create(draft(1))
	s.sim.Close(engineer, ticket.Key, sandbox.Duplicate)
	s.must(s.setState(ticket, trackers.Open))
	s.want("resolution", s.sim.Fields(ticket.Key)["resolution"].(object)["name"], "Duplicate")
}

func TestEditOfTheMarkerAlone(t *testing.T) {
	eachDialect(t, jirasim.Options{EditNeedsFields: true}, func(s *site) {
		d := draft(1)
		ticket := s.create(d)
		s.sim.AppendBody(engineer, ticket.Key, "A note")
		d.Marker += " r=2"
		_, err := s.Edit(s.Context(), s.ref(ticket), trackers.Edit{Content: d.Content, Fields: []trackers.Field{trackers.Title}})
		s.must(err)
		stored, _ := json.Marshal(s.sim.Fields(ticket.Key)["properties"])
		s.wantText(string(stored), " r=2")
	})
}
