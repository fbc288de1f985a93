package gitlab

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// Check implements [trackers.Tracker].
func (t *tracker) Check(ctx context.Context, probe trackers.Probe) (report trackers.Report, err error) {
	if report.Account, err = t.account(ctx); err != nil {
		return report, err
	}
	if probe.Destination == nil {
		details, err := t.tokenDetails(ctx)
		if report.Expires = details.expires(); probe.Deep && slices.Contains(details.Scopes, "read_api") && !slices.Contains(details.Scopes, "api") {
			report.Problems = []trackers.Problem{{Key: "token", What: "the token can only read", Remedy: "replace it with " + tokenNeeds}}
		}
		return report, err
	}
	f, err := t.readProject(ctx, *probe.Destination)
	if err == nil {
		report.Place, report.Exposure, report.Problems = f.place(), f.exposure(), f.problems()
		if probe.Deep && len(report.Problems) == 0 {
			report.Problems, err = t.deepCheck(ctx, f.project, probe)
		}
	}
	if e, ok := errors.AsType[*trackers.Error](err); ok && rest.IsDeclined(err) {
		report.Problems = append(report.Problems, trackers.Problem{Key: "into", What: e.Op + ": " + e.Detail, Remedy: e.Remedy})
		return report, nil
	}
	return report, err
}

// readProject reads a project, and forgets what Create had looked up for it.
func (t *tracker) readProject(ctx context.Context, into trackers.Destination) (*filing, error) {
	op, f := "read the project "+into.Name, &filing{assignees: map[string]int64{}}
	delete(t.filing, into.ID)
	if _, err := t.get(ctx, op, projectAt(trackers.Place{ID: into.ID, Name: into.Name}), &f.project); err != nil {
		return nil, err
	}
	if f.ID == 0 || !placeForm.MatchString(f.Path) {
		return nil, t.NotTheAPI(op, false)
	}
	t.filing[f.id()] = f
	return f, nil
}

// exposure takes a visibility that it does not know for public.
func (p project) exposure() string {
	switch p.Visibility {
	case "private":
		return ""
	case "internal":
		return "internal"
	}
	return "public"
}

func (p project) problems() []trackers.Problem {
	switch {
	case p.DeletedOn != "":
		return []trackers.Problem{{Key: "into", What: p.Path + " is marked for deletion", Remedy: "restore it, or choose another project"}}
	case p.Archived:
		return []trackers.Problem{{Key: "into", What: p.Path + " is archived", Remedy: "unarchive it, or choose another project"}}
	case p.IssuesAccess == "disabled":
		return []trackers.Problem{{Key: "into", What: p.Path + " has issues switched off", Remedy: "switch them on in its general settings"}}
	}
	return nil
}

// deepCheck looks for what would fail or be dropped when a ticket is written.
func (t *tracker) deepCheck(ctx context.Context, p project, probe trackers.Probe) (problems []trackers.Problem, err error) {
	role, err := t.ownRole(ctx, p)
	if err != nil {
		return nil, err
	}
	if role < reporter {
		return []trackers.Problem{{Key: "into", What: fmt.Sprintf("the role of %s in %s is below Reporter", t.login.account.Login, p.Path), Remedy: roleRemedy}}, nil
	}
	if optionsOf(probe.Destination.Options).Confidential {
		_, dropped, err := t.findDrop(ctx, p)
		if err != nil {
			return nil, err
		}
		if dropped {
			problems = append(problems, trackers.Problem{
				Key: "confidential", Warning: true, Remedy: confidentialRemedy,
				What: "GitLab has ignored this flag in " + p.Path + ", so nothing is filed there until it holds in a trial",
			})
		}
	}
	if slices.ContainsFunc(probe.Sample, func(draft trackers.Draft) bool { return draft.Priority != "" }) {
		problems = append(problems, trackers.Problem{
			Key: "priority", Warning: true, What: "GitLab has no priority, so it is left out",
			Remedy: "order issues by their severity labels, which you can make priority labels in GitLab",
		})
	}
	var assignees []string
	for _, draft := range probe.Sample {
		assignees = append(assignees, draft.Assignee)
	}
	strangers, err := t.nonMembers(ctx, p, "assignee", rest.Literals(assignees))
	if problems = append(problems, strangers...); err != nil {
		return problems, err
	}
	strangers, err = t.nonMembers(ctx, p, "approvers", probe.Approvers)
	return append(problems, strangers...), err
}

// nonMembers returns a warning for each of a config key's user names that no member of the project has.
func (t *tracker) nonMembers(ctx context.Context, p project, key string, names []string) (problems []trackers.Problem, err error) {
	for _, name := range names {
		role := 0
		id, err := t.userID(ctx, name)
		if err == nil && id != 0 {
			role, err = t.role(ctx, p.place(), fmt.Sprint(id))
		}
		problem := trackers.Problem{Key: key, Warning: true, What: fmt.Sprintf("%q is no member of %s", name, p.Path), Remedy: "give the user name of a member"}
		switch {
		case rest.IsDeclined(err):
			problem.What, problem.Remedy = fmt.Sprintf("%q could not be verified, since GitLab refuses to look it up", name), "compare it with the project's members"
		case err != nil:
			return problems, err
		case role != 0:
			continue
		}
		problems = append(problems, problem)
	}
	return problems, nil
}
