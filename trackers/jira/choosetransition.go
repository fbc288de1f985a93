package jira

import (
	"errors"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// filledTransition is a transition with its screen filled in.
type filledTransition struct {
	transition
	fields object
	// kept has the ticket's own values of required fields. Jira keeps those unless others are sent.
	kept    object
	outcome statusMeaning
	// problems has an error for whatever prevents the transition, and a warning for each value left out.
	problems problems
}

func (filled *filledTransition) request(s *session, wanted demands, comment string) object {
	body, fields := object{"transition": byID(filled.ID)}, maps.Clone(filled.fields)
	if wanted.resend {
		maps.Copy(fields, filled.kept)
	}
	if len(fields) > 0 {
		body["fields"] = fields
	}
	if wanted.comment || filled.Fields[commentField].Required {
		body["update"] = object{commentField: []object{{"add": object{"body": s.plainText(comment), "properties": internalComment}}}}
	}
	return body
}

func (filled *filledTransition) explain(err error) error {
	r, ok := errors.AsType[*rejection](err)
	if !ok || r.status != http.StatusBadRequest || r.failure.Intercepted {
		return err
	}
	detail, remedy := "Jira refused the transition "+quote(filled.Name), "look at its conditions and validators, and set what they ask for under workflow.fields, or name another status under workflow"
	if len(r.fields) == 0 {
		return rest.Refusal(r.failure.Op, detail, remedy)
	}
	id := filled.Fields.idsOf(r.fields)[0]
	title := filled.Fields.title(id)
	switch _, onScreen := filled.Fields[id]; {
	case id == commentField:
		remedy = "give the account Add Comments, and the transition a screen: without one, Jira drops its comment"
	case filled.kept[id] != nil:
		remedy = "correct " + title + " on the ticket"
	case !onScreen:
		remedy = "fill in " + title + " on the ticket, since the transition's screen lacks it"
	case filled.fields[id] != nil:
		remedy = "set another value for it under workflow.fields" + filled.Fields[id].choices()
	default:
		remedy = filled.Fields.example("workflow.fields", id)
	}
	return rest.Refusal(r.failure.Op, detail+" over "+title, remedy)
}

// chooseTransition returns the best transition towards a state.
func chooseTransition(s *session, found *issue, w *workflow, goal trackers.State) (*filledTransition, *trackers.Problem) {
	path, status := w.path(goal), found.Fields.Status
	var best *filledTransition
	var bestRank []int
	for _, t := range found.Transitions {
		filled := prepareTransition(s, found, t, w, goal)
		step := position(path.names, t.To)
		if len(path.names) > 0 && step <= position(path.names, status) || len(path.names) == 0 && !filled.suits(goal) {
			continue
		}
		// In order of importance: nothing blocks the transition, it goes furthest along the route's
		// path, it reaches the goal, its status has a usual name, and that status is in the To Do category.
		rank := []int{oneIf(filled.problems.blocking() == nil), step, oneIf(filled.outcome.state == readsAs(goal)), -usualNameIndex(t.To, goal), oneIf(t.To.StatusCategory.Key == "new")}
		if best == nil || slices.Compare(rank, bestRank) > 0 {
			best, bestRank = filled, rank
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

// suits reports whether a transition that the route does not name may be used to
// reach goal. One that would record a decision or ask for a retest may not.
func (filled *filledTransition) suits(goal trackers.State) bool {
	switch goal {
	case trackers.Open:
		return filled.outcome.kind == ""
	case trackers.Done:
		return filled.outcome.kind == trackers.ClosedFixed
	}
	return (filled.outcome.kind == trackers.ClosedNotPlanned || filled.outcome.kind == trackers.ClosedFixed) && !filled.To.among(decisionNames)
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

func usualNameIndex(n named, goal trackers.State) int {
	names := usualNames(goal)
	if at := position(names, n); at >= 0 {
		return at
	}
	return len(names)
}

func oneIf(b bool) int {
	if b {
		return 1
	}
	return 0
}

// prepareTransition fills in a transition's screen, from those of the route's fields that are on it.
// Apart from the resolution, a value that the ticket has stays: a person may have entered it.
func prepareTransition(s *session, found *issue, t transition, w *workflow, goal trackers.State) *filledTransition {
	filled := &filledTransition{transition: t, fields: object{}, kept: object{}}
	where := " on the transition " + quote(t.Name)
	var configured string
	var resolution named
	for _, name := range slices.Sorted(maps.Keys(w.Fields)) {
		for _, id := range t.Fields.find(name) {
			f := t.Fields[id]
			value, err := s.convert(f, w.Fields[name])
			has := found.screenValues[id] != nil
			switch {
			case id == commentField:
			case err != nil:
				filled.problems.put(trackers.Problem{
					Key: "workflow.fields." + name, What: t.Fields.title(id) + where + " " + err.Error(),
					Remedy: "correct workflow.fields." + name + f.choices(), Warning: !f.needsValue() || has || id == resolutions,
				})
			case id == resolutions:
				configured, _ = scalar(w.Fields[name])
			case !has:
				filled.fields[id] = value
			}
		}
	}
	if f, ok := t.Fields[resolutions]; ok && len(f.AllowedValues) > 0 && (t.To.closed() || f.needsValue()) {
		resolution = chooseResolution(t.To, f.AllowedValues, configured, w, goal)
		if own, allowed := pick(f.AllowedValues, found.Fields.Resolution.value.ID); allowed && !t.To.closed() {
			resolution = own
		}
		filled.fields[resolutions] = resolution.reference("name")
	} else if configured != "" && t.To.closed() {
		filled.fields[resolutions] = object{"name": configured}
	}
	for _, id := range t.Fields.ids() {
		switch f := t.Fields[id]; {
		case !f.needsValue(), filled.fields[id] != nil, id == commentField:
		case found.screenValues[id] != nil:
			filled.kept[id] = f.sendable(found.screenValues[id])
		default:
			filled.problems.add("workflow.fields", t.Fields.title(id)+" is required"+where, t.Fields.example("workflow.fields", id))
		}
	}
	filled.outcome = w.interpret(knownNames{named: t.To}, knownNames{named: resolution})
	return filled
}

// chooseResolution picks a resolution that means the same as goal and, among those, the configured one.
func chooseResolution(status named, allowed []named, configured string, w *workflow, goal trackers.State) named {
	rank := func(n named) []int {
		unnamed := named{StatusCategory: status.StatusCategory} // without its name, so that only the resolution decides
		meaning := w.interpret(knownNames{named: unnamed}, knownNames{named: n})
		plainClose := meaning.kind == trackers.ClosedFixed || meaning.kind == trackers.ClosedNotPlanned
		return []int{oneIf(plainClose), oneIf(meaning.state == readsAs(goal)), oneIf(n.among([]string{configured})), oneIf(!n.among(decisionNames)), -usualNameIndex(n, goal)}
	}
	return slices.MaxFunc(allowed, func(a, b named) int { return slices.Compare(rank(a), rank(b)) })
}
