package jira

import (
	"net/http"
	"strconv"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/trackers"
)

const engineer, approver = sandbox.Engineer, sandbox.Approver

func TestTransitionNameIsTranslatedOrDiffersFromItsStatus(t *testing.T) {
	eachDialect(t, jirasim.Options{German: true}, func(s *site) {
		s.opts.IssueType = "task"
		s.opts.Workflow = workflow{Done: "DONE", Reopened: "to do", RetestOn: []string{"ready for retest"}}
		ticket := s.create(draft(1))
		s.must(s.setState(ticket, trackers.Done))
		s.want("closure", s.sim.Ticket(ticket.Key).Closed, sandbox.Fixed)
		s.must(s.setState(ticket, trackers.Open))
		s.sim.Transition(engineer, ticket.Key, "Ready for Retest", "")
		s.wantHistory(ticket, trackers.Ready, "closed_fixed secbot", "reopened secbot", "ready engineer")
	})
}

func TestEmptyTransitionList(t *testing.T) {
	project := jirasim.Standard("SEC")
	project.Denied = []string{"TRANSITION_ISSUES"}
	eachDialect(t, jirasim.Options{}, func(s *site) {
		s.wantError(s.setState(s.create(draft(1)), trackers.Done), trackers.Refused, "Transition Issues")
		s.wantText(s.problems(), "error [] the account lacks the permission Transition Issues")
	}, project)
}

func TestDoneTicketWhoseResolutionChangesLater(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		s.opts.Workflow.FalsePositiveOn = []string{"false positive"}
		ticket := s.create(draft(1))
		s.sim.Transition(engineer, ticket.Key, "Done", "")
		s.sim.SetResolution(approver, ticket.Key, "Done")
		s.wantHistory(ticket, trackers.Done, "closed_fixed engineer")
		s.sim.SetResolution(engineer, ticket.Key, "Won't Do")
		s.sim.SetResolution(engineer, ticket.Key, "Duplicate")
		s.sim.SetResolution(approver, ticket.Key, "False Positive")
		s.restart()
		s.wantHistory(ticket, trackers.NotPlanned, "closed_fixed engineer", "closed_not_planned engineer", "false_positive approver")
	})
}

func TestDecisionBelongsToWhoMadeIt(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		s.opts.Workflow = workflow{AcceptRiskOn: []string{"Risk Accepted"}, FalsePositiveOn: []string{"False Positive"}}
		accepted, early, leftover := s.create(draft(1)), s.create(draft(2)), s.create(draft(3))
		s.sim.Transition(approver, accepted.Key, "Risk Accepted", "Done")
		s.wantHistory(accepted, trackers.NotPlanned, "accept_risk approver")

		s.sim.SetResolution(engineer, early.Key, "False Positive")
		s.wantHistory(early, trackers.Open)
		s.sim.Transition(approver, early.Key, "Done", "False Positive")
		s.wantHistory(early, trackers.NotPlanned, "false_positive engineer")

		s.sim.Transition(approver, leftover.Key, "Done", "False Positive")
		s.sim.Transition(engineer, leftover.Key, "To Do", "False Positive")
		s.sim.Transition(engineer, leftover.Key, "Done", "False Positive")
		s.wantHistory(leftover, trackers.NotPlanned, "false_positive approver", "reopened engineer", "closed_not_planned engineer")
	})
}

func TestRetestStatusIsReadyInAnyCategory(t *testing.T) {
	resolved := jirasim.Standard("SEC")
	resolved.Statuses[2].Category = "done"
	for _, project := range []jirasim.Project{jirasim.Standard("SEC"), resolved} {
		eachDialect(t, jirasim.Options{}, func(s *site) {
			s.opts.Workflow.RetestOn = []string{"Ready for Retest"}
			ticket := s.create(draft(1))
			for _, verdict := range []trackers.State{trackers.Open, trackers.Done} {
				s.sim.Transition(engineer, ticket.Key, "Ready for Retest", "")
				s.want("state", s.get(ticket).State, trackers.Ready)
				s.must(s.setState(ticket, verdict))
			}
			s.wantHistory(ticket, trackers.Done, "ready engineer", "reopened secbot", "ready engineer", "closed_fixed secbot")
		}, project)
	}
}

func TestMultiHopPathOnlyWhereConfigured(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		ticket := s.create(draft(1))
		s.wantError(s.setState(ticket, trackers.Done), trackers.Refused, `available: "Start work" to "In Progress"`, "workflow.done")
		s.wantText(s.problems(), "error [workflow.done]")

		s.opts.Workflow.Done = []any{"in progress", "In Review", "Done"}
		sent := 0
		s.fail("POST", "/transitions", func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			next.ServeHTTP(w, r)
			if sent == 0 {
				sent++
				panic(http.ErrAbortHandler)
			}
		})
		s.wantError(s.setState(ticket, trackers.Done), trackers.Unknown)
		s.must(s.setState(ticket, trackers.Done))
		s.must(s.setState(ticket, trackers.Open))
		s.wantHistory(ticket, trackers.Open, "closed_fixed secbot", "reopened secbot")
	}, jirasim.MultiHop("SEC"))
}

func TestConflict409IsReReadBeforeAnyRetry(t *testing.T) {
	eachDialect(t, jirasim.Options{TransitionConflicts: 1}, func(s *site) {
		ticket := s.create(draft(1))
		s.must(s.setState(ticket, trackers.Done))
		s.fail("POST", "/transitions", func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
			s.sim.Reopen(engineer, ticket.Key)
			w.WriteHeader(http.StatusConflict)
		})
		s.gate.Take()
		s.must(s.setState(ticket, trackers.Open))
		s.must(s.setState(ticket, trackers.Open))
		s.want("writes", s.gate.Take().Writes, 1)
		s.wantHistory(ticket, trackers.Open, "closed_fixed secbot", "reopened engineer")
	})
}

func TestTransitionScreensGetOnlyTheirOwnFields(t *testing.T) {
	project := jirasim.CompanyManaged("SEC")
	project.Fields[0].Required = false
	closing := &project.Transitions[3]
	closing.Screen, closing.Required = []string{"resolution", "customfield_10310"}, []string{"resolution", "customfield_10310"}
	eachDialect(t, jirasim.Options{}, func(s *site) {
		ticket := s.create(draft(1))
		const remedy = "add `workflow: {fields: {\"Team\": \"Payments\"}}` to the route (allowed: \"Payments\", \"Platform\", \"Storefront\")"
		s.wantText(s.problems(), "error [workflow.fields]", remedy)
		s.wantError(s.setState(ticket, trackers.Done), trackers.Refused, remedy)

		s.opts.Workflow.Fields = map[string]any{"team": "platform", "resolution": "Cannot Reproduce"}
		s.want("problems", s.problems(), "")
		for _, step := range [][2]string{{"done", "Done"}, {"not_planned", "Cannot Reproduce"}} {
			s.must(s.setState(ticket, trackers.State(step[0])))
			s.want("resolution", s.sim.Fields(ticket.Key)["resolution"].(object)["name"], step[1])
			s.must(s.setState(ticket, trackers.Open))
		}
	}, project)
}

func TestLongChangelogIsWhole(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		ticket := s.create(draft(1))
		for i := range 130 {
			s.sim.AddLabel(engineer, ticket.Key, "l"+strconv.Itoa(i))
		}
		results, err := s.Get(s.Context(), []trackers.Ref{s.ref(ticket), s.ref(ticket)})
		s.must(err)
		for _, events := range [][]trackers.Event{results[0].Ticket.Events, s.get(ticket).Events} {
			s.want("events", []any{len(events), events[0].Text}, []any{130, "l0"})
		}
	})
}
