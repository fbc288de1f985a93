package gitea

import (
	"context"
	"errors"
	"fmt"
	"math"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// Check implements [trackers.Tracker].
func (t *tracker) Check(ctx context.Context, probe trackers.Probe) (trackers.Report, error) {
	self, err := t.account(ctx)
	if err != nil || probe.Destination == nil {
		return trackers.Report{Account: self}, err
	}
	report := trackers.Report{Account: self}
	repo, _, err := t.repository(ctx, trackers.Place{ID: probe.Destination.ID, Name: probe.Destination.Name})
	if err == nil {
		report.Place, report.Exposure, report.Problems = repo.place(), repo.exposure(), repo.problems()
		if probe.Deep && len(report.Problems) == 0 {
			report.Problems, err = t.deepCheck(ctx, repo, self, probe)
		}
	}
	if e, ok := errors.AsType[*trackers.Error](err); ok && rest.IsDeclined(err) {
		report.Problems = append(report.Problems, trackers.Problem{Key: "into", What: e.Op + ": " + e.Detail, Remedy: e.Remedy})
		return report, nil
	}
	return report, err
}

// account returns the connection's own account. It asks Gitea only when the token has changed.
func (t *tracker) account(ctx context.Context) (trackers.Actor, error) {
	if token, err := t.token(); err == nil && token != "" && token == t.selfToken {
		return t.self, nil
	}
	return t.authenticate(ctx)
}

func (t *tracker) authenticate(ctx context.Context) (trackers.Actor, error) {
	const op = "read the account on Gitea"
	token, err := rest.Token(op, t.token)
	if err != nil {
		return trackers.Actor{}, err
	}
	var self user
	_, err = t.get(ctx, op, accountPath, &self)
	switch {
	case isNotFound(err), err == nil && self.ID == 0:
		return trackers.Actor{}, rest.Refusal(op, "there is no Gitea API at url", urlRemedy)
	case rest.HasStatus(err, http.StatusForbidden):
		return trackers.Actor{}, &trackers.Error{
			Kind: trackers.Refused, Op: op, Credential: true,
			Detail: "the token lacks the scope read:user, or its account may not sign in",
			Remedy: "use " + tokenNeeds + ", of an active account with no password change pending",
		}
	case err != nil:
		return trackers.Actor{}, err
	}
	t.self, t.selfToken = self.actor(), token
	return t.self, nil
}

// repository reads a repository, by its id if that is known, because after a rename
// another repository can take the old name.
func (t *tracker) repository(ctx context.Context, place trackers.Place) (repository, http.Header, error) {
	op, path := "read the repository "+place.Name, "/repositories/"+url.PathEscape(place.ID)
	var repo repository
	if place.ID == "" {
		if !placeForm.MatchString(place.Name) {
			return repo, nil, rest.Refusal(op, "that is not a repository's name", "write it as owner/name")
		}
		path = "/repos/" + place.Name
	}
	header, err := t.get(ctx, op, path, &repo)
	if err == nil && !placeForm.MatchString(repo.FullName) {
		err = t.NotTheAPI(op, false)
	}
	return repo, header, err
}

func (r repository) exposure() string {
	switch {
	case r.Private:
		return ""
	case r.Internal, r.Owner.Visibility == "limited":
		return "internal"
	}
	return "public"
}

func (r repository) hasOwnIssues() bool { return r.HasIssues && r.ExternalTracker == nil }

func (r repository) problems() []trackers.Problem {
	switch {
	case r.Archived:
		return []trackers.Problem{{Key: "into", What: r.FullName + " is archived", Remedy: "unarchive it, or choose another repository"}}
	case !r.hasOwnIssues():
		return []trackers.Problem{{Key: "into", What: r.FullName + " has no issues of its own", Remedy: issuesOffRemedy}}
	}
	return nil
}

// deepCheck looks for what would fail or be dropped when a ticket is written.
func (t *tracker) deepCheck(ctx context.Context, repo repository, self trackers.Actor, probe trackers.Probe) ([]trackers.Problem, error) {
	// Labels take the same scope as issues, and cost less to ask for.
	if _, err := t.get(ctx, "list the labels of "+repo.FullName, repo.path()+"/labels?page=1&limit=1", nil); err != nil {
		return nil, err
	}
	var assignable []user
	if _, err := t.get(ctx, "list the assignees of "+repo.FullName, repo.path()+"/assignees", &assignable); err != nil {
		return nil, err
	}
	canWrite := func(login string) bool {
		return slices.ContainsFunc(assignable, func(u user) bool { return strings.EqualFold(u.Login, login) })
	}
	var problems []trackers.Problem
	if t.lacksWriteScope(ctx, repo) {
		problems = append(problems, trackers.Problem{Key: "token", What: "the token lacks the scope write:issue", Remedy: "replace it with " + tokenNeeds})
	}
	// A team can give write access to issues without giving it to code.
	if !repo.Permissions.Push && !canWrite(self.Login) {
		problems = append(problems, trackers.Problem{
			Key: "into", What: fmt.Sprintf("%s can only read %s, so Gitea would drop labels and due dates", self.Login, repo.FullName),
			Remedy: "give the account write access to the repository's issues",
		})
	}
	assignees, milestones := []string{}, []string{optionsOf(probe.Destination.Options).Milestone}
	for _, draft := range probe.Sample {
		assignees, milestones = append(assignees, draft.Assignee), append(milestones, optionsOf(draft.Options).Milestone)
	}
	for _, login := range rest.Literals(assignees) {
		if !canWrite(login) {
			problems = append(problems, trackers.Problem{
				Key: "assignee", Warning: true, What: fmt.Sprintf("%q cannot be assigned in %s", login, repo.FullName),
				Remedy: "name a user with write access to the repository",
			})
		}
	}
	for _, title := range rest.Literals(milestones) {
		id, err := t.milestoneID(ctx, repo.repositoryName, title)
		if err != nil {
			return problems, err
		}
		if id == 0 {
			problems = append(problems, trackers.Problem{
				Key: "milestone", Warning: true, What: fmt.Sprintf("%s has no milestone %q", repo.FullName, title),
				Remedy: "create it, or correct its title",
			})
		}
	}
	return problems, nil
}

// lacksWriteScope reports whether the token can only read issues. Gitea tests a token's scope by the request's
// method, before anything else, so an empty edit of an issue that does not exist shows that and changes nothing.
func (t *tracker) lacksWriteScope(ctx context.Context, repo repository) bool {
	probe, err := t.request("try the token's scope", http.MethodPatch, fmt.Sprintf("%s/issues/%d", repo.path(), math.MaxInt32), struct{}{})
	if err != nil {
		return false
	}
	probe.OnlyReads = true
	reply, err := t.Send(ctx, probe)
	return err == nil && reply.Status == http.StatusForbidden && missingScope.Match(reply.Body)
}
