package gitlab

import (
	"context"
	"net/http"
	"net/url"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

var _ trackers.Directory = (*tracker)(nil)

// IsTeamMember implements [trackers.Directory]: a member is a Planner or above, who can edit any issue.
func (t *tracker) IsTeamMember(ctx context.Context, place trackers.Place, actor trackers.Actor) (bool, error) {
	if actor.ID == "" {
		return false, nil
	}
	role, err := t.role(ctx, place, actor.ID)
	return role >= planner, err
}

// role returns a user's highest role in a project, be it direct, inherited or through an invited group. It is zero for none.
func (c *client) role(ctx context.Context, place trackers.Place, userID string) (int, error) {
	var found member
	_, err := c.get(ctx, "look up a member of "+place.Name, projectAt(place)+"/members/all/"+url.PathEscape(userID), &found)
	if rest.HasStatus(err, http.StatusNotFound) || found.State != "" && found.State != "active" {
		return 0, nil
	}
	return found.Role, err
}

// ownRole asks only if the project itself does not show enough: access through an invited group may be missing there.
func (t *tracker) ownRole(ctx context.Context, p project) (int, error) {
	if role := max(p.Permissions.Project.Role, p.Permissions.Group.Role); role >= reporter {
		return role, nil
	}
	self, err := t.account(ctx)
	if err != nil {
		return 0, err
	}
	return t.role(ctx, p.place(), self.ID)
}

// userID returns zero if nobody has the user name, which may be written as a mention.
func (c *client) userID(ctx context.Context, name string) (int64, error) {
	name = strings.TrimPrefix(strings.TrimSpace(name), "@")
	var found []user
	_, err := c.get(ctx, "look up a user", "/users?"+url.Values{"username": {name}}.Encode(), &found)
	for _, u := range found {
		if strings.EqualFold(u.Username, name) {
			return u.ID, nil
		}
	}
	return 0, err
}
