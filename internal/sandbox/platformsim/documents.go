package platformsim

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"time"
)

// Document is a note or a report.
type Document struct {
	ID, Title, Description string
	Type                   string // note (the default) or report
	Content                map[string]any
	Created, Updated       time.Time // by default now
}

type document struct {
	sortable
	id, description, kind string
	content               json.RawMessage
}

// AddDocument stores a document and returns its id. It is the only way to make a report: the API creates only notes.
func (s *Server) AddDocument(in Document) string {
	defer s.lock()()
	return s.addDocument(document{sortable{in.Title, in.Created, in.Updated}, in.ID, in.Description, in.Type, encodeObject(in.Content)}).id
}

func (s *Server) addDocument(d document) *document {
	if d.id == "" {
		d.id = s.newID()
	}
	now := time.Now()
	d.kind, d.created, d.updated = cmp.Or(d.kind, "note"), cmp.Or(d.created, now), cmp.Or(d.updated, now)
	s.documents.add(d.id, &d)
	return &d
}

// Documents returns copies of all documents, in the order they were added.
func (s *Server) Documents() []Document {
	defer s.lock()()
	var copies []Document
	for _, d := range s.documents.all() {
		out := Document{ID: d.id, Title: d.name, Description: d.description, Type: d.kind, Created: d.created, Updated: d.updated}
		_ = json.Unmarshal(d.content, &out.Content) // checked when it was stored
		copies = append(copies, out)
	}
	return copies
}

func (c *call) documentJSON(d *document) any {
	return c.withUnknownMembers(object{
		"id": d.id, "title": d.name, "description": c.text(d.description), "content": d.content,
		"document_type": d.kind, "created_at": c.timestamp(d.created), "updated_at": c.timestamp(d.updated),
	})
}

func (c *call) listDocuments() reply {
	skip, limit := c.pageParams()
	by, order := c.queryEnum("sort_by", "created_at", "updated_at", "title"), c.queryEnum("sort_order", "desc", "asc")
	kind := c.queryEnum("document_type", "note", "report")
	if c.failed() {
		return c.invalid()
	}
	rows := c.documents.all()
	if c.query.Has("document_type") {
		rows = slices.DeleteFunc(rows, func(d *document) bool { return d.kind != kind })
	}
	sortRows(rows, by, order == "desc", func(d *document) sortable { return d.sortable })
	return ok(envelope(c, rows, skip, limit, c.documentJSON))
}

func (c *call) readDocument(d document) document {
	c.readNonEmpty("title", &d.name)
	c.readText("description", &d.description)
	c.readObject("content", &d.content)
	return d
}

func (c *call) createDocument() reply {
	c.require("title")
	in := c.readDocument(document{content: encodeObject(nil)})
	if c.failed() {
		return c.invalid()
	}
	return c.created(c.documentJSON(c.addDocument(in)))
}

func (c *call) getDocument(d *document) reply { return ok(c.documentJSON(d)) }

func (c *call) editDocument(d *document) reply {
	edited := c.readDocument(*d)
	switch {
	case c.failed():
		return c.invalid()
	case d.kind != "note":
		return fail(http.StatusForbidden, "Only notes can be edited")
	}
	edited.updated = time.Now()
	*d = edited
	return c.getDocument(d)
}

func (c *call) viewPDF(d *document) reply { return ok(renderPDF(d.name, d.description)) }
