package githubsim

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
	place, digits, _ := strings.Cut(key, "#")
	r := s.mustRepo(place)
	number, _ := strconv.Atoi(digits)
	if number < 1 || number > len(r.issues) || !r.issues[number-1].present() {
		panic("githubsim: no issue " + key)
	}
	return r.issues[number-1]
}

// typedText returns text as the web editor sends it.
func (s *Server) typedText(text string) string {
	if s.opts.WebEditorCRLF {
		return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\n", "\r\n")
	}
	return text
}

// Tickets returns copies of all issues, oldest first. Pull requests are not tickets.
func (s *Server) Tickets() []sandbox.Ticket {
	defer s.lock()()
	tickets := make([]sandbox.Ticket, 0, len(s.tickets))
	for _, i := range s.tickets {
		if i.present() {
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

func (s *Server) ticket(i *issue) sandbox.Ticket {
	t := sandbox.Ticket{
		Key: i.key(), Place: i.repo.name, URL: issuePage(i), Author: i.author.login, Title: i.title, Body: i.body,
		Assignee: i.assignee(), Status: i.state(), Closed: closures[i.reason], Changes: slices.Clone(i.changes), Created: i.created,
	}
	for original := i.original; original != nil; original = original.movedTo {
		t.DuplicateOf = original.key()
	}
	for _, l := range i.labels {
		t.Labels = append(t.Labels, l.name)
	}
	for _, m := range i.comments {
		t.Comments = append(t.Comments, sandbox.Comment{ID: strconv.FormatInt(m.id, 10), Author: m.author.login, Body: m.body, Created: m.created})
	}
	return t
}

// Mentions implements sandbox.Desk.
func (s *Server) Mentions(key, commentID string) []string {
	return sandbox.MarkdownMentions(s.Ticket(key).Comment(commentID).Body)
}

// File opens an issue and returns its key.
func (s *Server) File(actor, place, title, body string) string {
	defer s.lock()()
	return s.addIssue(s.mustRepo(place), s.account(actor), title, s.typedText(body), false).key()
}

// AddPullRequest opens a pull request, which takes the next number, and returns
// its key. It can be commented on, labelled and closed like an issue.
func (s *Server) AddPullRequest(actor, place, title, body string) string {
	defer s.lock()()
	return s.addIssue(s.mustRepo(place), s.account(actor), title, s.typedText(body), true).key()
}

func reasonFor(how sandbox.Closure) string {
	for reason, closure := range closures {
		if closure == how {
			return reason
		}
	}
	panic("githubsim: no closure " + string(how))
}

// Close closes an open issue.
func (s *Server) Close(actor, key string, how sandbox.Closure) {
	defer s.lock()()
	if i := s.mustIssue(key); !i.closed {
		s.close(i, s.account(actor), reasonFor(how))
	}
}

// CloseByCommit closes an open issue as a pushed "Fixes #n" does.
func (s *Server) CloseByCommit(actor, key string) {
	defer s.lock()()
	if i := s.mustIssue(key); !i.closed {
		e := s.close(i, s.account(actor), "completed")
		e.details["commit_id"] = fmt.Sprintf("%040x", e.id)
	}
}

// ChangeClosure changes why a closed issue is closed, which only the web page
// can do. It shows as a second closed event with no reopening before it.
func (s *Server) ChangeClosure(actor, key string, how sandbox.Closure) {
	defer s.lock()()
	i := s.mustIssue(key)
	if !i.closed {
		panic("githubsim: " + key + " is open")
	}
	s.close(i, s.account(actor), reasonFor(how))
}

// Reopen reopens a closed issue.
func (s *Server) Reopen(actor, key string) {
	defer s.lock()()
	if i := s.mustIssue(key); i.closed {
		s.reopen(i, s.account(actor))
	}
}

// Comment posts a comment and returns its id.
func (s *Server) Comment(actor, key, text string) string {
	defer s.lock()()
	return strconv.FormatInt(s.addComment(s.mustIssue(key), s.account(actor), s.typedText(text)).id, 10)
}

// EditComment replaces a comment's text. Its author stays, and the REST API does not show the editor.
func (s *Server) EditComment(actor, key, commentID, text string) {
	defer s.lock()()
	i := s.mustIssue(key)
	at := slices.IndexFunc(i.comments, func(m *comment) bool { return strconv.FormatInt(m.id, 10) == commentID })
	if at < 0 {
		panic("githubsim: no comment " + commentID + " on " + key)
	}
	m := i.comments[at]
	m.body, m.updated, m.edited = s.storedBody(s.typedText(text)), time.Now(), time.Now()
	i.repo.commentsByUpdate = without(i.repo.commentsByUpdate, m)
	i.repo.noteUpdate(m)
	s.hook.announce(notice{action: "edited", issue: i, sender: s.account(actor), comment: m})
	if s.opts.CommentEditsMoveUpdatedAt {
		i.revise(true)
	}
}

// SetTitle renames an issue.
func (s *Server) SetTitle(actor, key, title string) {
	defer s.lock()()
	s.setTitle(s.mustIssue(key), s.account(actor), title)
}

// AppendBody adds a paragraph to an issue's text.
func (s *Server) AppendBody(actor, key, text string) {
	defer s.lock()()
	i := s.mustIssue(key)
	if i.body != "" {
		text = i.body + "\n\n" + text
	}
	s.setBody(i, s.account(actor), s.typedText(text))
}

// AddLabel attaches a label, making it if need be.
func (s *Server) AddLabel(actor, key, name string) {
	defer s.lock()()
	i := s.mustIssue(key)
	s.setLabels(i, s.account(actor), union(i.labels, s.label(i.repo, name)))
}

// RemoveLabel takes a label off, if the issue has it.
func (s *Server) RemoveLabel(actor, key, name string) {
	defer s.lock()()
	i := s.mustIssue(key)
	s.setLabels(i, s.account(actor), without(i.labels, i.repo.labelsByName[strings.ToLower(name)]))
}

// Assign makes one account the only assignee.
func (s *Server) Assign(actor, key, login string) {
	defer s.lock()()
	s.setAssignees(s.mustIssue(key), s.account(actor), []*account{s.account(login)})
}

// Clone copies title, text and labels to a new issue of the actor's.
func (s *Server) Clone(actor, key string) string {
	defer s.lock()()
	original := s.mustIssue(key)
	i := s.addIssue(original.repo, s.account(actor), original.title, original.body, false)
	s.setLabels(i, i.author, original.labels)
	i.changes = nil
	return i.key()
}

// Lock locks an issue, so that only accounts with push access can comment.
func (s *Server) Lock(actor, key string) {
	defer s.lock()()
	if i := s.mustIssue(key); !i.locked {
		i.revise(true)
		i.locked = true
		s.addEvent(i, s.account(actor), "locked", object{"lock_reason": nil})
	}
}

// CrossReference records that another issue mentions this one. Its timeline entry has no id.
func (s *Server) CrossReference(actor, key string) {
	defer s.lock()()
	i := s.mustIssue(key)
	i.timeline = append(i.timeline, &event{issue: i, name: "cross-referenced", actor: s.account(actor), at: time.Now()})
}

// DeleteAccount makes a person's past events show a null actor, and their
// issues and comments the user "ghost".
func (s *Server) DeleteAccount(login string) {
	defer s.lock()()
	a := s.account(login)
	a.revoked, a.deleted = true, true
}

// RemoveMarker replaces an issue's text, and so takes away any marker.
func (s *Server) RemoveMarker(actor, key string) {
	defer s.lock()()
	s.setBody(s.mustIssue(key), s.account(actor), "Rewritten.")
}
