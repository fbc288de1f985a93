package jira

import (
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

// workflow checks the statuses and resolutions that the route names, and then the transitions.
func (in *inspection) workflow() error {
	w := &in.opts.Workflow
	known, err := in.projectStatuses()
	if err != nil {
		return err
	}
	outcomes, err := in.catalogue(resolutions)
	if err != nil {
		return err
	}
	for _, list := range w.meanings() {
		for _, name := range list.names {
			if _, ok := pick(slices.Concat(known, outcomes), name); !ok {
				in.problems.add(list.key, quote(name)+" is no status or resolution in "+in.place.Name,
					"use one of the statuses "+quoteAll(known)+", or of the resolutions "+quoteAll(outcomes))
			}
		}
	}
	for _, goal := range goals {
		path := w.path(goal)
		for i, name := range path.names {
			status, ok := pick(known, name)
			state := w.interpret(knownNames{named: status}, knownNames{}).state
			switch {
			case !ok:
				in.problems.add(path.key, quote(name)+" is no status in "+in.place.Name, "use one of "+quoteAll(known))
			case i == len(path.names)-1 && (state == trackers.Ready || (state == trackers.Open) != (goal == trackers.Open)):
				fitting := slices.DeleteFunc(slices.Clone(known), func(n named) bool { return n.closed() == (goal == trackers.Open) || n.among(w.RetestOn) })
				in.problems.add(path.key, fmt.Sprintf("a ticket in %s counts as %s", quote(name), state), "end with one of "+quoteAll(fitting))
			}
		}
	}
	return in.transitions()
}

// projectStatuses returns the statuses of the route's issue type, or of every type if that is not known.
func (in *inspection) projectStatuses() ([]named, error) {
	var types []struct {
		ID       string
		Statuses []named
	}
	if err := in.get("read the statuses of "+in.place.Name, "project/"+url.PathEscape(in.place.ID)+"/statuses", &types); err != nil {
		return nil, err
	}
	var all []named
	for _, t := range types {
		if in.issueType.ID == "" || t.ID == in.issueType.ID {
			all = append(all, t.Statuses...)
		}
	}
	return all, nil
}

// transitions checks that an open ticket could be closed and a closed one reopened, and changes
// neither. It needs sample tickets because only an administrator can read the workflow itself.
func (in *inspection) transitions() error {
	w := &in.opts.Workflow
	for _, closed := range []bool{false, true} {
		found, err := in.sampleTicket(closed)
		if err != nil {
			return err
		}
		if found == nil {
			if !closed && (len(w.Fields) > 0 || w.Done != nil || w.NotPlanned != nil) {
				in.problems.warn("workflow", in.place.Name+" has no open ticket to try the transitions on", "run check again once it has one")
			}
			continue
		}
		for _, id := range in.filed { // The sample may be someone else's ticket, without the values that ours have.
			found.screenValues[id] = true
		}
		for _, goal := range goals {
			if (goal == trackers.Open) != closed {
				continue
			}
			next, problem := chooseTransition(in.session, found, w, goal)
			if problem != nil {
				in.problems.put(*problem)
				continue
			}
			in.problems.put(next.problems...)
			if goal == trackers.NotPlanned && w.NotPlanned == nil && next.outcome.state == trackers.Done {
				in.problems.warn("workflow.not_planned", "an accepted risk or a false positive would be closed as "+quote(next.To.label())+", like a fix",
					"if "+in.place.Name+" has a status for that, name it in workflow.not_planned and in workflow.not_planned_on")
			}
		}
		if !closed && w.Done == nil && w.NotPlanned == nil {
			in.unusedFields(found)
		}
	}
	return nil
}

func (in *inspection) unusedFields(found *issue) {
	for _, name := range slices.Sorted(maps.Keys(in.opts.Workflow.Fields)) {
		if !strings.EqualFold(name, commentField) && !slices.ContainsFunc(found.Transitions, func(t transition) bool { return len(t.Fields.find(name)) > 0 }) {
			in.problems.warn("workflow.fields."+name, quote(name)+" is on no transition's screen from "+quote(found.Fields.Status.label()),
				"check its spelling, unless it is meant for reopening")
		}
	}
}

// sampleTicket returns a recent open or closed ticket with its transitions, or nil. It prefers one not yet started.
func (in *inspection) sampleTicket(closed bool) (*issue, error) {
	jql := "project = " + projectTerm(in.place)
	if numeric.MatchString(in.issueType.ID) {
		jql += " AND issuetype = " + in.issueType.ID
	}
	path := "search"
	if in.cloud {
		path = "search/jql"
	}
	var page searchPage
	if _, err := in.query("look for a ticket in "+in.place.Name, path,
		object{"jql": jql + " ORDER BY created DESC", "fields": []string{statuses}, "maxResults": pageSize}, &page); err != nil {
		return nil, err
	}
	categories := []string{"new", "indeterminate"}
	if closed {
		categories = []string{"done"}
	}
	for _, category := range categories {
		if i := slices.IndexFunc(page.Issues, func(found issue) bool { return found.Fields.Status.StatusCategory.Key == category }); i >= 0 {
			found := &page.Issues[i]
			return found, loadTransitions(in.session, found, &in.opts.Workflow)
		}
	}
	return nil, nil
}
