package gitlabsim

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

var _ sandbox.Desk = (*Server)(nil)

func (s *Server) mustIssue(key string) *issue {
	path, digits, _ := strings.Cut(key, "#")
	p := s.mustProject(path)
	iid, _ := strconv.Atoi(digits)
	if iid < 1 || iid > len(p.issues) || p.issues[iid-1].deleted {
		panic("gitlabsim: no issue " + key)
	}
	return p.issues[iid-1]
}

func (i *issue) mustNote(id string) int {
	at := slices.IndexFunc(i.notes, func(n note) bool { return fmt.Sprint(n.id) == id })
	if at < 0 {
		panic("gitlabsim: no note " + id + " on " + i.key())
	}
	return at
}

// Tickets returns copies of all issues, oldest first. Of a moved issue it has only the copy.
func (s *Server) Tickets() []sandbox.Ticket {
	defer s.lock()()
	tickets := make([]sandbox.Ticket, 0, len(s.tickets))
	for _, i := range s.tickets {
		if !i.deleted {
			tickets = append(tickets, s.ticket(i))
		}
	}
	return tickets
}

// Ticket returns a copy of an issue.
func (s *Server) Ticket(key string) sandbox.Ticket {
	defer s.lock()()
	return s.ticket(s.mustIssue(key))
}

// SetGroup panics, since approvers on GitLab are user names.
func (s *Server) SetGroup(_, name string, _ ...string) string {
	panic("gitlabsim: the group " + name + " cannot be an approver")
}

// Mentions implements sandbox.Desk.
func (s *Server) Mentions(key, commentID string) []string {
	return sandbox.MarkdownMentions(s.Ticket(key).Comment(commentID).Body)
}

// ShownTo returns an issue's title, description and comments, as far as an account can read them.
func (s *Server) ShownTo(account, key string) string {
	defer s.lock()()
	i, u := s.mustIssue(key), s.user(account)
	if !i.visibleTo(u) {
		return ""
	}
	parts := []string{i.title, i.description}
	for _, n := range i.notes {
		if !n.system && (!n.internal || i.project.role(u) >= Planner) {
			parts = append(parts, n.body)
		}
	}
	return strings.Join(parts, "\n")
}

// File opens an issue that is not confidential, and returns its key.
func (s *Server) File(actor, place, title, body string) string {
	defer s.lock()()
	return s.open(&issue{project: s.mustProject(place), author: s.user(actor), title: title, description: body}, nil).key()
}

// Close closes an open issue. Its reason is a label, which the person sets first.
func (s *Server) Close(actor, key string, how sandbox.Closure) {
	defer s.lock()()
	i, by := s.mustIssue(key), s.user(actor)
	if i.closed {
		return
	}
	var add, remove []string
	for _, reason := range reasonLabels {
		remove = append(remove, reason.name)
		if reason.closure == how {
			add = append(add, reason.name)
		}
	}
	s.changeLabels(i, by, add, remove)
	s.setClosed(i, by, true)
}

// Reopen reopens a closed issue, and leaves its labels as they are.
func (s *Server) Reopen(actor, key string) {
	defer s.lock()()
	s.setClosed(s.mustIssue(key), s.user(actor), false)
}

// Comment posts a note and runs its quick actions. It returns the note's id, which is 0 if there were only those.
func (s *Server) Comment(actor, key, text string) string {
	defer s.lock()()
	return fmt.Sprint(s.comment(s.mustIssue(key), note{author: s.user(actor), body: text}).id)
}

// Reply answers a note. That turns it into a thread, which moves its updated_at.
func (s *Server) Reply(actor, key, commentID, text string) {
	defer s.lock()()
	i := s.mustIssue(key)
	i.notes[i.mustNote(commentID)].updated = time.Now()
	s.comment(i, note{author: s.user(actor), body: text})
}

// EditComment replaces a note's text.
func (s *Server) EditComment(actor, key, commentID, text string) {
	defer s.lock()()
	i := s.mustIssue(key)
	n := &i.notes[i.mustNote(commentID)]
	var commands []command
	n.body, commands = s.extract(text)
	n.updated, n.editor = i.stamp(), s.user(actor)
	i.touch()
	s.run(i, s.user(actor), commands)
}

// DeleteComment deletes a note.
func (s *Server) DeleteComment(key, commentID string) {
	defer s.lock()()
	i := s.mustIssue(key)
	at := i.mustNote(commentID)
	if i.notes = slices.Delete(i.notes, at, at+1); s.opts.DeletionTouches {
		i.touch()
	}
}

// SetTitle renames an issue.
func (s *Server) SetTitle(actor, key, title string) {
	defer s.lock()()
	i := s.mustIssue(key)
	s.setField(i, s.user(actor), "title", &i.title, title)
}

// AppendBody adds a paragraph to an issue's description.
func (s *Server) AppendBody(actor, key, text string) {
	defer s.lock()()
	i := s.mustIssue(key)
	s.setDescription(i, s.user(actor), strings.TrimPrefix(i.description+"\n\n"+text, "\n\n"))
}

// AddLabel attaches a label, making it if need be.
func (s *Server) AddLabel(actor, key, name string) {
	defer s.lock()()
	s.changeLabels(s.mustIssue(key), s.user(actor), []string{name}, nil)
}

// RemoveLabel takes a label off, if the issue has it.
func (s *Server) RemoveLabel(actor, key, name string) {
	defer s.lock()()
	s.changeLabels(s.mustIssue(key), s.user(actor), nil, []string{name})
}

// Assign makes one account the assignee.
func (s *Server) Assign(actor, key, account string) {
	defer s.lock()()
	s.assign(s.mustIssue(key), s.user(actor), s.user(account))
}

// Clone copies title, description and labels to a new issue of the actor's.
func (s *Server) Clone(actor, key string) string {
	defer s.lock()()
	return s.clone(s.mustIssue(key), s.user(actor)).key()
}

// Move copies an issue to another project, closes the original in the actor's name, and returns the copy's key.
func (s *Server) Move(actor, key, place string) string {
	defer s.lock()()
	return s.move(s.mustIssue(key), s.user(actor), s.mustProject(place)).key()
}

// Delete deletes an issue. Its number is not used again.
func (s *Server) Delete(key string) {
	defer s.lock()()
	s.mustIssue(key).deleted = true
}
