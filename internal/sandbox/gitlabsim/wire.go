package gitlabsim

import (
	"fmt"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func wireTime(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format("2006-01-02T15:04:05.000Z")
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func (u *user) wire() object {
	if u == nil {
		return nil
	}
	return object{"id": u.id, "username": u.name, "name": u.name, "state": "active"}
}

func (i *issue) state() string {
	if i.closed {
		return "closed"
	}
	return "opened"
}

func (i *issue) labelNames() []string {
	names := []string{}
	for _, l := range i.labels {
		names = append(names, l.name)
	}
	slices.Sort(names)
	return names
}

// page returns the issue's address for people. That is at the server's external URL, which need not be where the API is reached.
func (i *issue) page(prefix string) string {
	return fmt.Sprintf("https://gitlab.example%s/%s/-/issues/%d", prefix, i.project.path, i.iid)
}

func (c *call) wireIssue(i *issue) object {
	address := func(i *issue) string {
		return fmt.Sprintf("%s/api/v4/projects/%d/issues/%d", c.site, i.project.id, i.iid)
	}
	links := object{"self": address(i), "notes": address(i) + "/notes", "closed_as_duplicate_of": nil}
	if i.duplicateOf != nil && i.duplicateOf.visibleTo(c.caller) {
		links["closed_as_duplicate_of"] = address(i.duplicateOf)
	}
	comments := 0
	for _, n := range i.notes {
		if !n.system {
			comments++
		}
	}
	o := object{
		"id": i.id, "iid": i.iid, "project_id": i.project.id, "title": i.title, "description": orNull(i.description), "state": i.state(),
		"labels": i.labelNames(), "author": i.author.wire(), "assignees": []object{}, "due_date": orNull(i.due),
		"created_at": wireTime(i.created), "updated_at": wireTime(i.updated), "closed_at": nil, "closed_by": nil, "moved_to_id": nil,
		"confidential": i.confidential, "discussion_locked": nil, "user_notes_count": comments, "issue_type": "issue",
		"web_url": i.page(c.opts.Prefix), "references": object{"short": fmt.Sprint("#", i.iid), "full": i.key()}, "_links": links,
	}
	if i.assignee != nil {
		o["assignees"] = []object{i.assignee.wire()}
	}
	if i.closed {
		last := i.stateEvents[len(i.stateEvents)-1]
		o["closed_at"], o["closed_by"] = wireTime(last.at), last.user.wire()
	}
	if i.movedTo != nil {
		o["moved_to_id"] = i.movedTo.id
	}
	return o
}

func (c *call) wireNote(n note) object {
	if n.about != nil {
		n.body += fmt.Sprintf("%s#%d", n.about.project.reference(c.project), n.about.iid)
	}
	return object{
		"id": n.id, "type": nil, "body": n.body, "author": n.author.wire(), "created_at": wireTime(n.created), "updated_at": wireTime(n.updated),
		"system": n.system, "internal": n.internal, "noteable_id": c.issue.id, "noteable_iid": c.issue.iid, "noteable_type": "Issue", //nolint:misspell // GitLab's spelling
	}
}

func (c *call) wireEvent(e event) object {
	o := object{"id": e.id, "user": e.user.wire(), "created_at": wireTime(e.at), "resource_type": "Issue", "resource_id": c.issue.id}
	switch {
	case e.what == "reopened" && c.opts.ReopenedAsOpened:
		o["state"] = "opened"
	case e.what == "reopened" || e.what == "closed":
		o["state"] = e.what
	case e.label == nil:
		o["action"], o["label"] = e.what, nil
	default:
		o["action"], o["label"] = e.what, object{"id": e.label.id, "name": e.label.name}
	}
	return o
}

// ticket returns an issue as a person sees it. A label that gives the reason for a close
// is no change of its own, and a /duplicate that a person typed is among the comments.
func (s *Server) ticket(i *issue) sandbox.Ticket {
	t := sandbox.Ticket{
		Key: i.key(), Place: i.project.path, URL: i.page(s.opts.Prefix), Author: i.author.name, Title: i.title, Body: i.description, Due: i.due,
		Labels: i.labelNames(), Status: i.state(), Closed: i.closure, Changes: slices.Clone(i.changes), Created: i.created,
	}
	if i.assignee != nil {
		t.Assignee = i.assignee.name
	}
	for original := i.duplicateOf; original != nil; original = original.movedTo {
		t.DuplicateOf = original.key()
	}
	for _, n := range i.notes {
		if n.typed != "" && n.author.name != sandbox.Bot {
			n.body, n.system = n.typed, false
		}
		if !n.system {
			t.Comments = append(t.Comments, sandbox.Comment{ID: fmt.Sprint(n.id), Author: n.author.name, Body: n.body, Created: n.created})
		}
	}
	return t
}
