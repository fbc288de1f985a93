package github

import (
	"context"
	"net/http"
	"net/url"
	"slices"

	"github.com/findingsync/findingsync/trackers"
)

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
