package gitlabsim

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// touchInterval is how old updated_at must be before a touch moves it.
const touchInterval = time.Minute

type issue struct {
	id, iid              int64
	project              *project
	author, assignee     *user
	title, description   string
	due                  string
	labels               []*label
	closed, confidential bool
	deleted              bool
	created, updated     time.Time
	lastEditor           *user
	movedTo, duplicateOf *issue

	notes                    []note
	stateEvents, labelEvents []event
	// stamped is the time of the latest of those.
	stamped time.Time

	// The rest is for sandbox.Desk.
	ticketIndex int
	closure     sandbox.Closure
	changes     []sandbox.Change
}

type note struct {
	id               int64
	author, editor   *user
	body             string
	system, internal bool
	created, updated time.Time
	// about is the issue that a system note names, after its body. Only those who can read that issue see the note.
	about *issue
	// typed is the quick action that a person typed, if the note is all that is left of it.
	typed string
}

// event is a change of state or of a label.
type event struct {
	id    int64
	user  *user
	at    time.Time
	what  string // closed, reopened, add or remove
	label *label
}

func (i *issue) key() string { return i.project.path + "#" + strconv.FormatInt(i.iid, 10) }

func (i *issue) visibleTo(u *user) bool {
	return !i.deleted && i.project.showsIssuesTo(u) && (!i.confidential || u != nil && (i.project.role(u) >= Planner || u == i.author || u == i.assignee))
}

func (i *issue) editableBy(u *user) bool { return i.project.role(u) >= Planner || u == i.author }

func (i *issue) hasLabel(name string) bool {
	return slices.ContainsFunc(i.labels, func(l *label) bool { return l.name == name })
}

// stamp returns the time of an entry in the history. Each takes a millisecond, even on a clock that stands still.
func (i *issue) stamp() time.Time {
	if now := time.Now().Truncate(time.Millisecond); now.After(i.stamped) {
		i.stamped = now
	} else {
		i.stamped = i.stamped.Add(time.Millisecond)
	}
	return i.stamped
}

func (i *issue) touch() {
	if time.Since(i.updated) >= touchInterval {
		i.updated = time.Now()
	}
}

func (i *issue) record(by *user, field, value string) {
	i.changes = append(i.changes, sandbox.Change{Actor: by.name, Field: field, Value: value, At: time.Now()})
}

var htmlComment = regexp.MustCompile(`(?s)<!--.*?-->`)

// stored returns text as GitLab keeps it.
func (s *Server) stored(text string) string {
	if s.opts.StripsComments {
		text = htmlComment.ReplaceAllString(text, "")
	}
	return strings.TrimRight(strings.ReplaceAll(text, "\r", ""), "\x00\t\n\v\f ")
}

func (s *Server) nextID(sequence *int64) int64 {
	if s.opts.DistinctIDs {
		sequence = &s.last.note
	}
	return next(sequence)
}

// addIssue gives an issue its ids, in its project.
func (s *Server) addIssue(i *issue) {
	i.id, i.iid = next(&s.last.issue), int64(len(i.project.issues)+1)
	i.project.issues, s.issues = append(i.project.issues, i), append(s.issues, i)
}

// open makes a new issue, and runs the quick actions in its description.
func (s *Server) open(i *issue, labels []string) *issue {
	i.created, i.updated, i.ticketIndex = time.Now(), time.Now(), len(s.tickets)
	s.addIssue(i)
	s.tickets = append(s.tickets, i)
	s.changeLabels(i, i.author, labels, nil)
	if i.changes = nil; s.opts.NoFirstLabels {
		i.labelEvents = nil
	}
	var commands []command
	i.description, commands = s.extract(i.description)
	s.announceIssue(i, i.author, "open")
	s.run(i, i.author, commands)
	return i
}

func (s *Server) edited(i *issue, by *user) {
	if i.lastEditor = by; s.opts.ThrottleAll {
		i.touch()
	} else {
		i.updated = time.Now()
	}
}

func (s *Server) setField(i *issue, by *user, field string, stored *string, value string) {
	if *stored == value {
		return
	}
	*stored = value
	if field == "body" {
		value = ""
	}
	i.record(by, field, value)
	s.edited(i, by)
	s.addNote(i, note{author: by, system: true, body: "changed the " + field})
	s.announceIssue(i, by, "update")
}

func (s *Server) setDescription(i *issue, by *user, text string) {
	text, commands := s.extract(text)
	s.setField(i, by, "body", &i.description, text)
	s.run(i, by, commands)
}

func (s *Server) assign(i *issue, by, assignee *user) {
	if assignee != nil && assignee != i.assignee && i.project.showsIssuesTo(assignee) {
		i.assignee = assignee
		i.record(by, "assignee", assignee.name)
		s.addNote(i, note{author: by, system: true, body: "assigned to @" + assignee.name})
	}
}

// reasonLabels are the labels that people read as the reason for a close, the weightier last.
var reasonLabels = []struct {
	name    string
	closure sandbox.Closure
}{{"wontfix", sandbox.NotPlanned}, {"duplicate", sandbox.Duplicate}}

func (s *Server) setClosed(i *issue, by *user, closed bool) {
	if i.closed == closed {
		return
	}
	what, action, value := "reopened", "reopen", "open"
	if i.closed, i.closure = closed, ""; closed {
		i.closure = sandbox.Fixed
		for _, reason := range reasonLabels {
			if i.hasLabel(reason.name) {
				i.closure = reason.closure
			}
		}
		if i.duplicateOf != nil {
			i.closure = sandbox.Duplicate
		}
		what, action, value = "closed", "close", string(i.closure)
	} else {
		i.movedTo, i.duplicateOf = nil, nil
	}
	i.stateEvents = append(i.stateEvents, event{id: s.nextID(&s.last.stateEvent), user: by, at: i.stamp(), what: what})
	i.record(by, "state", value)
	s.edited(i, by)
	if s.opts.StateNotes {
		s.addNote(i, note{author: by, system: true, body: what})
	}
	s.announceIssue(i, by, action)
}

func (s *Server) findLabel(p *project, name string) *label {
	for _, l := range p.labels {
		if l.name == name || s.opts.FoldsLabels && strings.EqualFold(l.name, name) {
			return l
		}
	}
	return nil
}

// changeLabels makes the labels to add if need be.
func (s *Server) changeLabels(i *issue, by *user, add, remove []string) {
	before := len(i.labelEvents)
	for _, name := range remove {
		s.setLabel(i, by, s.findLabel(i.project, name), false)
	}
	for _, name := range add {
		l := s.findLabel(i.project, name)
		if l == nil {
			l = &label{id: next(&s.last.label), name: name}
			i.project.labels = append(i.project.labels, l)
		}
		for _, other := range slices.Clone(i.labels) {
			if s.opts.ScopedLabels && other != l && scopeOf(l) != "" && scopeOf(other) == scopeOf(l) {
				s.setLabel(i, by, other, false)
			}
		}
		s.setLabel(i, by, l, true)
	}
	if len(i.labelEvents) == before {
		return
	}
	if by != i.lastEditor && !s.opts.ThrottleLabels {
		s.edited(i, by)
	}
	i.touch()
	if s.opts.StateNotes {
		s.addNote(i, note{author: by, system: true, body: "changed the labels"})
	}
	s.announceIssue(i, by, "update")
}

func scopeOf(l *label) string { return l.name[:max(strings.LastIndex(l.name, "::"), 0)] }

func (s *Server) setLabel(i *issue, by *user, l *label, on bool) {
	if l == nil || slices.Contains(i.labels, l) == on {
		return
	}
	what, field := "remove", "label-"
	if i.labels = slices.DeleteFunc(i.labels, func(other *label) bool { return other == l }); on {
		what, field, i.labels = "add", "label+", append(i.labels, l)
	}
	i.labelEvents = append(i.labelEvents, event{id: s.nextID(&s.last.labelEvent), user: by, at: i.stamp(), what: what, label: l})
	if !isReason(l.name) {
		i.record(by, field, l.name)
	}
}

func isReason(name string) bool { return name == reasonLabels[0].name || name == reasonLabels[1].name }

func (s *Server) addNote(i *issue, n note) note {
	n.id, n.created = next(&s.last.note), i.stamp()
	if n.updated = n.created; s.opts.LateNoteStamps {
		n.updated = n.created.Add(40 * time.Millisecond)
	}
	i.notes = append(i.notes, n)
	i.touch()
	if !n.system {
		s.announceNote(i, n)
	}
	return n
}

// comment posts what is left of a text without its quick actions, and runs those. The note's id is zero if nothing is left.
func (s *Server) comment(i *issue, n note) note {
	var commands []command
	if n.body, commands = s.extract(n.body); strings.TrimSpace(n.body) != "" {
		n = s.addNote(i, n)
		s.crossReference(i, n.author, n.body)
	}
	s.run(i, n.author, commands)
	return n
}
