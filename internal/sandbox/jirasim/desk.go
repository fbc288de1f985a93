package jirasim

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

var _ sandbox.Desk = (*Server)(nil)

// must panics unless ok. It reports a mistake in the test that drives the simulator.
func must(ok bool, format string, args ...any) {
	if !ok {
		panic(fmt.Sprintf("jirasim: "+format, args...))
	}
}

func (s *Server) mustIssue(key string) *issue {
	is := s.findIssue(key)
	must(is != nil, "no issue %s", key)
	return is
}

func (s *Server) mustProject(key string) *project {
	p := s.findProject(key)
	must(p != nil, "no project %s", key)
	return p
}

// editAs applies a change to an issue as a person does in the browser, and records it in the changelog.
func (s *Server) editAs(actor, key string, change func(*version)) {
	defer s.lockForChange()()
	is := s.mustIssue(key)
	v := is.draft()
	change(v)
	s.commit(actor, is, v)
}

// AddPlace adds the Standard project.
func (s *Server) AddPlace(key string) { s.AddProject(Standard(key)) }

// Tickets implements sandbox.Desk.
func (s *Server) Tickets() []sandbox.Ticket {
	s.mu.Lock()
	defer s.mu.Unlock()
	return each(slices.DeleteFunc(slices.Clone(s.issues), func(is *issue) bool { return is.deleted }), s.ticket)
}

// Ticket implements sandbox.Desk.
func (s *Server) Ticket(key string) sandbox.Ticket {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.ticket(s.mustIssue(key))
}

func (s *Server) ticket(is *issue) sandbox.Ticket {
	t := sandbox.Ticket{
		Key: is.key, Place: is.project.Key, URL: s.site() + "/browse/" + is.key, Author: is.creator,
		Title: is.summary, Body: plainText(is.values["description"]), Priority: is.priority, Due: is.due,
		Assignee: is.assignee, Labels: slices.Clone(is.labels), Status: is.status.Name, Closed: is.closure(),
		Changes: slices.Clone(is.changes), Created: is.created, DuplicateOf: is.duplicateOf(),
	}
	for _, m := range is.comments {
		t.Comments = append(t.Comments, sandbox.Comment{ID: m.id, Author: m.author, Body: plainText(m.Body), Created: m.created})
	}
	return t
}

// File implements sandbox.Desk.
func (s *Server) File(actor, place, title, body string) string {
	defer s.lockForChange()()
	p := s.mustProject(place)
	v := newVersion(p, p.IssueTypes[0], actor)
	v.summary = title
	if body != "" {
		v.values["description"] = s.typedText(body)
	}
	return s.insert(actor, v).key
}

// Close sets a done status, even where the workflow has no such transition. It expresses the closure
// as a resolution, or as the status in a project that has too few resolutions.
func (s *Server) Close(actor, key string, how sandbox.Closure) {
	s.editAs(actor, key, func(v *version) {
		if v.closure() != "" {
			return
		}
		p, at := v.project, slices.Index([]sandbox.Closure{sandbox.Fixed, sandbox.NotPlanned, sandbox.Duplicate}, how)
		must(at >= 0, "no closure %q", how)
		var means sandbox.Closure
		if at > 0 && at >= len(p.Resolutions) {
			at, means = 0, sandbox.NotPlanned
		}
		done := slices.IndexFunc(p.Statuses, func(st Status) bool {
			return st.Category == "done" && (st.Means == means || st.Means == how && how == sandbox.Fixed)
		})
		must(done >= 0, "project %s has no status for %q", p.Key, how)
		v.status = p.Statuses[done]
		if at < len(p.Resolutions) {
			v.resolution = p.Resolutions[at]
		}
	})
}

// Reopen goes to the first status and clears the resolution.
func (s *Server) Reopen(actor, key string) {
	s.editAs(actor, key, func(v *version) {
		if v.closure() != "" {
			v.status, v.resolution = v.project.Statuses[0], ""
		}
	})
}

// Comment implements sandbox.Desk.
func (s *Server) Comment(actor, key, text string) (id string) {
	s.editAs(actor, key, func(v *version) { id = s.addComment(actor, v, commentInput{Body: s.typedText(text)}).id })
	return id
}

// EditComment implements sandbox.Desk. The comment's updated time is later
// than its created time even on a clock that has stood still, and its author takes at least a second.
func (s *Server) EditComment(actor, key, commentID, text string) {
	s.editAs(actor, key, func(v *version) {
		at := slices.IndexFunc(v.comments, func(m comment) bool { return m.id == commentID })
		must(at >= 0, "no comment %s on %s", commentID, key)
		v.comments, v.updated = slices.Clone(v.comments), s.now()
		m := &v.comments[at]
		m.Body, m.editor = s.typedText(text), actor
		m.updated = pick(v.updated.After(m.updated), v.updated, m.updated.Add(time.Millisecond))
		if earliest := m.created.Add(time.Second); actor == m.author && m.updated.Before(earliest) {
			m.updated = earliest
		}
	})
}

// SetTitle implements sandbox.Desk.
func (s *Server) SetTitle(actor, key, title string) {
	s.editAs(actor, key, func(v *version) { v.summary = title })
}

// AppendBody implements sandbox.Desk.
func (s *Server) AppendBody(actor, key, text string) {
	s.editAs(actor, key, func(v *version) {
		var doc object
		switch old := v.values["description"]; {
		case old == nil:
			v.values["description"] = s.typedText(text)
		case json.Unmarshal(old, &doc) == nil:
			doc["content"] = append(doc["content"].([]any), paragraphs(text)...)
			v.values["description"] = encode(doc)
		default:
			v.values["description"] = encode(plainText(old) + "\n\n" + text)
		}
	})
}

// AddLabel implements sandbox.Desk.
func (s *Server) AddLabel(actor, key, label string) {
	s.editAs(actor, key, func(v *version) { v.labels = sortedSet(append([]string{label}, v.labels...)) })
}

// RemoveLabel implements sandbox.Desk.
func (s *Server) RemoveLabel(actor, key, label string) {
	s.editAs(actor, key, func(v *version) {
		v.labels = slices.DeleteFunc(slices.Clone(v.labels), func(l string) bool { return l == label })
	})
}

// Clone implements sandbox.Desk. The actor is the clone's creator, but its reporter is copied.
func (s *Server) Clone(actor, key string) string {
	defer s.lockForChange()()
	is := s.mustIssue(key)
	v := newVersion(is.project, is.issueType, is.reporter)
	v.summary, v.priority, v.due, v.assignee, v.security = is.summary, is.priority, is.due, is.assignee, is.security
	v.labels, v.values = is.labels, maps.Clone(is.values)
	if !s.opt.CloneDropsProperties {
		v.properties = maps.Clone(is.properties)
	}
	return s.insert(actor, v).key
}

// Move implements sandbox.Desk. The id stays, and the old key still leads to the issue.
func (s *Server) Move(actor, key, place string) (moved string) {
	s.editAs(actor, key, func(v *version) {
		p := s.mustProject(place)
		status, ok := p.status(v.status.Name)
		if !ok {
			similar := slices.IndexFunc(p.Statuses, func(other Status) bool { return other.Category == v.status.Category && other.Means == "" })
			status = p.Statuses[max(similar, 0)]
		}
		if !slices.Contains(p.IssueTypes, v.issueType) {
			v.issueType = p.IssueTypes[0]
		}
		if !slices.Contains(p.levelNames(), v.security) {
			v.security = ""
		}
		moved = p.nextKey()
		v.project, v.key, v.status = p, moved, status
	})
	return moved
}

// Delete implements sandbox.Desk.
func (s *Server) Delete(key string) {
	defer s.lockForChange()()
	is := s.mustIssue(key)
	is.deleted = true
	s.hook.announce("jira:issue_deleted", sandbox.Engineer, is, nil)
}

// typedText returns what the site stores when a person types text: ADF on Cloud, a string on Data Center.
func (s *Server) typedText(text string) json.RawMessage {
	if s.opt.DataCenter {
		return encode(text)
	}
	return document(text)
}
