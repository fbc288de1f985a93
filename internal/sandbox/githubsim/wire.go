package githubsim

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// webRoot starts the address of every web page.
const webRoot = "https://github.example/"

func timestamp(t time.Time) any {
	if t.IsZero() {
		return nil
	}
	return t.UTC().Format(time.RFC3339)
}

func orNull(text string) any {
	if text == "" {
		return nil
	}
	return text
}

func each[T any](items []T, render func(T) any) []any {
	rendered := make([]any, len(items))
	for n, item := range items {
		rendered[n] = render(item)
	}
	return rendered
}

func issuePage(i *issue) string {
	if i.pull {
		return webRoot + fmt.Sprintf("%s/pull/%d", i.repo.name, i.number)
	}
	return webRoot + fmt.Sprintf("%s/issues/%d", i.repo.name, i.number)
}

func (c *call) repoURL(r *repo) string { return c.api + "/repos/" + r.name }

func (c *call) issueURL(i *issue) string {
	return fmt.Sprintf("%s/issues/%d", c.repoURL(i.repo), i.number)
}

func (s *Server) userJSON(a *account) any {
	switch {
	case a == nil:
		return nil
	case a.deleted:
		return ghost
	case a.rendered == nil:
		a.rendered = encoded(a.object())
	}
	return a.rendered
}

func (a *account) object() object {
	if strings.HasSuffix(a.login, "[bot]") {
		return simpleUser(a.login, a.id, "Bot")
	}
	return simpleUser(a.login, a.id, "User")
}

func (c *call) appJSON(a *account) any {
	if a.app == nil {
		return nil
	}
	page := webRoot + "apps/" + a.app.Slug
	return object{
		"id": a.app.ID, "node_id": fmt.Sprint("A_", a.app.ID), "slug": a.app.Slug, "name": a.app.Slug, "permissions": c.appPermissions(),
		"owner": ghost, "description": nil, "external_url": page, "html_url": page, "events": []string{}, "created_at": longAgo, "updated_at": longAgo,
	}
}

// association returns author_association. It says little about rights, because GitHub shows private
// members of an organisation as contributors.
func (r *repo) association(a *account) string {
	if a.app != nil || r.role(a) == None {
		return "NONE"
	}
	return "CONTRIBUTOR"
}

func (r *repo) milestoneJSON(number int) any {
	if number == 0 {
		return nil
	}
	id := r.id*1000 + int64(number)
	o := object{"id": id, "node_id": fmt.Sprint("MI_", id), "number": number, "title": r.milestones[number-1], "state": "open"}
	with(o, fmt.Sprintf("%s%s/milestone/%d", webRoot, r.name, number), "url html_url labels_url")
	with(o, nil, "creator description due_on closed_at")
	with(o, 0, "open_issues closed_issues")
	return with(o, longAgo, "created_at updated_at")
}

func typeJSON(name string) any {
	if name == "" {
		return nil
	}
	return object{"id": 400 + slices.Index(issueTypes, name), "node_id": "IT_" + name, "name": name, "description": nil}
}

func labelJSON(l *label) any {
	return object{
		"id": l.id, "node_id": fmt.Sprint("LA_", l.id), "url": fmt.Sprint(webRoot, "labels/", l.id),
		"name": l.name, "color": l.color, "description": orNull(l.description), "default": false,
	}
}

func (s *Server) reasonJSON(reason string) any {
	if reason == "completed" && s.opts.NullCloseReason {
		return nil
	}
	return orNull(reason)
}

func (r *revision) state() string {
	if r.closed {
		return "closed"
	}
	return "open"
}

func (c *call) issueJSON(r *revision) object {
	i := r.issue
	o := object{
		"id": i.id, "node_id": fmt.Sprint("I_", i.id), "number": i.number,
		"url": c.issueURL(i), "html_url": issuePage(i), "repository_url": c.repoURL(i.repo),
		"title": r.title, "body": orNull(r.body), "state": r.state(), "state_reason": c.reasonJSON(r.reason),
		"user": c.userJSON(i.author), "labels": each(r.labels, labelJSON), "assignees": each(r.assignees, c.userJSON),
		"milestone": i.repo.milestoneJSON(r.milestone), "type": typeJSON(r.issueType),
		"locked": r.locked, "active_lock_reason": nil, "comments": r.commentCount,
		"created_at": timestamp(i.created), "updated_at": timestamp(r.updated), "closed_at": timestamp(r.closedAt), "closed_by": c.userJSON(r.closedBy),
		"author_association": i.repo.association(i.author), "performed_via_github_app": c.appJSON(i.author),
	}
	withLinks(o, c.issueURL(i), "comments events labels")
	if c.opts.NullClosedBy {
		o["closed_by"] = nil
	}
	if c.version() == oldVersion {
		o["assignee"] = nil
		if len(r.assignees) > 0 {
			o["assignee"] = c.userJSON(r.assignees[0])
		}
	}
	if i.pull {
		o["pull_request"] = object{"url": fmt.Sprintf("%s/pulls/%d", c.repoURL(i.repo), i.number), "html_url": issuePage(i), "diff_url": nil, "patch_url": nil}
	}
	if c.opts.CustomProperties {
		o["repository"] = c.repoJSON(i.repo)
	}
	return c.withOddMembers(o, "reactions locked active_lock_reason closed_by draft")
}

func (c *call) listedIssueJSON(r *revision) any {
	o := c.issueJSON(r)
	if c.opts.NoClosedByInLists {
		delete(o, "closed_by")
	}
	return o
}

func (c *call) commentJSON(m *comment) any {
	return object{
		"id": m.id, "node_id": fmt.Sprint("IC_", m.id), "body": m.body, "user": c.userJSON(m.author),
		"created_at": timestamp(m.created), "updated_at": timestamp(m.updated), "issue_url": c.issueURL(m.issue),
		"url":                fmt.Sprintf("%s/issues/comments/%d", c.repoURL(m.issue.repo), m.id),
		"html_url":           fmt.Sprintf("%s#issuecomment-%d", issuePage(m.issue), m.id),
		"author_association": m.issue.repo.association(m.author), "performed_via_github_app": c.appJSON(m.author),
	}
}

func (c *call) eventJSON(e *event) any {
	var o object
	switch {
	case e.comment != nil:
		o = c.commentJSON(e.comment).(object)
	case e.id == 0:
		o = object{"created_at": timestamp(e.at), "updated_at": timestamp(e.at), "source": object{"type": "issue"}}
		if c.opts.CustomProperties {
			o["source"].(object)["issue"] = c.issueJSON(e.issue.revision)
		}
		c.withOddMembers(o, "label body user state_reason updated_at")
	default:
		o = object{
			"id": e.id, "node_id": fmt.Sprint("E_", e.id), "url": fmt.Sprint(c.repoURL(e.issue.repo), "/issues/events/", e.id), "created_at": timestamp(e.at),
			"commit_id": nil, "commit_url": nil, "performed_via_github_app": c.appJSON(e.actor),
		}
		maps.Copy(o, e.details)
	}
	o["event"], o["actor"] = e.name, c.userJSON(e.actor)
	if e.actor.deleted {
		o["actor"] = nil
	}
	return c.withOddMembers(o, "commit_url performed_via_github_app")
}
