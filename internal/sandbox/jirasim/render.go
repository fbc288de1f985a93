package jirasim

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/sandbox"
)

const stampLayout = "2006-01-02T15:04:05.000-0700"

func (c *call) user(name string) object {
	if name == "" {
		return nil
	}
	out := object{"displayName": name, "emailAddress": name + mailDomain, "active": c.isActive(name), "timeZone": c.zone().String()}
	if c.opt.DataCenter {
		out["name"], out["key"] = name, "JIRAUSER-"+name
	} else {
		out["accountId"], out["accountType"] = name, pick(name == sandbox.Visitor, "customer", "atlassian")
	}
	return out
}

func (c *call) entity(kind, name string) object {
	if name == "" {
		return nil
	}
	return object{"id": c.id(kind, name), "name": c.localName(name)}
}

func (c *call) issueTypeJSON(p *project, name string) object {
	out := c.entity(p.scope("issuetype"), name)
	out["subtask"] = false
	return out
}

var categories = map[string]struct {
	id   int
	name string
}{"undefined": {1, "No Category"}, "new": {2, "To Do"}, "done": {3, "Done"}, "indeterminate": {4, "In Progress"}}

func (c *call) statusJSON(p *project, status Status) object {
	out, category := c.entity(p.scope("status"), status.Name), categories[status.Category]
	out["statusCategory"] = object{"id": category.id, "key": status.Category, "name": c.localName(category.name)}
	if p.TeamManaged {
		out["scope"] = object{"type": "PROJECT", "project": object{"id": p.id}}
	}
	return out
}

func (c *call) projectJSON(p *project) object {
	out := object{"id": p.id, "key": p.Key, "name": p.Name, "projectTypeKey": "software", "self": c.root + "/project/" + p.id}
	if !c.opt.DataCenter {
		out["simplified"] = p.TeamManaged
	}
	return out
}

// view is the fields, properties and expansions of an issue that a request asks for.
type view struct {
	fields, properties, expand []string
	listed                     bool // the issue is part of a list, where Cloud embeds fewer comments and changelog entries
}

// readOnlyFields are shown beside systemFields.
var readOnlyFields = strings.Fields("project issuetype status creator created updated resolutiondate comment attachment")

// fieldIDs resolves *all, *navigable and -name.
func (w view) fieldIDs(p *project) []string {
	special := func(id string) bool { return id[0] == '*' || id[0] == '-' }
	if !slices.ContainsFunc(w.fields, special) {
		return w.fields
	}
	ids := slices.Concat(w.fields, readOnlyFields, []string{"softArchived", "archiveddate"},
		each(slices.Concat(systemFields, p.Fields, appFields), func(f Field) string { return f.ID }))
	all := slices.Contains(w.fields, "*all")
	navigable := slices.Contains(w.fields, "*navigable") || !slices.ContainsFunc(w.fields, func(id string) bool { return id[0] != '-' })
	return slices.DeleteFunc(ids, func(id string) bool {
		wanted := all || slices.Contains(w.fields, id) || navigable && id != "comment" && id != "attachment"
		return !wanted || special(id) || slices.Contains(w.fields, "-"+id)
	})
}

// field returns a field's value, and false if the issue has no such field.
func (c *call) field(is *issue, v *version, id string, listed bool) (any, bool) {
	switch id {
	case "summary":
		return v.summary, true
	case "project":
		return c.projectJSON(v.project), true
	case "issuetype":
		return c.issueTypeJSON(v.project, v.issueType), true
	case "status":
		return c.statusJSON(v.project, v.status), true
	case "priority", "resolution", "security":
		return c.entity(id, *v.stringField(id)), id != "priority" || len(v.project.Priorities) > 0
	case "assignee", "reporter":
		return c.user(*v.stringField(id)), true
	case "creator":
		return c.user(is.creator), true
	case "created":
		return c.timestamp(is.created), true
	case "updated":
		return c.timestamp(v.updated), true
	case "resolutiondate":
		return c.timestamp(v.resolved), true
	case "duedate":
		return orNull(v.due), true
	case "labels":
		return append([]string{}, v.labels...), true
	case "comment":
		return embeddedComments(c, is, v, listed), true
	case "attachment":
		return []object{}, true
	case "softArchived":
		return is.archived, !c.opt.DataCenter
	case "archiveddate":
		return pick(is.archived, c.timestamp(v.updated), nil), c.opt.DataCenter
	}
	for _, fields := range [][]Field{systemFields, customFields(&c.opt, v.project)} {
		for _, f := range fields {
			switch {
			case f.ID != id:
			case f.Type == TextArea:
				return richText(c, v.values[id]), true
			case v.values[id] == nil && f.isList() && !f.custom():
				return []any{}, true
			default:
				return v.values[id], id != "parent" || v.values[id] != nil
			}
		}
	}
	return nil, false
}

func (c *call) issueJSON(is *issue, v *version, w view) object {
	c.points++
	out, fields := object{"id": is.id, "key": v.key, "self": c.root + "/issue/" + is.id}, object{}
	for _, id := range w.fieldIDs(v.project) {
		if value, ok := c.field(is, v, id, w.listed); ok && !slices.Contains(c.opt.FailingFields, id) {
			fields[id] = value
		}
	}
	if len(fields) > 0 {
		out["fields"] = fields
	}
	if len(w.properties) > 0 {
		properties := object{}
		for key, value := range v.properties {
			if slices.Contains(w.properties, key) || slices.Contains(w.properties, "*all") {
				properties[key] = value
			}
		}
		out["properties"] = properties
	}
	if slices.Contains(w.expand, "changelog") {
		out["changelog"] = embeddedChangelog(c, v, w.listed)
	}
	if withFields := slices.Contains(w.expand, "transitions.fields"); withFields || slices.Contains(w.expand, "transitions") {
		out["transitions"] = transitions(c, is, withFields)
	}
	if slices.Contains(w.expand, "editmeta") {
		out["editmeta"] = c.editMeta(is)
	}
	for member, value := range pick(w.listed || !c.opt.GarbledInLists, c.opt.Garbled[v.key], nil) {
		if out[member] != nil {
			out[member] = json.RawMessage(value)
		} else if _, shown := fields[member]; shown {
			fields[member] = json.RawMessage(value)
		}
	}
	return out
}

func orAll(fields []string, all string) []string {
	return pick(len(fields) == 0, []string{all}, fields)
}

func (c *call) getIssue(is *issue) reply {
	w := view{fields: orAll(c.list("fields"), "*all"), properties: c.list("properties"), expand: c.list("expand")}
	fails := func(id string) bool { return slices.Contains(c.opt.FailingFields, id) }
	if c.query.Get("failFast") == "true" && slices.ContainsFunc(w.fieldIDs(is.project), fails) {
		return c.fail(500, "A field could not be loaded.")
	}
	return okay(c.issueJSON(is, is.version, w))
}

// visibleIssues returns, in order of id and once each, those of the issues that the caller sees.
func (c *call) visibleIssues(refs []string) []*issue {
	return byID(slices.DeleteFunc(each(refs, c.visibleIssue), func(is *issue) bool { return is == nil }))
}

func byID(issues []*issue) []*issue {
	slices.SortFunc(issues, func(a, b *issue) int { return a.number - b.number })
	return slices.Compact(issues)
}

// isLight reports whether a bulk fetch asks for so little that it may name 1,000 issues.
func isLight(fields, expand []string) bool {
	heavy := []string{"comment", "worklog", "attachment", "changelog", "editmeta", "operations", "renderedFields", "transitions", "versionedRepresentations"}
	return len(fields) > 0 && len(fields) <= 100 && !slices.ContainsFunc(slices.Concat(fields, expand), func(name string) bool {
		return strings.HasPrefix(name, "*") || slices.Contains(heavy, name)
	})
}

func (c *call) bulkFetch() reply {
	var in struct {
		IssueIDsOrKeys             []string
		Fields, Properties, Expand []string
		FieldsByKeys               bool
	}
	if refusal := c.decode(&in); refusal.failed() {
		return refusal
	}
	most := pick(isLight(splitCommas(in.Fields...), in.Expand) && !c.opt.SmallBulkFetch, 1000, 100)
	if n := len(in.IssueIDsOrKeys); n < 1 || n > most || len(in.Properties) > 5 {
		return c.fail(400, "The request must name 1 to %d issues and at most 5 properties.", most)
	}
	w := view{orAll(splitCommas(in.Fields...), "*navigable"), in.Properties, in.Expand, true}
	issues, failures, at := []object{}, []object{}, c.now()
	for _, is := range c.visibleIssues(in.IssueIDsOrKeys) {
		v := is.version
		if c.opt.StaleBulkFetch {
			v = c.indexed(is, at)
		}
		if slices.Contains(c.opt.BulkFetchFails, is.id) {
			failures = append(failures, object{"id": is.id, "errorMessage": c.message("The issue could not be loaded. Try again.")})
		} else if v != nil {
			issues = append(issues, c.issueJSON(is, v, w))
		}
	}
	return okay(object{"issues": issues, "issueErrors": failures})
}

func (c *call) entryJSON(e entry) object {
	out := object{"id": e.id, "created": c.timestamp(e.at), "items": each(e.items, func(it item) object {
		change := object{
			"field": it.field, "fieldtype": pick(strings.HasPrefix(it.fieldID, "customfield_"), "custom", "jira"),
			"from": orNull(it.from), "fromString": orNull(it.fromString), "to": orNull(it.to), "toString": orNull(it.toString),
		}
		if !c.opt.DataCenter && it.fieldID != "" {
			change["fieldId"] = it.fieldID
		}
		return change
	})}
	if !c.opt.NoHistoryAuthor {
		out["author"] = c.user(e.author)
	}
	return out
}

func (c *call) statusesOf(p *project) []object {
	return each(p.Statuses, func(status Status) object { return c.statusJSON(p, status) })
}
