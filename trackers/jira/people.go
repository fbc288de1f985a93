package jira

import (
	"context"
	"errors"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/jira/internal/plain"
	"github.com/findingsync/findingsync/trackers/rest"
)

var _ trackers.Groups = (*tracker)(nil)

const (
	membersPageSize = 50
	browseRemedy    = "give the account the global permission Browse users and groups, and a scoped token the scope read:jira-user"
	membersRemedy   = "on Cloud give the account the global permission Browse users and groups, and a scoped token the scope manage:jira-configuration; " +
		"on Data Center only an administrator may list a group, so add the people to be notified to approvers"
)

func isGroup(entry string) bool { return strings.HasPrefix(entry, plain.GroupPrefix) }

func groupName(entry string) string {
	return strings.TrimSpace(strings.TrimPrefix(entry, plain.GroupPrefix))
}

// InGroup implements [trackers.Groups]. It asks for the user's groups, which takes fewer
// rights than listing the group, and lists the group only if that gives no answer.
func (t *tracker) InGroup(ctx context.Context, group string, actor trackers.Actor) (bool, error) {
	name := groupName(group)
	if name == "" || actor.Login == "" {
		return false, nil
	}
	s, err := t.begin(ctx)
	if err != nil {
		return false, err
	}
	found, userErr := readProfile(s, actor, "groups")
	switch {
	case userErr == nil && (found.listsGroups() || found.deactivated()):
		return !found.deactivated() && slices.ContainsFunc(found.Groups.Items, hasGroupName(name)), nil
	case userErr != nil && !rest.IsDeclined(userErr):
		return false, userErr
	}
	member := false
	err = s.orBadCredential(walkGroup(s, name, func(a trackers.Actor) bool {
		member = strings.EqualFold(a.Login, actor.Login)
		return !member
	}))
	if isGone(err) || rest.IsDeclined(err) && isGone(userErr) {
		return false, nil
	}
	return member, withRemedy(err, browseRemedy)
}

// listsGroups reports whether the profile has all of the user's groups.
func (p profile) listsGroups() bool { return p.Groups != nil && len(p.Groups.Items) >= p.Groups.Size }

// hasGroupName ignores case, as Jira does for groups.
func hasGroupName(name string) func(struct{ Name string }) bool {
	return func(group struct{ Name string }) bool { return strings.EqualFold(group.Name, name) }
}

// Members implements [trackers.Groups].
func (t *tracker) Members(ctx context.Context, group string, limit int) (members []trackers.Actor, err error) {
	if groupName(group) == "" || limit < 1 {
		return nil, nil
	}
	s, err := t.begin(ctx)
	if err != nil {
		return nil, err
	}
	err = s.orBadCredential(walkGroup(s, groupName(group), func(a trackers.Actor) bool {
		members = append(members, a)
		return len(members) < limit
	}))
	if err != nil && !isGone(err) {
		return nil, withRemedy(err, membersRemedy)
	}
	return members, nil
}

// walkGroup visits a group's members until visit returns false. Jira leaves out those who are deactivated.
func walkGroup(s *session, name string, visit func(trackers.Actor) bool) error {
	op, start := "list the Jira group "+quote(name), 0
	for range maxListPages {
		var page struct {
			Total  int
			IsLast *bool
			Values []user `decode:"needed"`
		}
		query := url.Values{"groupname": {name}, "startAt": {strconv.Itoa(start)}, "maxResults": {strconv.Itoa(membersPageSize)}}
		if err := s.get(op, "group/member?"+query.Encode(), &page); err != nil {
			return err
		}
		for _, member := range page.Values {
			if actor := member.actor(); actor.Login != "" && !visit(actor) {
				return nil
			}
		}
		start += len(page.Values)
		if len(page.Values) == 0 || page.IsLast != nil && *page.IsLast || page.IsLast == nil && start >= page.Total {
			return nil
		}
	}
	return rest.Refusal(op, "it has more than "+strconv.Itoa(maxListPages)+" pages of members", "name a smaller group")
}

// CheckGroup implements [trackers.Groups]. A group that cannot be listed
// is only a warning if a user's groups can be read: its members can still approve.
func (t *tracker) CheckGroup(ctx context.Context, group string) ([]trackers.Problem, error) {
	name := groupName(group)
	missing := []trackers.Problem{{Key: "approvers", What: "Jira has no group " + quote(name), Remedy: "write it as group:NAME, with the name that user management shows"}}
	if name == "" {
		return missing, nil
	}
	s, err := t.begin(ctx)
	if err != nil {
		return nil, err
	}
	switch err := s.orBadCredential(walkGroup(s, name, func(trackers.Actor) bool { return false })); {
	case isGone(err):
		return missing, nil
	case !rest.IsDeclined(err):
		return nil, err
	}

	self, err := readProfile(s, s.account, "groups")
	switch {
	case err != nil && !rest.IsDeclined(err):
		return nil, err
	case err != nil || !self.listsGroups():
		return []trackers.Problem{{Key: "approvers", What: "the account cannot see who is in the group " + quote(name), Remedy: browseRemedy}}, nil
	}
	var similar struct {
		Total  int
		Groups []struct{ Name string }
	}
	err = s.get("look for the Jira group "+quote(name), "groups/picker?"+url.Values{"query": {name}}.Encode(), &similar)
	switch {
	case err != nil && !rest.IsDeclined(err):
		return nil, err
	case err == nil && len(similar.Groups) >= similar.Total && !slices.ContainsFunc(similar.Groups, hasGroupName(name)):
		return missing, nil
	}
	return []trackers.Problem{{
		Key: "approvers", Warning: true, Remedy: membersRemedy,
		What: "the account cannot list the group " + quote(name) + ", so its members can approve but are not notified",
	}}, nil
}

// withRemedy replaces the remedy of a declined request, unless a firewall declined it. The usual ones are about tickets.
func withRemedy(err error, remedy string) error {
	if failure, ok := errors.AsType[*trackers.Error](err); ok && rest.IsDeclined(err) && !failure.Intercepted {
		failure.Remedy = remedy
	}
	return err
}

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
		if rest.IsDeclined(err) {
			return true, nil // Nothing then tells a customer from a user.
		}
		return false, err
	}
	roles := found.ApplicationRoles
	return !found.deactivated() && (roles == nil || roles.Size == nil || *roles.Size > 0), nil
}
