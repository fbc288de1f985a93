package githubsim

import (
	"net/http"
	"slices"
	"strings"
)

type team struct{ members, invited []*account }

// SetGroup implements sandbox.Desk.
func (s *Server) SetGroup(place, name string, members ...string) string {
	defer s.lock()()
	owner, _, _ := strings.Cut(place, "/")
	entry, made := "@"+owner+"/"+name, &team{}
	for _, login := range members {
		made.members = union(made.members, s.account(login))
	}
	s.teams[strings.ToLower(entry)] = made
	return entry
}

// Invite gives an account a pending membership of a team that SetGroup returned.
func (s *Server) Invite(entry, login string) {
	defer s.lock()()
	t := s.teams[strings.ToLower(entry)]
	t.invited = union(t.invited, s.account(login))
}

// inTeam wraps a handler of the team that the path names. A classic token without read:org sees no team.
func inTeam(serve func(*call, *team) reply) func(*call) reply {
	return func(c *call) reply {
		t, scopes := c.teams[strings.ToLower("@"+c.path[1]+"/"+c.path[3])], c.opts.ClassicScopes
		switch {
		case c.user == nil:
			return fail(http.StatusUnauthorized, "Requires authentication")
		case c.opts.NoMembersPermission:
			c.header.Set("X-Accepted-GitHub-Permissions", "members=read")
			return c.notAccessible()
		case t == nil || scopes != nil && c.user.app == nil && !slices.Contains(scopes, "read:org"):
			return notFound()
		}
		return serve(c, t)
	}
}

func getMembership(c *call, t *team) reply {
	a, state := c.accounts[strings.ToLower(c.arg)], "active"
	switch {
	case slices.Contains(t.members, a):
	case slices.Contains(t.invited, a):
		state = "pending"
	default:
		return notFound()
	}
	return ok(object{"url": c.api + "/" + strings.Join(c.path, "/"), "role": "member", "state": state})
}

func listTeamMembers(c *call, t *team) reply {
	return page(c, t.members, false, func(a *account) any { return c.userJSON(a) })
}
