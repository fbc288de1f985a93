package platformsim

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

var sessionStatuses = []string{"halted", "queued", "active", "active_auto", "complete", "failed"}

func (c *call) sessionJSON(n *session) any {
	o := object{
		"id": n.ID, "address": n.Address, "scope": c.text(n.Scope), "session_type": n.Type, "status": n.Status,
		"session_time_limit_seconds": nil, "allow_automatic_task_creation": n.autoTasks,
		"created_at": c.timestamp(n.Created), "updated_at": c.timestamp(n.Updated),
	}
	if n.TimeLimit != 0 {
		o["session_time_limit_seconds"] = n.TimeLimit
	}
	c.opts.SessionProjectID.put(o, "project_id", orNull(n.ProjectID))
	return c.withUnknownMembers(o)
}

func (s *Server) sortedSessions() []*session {
	if s.sorted != nil {
		return s.sorted
	}
	order := s.opts.Order
	s.sorted = s.sessions.all()
	slices.SortStableFunc(s.sorted, func(a, b *session) int {
		switch order {
		case LastUpdatedFirst, LastUpdatedLast:
			return a.Updated.Compare(b.Updated)
		case ByID:
			return cmp.Compare(a.ID, b.ID)
		default:
			return a.Created.Compare(b.Created)
		}
	})
	if order == NewestFirst || order == LastUpdatedFirst {
		slices.Reverse(s.sorted)
	}
	return s.sorted
}

// matchingSessions applies the list's filters. since compares times as replies show them.
func (c *call) matchingSessions() []*session {
	statuses, projectID, since := c.query["status"], strings.ToLower(c.query.Get("project_id")), c.queryTime("since")
	for _, status := range statuses {
		c.checkEnum("query", "status", status, sessionStatuses)
	}
	if c.query.Has("project_id") {
		c.checkUUID("query", "project_id", projectID)
	}
	if c.opts.SinceExclusive {
		since = since.Add(time.Nanosecond)
	}
	precision := c.precision()
	if rounded := since.Truncate(precision); rounded.Before(since) {
		since = rounded.Add(precision)
	}
	committed := time.Now().Add(-c.opts.CommitLag)
	var rows []*session
	for _, n := range c.sortedSessions() {
		if !n.Updated.Before(since) && !n.added.After(committed) &&
			(projectID == "" || n.ProjectID == projectID) && (statuses == nil || slices.Contains(statuses, n.Status)) {
			rows = append(rows, n)
		}
	}
	return rows
}

func (c *call) listSessions() reply {
	skip, limit := c.pageParams()
	counted, rows := c.queryBool("include_total"), c.matchingSessions()
	if c.failed() {
		return c.invalid()
	}
	if c.opts.RowsMove && len(rows) > 0 {
		if skip > 0 {
			c.rowsMoved++
		}
		at := c.rowsMoved % len(rows)
		rows = slices.Concat(rows[at:], rows[:at])
	}
	l := envelope(c, rows, skip, limit, func(n *session) any { return c.opts.SessionRows.shorten(c.sessionJSON(n), "scope") })
	if !counted {
		l.members["total"] = [...]any{TotalZero: 0, TotalMinusOne: -1, TotalPageLength: len(l.items)}[c.opts.Total]
		if c.opts.Total == TotalAbsent {
			delete(l.members, "total")
		}
	}
	return ok(l)
}

func (c *call) readEditable(in *Session) {
	if c.readText("scope", &in.Scope) && c.opts.MaxScope > 0 && len([]rune(in.Scope)) > c.opts.MaxScope && !c.opts.CutScope {
		c.addProblem("string_too_long", fmt.Sprintf("String should have at most %d characters", c.opts.MaxScope), in.Scope, "body", "scope")
	}
	if c.opts.CutScope {
		in.Scope = fmt.Sprintf("%.*s", c.opts.MaxScope, in.Scope)
	}
	if read(c, "session_time_limit_seconds", "int", &in.TimeLimit) {
		c.checkAtLeast("body", "session_time_limit_seconds", in.TimeLimit, 1)
	}
}

func (c *call) readProjectID() (id string) {
	if c.readText("project_id", &id) {
		c.checkUUID("body", "project_id", id)
	}
	return strings.ToLower(id)
}

func (c *call) createSession() reply {
	in := Session{Status: "halted", ByAPI: true}
	var autoTasks bool
	c.require("address")
	// An address that a session already has is valid, whatever its form.
	if c.readText("address", &in.Address) && (in.Address == "" || !c.addresses[in.Address]) {
		if u, err := url.Parse(in.Address); err != nil || u.Scheme == "" || u.Host == "" {
			c.addProblem("url_parsing", "Input should be a valid URL", in.Address, "body", "address")
		}
	}
	c.readEditable(&in)
	c.readEnum("session_type", &in.Type, "pentest", "retest")
	read(c, "allow_automatic_task_creation", "bool", &autoTasks)
	in.ProjectID = c.readProjectID()
	switch {
	case c.failed():
		return c.invalid()
	case in.ProjectID != "" && c.projects.byID[in.ProjectID] == nil:
		return fail(http.StatusNotFound, "Project not found")
	case c.opts.NoBalanceOnCreate != 0:
		return c.refuse(c.opts.NoBalanceOnCreate, "Insufficient balance")
	}
	n := c.addSession(in)
	n.autoTasks = autoTasks
	if c.opts.FirstEvent != "" {
		c.addEvent(n, Event{Task: "Prepare the session", Status: c.opts.FirstEvent})
	}
	c.touchLater(n)
	return c.created(c.sessionJSON(n))
}

func (c *call) getSession(n *session) reply { return ok(c.sessionJSON(n)) }

func (c *call) editSession(n *session) reply {
	edited := n.Session
	c.readEditable(&edited)
	if c.failed() {
		return c.invalid()
	}
	n.Session = edited
	c.touch(n)
	c.touchLater(n)
	return c.getSession(n)
}

func (c *call) editSessionStatus(n *session) reply {
	var status string
	c.require("status")
	c.readEnum("status", &status, sessionStatuses...)
	start := status == "active" || status == "active_auto"
	switch off := c.opts.LifecycleOff; {
	case c.failed():
		return c.invalid()
	case off == http.StatusOK:
		return c.getSession(n)
	case off != 0:
		return fail(off, http.StatusText(off))
	case start && c.opts.NoBalanceOnStart != 0:
		return c.refuse(c.opts.NoBalanceOnStart, "Insufficient balance")
	case start:
		c.start(n, status)
		return c.getSession(n)
	}
	n.Status = status
	c.touch(n)
	return c.getSession(n)
}

func (c *call) editSessionProject(n *session) reply {
	c.require("project_id")
	id := c.readProjectID()
	switch {
	case c.failed():
		return c.invalid()
	case c.projects.byID[id] == nil:
		return fail(http.StatusNotFound, "Project not found")
	}
	c.move(n, id)
	return c.getSession(n)
}

func (c *call) listEvents(n *session) reply {
	return childList(c, n.events, func(e event) any {
		words := strings.Fields(e.Task)
		var parent any
		if e.Parent != 0 {
			parent = e.Parent
		}
		return c.withUnknownMembers(object{
			"id": e.id, "session_id": n.ID, "position": e.position, "status": cmp.Or(e.Status, "complete"), "parent_id": parent,
			"task": c.text(e.Task), "short_task": c.text(strings.Join(words[:min(3, len(words))], " ")),
			"command": c.text(e.Command), "output": c.text(e.Output), "analysis": c.text(e.Analysis),
			"annotations": object{"tags": []string{n.Type}}, "validate_finding_id": orNull(e.ValidateFindingID),
			"created_at": c.timestamp(e.at), "updated_at": c.timestamp(e.at),
		})
	})
}
