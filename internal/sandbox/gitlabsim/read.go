package gitlabsim

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func (c *call) getUser() reply {
	if c.caller == nil {
		return unauthorized()
	}
	o := c.caller.wire()
	o["bot"] = c.caller.name == sandbox.Bot
	return ok(o)
}

func (c *call) listUsers() reply {
	if u := c.users[strings.ToLower(c.query.Get("username"))]; u != nil {
		return ok([]object{u.wire()})
	}
	return ok([]object{})
}

func (c *call) getToken() reply {
	switch {
	case c.caller == nil:
		return unauthorized()
	case c.opts.NoTokenInfo:
		return fail(http.StatusNotFound, "Not Found")
	}
	o := object{"id": 1, "user_id": c.caller.id, "scopes": []string{c.caller.scope}, "active": true, "expires_at": nil}
	if !c.caller.expires.IsZero() {
		o["expires_at"] = c.caller.expires.UTC().Format(time.DateOnly)
	}
	return ok(o)
}

func (c *call) getProject() reply {
	p, permissions := c.project, object{"project_access": nil, "group_access": nil}
	if role := p.role(c.caller); role != NoRole && !c.opts.InvitedRoles {
		permissions["project_access"] = object{"access_level": role}
	}
	return ok(object{
		"id": p.id, "path_with_namespace": p.path, "visibility": p.Visibility, "issues_access_level": p.IssuesAccess,
		"archived": p.Archived, "marked_for_deletion_on": orNull(p.DeletedOn), "permissions": permissions,
	})
}

func (c *call) userByID(id string) *user {
	for _, u := range c.users {
		if strconv.FormatInt(u.id, 10) == id {
			return u
		}
	}
	return nil
}

func (c *call) getMember() reply {
	u := c.userByID(c.req.PathValue("user"))
	if c.project.role(u) == NoRole {
		return fail(http.StatusNotFound, "Not found")
	}
	o := u.wire()
	o["access_level"] = c.project.role(u)
	return ok(o)
}

// after returns the test that a parameter such as updated_after asks for, or nil if it is not a time.
func (c *call) after(parameter string) func(time.Time) bool {
	from, err := time.Parse(time.RFC3339Nano, c.query.Get(parameter))
	if err != nil && c.query.Has(parameter) {
		return nil
	}
	return func(t time.Time) bool { return t.After(from) || t.Equal(from) && !c.opts.ExclusiveAfter }
}

func (c *call) listIssues() reply {
	updated, created := c.after("updated_after"), c.after("created_after")
	if updated == nil || created == nil {
		return badParameter("updated_after or created_after is invalid")
	}
	state, iids := cmp.Or(c.query.Get("state"), "all"), c.query["iids[]"]
	var rows []*issue
	for _, i := range c.project.issues {
		named := iids == nil || slices.Contains(iids, strconv.FormatInt(i.iid, 10))
		byAuthor := !c.query.Has("author_id") || c.query.Get("author_id") == strconv.FormatInt(i.author.id, 10)
		if updated(i.updated) && created(i.created) && named && byAuthor && (state == "all" || state == i.state()) && i.visibleTo(c.caller) {
			rows = append(rows, i)
		}
	}
	byUpdate, direction := c.query.Get("order_by") == "updated_at", -1
	if c.query.Get("sort") == "asc" {
		direction = 1
	}
	slices.SortFunc(rows, func(a, b *issue) int {
		order := a.created.Compare(b.created)
		if byUpdate {
			order = a.updated.Compare(b.updated)
		}
		return cmp.Or(direction*order, cmp.Compare(b.id, a.id))
	})
	return page(c, rows, c.wireIssue)
}

func (c *call) listNotes() reply {
	rows := slices.DeleteFunc(slices.Clone(c.issue.notes), func(n note) bool {
		return n.system && c.query.Get("activity_filter") == "only_comments"
	})
	if c.query.Get("sort") != "asc" {
		slices.Reverse(rows)
	}
	return page(c, rows, func(n note) object {
		if n.about != nil && !n.about.visibleTo(c.caller) || n.internal && c.project.role(c.caller) < Planner {
			return nil
		}
		return c.wireNote(n)
	})
}

func (c *call) listStateEvents() reply { return c.listEvents(slices.Clone(c.issue.stateEvents)) }

func (c *call) listLabelEvents() reply {
	var rows []event
	if c.opts.NullEvents {
		rows = []event{{id: 1 << 40, at: c.issue.created, what: "add"}}
	}
	return c.listEvents(append(rows, c.issue.labelEvents...))
}

func (c *call) listEvents(rows []event) reply {
	if c.opts.ReverseEvents {
		slices.Reverse(rows)
	}
	return page(c, rows, c.wireEvent)
}

// page answers with one page of a list. A row for which wire returns nil is taken out after paging.
func page[T any](c *call, rows []T, wire func(T) object) reply {
	number, _ := strconv.Atoi(c.query.Get("page"))
	size, _ := strconv.Atoi(c.query.Get("per_page"))
	number, size = max(number, 1), min(cmp.Or(max(size, 0), 20), 100)
	if (number-1)*size >= cmp.Or(c.opts.MaxOffset, 50_000) {
		return reply{http.StatusMethodNotAllowed, object{"error": "Offset pagination has a maximum allowed offset for requests that return objects of this type."}}
	}
	const hidden = -1
	var slots []int
	for n := range rows {
		if c.opts.SparsePages && n == 0 {
			slots = slices.Repeat([]int{hidden}, size)
		}
		if slots = append(slots, n); c.opts.SparsePages && n%3 == 0 {
			slots = append(slots, hidden)
		}
	}
	shown := []object{}
	for _, n := range slots[min((number-1)*size, len(slots)):min(number*size, len(slots))] {
		if n == hidden {
			continue
		}
		if row := wire(rows[n]); row != nil {
			shown = append(shown, row)
		}
	}
	c.pageHeaders(number, size, len(slots))
	return ok(shown)
}

func (c *call) pageHeaders(number, size, total int) {
	link := func(number int, rel string) string {
		query := maps.Clone(c.query)
		query.Set("page", strconv.Itoa(number))
		return fmt.Sprintf("<%s%s?%s>; rel=%q", c.site, c.req.URL.EscapedPath(), query.Encode(), rel)
	}
	var links []string
	c.header.Set("X-Page", strconv.Itoa(number))
	c.header.Set("X-Per-Page", strconv.Itoa(size))
	c.header.Set("X-Next-Page", "")
	last := max((total+size-1)/size, 1)
	if number < last {
		links = append(links, link(number+1, "next"))
		c.header.Set("X-Next-Page", strconv.Itoa(number+1))
	}
	links = append(links, link(1, "first"))
	if total <= 10_000 {
		links = append(links, link(last, "last"))
		c.header.Set("X-Total", strconv.Itoa(total))
		c.header.Set("X-Total-Pages", strconv.Itoa(last))
	}
	c.header.Set("Link", strings.Join(links, ", "))
}
