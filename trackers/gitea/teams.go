package gitea

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

var _ trackers.Groups = (*tracker)(nil)

const teamRemedy = "give the token the scope read:organization, and make the account a member of the team or an owner of the organisation"

type team struct {
	entity
	Name string `json:"name"`
}

func (t team) path() string { return "/teams/" + t.id() }

func isTeam(entry string) bool { return strings.HasPrefix(entry, "@") && strings.Contains(entry, "/") }

// findTeam looks up @org/name. The team's id is zero if the account sees no such team.
func findTeam(ctx context.Context, c *client, entry string) (team, error) {
	full := strings.TrimPrefix(entry, "@")
	if !placeForm.MatchString(full) {
		return team{}, nil
	}
	org, name, _ := strings.Cut(full, "/")
	op, path := "look up the team "+entry, "/orgs/"+org+"/teams"
	named := func(t team) bool { return strings.EqualFold(t.Name, name) }
	var found struct {
		Teams []team `json:"data"`
	}
	_, err := c.get(ctx, op, path+"/search?"+url.Values{"q": {name}}.Encode(), &found)
	if foundNothing(err) || err == nil && !slices.ContainsFunc(found.Teams, named) {
		// A search has only the account's own teams, even for an owner.
		found.Teams, err = list[team](ctx, c, op, path, url.Values{})
	}
	if at := slices.IndexFunc(found.Teams, named); err == nil && at >= 0 {
		return found.Teams[at], nil
	}
	return team{}, teamFailure(err)
}

// teamFailure returns nil for a team or member that was not found, and gives a refusal the remedy for teams.
func teamFailure(err error) error {
	if foundNothing(err) {
		return nil
	}
	if e, ok := errors.AsType[*trackers.Error](err); ok && rest.IsDeclined(err) && !e.Intercepted {
		e.Remedy = teamRemedy
	}
	return err
}

// InGroup implements [trackers.Groups].
func (t *tracker) InGroup(ctx context.Context, group string, actor trackers.Actor) (bool, error) {
	if actor.Login == "" {
		return false, nil
	}
	found, err := findTeam(ctx, &t.client, group)
	if found.ID == 0 {
		return false, err
	}
	var member user
	_, err = t.get(ctx, "look for a person in the team "+group, found.path()+"/members/"+url.PathEscape(actor.Login), &member)
	return err == nil && strings.EqualFold(member.Login, actor.Login), teamFailure(err)
}

// Members implements [trackers.Groups].
func (t *tracker) Members(ctx context.Context, group string, limit int) ([]trackers.Actor, error) {
	found, err := findTeam(ctx, &t.client, group)
	if found.ID == 0 {
		return nil, err
	}
	users, err := list[user](ctx, &t.client, "list the team "+group, found.path()+"/members", url.Values{})
	var members []trackers.Actor
	for _, u := range users[:min(len(users), max(limit, 0))] {
		members = append(members, u.actor())
	}
	return members, teamFailure(err)
}

// CheckGroup implements [trackers.Groups].
func (t *tracker) CheckGroup(ctx context.Context, group string) ([]trackers.Problem, error) {
	found, err := findTeam(ctx, &t.client, group)
	switch {
	case found.ID != 0: // Any member of the organisation sees the team, but not who is in it.
		_, err = t.get(ctx, "list the team "+group, found.path()+"/members?limit=1", nil)
		err = teamFailure(err)
	case err == nil:
		return []trackers.Problem{{
			Key: "approvers", What: fmt.Sprintf("the team %q does not exist, or is hidden from this account", group),
			Remedy: "write it as @org/team, " + teamRemedy,
		}}, nil
	}
	if e, ok := errors.AsType[*trackers.Error](err); ok && rest.IsDeclined(err) {
		return []trackers.Problem{{Key: "approvers", What: e.Op + ": " + e.Detail, Remedy: e.Remedy}}, nil
	}
	return nil, err
}
