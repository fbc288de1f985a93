package github

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

var _ trackers.Groups = (*tracker)(nil)

const teamRemedy = "give the token or the App the organisation's permission Members: read, or a classic token the scope read:org"

func isTeam(entry string) bool { return strings.HasPrefix(entry, "@") && strings.Contains(entry, "/") }

// teamPath returns the path for @org/slug. The two parts have the form of a repository's.
func teamPath(entry string) (path string, ok bool) {
	name := strings.ToLower(strings.TrimPrefix(entry, "@"))
	org, slug, _ := strings.Cut(name, "/")
	return "orgs/" + org + "/teams/" + slug, isRepository(name)
}

// InGroup implements [trackers.Groups]. Members of child teams count, and someone who is only invited does not.
func (t *tracker) InGroup(ctx context.Context, group string, actor trackers.Actor) (bool, error) {
	path, ok := teamPath(group)
	if !ok || actor.Login == "" {
		return false, nil
	}
	var membership struct{ State string }
	x := &exchange{op: "look for a person in the team " + group}
	err := t.request(ctx, x, http.MethodGet, path+"/memberships/"+url.PathEscape(actor.Login), nil, &membership)
	if x.foundNothing() {
		return false, nil
	}
	return err == nil && membership.State == "active", withRemedy(err, teamRemedy)
}

// Members implements [trackers.Groups].
func (t *tracker) Members(ctx context.Context, group string, limit int) (members []trackers.Actor, err error) {
	path, ok := teamPath(group)
	if !ok || limit < 1 {
		return nil, nil
	}
	err = walk(ctx, t.api, "list the team "+group, path+"/members?per_page=100", func(users []wireUser, next string) string {
		for _, user := range users {
			if user.Login != "" {
				members = append(members, actor(user))
			}
			if len(members) == limit {
				return ""
			}
		}
		return next
	})
	if err != nil && refusedStatus(err) != http.StatusNotFound {
		return nil, withRemedy(err, teamRemedy)
	}
	return members, nil
}

// CheckGroup implements [trackers.Groups]. GitHub answers 404 alike for a team that is missing and one that is hidden.
func (t *tracker) CheckGroup(ctx context.Context, group string) ([]trackers.Problem, error) {
	path, ok := teamPath(group)
	if !ok {
		return []trackers.Problem{{Key: "approvers", What: fmt.Sprintf("%q is not a team", group), Remedy: "write it as @org/team, as in the address of the team's page"}}, nil
	}
	x := &exchange{op: "read the team " + group}
	err := t.request(ctx, x, http.MethodGet, path+"/members?per_page=1", nil, nil)
	if x.foundNothing() { // a proxy may pass the team, and not its list
		x = &exchange{op: x.op}
		err = t.request(ctx, x, http.MethodGet, path, nil, nil)
	}
	if x.foundNothing() {
		return []trackers.Problem{{
			Key: "approvers", What: "the team " + group + " does not exist, or is hidden from this account", Remedy: "check its name, and " + teamRemedy,
		}}, nil
	}
	if failure, ok := errors.AsType[*trackers.Error](withRemedy(err, teamRemedy)); ok && rest.IsDeclined(err) {
		return []trackers.Problem{{Key: "approvers", What: failure.Op + ": " + failure.Detail, Remedy: failure.Remedy}}, nil
	}
	return nil, err
}

var _ trackers.Directory = (*tracker)(nil)

var teamRoles = []string{"triage", "write", "maintain", "admin"}

// IsTeamMember implements [trackers.Directory]: a member has the Triage role or a higher one. A comment's
// author_association would not do, for it depends on who reads it and says nothing about this repository.
func (t *tracker) IsTeamMember(ctx context.Context, place trackers.Place, actor trackers.Actor) (bool, error) {
	if actor.Login == "" {
		return false, nil
	}
	var access struct {
		Permission string
		RoleName   string `json:"role_name"`
		User       struct{ Permissions struct{ Triage bool } }
	}
	x := &exchange{op: "read a person's role in " + place.Name}
	err := t.request(ctx, x, http.MethodGet, repositoryPath(place)+"/collaborators/"+url.PathEscape(actor.Login)+"/permission", nil, &access)
	switch {
	case x.foundNothing():
		return false, nil
	case err != nil:
		return false, withRemedy(err, "give the account the Write role there, and the token or the App the permission Metadata: read")
	case access.Permission == "" && access.RoleName == "":
		return false, x.notGitHub()
	}
	// A custom role has a name of its own, so its base role decides. Permission shows Triage as "read".
	return slices.Contains(teamRoles, access.RoleName) || slices.Contains(teamRoles, access.Permission) || access.User.Permissions.Triage, nil
}
