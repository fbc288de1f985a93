package jira

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// Check makes no request about a project whose id is known, unless the probe is deep:
// an id is never reused, and a Jira project has no public or private setting that could change.
func (t *tracker) Check(ctx context.Context, probe trackers.Probe) (trackers.Report, error) {
	if probe.Deep {
		t.credentialHash, t.screens = [len(t.credentialHash)]byte{}, screenCache{}
	}
	s, err := t.begin(ctx)
	if err == nil {
		err = s.identify()
	}
	if err != nil && probe.Deep {
		err = t.withCloudID(ctx, err)
	}
	if err != nil {
		return trackers.Report{}, err
	}
	report := trackers.Report{Account: s.account}
	if probe.Destination == nil {
		return report, nil
	}
	report.Place = trackers.Place{ID: probe.Destination.ID, Name: probe.Destination.Name}
	if report.Place.ID != "" && !probe.Deep {
		if key := s.memory.Recall("project/" + report.Place.ID); key != "" {
			report.Place.Name = key
		}
		return report, nil
	}
	found, err := s.findProject(report.Place)
	if err = s.orBadCredential(err); statusOf(err) == http.StatusNotFound {
		missing := noProject("", report.Place.Name)
		return trackers.Report{Account: s.account, Problems: []trackers.Problem{{Key: "into", What: missing.Detail, Remedy: missing.Remedy}}}, nil
	} else if err != nil {
		return trackers.Report{}, err
	}
	s.remember("project/"+found.ID, found.Name)
	report.Place = found
	if probe.Deep {
		in := &inspection{session: s, place: found, opts: optionsOf(probe.Destination.Options), sample: probe.Sample}
		if err := in.run(); err != nil {
			return trackers.Report{}, err
		}
		report.Problems = in.problems
	}
	return report, nil
}

// inspection is a deep check of one route.
type inspection struct {
	*session
	place     trackers.Place
	opts      *options
	sample    []trackers.Draft
	issueType named
	// filed has the ids of the fields that the route gives a new ticket.
	filed    []string
	problems problems
}

func (in *inspection) run() error {
	for _, step := range []func() error{in.writeScope, in.permissions, in.createScreen, in.parent, in.assignees, in.workflow, in.exposure} {
		err := in.orBadCredential(step())
		if failure, ok := errors.AsType[*trackers.Error](err); ok && failure.Kind == trackers.Refused && !failure.Credential {
			in.problems.put(trackers.Problem{Key: "into", What: failure.Op + ": " + failure.Detail, Remedy: failure.Remedy, Warning: statusOf(err) != 0})
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (in *inspection) permissions() error {
	anySample := func(has func(trackers.Draft) bool) bool { return slices.ContainsFunc(in.sample, has) }
	wanted := []struct {
		key, name      string
		used, optional bool
	}{
		{"BROWSE_PROJECTS", "Browse Projects", true, false},
		{"CREATE_ISSUES", "Create Issues", true, false},
		{"EDIT_ISSUES", "Edit Issues", true, false},
		{"ADD_COMMENTS", "Add Comments", true, false},
		{"TRANSITION_ISSUES", "Transition Issues", true, false},
		{"RESOLVE_ISSUES", "Resolve Issues", true, true},
		{"SET_ISSUE_SECURITY", "Set Issue Security", in.opts.SecurityLevel != "", false},
		{"ASSIGN_ISSUES", "Assign Issues", anySample(func(d trackers.Draft) bool { return d.Assignee != "" }), true},
		{"SCHEDULE_ISSUES", "Schedule Issues", anySample(func(d trackers.Draft) bool { return !d.Due.IsZero() }), true},
	}
	query := url.Values{"projectKey": {in.place.Name}}
	if in.cloud {
		var keys []string
		for _, permission := range wanted {
			keys = append(keys, permission.key)
		}
		query.Set("permissions", strings.Join(keys, ","))
	}
	var reply struct {
		Permissions map[string]struct{ HavePermission *bool }
	}
	if err := in.get("read the account's permissions", "mypermissions?"+query.Encode(), &reply); err != nil {
		return err
	}
	for _, permission := range wanted {
		if has := reply.Permissions[permission.key].HavePermission; has != nil && permission.used && !*has {
			in.problems.put(trackers.Problem{
				What:    fmt.Sprintf("the account lacks the permission %s (%s) in %s", permission.name, permission.key, in.place.Name),
				Remedy:  "grant it in the project's permission scheme, or give the account a role that has it",
				Warning: permission.optional,
			})
		}
	}
	return nil
}

func (in *inspection) createScreen() error {
	if rest.IsTemplate(in.opts.IssueType) {
		return nil
	}
	f, problem, err := in.form(in.place, in.opts.IssueType)
	if err != nil {
		return err
	}
	if problem != nil {
		in.problems.put(*problem)
		return nil
	}
	in.issueType = f.issueType
	sample := in.sample
	if len(sample) == 0 {
		sample = []trackers.Draft{{Content: trackers.Content{Severity: "high"}}}
	}
	for i := range sample {
		filled := fillFields(in.session, f, &sample[i], in.opts, true)
		in.problems.put(filled.problems...)
		in.filed = slices.AppendSeq(in.filed, maps.Keys(filled.keys))
	}
	return nil
}

func (in *inspection) parent() error {
	if in.opts.Parent == "" || rest.IsTemplate(in.opts.Parent) {
		return nil
	}
	err := in.get("read the parent", issuePath(strings.ToUpper(in.opts.Parent))+"?fields=status", nil)
	if statusOf(err) != http.StatusNotFound {
		return err
	}
	in.problems.put(trackers.Problem{
		Key: "parent", What: in.opts.Parent + " does not exist, or the account cannot see it",
		Remedy: "correct parent", Warning: !in.issueType.Subtask,
	})
	return nil
}

func (in *inspection) assignees() error {
	logins := map[string]bool{}
	for _, draft := range in.sample {
		if draft.Assignee != "" && !rest.IsTemplate(draft.Assignee) {
			logins[draft.Assignee] = true
		}
	}
	for _, login := range slices.Sorted(maps.Keys(logins)) {
		query, remedy := url.Values{"project": {in.place.Name}, "username": {login}}, "set assignee to the user name of someone with Assignable User"
		if in.cloud {
			query, remedy = url.Values{"project": {in.place.Name}, "accountId": {login}}, "set assignee to the account id of someone with Assignable User"
		}
		var users []user
		err := in.get("look up the assignee", "user/assignable/search?"+query.Encode(), &users)
		if statusOf(err) != 0 {
			continue // the account may be able to assign without being allowed this search
		} else if err != nil {
			return err
		}
		if !slices.ContainsFunc(users, func(u user) bool { return strings.EqualFold(u.actor().Login, login) }) {
			in.problems.warn("assignee", quote(login)+" cannot be given tickets in "+in.place.Name, remedy)
		}
	}
	return nil
}

// exposure warns if the project can be read with no credential. If that request fails, it says nothing.
func (in *inspection) exposure() error {
	anonymous := in.as("")
	anonymous.client = in.siteClient // The gateway turns away every anonymous caller.
	if found, err := anonymous.findProject(in.place); err == nil && found.ID == in.place.ID && in.opts.SecurityLevel == "" {
		in.problems.warn("into", in.place.Name+" can be read without logging in", "take Browse Projects away from the public, or set security_level")
	}
	return nil
}
