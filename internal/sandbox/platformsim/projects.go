package platformsim

import (
	"cmp"
	"encoding/json"
	"time"
)

type project struct {
	sortable
	id       string
	metadata json.RawMessage
	sessions int
}

// AddProject makes a project and returns its id.
func (s *Server) AddProject(name string, metadata map[string]any) string {
	defer s.lock()()
	return s.addProject(name, encodeObject(metadata)).id
}

// RenameProject gives a project another name.
func (s *Server) RenameProject(id, name string) {
	defer s.lock()()
	p := s.projects.must(id)
	p.name, p.updated = name, time.Now()
}

func (s *Server) addProject(name string, metadata json.RawMessage) *project {
	now := time.Now()
	p := &project{sortable: sortable{name, now, now}, id: s.newID(), metadata: metadata}
	s.projects.add(p.id, p)
	return p
}

func (c *call) projectJSON(p *project) any {
	return c.withUnknownMembers(object{
		"id": p.id, "account_id": cmp.Or(c.opts.AccountID, accountID), "name": p.name, "project_metadata": p.metadata, "session_count": p.sessions,
		"created_by_user_id": userID, "created_at": c.timestamp(p.created), "updated_at": c.timestamp(p.updated),
	})
}

func (c *call) listProjects() reply {
	skip, limit := c.pageParams()
	by := c.queryEnum("sort_by", "created_at", "updated_at", "name")
	if c.failed() {
		return c.invalid()
	}
	rows := c.projects.all()
	sortRows(rows, by, by != "name", func(p *project) sortable { return p.sortable })
	return ok(envelope(c, rows, skip, limit, c.projectJSON))
}

func (c *call) readProject(p project) project {
	c.readNonEmpty("name", &p.name)
	c.readObject("project_metadata", &p.metadata)
	return p
}

func (c *call) createProject() reply {
	c.require("name")
	in := c.readProject(project{metadata: encodeObject(nil)})
	if c.failed() {
		return c.invalid()
	}
	return c.created(c.projectJSON(c.addProject(in.name, in.metadata)))
}

func (c *call) getProject(p *project) reply { return ok(c.projectJSON(p)) }

func (c *call) editProject(p *project) reply {
	edited := c.readProject(*p)
	if c.failed() {
		return c.invalid()
	}
	edited.updated = time.Now()
	*p = edited
	return c.getProject(p)
}
