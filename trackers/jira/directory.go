package jira

import (
	"context"
	"net/url"

	"github.com/findingsync/findingsync/trackers"
)

var _ trackers.Directory = (*tracker)(nil)

// profile is a user with the lists that a request can expand. A list is nil if Jira left it out.
type profile struct {
	Active           *bool
	ApplicationRoles *struct{ Size *int }
	Groups           *struct {
		Size  int
		Items []struct{ Name string }
	}
}

func (p profile) deactivated() bool { return p.Active != nil && !*p.Active }

func readProfile(s *session, actor trackers.Actor, expand string) (found profile, err error) {
	query := url.Values{"username": {actor.Login}, "expand": {expand}}
	if s.cloud {
		query = url.Values{"accountId": {actor.Login}, "expand": {expand}}
	}
	err = s.get("read a Jira user", "user?"+query.Encode(), &found)
	return found, err
}

// IsTeamMember implements [trackers.Directory]: every user of the site is one, but for a service desk's customers.
// Cloud marks those wherever it names them. On Data Center they are the users with access to no application.
func (t *tracker) IsTeamMember(ctx context.Context, _ trackers.Place, actor trackers.Actor) (bool, error) {
	if actor.Login == "" || actor.Customer {
		return false, nil
	}
	s, err := t.begin(ctx)
	if err != nil || s.cloud {
		return err == nil, err
	}
	found, err := readProfile(s, actor, "applicationRoles")
	if err = s.orBadCredential(err); err != nil {
		if isDeclined(err) {
			return true, nil // Nothing then tells a customer from a user.
		}
		return false, err
	}
	roles := found.ApplicationRoles
	return !found.deactivated() && (roles == nil || roles.Size == nil || *roles.Size > 0), nil
}
