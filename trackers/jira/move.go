package jira

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

// move is a transition with its screen filled in.
type move struct {
	transition
	fields  object
	outcome standing
	// problems has what keeps it from being taken and, as warnings, the values left out.
	problems problems
}

func (m *move) request() object {
	body := object{"transition": byID(m.ID)}
	if len(m.fields) > 0 {
		body["fields"] = m.fields
	}
	return body
}

func (m *move) explain(err error) error {
	r, ok := errors.AsType[*rejection](err)
	if !ok || r.status != http.StatusBadRequest {
		return err
	}
	detail, remedy := "Jira refused the transition "+quote(m.Name), "look at its conditions and validators, or name another status under workflow"
	if len(r.fields) > 0 {
		detail, remedy = detail+" over "+m.Fields.title(r.fields[0]), m.Fields.example("workflow.fields", r.fields[0])
	}
	return refusal(r.failure.Op, detail, remedy)
}

// choose returns the best transition towards a state.
func (s *session) choose(found *issue, w *workflow, goal trackers.State) (*move, *trackers.Problem) {
	path, status := w.path(goal), found.Fields.Status
	var best *move
	var bestRank []int
	for _, t := range found.Transitions {
		m := s.prepare(t, w, goal)
		hop := position(path.names, t.To)
		if len(path.names) > 0 && hop <= position(path.names, status) || len(path.names) == 0 && !m.suits(goal) {
			continue
		}
		rank := []int{yes(m.problems.blocking() == nil), hop, yes(m.outcome.state == readsAs(goal)), -preference(t.To, goal), yes(t.To.StatusCategory.Key == "new")}
		if best == nil || slices.Compare(rank, bestRank) > 0 {
			best, bestRank = m, rank
		}
	}
	if best != nil {
		return best, best.problems.blocking()
	}
	if len(found.Transitions) == 0 {
		return nil, &trackers.Problem{
			Key: path.key, What: "Jira offers the account no transition from " + quote(status.label()),
			Remedy: "give it Transition Issues, and look at the workflow's conditions",
		}
	}
	var offered []string
	for _, t := range found.Transitions {
		offered = append(offered, quote(t.Name)+" to "+quote(t.To.label()))
	}
	return nil, &trackers.Problem{
		Key: path.key, What: "no transition from " + quote(status.label()) + " fits; available: " + strings.Join(offered, ", "),
		Remedy: "set " + path.key + " to the status to reach, or to the list of statuses that leads there",
	}
}

// suits reports whether a move may be taken without being configured. One that
// would record a decision or ask for a retest never is.
func (m *move) suits(goal trackers.State) bool {
	switch goal {
	case trackers.Open:
		return m.outcome.kind == ""
	case trackers.Done:
		return m.outcome.kind == trackers.ClosedFixed
	}
	return (m.outcome.kind == trackers.ClosedNotPlanned || m.outcome.kind == trackers.ClosedFixed) && !m.To.among(decisionNames)
}

// usualNames are the statuses and resolutions to use for a state, the best first.
func usualNames(goal trackers.State) []string {
	switch goal {
	case trackers.Open:
		return []string{"Reopened", "To Do", "Open", "Backlog"}
	case trackers.Done:
		return []string{"Fixed", "Done", "Closed", "Resolved"}
	case trackers.Duplicate:
		return append([]string{"Duplicate"}, notPlannedNames...)
	}
	return notPlannedNames
}

func preference(n named, goal trackers.State) int {
	names := usualNames(goal)
	if at := position(names, n); at >= 0 {
		return at
	}
	return len(names)
}

func yes(b bool) int {
	if b {
		return 1
	}
	return 0
}

// prepare fills in a transition's screen, from those of the route's fields that are on it.
func (s *session) prepare(t transition, w *workflow, goal trackers.State) *move {
	m := &move{transition: t, fields: object{}}
	where := " on the transition " + quote(t.Name)
	var configured string
	var resolution named
	for _, name := range slices.Sorted(maps.Keys(w.Fields)) {
		for _, id := range t.Fields.find(name) {
			f := t.Fields[id]
			value, err := s.convert(f, w.Fields[name])
			switch {
			case err != nil:
				m.problems.put(trackers.Problem{
					Key: "workflow.fields." + name, What: t.Fields.title(id) + where + " " + err.Error(),
					Remedy: "correct workflow.fields." + name + f.choices(), Warning: !f.needed() || id == resolutions,
				})
			case id == resolutions:
				configured, _ = scalar(w.Fields[name])
			default:
				m.fields[id] = value
			}
		}
	}
	if f, ok := t.Fields[resolutions]; ok && len(f.AllowedValues) > 0 && (t.To.closed() || f.needed()) {
		resolution = chooseResolution(t.To, f.AllowedValues, configured, w, goal)
		m.fields[resolutions] = byID(resolution.ID)
	} else if configured != "" && t.To.closed() {
		m.fields[resolutions] = object{"name": configured}
	}
	for _, id := range t.Fields.ids() {
		// Jira lists these as required although the ticket has them already.
		if t.Fields[id].needed() && m.fields[id] == nil && id != "summary" && id != "issuetype" && id != "reporter" {
			m.problems.add("workflow.fields", t.Fields.title(id)+" is required"+where, t.Fields.example("workflow.fields", id))
		}
	}
	m.outcome = w.mean(spelling{named: t.To}, spelling{named: resolution})
	return m
}

// chooseResolution takes one that means what the close does, and among those the configured one.
func chooseResolution(status named, allowed []named, configured string, w *workflow, goal trackers.State) named {
	rank := func(n named) []int {
		alone := named{StatusCategory: status.StatusCategory} // without its name, so that only the resolution decides
		meaning := w.mean(spelling{named: alone}, spelling{named: n})
		plainClose := meaning.kind == trackers.ClosedFixed || meaning.kind == trackers.ClosedNotPlanned
		return []int{yes(plainClose), yes(meaning.state == readsAs(goal)), yes(n.among([]string{configured})), yes(!n.among(decisionNames)), -preference(n, goal)}
	}
	return slices.MaxFunc(allowed, func(a, b named) int { return slices.Compare(rank(a), rank(b)) })
}
