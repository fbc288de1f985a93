package gitea

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

var _ trackers.Directory = (*tracker)(nil)

// IsTeamMember implements [trackers.Directory]: a member is someone who can be assigned an issue.
// Only a repository's administrator may ask for another person's permission.
func (t *tracker) IsTeamMember(ctx context.Context, place trackers.Place, actor trackers.Actor) (bool, error) {
	repo, _, err := t.repository(ctx, place)
	var assignable []user
	if err == nil {
		_, err = t.get(ctx, "list the assignees of "+repo.FullName, repo.path()+"/assignees", &assignable)
	}
	if foundNothing(err) {
		return false, nil
	}
	return err == nil && slices.ContainsFunc(assignable, func(u user) bool { return u.Login != "" && strings.EqualFold(u.Login, actor.Login) }), err
}

// foundNothing reports whether the answer was 404, or the 405 of a server that lacks the call.
func foundNothing(err error) bool {
	e, ok := errors.AsType[*rest.StatusError](err)
	return ok && (e.Status == http.StatusNotFound || e.Status == http.StatusMethodNotAllowed)
}
