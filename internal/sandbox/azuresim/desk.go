package azuresim

// This file is what people do to items.

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

var _ sandbox.Desk = (*Server)(nil)

func (s *Server) mustItem(key string) *item {
	_, digits, _ := strings.Cut(key, "#")
	id, _ := strconv.Atoi(digits)
	if id < 1 || id > len(s.items) || s.items[id-1].deleted || s.items[id-1].key() != key {
		panic("azuresim: no work item " + key)
	}
	return s.items[id-1]
}

func (i *item) mustComment(id string) *comment {
	found := find(i.comments, func(m *comment) bool { return strconv.Itoa(m.id) == id })
	if found == nil {
		panic("azuresim: no comment " + id + " on " + i.key())
	}
	return *found
}

// edit saves a person's change, under the same rules as one through the API.
func (s *Server) edit(actor string, i *item, operations ...operation) {
	by := s.account(actor)
	fields, _, failed := s.patched(&call{user: by}, i, operations)
	if failed != nil {
		panic("azuresim: " + failed.message)
	}
	s.save(i, by, fields)
}

// SetFields saves one revision, from pairs of a reference name and a value. A long field takes HTML.
func (s *Server) SetFields(actor, key string, pairs ...string) {
	defer s.lock()()
	var operations []operation
	for pair := range slices.Chunk(pairs, 2) {
		operations = append(operations, set(pair[0], pair[1]))
	}
	s.edit(actor, s.mustItem(key), operations...)
}

// File implements sandbox.Desk.
func (s *Server) File(actor, place, title, body string) string {
	defer s.lock()()
	p := s.mustProject(place)
	i := newItem(p, p.types[0])
	s.edit(actor, i, set(fieldTitle, title), set(p.types[0].text, typed(body)))
	return i.key()
}

// Close implements sandbox.Desk. A person takes the item through the states that its process has for the purpose.
func (s *Server) Close(actor, key string, how sandbox.Closure) {
	defer s.lock()()
	i := s.mustItem(key)
	if i.seen.closed != "" {
		return
	}
	t := i.kind()
	goal := find(t.states, func(st state) bool { return st.category == removed && how != sandbox.Fixed })
	if goal == nil {
		goal = find(t.states, func(st state) bool { return st.category == completed })
	}
	wanted := map[sandbox.Closure][]string{sandbox.NotPlanned: {"As Designed", "Rejected"}, sandbox.Duplicate: {"Duplicate"}}[how]
	for i.text(fieldState) != goal.name {
		from, to := i.text(fieldState), goal.name
		if direct := t.reasons(s.opts, from, to); direct == nil || how == sandbox.Fixed && direct[0] == "Rejected" {
			to = t.states[slices.IndexFunc(t.states, func(st state) bool { return st.name == from })+1].name
		}
		operations := []operation{set(fieldState, to)}
		if reason := find(t.reasons(s.opts, from, to), func(r string) bool { return slices.Contains(wanted, r) }); reason != nil {
			operations = append(operations, set(fieldReason, *reason))
		} else if how != sandbox.Fixed && t.category(to) == completed && i.seen.closed == "" {
			tag := map[sandbox.Closure]string{sandbox.NotPlanned: "wontfix", sandbox.Duplicate: "duplicate"}[how]
			s.untag(actor, i, tag)
			operations = append(operations, set(fieldTags, tag))
		}
		s.edit(actor, i, operations...)
	}
}

// Reopen implements sandbox.Desk.
func (s *Server) Reopen(actor, key string) {
	defer s.lock()()
	if i := s.mustItem(key); i.seen.closed != "" {
		t := i.kind()
		to := find(t.states, func(st state) bool { return t.reasons(s.opts, i.text(fieldState), st.name) != nil })
		s.edit(actor, i, set(fieldState, to.name))
	}
}

// Comment implements sandbox.Desk.
func (s *Server) Comment(actor, key, text string) string {
	defer s.lock()()
	markdown := s.opts.MarkdownComments && s.maxVersion() >= "7.1"
	if !markdown {
		text = typed(text)
	}
	return strconv.Itoa(s.addComment(s.mustItem(key), s.account(actor), text, markdown).id)
}

// CommentInHTML posts a comment as an editor has marked it up.
func (s *Server) CommentInHTML(actor, key, source string) {
	defer s.lock()()
	s.addComment(s.mustItem(key), s.account(actor), source, false)
}

// EditComment implements sandbox.Desk.
func (s *Server) EditComment(actor, key, commentID, text string) {
	defer s.lock()()
	i := s.mustItem(key)
	m := i.mustComment(commentID)
	if !m.markdown {
		text = typed(text)
	}
	m.text, m.version, m.modified = s.stored(text, m.markdown), m.version+1, time.Now()
	if !s.opts.QuietCommentEdits {
		s.save(i, s.account(actor), i.next())
	}
}

// SetTitle implements sandbox.Desk.
func (s *Server) SetTitle(actor, key, title string) { s.SetFields(actor, key, fieldTitle, title) }

// AppendBody implements sandbox.Desk.
func (s *Server) AppendBody(actor, key, text string) {
	defer s.lock()()
	i := s.mustItem(key)
	s.edit(actor, i, set(i.kind().text, i.text(i.kind().text)+typed(text)))
}

// ConvertToMarkdown converts the field that the form shows, which cannot be undone.
func (s *Server) ConvertToMarkdown(actor, key string) {
	defer s.lock()()
	i := s.mustItem(key)
	field := i.kind().text
	i.markdown = map[string]bool{field: true}
	s.edit(actor, i, set(field, strings.ReplaceAll(shown(i.text(field)), "\n", "\n\n")))
}

// AddLabel implements sandbox.Desk.
func (s *Server) AddLabel(actor, key, label string) { s.SetFields(actor, key, fieldTags, label) }

// RemoveLabel implements sandbox.Desk.
func (s *Server) RemoveLabel(actor, key, label string) {
	defer s.lock()()
	s.untag(actor, s.mustItem(key), label)
}

func (s *Server) untag(actor string, i *item, tag string) {
	if tags := splitTags(i.fields[fieldTags]); slices.Contains(tags, tag) {
		kept := slices.DeleteFunc(tags, func(other string) bool { return other == tag })
		s.edit(actor, i, operation{"replace", "/fields/" + fieldTags, strings.Join(kept, "; ")})
	}
}

// Clone implements sandbox.Desk.
func (s *Server) Clone(actor, key string) string {
	defer s.lock()()
	from := s.mustItem(key)
	operations := []operation{set(fieldTitle, from.text(fieldTitle)), set(fieldTags, from.text(fieldTags))}
	if field := from.kind().text; !s.opts.CopyDropsText {
		operations = append(operations, set(field, from.text(field)))
	}
	i := newItem(from.project(), from.kind())
	s.edit(actor, i, operations...)
	return i.key()
}

// Move implements sandbox.Desk. The item keeps its id, and the other project must have its type.
func (s *Server) Move(actor, key, place string) string {
	defer s.lock()()
	i, to := s.mustItem(key), s.mustProject(place)
	fields := i.next()
	fields[fieldProject], fields[fieldArea], fields[fieldIteration] = to, node{project: to}, node{project: to}
	s.save(i, s.account(actor), fields)
	return i.key()
}

// ChangeType makes an item one of another type, in a state of that type. It keeps all its fields.
func (s *Server) ChangeType(actor, key, kind, state string) {
	defer s.lock()()
	i := s.mustItem(key)
	fields := i.next()
	fields[fieldType], fields[fieldState] = kind, state
	s.save(i, s.account(actor), fields)
}

// Delete implements sandbox.Desk.
func (s *Server) Delete(key string) {
	defer s.lock()()
	i := s.mustItem(key)
	i.deleted = true
	s.announce("workitem.deleted", i)
}
