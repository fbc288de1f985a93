package platformsim

import "net/http"

// table holds records by id, and remembers the order they were added in.
type table[T any] struct {
	byID map[string]*T
	rows []row[T]
}

type row[T any] struct {
	id    string
	value *T
}

func (t *table[T]) add(id string, value *T) {
	if t.byID == nil {
		t.byID = map[string]*T{}
	}
	if t.byID[id] != nil {
		panic("platformsim: id " + id + " is taken")
	}
	t.byID[id], t.rows = value, append(t.rows, row[T]{id, value})
}

func (t *table[T]) must(id string) *T {
	value := t.byID[id]
	if value == nil {
		panic("platformsim: unknown id " + id)
	}
	return value
}

// all returns the records that are not deleted, in a new slice.
func (t *table[T]) all() []*T {
	values := make([]*T, 0, len(t.byID))
	for _, r := range t.rows {
		if t.byID[r.id] == r.value {
			values = append(values, r.value)
		}
	}
	return values
}

// lookUp serves a request with the record that its path names.
func lookUp[T any](c *call, t *table[T], kind, parameter string, serve func(*call, *T) reply) reply {
	if value := t.byID[c.id]; value != nil {
		return serve(c, value)
	}
	if !c.checkUUID("path", parameter, c.id) {
		return c.invalid()
	}
	return fail(http.StatusNotFound, kind+" not found")
}

func onProject(serve func(*call, *project) reply) func(*call) reply {
	return func(c *call) reply { return lookUp(c, &c.projects, "Project", "project_id", serve) }
}

func onSession(serve func(*call, *session) reply) func(*call) reply {
	return func(c *call) reply { return lookUp(c, &c.sessions, "Session", "session_id", serve) }
}

func onFinding(serve func(*call, *finding) reply) func(*call) reply {
	return func(c *call) reply {
		if f := c.findings.byID[c.id]; f != nil && f.hidden {
			return fail(http.StatusNotFound, "Finding not found")
		}
		return lookUp(c, &c.findings, "Finding", "finding_id", serve)
	}
}

func onDocument(serve func(*call, *document) reply) func(*call) reply {
	return func(c *call) reply { return lookUp(c, &c.documents, "Document", "document_id", serve) }
}
