package githubsim

import (
	"fmt"
	"hash/crc32"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// Role is an account's permission on a repository. Every account starts with Write, but sandbox.Visitor with Read.
type Role int

// The roles, weakest first.
const (
	None Role = iota
	Read
	Triage
	Write
	Maintain
	Admin
)

func (r Role) permissions() object {
	return object{"pull": r >= Read, "triage": r >= Triage, "push": r >= Write, "maintain": r >= Maintain, "admin": r >= Admin}
}

type repo struct {
	id         int64
	name       string
	visibility string
	archived   bool
	issuesOff  bool
	roles      map[*account]Role

	issues           []*issue    // by number; includes pull requests, and deleted and transferred issues
	revisions        []*revision // by updated_at, then number
	comments         []*comment  // by id
	commentsByUpdate []*comment
	events           []*event // by id
	labels           []*label
	labelsByName     map[string]*label // in lower case
	milestones       []string          // titles, by number
}

func (r *repo) role(a *account) Role {
	if a == nil {
		return None
	}
	if role, set := r.roles[a]; set {
		return role
	}
	if a.login == sandbox.Visitor {
		return Read
	}
	return Write
}

func (r *repo) readableBy(a *account) bool {
	return r.visibility == "public" || r.role(a) > None || (r.visibility == "internal" && a != nil && a.app == nil)
}

func (s *Server) mustRepo(name string) *repo {
	r := s.repos[strings.ToLower(name)]
	if r == nil || !strings.EqualFold(r.name, name) {
		panic("githubsim: no repository " + name)
	}
	return r
}

// setName gives a repository a name. If that was the former name of another repository, it stops redirecting there.
func (s *Server) setName(r *repo, name string) {
	holder := s.repos[strings.ToLower(name)]
	if strings.Count(name, "/") != 1 || (holder != nil && holder != r && strings.EqualFold(holder.name, name)) {
		panic("githubsim: not a free owner/name: " + name)
	}
	r.name, s.repos[strings.ToLower(name)] = name, r
}

// AddPlace makes a private repository, named owner/name, with no labels.
func (s *Server) AddPlace(name string) {
	defer s.lock()()
	r := &repo{id: next(&s.last.repo), visibility: "private", roles: map[*account]Role{}, labelsByName: map[string]*label{}}
	s.setName(r, name)
	s.reposByID[strconv.FormatInt(r.id, 10)] = r
}

// RepositoryID returns the id of a repository.
func (s *Server) RepositoryID(place string) int64 {
	defer s.lock()()
	return s.mustRepo(place).id
}

// Rename gives a repository, and so its tickets' keys, a new name. The old
// name redirects until another repository takes it.
func (s *Server) Rename(place, name string) {
	defer s.lock()()
	s.setName(s.mustRepo(place), name)
}

// SetVisibility makes a repository public, private or internal.
func (s *Server) SetVisibility(place, visibility string) {
	defer s.lock()()
	if !slices.Contains([]string{"public", "private", "internal"}, visibility) {
		panic("githubsim: no visibility " + visibility)
	}
	s.mustRepo(place).visibility = visibility
}

// Archive makes a repository read-only, or writable again.
func (s *Server) Archive(place string, archived bool) {
	defer s.lock()()
	s.mustRepo(place).archived = archived
}

// DisableIssues turns a repository's issues off, or on again.
func (s *Server) DisableIssues(place string, disabled bool) {
	defer s.lock()()
	s.mustRepo(place).issuesOff = disabled
}

// SetPermission sets an account's role on a repository.
func (s *Server) SetPermission(place, login string, role Role) {
	defer s.lock()()
	s.mustRepo(place).roles[s.account(login)] = role
}

// AddMilestone makes an open milestone and returns its number.
func (s *Server) AddMilestone(place, title string) int {
	defer s.lock()()
	r := s.mustRepo(place)
	r.milestones = append(r.milestones, title)
	return len(r.milestones)
}

func (r *repo) ownerJSON() object {
	owner, _, _ := strings.Cut(r.name, "/")
	return simpleUser(owner, int64(crc32.ChecksumIEEE([]byte(owner))), "Organization")
}

func getRepo(c *call) reply { return ok(c.repoJSON(c.repo)) }

func (c *call) repoJSON(r *repo) object {
	_, name, _ := strings.Cut(r.name, "/")
	body := object{
		"id": r.id, "node_id": fmt.Sprint("R_", r.id), "name": name, "full_name": r.name, "owner": r.ownerJSON(),
		"url": c.repoURL(r), "html_url": webRoot + r.name, "visibility": r.visibility,
		"private":    r.visibility == "private" || (r.visibility == "internal" && !c.opts.InternalNotPrivate),
		"has_issues": !r.issuesOff, "archived": r.archived, "disabled": false,
	}
	if c.user != nil {
		role := max(r.role(c.user), Read)
		if c.opts.UnreliablePermissions {
			role = None
		}
		body["permissions"] = role.permissions()
	}
	if c.opts.CustomProperties {
		body["custom_properties"] = object{"compliance": []string{"pci", "soc2"}, "owner": "payments", "tier": nil}
	}
	return c.withOddMembers(withRepositoryDetails(body, c.repoURL(r)), "license size pushed_at security_and_analysis")
}

func getPermission(c *call) reply {
	a := c.accounts[strings.ToLower(c.arg)]
	switch {
	case c.user == nil:
		return fail(http.StatusUnauthorized, "Requires authentication")
	case c.user.app == nil && a != c.user && !canPush(c):
		return fail(http.StatusForbidden, "Must have push access to view collaborator permission.")
	case a == nil:
		return fail(http.StatusNotFound, c.arg+" is not a user")
	}
	role := c.repo.role(a)
	if c.repo.readableBy(a) {
		role = max(role, Read)
	}
	name := [...]string{"", "read", "triage", "write", "maintain", "admin"}[role]
	if c.opts.CustomRoles && role > None {
		name = "custom-" + name
	}
	user := a.object()
	user["role_name"], user["permissions"] = name, role.permissions()
	return ok(object{
		"permission": [...]string{"none", "read", "read", "write", "write", "admin"}[role],
		"role_name":  name,
		"user":       user,
	})
}

// assignable returns the account with a login, if it can be assigned here.
func assignable(c *call, login string) *account {
	if a := c.accounts[strings.ToLower(login)]; c.repo.role(a) > None && a.app == nil {
		return a
	}
	return nil
}

func checkAssignee(c *call) reply {
	if assignable(c, c.arg) == nil {
		return notFound()
	}
	return reply{status: http.StatusNoContent}
}

func listMilestones(c *call) reply {
	var numbers []int
	if c.query.Get("state") != "closed" {
		for i := range c.repo.milestones {
			numbers = append(numbers, i+1)
		}
	}
	return page(c, numbers, false, func(number int) any { return c.withOddMembers(c.repo.milestoneJSON(number).(object), "due_on creator") })
}

// issueTypes are those that every organisation starts with.
var issueTypes = []string{"Task", "Bug", "Feature"}
