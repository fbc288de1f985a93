package azure

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// Check implements [trackers.Tracker].
func (t *tracker) Check(ctx context.Context, probe trackers.Probe) (trackers.Report, error) {
	if probe.Destination == nil {
		if err := t.identify(ctx); err != nil {
			return trackers.Report{}, err
		}
		return trackers.Report{Account: t.signedIn.account}, nil
	}
	if err := t.begin(ctx); err != nil {
		return trackers.Report{}, err
	}
	report := trackers.Report{Account: t.signedIn.account}
	p, err := t.catalog.readProject(ctx, trackers.Place{ID: probe.Destination.ID, Name: probe.Destination.Name})
	if err != nil {
		report.Problems, err = asProblem("into", err)
		return report, err
	}
	report.Place, report.Exposure = p.place(), exposure(p.Visibility)
	if p.State != "" && p.State != "wellFormed" {
		report.Problems = []trackers.Problem{{Key: "into", What: p.Name + " is being created or deleted", Remedy: "wait for it, or choose another project"}}
	} else if probe.Deep {
		report.Problems, err = t.deepCheck(ctx, p, probe)
	}
	return report, err
}

// exposure takes a visibility that it does not know for one that everybody in the organisation has.
func exposure(visibility string) string {
	switch visibility {
	case "private":
		return ""
	case "public":
		return "public"
	}
	return "internal"
}

// asProblem turns the refusal of one request into a problem, and leaves any other error as it is.
func asProblem(key string, err error) ([]trackers.Problem, error) {
	e, ok := errors.AsType[*trackers.Error](err)
	if !ok || !rest.IsDeclined(err) {
		return nil, err
	}
	if r, ok := errors.AsType[*refusal](err); ok && r.code == codeBadNode {
		key = "area"
	} else if rest.HasStatus(err, http.StatusUnauthorized) {
		key = "token"
	}
	return []trackers.Problem{{Key: key, What: e.Op + ": " + e.Detail, Remedy: e.Remedy}}, nil
}

// deepCheck has the service try its rules on each sample, which shows a missing scope, permission, area or required field.
func (t *tracker) deepCheck(ctx context.Context, p project, probe trackers.Probe) (problems []trackers.Problem, err error) {
	add := func(found ...trackers.Problem) {
		for _, problem := range found {
			if !slices.Contains(problems, problem) {
				problems = append(problems, problem)
			}
		}
	}
	clear(t.catalog.types)
	samples := probe.Sample
	if len(samples) == 0 {
		samples = []trackers.Draft{{}}
	}
	for _, draft := range samples {
		opts := optionsOf(draft.Options, probe.Destination.Options)
		if rest.IsTemplate(opts.WorkItemType) {
			continue
		}
		kind, err := t.catalog.typeToFile(ctx, p, opts.WorkItemType)
		key := "work_item_type"
		if err == nil {
			add(workflowProblems(kind)...)
			c, unfilled := withoutTemplates(p, draft, opts)
			_, err = t.create(ctx, &c, true)
			add(c.leftOut...)
			if key = "into"; slices.ContainsFunc(unfilled, func(name string) bool { return kind.has(name) && refusesField(err, kind.field(name)) }) {
				continue // A required field, which only a finding can fill in.
			}
		}
		found, err := asProblem(key, err)
		if err != nil {
			return problems, err
		}
		add(found...)
	}
	for _, address := range probe.Approvers {
		found, err := t.checkApprover(ctx, p, address, optionsOf(samples[0].Options, probe.Destination.Options))
		if err != nil {
			return problems, err
		}
		add(found...)
	}
	return problems, nil
}

// checkApprover looks a person up as findMentioned does, in a dry run that assigns a work item to them.
func (t *tracker) checkApprover(ctx context.Context, p project, address string, opts options) ([]trackers.Problem, error) {
	if rest.IsTemplate(opts.WorkItemType) {
		opts.WorkItemType = ""
	}
	c, _ := withoutTemplates(p, trackers.Draft{Assignee: address}, opts)
	tried, err := t.create(ctx, &c, true)
	problem := trackers.Problem{Key: "approvers", Warning: true, Remedy: remedies["assignee"]}
	switch login := tried.Fields.Assignee.Login; {
	case err != nil && !rest.IsDeclined(err):
		return nil, err
	case slices.ContainsFunc(c.leftOut, func(left trackers.Problem) bool { return left.Key == "assignee" }):
		problem.What = fmt.Sprintf("%q is unknown in %s", address, p.Name)
	case err != nil || login == "":
		problem.What = fmt.Sprintf("%q could not be verified, since no trial work item could be assigned in %s", address, p.Name)
		problem.Remedy = "compare it with the person's sign-in address"
	case strings.EqualFold(login, address):
		return nil, nil
	default: // The field also takes a display name, which no comment's author is known by.
		problem.What, problem.Remedy = fmt.Sprintf("%q is no sign-in address", address), "write "+login
	}
	return []trackers.Problem{problem}, nil
}

// withoutTemplates returns a creation without the values that are templates, and the names of the fields among those.
func withoutTemplates(p project, draft trackers.Draft, opts options) (c creation, unfilled []string) {
	draft.Title, draft.Marker = "findingsync check", "findingsync/1 check"
	draft.Labels = slices.DeleteFunc(slices.Clone(draft.Labels), func(label string) bool { return rest.IsTemplate(label) })
	for _, value := range []*string{&draft.Assignee, &draft.Priority, &opts.Area, &opts.Iteration} {
		if rest.IsTemplate(*value) {
			*value = ""
		}
	}
	opts.Fields = maps.Clone(opts.Fields)
	for name, value := range opts.Fields {
		if rest.IsTemplate(value) {
			unfilled = append(unfilled, name)
			delete(opts.Fields, name)
		}
	}
	return creation{project: p, draft: draft, opts: opts}, unfilled
}

// workflowProblems finds the states from which a work item could not be closed or reopened.
func workflowProblems(kind *itemType) (problems []trackers.Problem) {
	for _, s := range kind.States {
		verb, wanted := "close", inCategory(completed)
		if !s.Category.isOpen() {
			verb, wanted = "reopen", category.isOpen
		}
		if kind.firstStep(s.Name, wanted, nil) == "" {
			problems = append(problems, trackers.Problem{
				Key: "work_item_type", Warning: true, What: fmt.Sprintf("the workflow of %s has no way to %s a work item from %s", kind.Name, verb, s.Name),
				Remedy: "add such a transition to the process, or choose another type",
			})
		}
	}
	return problems
}
