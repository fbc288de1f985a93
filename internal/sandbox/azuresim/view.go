package azuresim

// This file is what a person sees of an item.

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/html"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// closureTags say why an item is closed, where no state or reason can. The desk counts them as part of the state, and not as labels.
var closureTags = map[string]sandbox.Closure{"wontfix": sandbox.NotPlanned, "not-planned": sandbox.NotPlanned, "duplicate": sandbox.Duplicate}

// deskView is what someone who has followed an item makes of it.
type deskView struct {
	closed sandbox.Closure
	// tagged is what a closure tag has said since the item was last reopened.
	tagged  sandbox.Closure
	changes []sandbox.Change
}

func (v *deskView) note(i *item, u update) {
	record := func(field, value string) {
		if u.rev > 1 {
			v.changes = append(v.changes, sandbox.Change{Actor: u.by.name, Field: field, Value: value, At: u.at})
		}
	}
	for _, field := range [][2]string{{fieldTitle, "title"}, {fieldPriority, "priority"}, {fieldDue, "due"}, {fieldAssignee, "assignee"}} {
		if value := u.after[field[0]]; value != u.before[field[0]] {
			record(field[1], plain(value))
		}
	}
	if afterMarker(u.before[i.kind().text]) != afterMarker(u.after[i.kind().text]) {
		record("body", "")
	}
	before, after := splitTags(u.before[fieldTags]), splitTags(u.after[fieldTags])
	for _, tag := range slices.Concat(before, after) {
		had, has := slices.Contains(before, tag), slices.Contains(after, tag)
		switch closure := closureTags[tag]; {
		case had == has:
		case closure != "":
			v.tagged = map[bool]sandbox.Closure{true: closure}[has]
		default:
			record(map[bool]string{true: "label+", false: "label-"}[has], tag)
		}
	}
	if now := v.closure(i); now != v.closed {
		v.closed = now
		if now == "" {
			v.tagged, now = "", "open"
		}
		record("state", string(now))
	}
}

// afterMarker returns what a long field shows, without a first line that is findingsync's.
func afterMarker(value any) string {
	source, _ := value.(string)
	text := shown(source)
	if strings.HasPrefix(text, "findingsync/") {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}

func (v *deskView) closure(i *item) sandbox.Closure {
	reason := i.text(fieldReason)
	switch category := i.kind().category(i.text(fieldState)); {
	case category == proposed || category == inProgress:
		return ""
	case v.closed != "" && v.closed != sandbox.Fixed:
		return v.closed
	case reason == "Duplicate":
		return sandbox.Duplicate
	case v.tagged != "":
		return v.tagged
	case category == removed || reason == "Rejected" || slices.Contains(bugDismissals, reason):
		return sandbox.NotPlanned
	case category == resolved:
		return ""
	}
	return sandbox.Fixed
}

func plain(value any) string {
	switch v := value.(type) {
	case nil:
		return ""
	case *account:
		return v.name
	case time.Time:
		return v.Format(time.DateOnly)
	}
	return fmt.Sprint(value)
}

// Tickets implements sandbox.Desk.
func (s *Server) Tickets() (tickets []sandbox.Ticket) {
	defer s.lock()()
	for _, i := range s.items {
		if !i.deleted {
			tickets = append(tickets, s.ticket(i))
		}
	}
	return tickets
}

// Ticket implements sandbox.Desk. Its Body is the text of the field that the type's form shows.
func (s *Server) Ticket(key string) sandbox.Ticket {
	defer s.lock()()
	return s.ticket(s.mustItem(key))
}

func (s *Server) ticket(i *item) sandbox.Ticket {
	t := sandbox.Ticket{
		Key: i.key(), Place: i.project().name, URL: s.webPage(i), Author: plain(i.fields[fieldCreatedBy]), Created: i.fields[fieldCreated].(time.Time),
		Title: i.text(fieldTitle), Body: shown(i.text(i.kind().text)), Status: i.text(fieldState), Closed: i.seen.closed, Changes: slices.Clone(i.seen.changes),
		Priority: plain(i.fields[fieldPriority]), Due: plain(i.fields[fieldDue]), Assignee: plain(i.fields[fieldAssignee]),
		Labels: slices.DeleteFunc(splitTags(i.fields[fieldTags]), func(tag string) bool { return closureTags[tag] != "" }),
	}
	if i.duplicateOf != nil {
		t.DuplicateOf = i.duplicateOf.key()
	}
	for _, m := range i.comments {
		body := m.text
		if !m.markdown {
			body = shown(body)
		}
		t.Comments = append(t.Comments, sandbox.Comment{ID: strconv.Itoa(m.id), Author: m.by.name, Body: body, Created: m.created})
	}
	return t
}

// Field returns a field as it is stored, by its reference name.
func (s *Server) Field(key, name string) string {
	defer s.lock()()
	value := s.mustItem(key).fields[name]
	if _, isNode := value.(node); isNode {
		value = s.wire(value)
	}
	return plain(value)
}

// CommentSource returns a comment as it is stored.
func (s *Server) CommentSource(key, commentID string) string {
	defer s.lock()()
	return s.mustItem(key).mustComment(commentID).text
}

// Mentions implements sandbox.Desk.
func (s *Server) Mentions(key, commentID string) []string {
	defer s.lock()()
	return s.mentioned(s.mustItem(key).mustComment(commentID).text)
}

// mentioned returns the sign-in addresses of those whom HTML notifies.
func (s *Server) mentioned(source string) (logins []string) {
	for z := html.NewTokenizer(strings.NewReader(source)); z.Next() != html.ErrorToken; {
		id, _ := strings.CutPrefix(attribute(z.Token(), "data-vss-mention"), "version:2.0,")
		if a := find(s.accounts, func(a *account) bool { return a.id == id }); a != nil && !slices.Contains(logins, s.login(*a)) {
			logins = append(logins, s.login(*a))
		}
	}
	return logins
}
