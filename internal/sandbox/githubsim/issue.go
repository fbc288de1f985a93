package githubsim

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// issue is an issue or a pull request. Its embedded revision is the current one.
type issue struct {
	*revision
	id          int64
	repo        *repo
	number      int
	pull        bool
	author      *account
	created     time.Time
	ticketIndex int // its index in Server.tickets
	deleted     bool
	movedTo     *issue
	original    *issue // what it is closed as a duplicate of

	comments []*comment
	timeline []*event
	changes  []sandbox.Change
}

// revision is an issue's fields from one write to the next. Lagging lists serve
// past revisions, so its slices are replaced and never changed in place.
type revision struct {
	issue       *issue
	previous    *revision
	from, until time.Time

	title, body  string
	closed       bool
	reason       string
	closedAt     time.Time
	closedBy     *account
	labels       []*label
	assignees    []*account
	milestone    int
	issueType    string
	locked       bool
	commentCount int
	updated      time.Time
}

type comment struct {
	id      int64
	issue   *issue
	author  *account
	body    string
	created time.Time
	updated time.Time
	edited  time.Time
}

// event is an entry of a timeline. Comments and cross-references have no event id.
type event struct {
	id      int64
	issue   *issue
	name    string
	actor   *account
	at      time.Time
	details object
	comment *comment
}

func (i *issue) key() string { return fmt.Sprintf("%s#%d", i.repo.name, i.number) }

func (i *issue) present() bool { return !i.deleted && i.movedTo == nil }

func (r *revision) currentAt(t time.Time) bool {
	return !r.from.After(t) && (r.until.IsZero() || r.until.After(t))
}

// revise starts a new revision, as a copy of the current one, for the caller to change. If touch is
// set, updated_at becomes now.
func (i *issue) revise(touch bool) {
	now := time.Now()
	r := &revision{}
	if i.revision != nil {
		i.until = now
		*r = *i.revision
	}
	r.issue, r.previous, r.from, r.until = i, i.revision, now, time.Time{}
	if touch {
		r.updated = now.Truncate(time.Second)
	}
	i.revision = r
	revisions := i.repo.revisions
	at := sort.Search(len(revisions), func(n int) bool {
		return cmp.Or(revisions[n].updated.Compare(r.updated), cmp.Compare(revisions[n].issue.number, i.number)) > 0
	})
	i.repo.revisions = slices.Insert(revisions, at, r)
}

func (s *Server) addIssue(r *repo, author *account, title, body string, pull bool) *issue {
	i := &issue{id: next(&s.last.issue), repo: r, number: len(r.issues) + 1, pull: pull, author: author, created: time.Now()}
	i.revise(true)
	i.title, i.body = title, s.storedBody(body)
	r.issues = append(r.issues, i)
	s.hook.announce(notice{action: "opened", issue: i, sender: author})
	if !pull {
		i.ticketIndex, s.tickets = len(s.tickets), append(s.tickets, i)
	}
	return i
}

func (s *Server) storedBody(body string) string {
	if s.opts.TrimBodies {
		return strings.TrimSpace(body)
	}
	return body
}

func (s *Server) addEvent(i *issue, actor *account, name string, details object) *event {
	e := &event{id: next(&s.last.event), issue: i, name: name, actor: actor, at: time.Now(), details: details}
	i.timeline = append(i.timeline, e)
	i.repo.events = append(i.repo.events, e)
	s.hook.announceEvent(e)
	return e
}

func (i *issue) recordChange(actor *account, field, value string) {
	i.changes = append(i.changes, sandbox.Change{Actor: actor.login, Field: field, Value: value, At: time.Now()})
}

var closures = map[string]sandbox.Closure{"completed": sandbox.Fixed, "not_planned": sandbox.NotPlanned, "duplicate": sandbox.Duplicate}

func (s *Server) close(i *issue, actor *account, reason string) *event {
	i.revise(true)
	i.closed, i.reason, i.closedAt, i.closedBy = true, reason, time.Now(), actor
	i.recordChange(actor, "state", string(closures[reason]))
	return s.addEvent(i, actor, "closed", object{"state_reason": s.reasonJSON(reason)})
}

// reopen leaves closedBy as it was, like GitHub.
func (s *Server) reopen(i *issue, actor *account) {
	i.revise(true)
	i.closed, i.reason, i.closedAt, i.original = false, "reopened", time.Time{}, nil
	i.recordChange(actor, "state", "open")
	s.addEvent(i, actor, "reopened", object{"state_reason": "reopened"})
}

func (s *Server) setTitle(i *issue, actor *account, title string) {
	if title == i.title {
		return
	}
	s.addEvent(i, actor, "renamed", object{"rename": object{"from": i.title, "to": title}})
	i.revise(true)
	i.title = title
	i.recordChange(actor, "title", title)
}

// setBody adds no event, because the API does not show edits of a body.
func (s *Server) setBody(i *issue, actor *account, body string) {
	if body = s.storedBody(body); body != i.body {
		i.revise(true)
		i.body = body
		i.recordChange(actor, "body", "")
		s.hook.announce(notice{action: "edited", issue: i, sender: actor})
	}
}

// without returns a new slice of what is in all but not in drop.
func without[T comparable](all []T, drop ...T) []T {
	return slices.DeleteFunc(slices.Clone(all), func(v T) bool { return slices.Contains(drop, v) })
}

func union[T comparable](all []T, more ...T) []T {
	all = slices.Clone(all)
	for _, v := range more {
		if !slices.Contains(all, v) {
			all = append(all, v)
		}
	}
	return all
}

func (s *Server) setLabels(i *issue, actor *account, labels []*label) {
	removed, added := without(i.labels, labels...), without(labels, i.labels...)
	if len(removed)+len(added) == 0 {
		return
	}
	i.revise(!s.opts.LabelsKeepUpdatedAt)
	i.labels = labels
	for _, l := range removed {
		i.recordChange(actor, "label-", l.name)
		s.addEvent(i, actor, "unlabeled", object{"label": object{"name": l.name, "color": l.color}})
	}
	for _, l := range added {
		i.recordChange(actor, "label+", l.name)
		s.addEvent(i, actor, "labeled", object{"label": object{"name": l.name, "color": l.color}})
	}
}

func (s *Server) setAssignees(i *issue, actor *account, assignees []*account) {
	removed, added := without(i.assignees, assignees...), without(assignees, i.assignees...)
	if len(removed)+len(added) == 0 {
		return
	}
	i.revise(true)
	i.assignees = assignees
	i.recordChange(actor, "assignee", i.assignee())
	for _, a := range removed {
		s.addEvent(i, actor, "unassigned", object{"assignee": s.userJSON(a)})
	}
	for _, a := range added {
		s.addEvent(i, actor, "assigned", object{"assignee": s.userJSON(a)})
	}
}

func (i *issue) assignee() string {
	if len(i.assignees) == 0 {
		return ""
	}
	return i.assignees[0].login
}

func (s *Server) addComment(i *issue, author *account, body string) *comment {
	now := time.Now()
	m := &comment{id: next(&s.last.comment), issue: i, author: author, body: s.storedBody(body), created: now, updated: now}
	if s.opts.LateCommentStamps {
		m.updated = now.Add(time.Second)
	}
	i.revise(!s.opts.CommentsKeepUpdatedAt)
	i.commentCount++
	i.comments = append(i.comments, m)
	i.timeline = append(i.timeline, &event{issue: i, name: "commented", actor: author, at: now, comment: m})
	i.repo.comments = append(i.repo.comments, m)
	i.repo.noteUpdate(m)
	s.hook.announce(notice{action: "created", issue: i, sender: author, comment: m})
	return m
}

// noteUpdate puts a comment after all those that were not updated later.
func (r *repo) noteUpdate(m *comment) {
	at := len(upTo(r.commentsByUpdate, m.updated, func(other *comment) time.Time { return other.updated }))
	r.commentsByUpdate = slices.Insert(r.commentsByUpdate, at, m)
}
