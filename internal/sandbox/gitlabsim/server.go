// Package gitlabsim simulates the part of GitLab's REST API that concerns issues, with its quick
// actions, references, throttled timestamps, moves, silent drops, filtered pages and webhooks.
package gitlabsim

import (
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// Role is an access level.
type Role int

// The roles.
const (
	NoRole    Role = 0
	Guest     Role = 10
	Planner   Role = 15
	Reporter  Role = 20
	Developer Role = 30
)

// Server is one GitLab. It is safe for concurrent use.
type Server struct {
	routes *http.ServeMux

	mu       sync.Mutex
	opts     Options
	users    map[string]*user    // by lower-case name
	projects map[string]*project // by lower-case path, former paths included
	// issues has all that were ever made, and tickets each one's latest copy.
	issues, tickets []*issue
	quickActions    []QuickAction
	hookSecret      string
	deliver         func(sandbox.Delivery)
	// last has the latest id of each kind.
	last struct{ user, project, issue, label, note, stateEvent, labelEvent, delivery int64 }
}

type user struct {
	id   int64
	name string
	// scope and expires are those of the user's token.
	scope   string
	expires time.Time
	// recent has the times of the user's latest creates, by what was created.
	recent map[string][]time.Time
}

type project struct {
	id int64
	Project
	path   string
	roles  map[*user]Role
	labels []*label
	issues []*issue
}

// Project is a project's settings.
type Project struct {
	Visibility   string // private, internal or public
	IssuesAccess string // disabled, private or enabled
	Archived     bool
	// DeletedOn is the day on which it was marked for deletion, or empty.
	DeletedOn string
}

type label struct {
	id   int64
	name string
}

// New returns a GitLab with the sandbox's accounts and no project.
func New(opts Options) *Server {
	s := &Server{opts: opts, users: map[string]*user{}, projects: map[string]*project{}}
	s.last.user, s.last.project, s.last.issue = 100, 4000, 90_000
	for _, name := range []string{sandbox.Bot, sandbox.Engineer, sandbox.Approver, sandbox.Visitor} {
		s.user(name)
	}
	s.routes = newRoutes(s)
	return s
}

func (s *Server) lock() (unlock func()) {
	s.mu.Lock()
	return s.mu.Unlock
}

func next(sequence *int64) int64 {
	*sequence++
	return *sequence
}

// Set changes the switches of a running server.
func (s *Server) Set(change func(*Options)) {
	defer s.lock()()
	change(&s.opts)
}

func (s *Server) user(name string) *user {
	if s.users[strings.ToLower(name)] == nil {
		s.users[strings.ToLower(name)] = &user{id: next(&s.last.user), name: name, scope: "api", recent: map[string][]time.Time{}}
	}
	return s.users[strings.ToLower(name)]
}

// SetToken gives an account's token a scope, such as read_api, and the day on which it ends, or zero.
func (s *Server) SetToken(account, scope string, expires time.Time) {
	defer s.lock()()
	s.user(account).scope, s.user(account).expires = scope, expires
}

// AddPlace makes a private project. The bot is a Reporter there, the visitor a Guest, and everybody else a Developer.
func (s *Server) AddPlace(path string) {
	defer s.lock()()
	s.projects[strings.ToLower(path)] = &project{
		id: next(&s.last.project), path: path, Project: Project{Visibility: "private", IssuesAccess: "enabled"},
		roles: map[*user]Role{s.user(sandbox.Bot): Reporter, s.user(sandbox.Visitor): Guest},
	}
}

func (s *Server) mustProject(path string) *project {
	p := s.projects[strings.ToLower(path)]
	if p == nil {
		panic("gitlabsim: no project " + path)
	}
	return p
}

// ProjectID returns a project's numeric id.
func (s *Server) ProjectID(path string) int64 {
	defer s.lock()()
	return s.mustProject(path).id
}

// SetProject changes a project's settings.
func (s *Server) SetProject(path string, change func(*Project)) {
	defer s.lock()()
	change(&s.mustProject(path).Project)
}

// Rename gives a project another path. The old one redirects.
func (s *Server) Rename(path, to string) {
	defer s.lock()()
	p := s.mustProject(path)
	p.path, s.projects[strings.ToLower(to)] = to, p
}

// SetRole gives an account a role in a project.
func (s *Server) SetRole(path, account string, role Role) {
	defer s.lock()()
	s.mustProject(path).roles[s.user(account)] = role
}

// role takes nil for an anonymous caller.
func (p *project) role(u *user) Role {
	if role, set := p.roles[u]; set || u == nil {
		return role
	}
	return Developer
}

func (p *project) visibleTo(u *user) bool {
	return p.role(u) >= Guest || p.Visibility == "public" || p.Visibility == "internal" && u != nil
}

func (p *project) showsIssuesTo(u *user) bool {
	return p.visibleTo(u) && (p.IssuesAccess == "enabled" || p.IssuesAccess == "private" && p.role(u) >= Guest)
}

// reference returns how a text in the project from names this one: not at all, by its last segment, or in full.
func (p *project) reference(from *project) string {
	slash := strings.LastIndexByte(p.path, '/')
	switch {
	case p == from:
		return ""
	case p.path[:slash] == from.path[:strings.LastIndexByte(from.path, '/')]:
		return p.path[slash+1:]
	}
	return p.path
}
