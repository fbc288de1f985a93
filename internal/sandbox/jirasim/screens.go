package jirasim

import (
	"slices"
	"strconv"
	"strings"
)

// systemFields are Jira's built-in fields. Those that are validated like a type of custom field have
// that type; the others have a type of their own.
var systemFields = []Field{
	{ID: "summary", Name: "Summary", Type: "summary", Required: true},
	{ID: "description", Name: "Description", Type: TextArea},
	{ID: "environment", Name: "Environment", Type: TextArea},
	{ID: "labels", Name: "Labels", Type: Labels},
	{ID: "priority", Name: "Priority", Type: "priority"},
	{ID: "assignee", Name: "Assignee", Type: UserPicker},
	{ID: "reporter", Name: "Reporter", Type: UserPicker},
	{ID: "duedate", Name: "Due date", Type: Date},
	{ID: "components", Name: "Components", Type: "component"},
	{ID: "versions", Name: "Affects versions", Type: "version"},
	{ID: "fixVersions", Name: "Fix versions", Type: "version"},
	{ID: "security", Name: "Security Level", Type: "securitylevel"},
	{ID: "parent", Name: "Parent", Type: "issuelink"},
	{ID: "resolution", Name: "Resolution", Type: "resolution"},
}

// fieldPermissions has the permission that a field needs. For a caller who lacks it, the field is on no screen.
var fieldPermissions = map[string]string{
	"assignee": "ASSIGN_ISSUES", "duedate": "SCHEDULE_ISSUES", "security": "SET_ISSUE_SECURITY",
	"reporter": "MODIFY_REPORTER", "fixVersions": "RESOLVE_ISSUES",
}

var schemaTypes = map[FieldType]string{
	"summary": "string", TextField: "string", TextArea: "string", URL: "string", Number: "number",
	Select: "option", CascadingSelect: "option-with-child", Date: "date", DateTime: "datetime",
	UserPicker: "user", EpicLink: "any", AppSelect: "option2", BareSelect: "option",
}

var itemTypes = map[FieldType]string{Labels: "string", MultiSelect: "option", "component": "component", "version": "version"}

func (f Field) custom() bool { return strings.HasPrefix(f.ID, "customfield_") }

func (f Field) isList() bool { return itemTypes[f.Type] != "" }

// kind returns the kind to pass to Server.id for the field's options.
func (f Field) kind(p *project) string {
	if f.Type == "component" || f.Type == "version" {
		return string(f.Type) + "@" + p.id
	}
	return f.ID
}

func (f Field) schema() object {
	schema := object{"type": string(f.Type)}
	if f.isList() {
		schema["type"], schema["items"] = "array", itemTypes[f.Type]
	} else if name, ok := schemaTypes[f.Type]; ok {
		schema["type"] = name
	}
	if !f.custom() {
		schema["system"] = f.ID
		return schema
	}
	schema["custom"] = pick(f.Type == EpicLink, "com.pyxis.greenhopper.jira:", "com.atlassian.jira.plugin.system.customfieldtypes:") + string(f.Type)
	if f.Type == AppSelect {
		schema["custom"] = "com.atlassian.plugins.atlassian-connect-plugin:" + f.key()
	}
	schema["customId"], _ = strconv.Atoi(strings.TrimPrefix(f.ID, "customfield_"))
	return schema
}

// screen returns the fields that the caller finds on a screen with these ids.
func (c *call) screen(p *project, ids []string) []Field {
	options := map[FieldType][]string{
		"priority": p.Priorities, "resolution": p.Resolutions, "component": p.Components,
		"version": p.Versions, "securitylevel": p.levelNames(),
	}
	fields := make([]Field, 0, len(systemFields)+len(p.Fields))
	for _, f := range slices.Concat(systemFields, customFields(&c.opt, p)) {
		allowed, hasOptions := options[f.Type]
		switch {
		case ids == nil && f.ID == "resolution", ids != nil && !slices.Contains(ids, f.ID):
		case hasOptions && len(allowed) == 0, !p.permits(fieldPermissions[f.ID]):
		case c.opt.DataCenter && f.ID == "parent", !c.opt.DataCenter && f.Type == EpicLink:
		default:
			f.Options = pick(hasOptions, allowed, f.Options)
			f.Required = f.Required || slices.Contains(p.Required, f.ID)
			fields = append(fields, f)
		}
	}
	return fields
}

func (c *call) createScreen(p *project) []Field {
	if p.CreateScreen == nil {
		return c.screen(p, nil)
	}
	return c.screen(p, append([]string{"summary"}, p.CreateScreen...))
}

func (c *call) transitionScreen(p *project, t Transition) []Field {
	ids := append([]string{}, t.Screen...)
	if c.opt.AppFields && len(ids) > 0 {
		ids = append(ids, each(appFields, func(f Field) string { return f.ID })...)
	}
	fields := c.screen(p, ids)
	for i := range fields {
		fields[i].Required = slices.Contains(t.Required, fields[i].ID)
	}
	return fields
}

func (c *call) option(p *project, f Field, name string) object {
	if f.custom() {
		return object{"id": c.id(f.ID, name), "value": name[strings.LastIndex(name, pick(f.Type == CascadingSelect, "/", "\x00"))+1:]}
	}
	return c.entity(f.kind(p), name)
}

func (c *call) allowedValues(p *project, f Field) []any {
	var values []any
	for i, name := range f.Options {
		switch {
		case f.Type == AppSelect:
			values = append(values, appOption(f, i))
		case f.Type == BareSelect:
			values = append(values, name)
		case f.Type != CascadingSelect:
			values = append(values, c.option(p, f, name))
		case !strings.Contains(name, "/"):
			value := c.option(p, f, name)
			children := slices.DeleteFunc(slices.Clone(f.Options), func(o string) bool { return !strings.HasPrefix(o, name+"/") })
			value["children"] = each(children, func(o string) object { return c.option(p, f, o) })
			values = append(values, value)
		}
	}
	return values
}

func (c *call) fieldMeta(p *project, f Field) object {
	meta := object{
		"fieldId": f.ID, "name": f.Name, "required": f.Required, "schema": f.schema(),
		"hasDefaultValue": f.Default != "" || f.ID == "priority" || f.ID == "reporter",
		"operations":      pick(f.isList(), []string{"add", "set", "remove"}, []string{"set"}),
	}
	if !c.opt.DataCenter {
		meta["key"] = f.key()
	}
	if len(f.Options) > 0 {
		meta["allowedValues"] = c.allowedValues(p, f)
	}
	return meta
}

func (c *call) screenMeta(p *project, fields []Field) object {
	all := object{}
	for _, f := range fields {
		meta := c.fieldMeta(p, f)
		if !c.opt.DataCenter { // Cloud has it only in the list of a create screen.
			delete(meta, "fieldId")
		}
		all[f.ID] = meta
	}
	return all
}

func (c *call) createMeta() reply {
	p := c.visibleProject(c.args[0])
	switch {
	case !c.opt.DataCenter && c.number("maxResults", 0) > 200:
		return c.fail(400, "Parameter 'maxResults' must not exceed the limit '200'")
	case p == nil || !p.permits("CREATE_ISSUES"):
		return c.fail(400, "You cannot create issues in this project.")
	case len(c.args) == 1:
		render := func(name string) object { return c.issueTypeJSON(p, name) }
		return okay(paged(c, pick(c.opt.DataCenter, "values", "issueTypes"), p.IssueTypes, 50, 200, render))
	}
	issueType, ok := c.choose(p.scope("issuetype"), p.IssueTypes, reference{ID: c.args[1]})
	if !ok {
		return c.fail(400, "Issue type with id '%s' does not exist in this project.", c.args[1])
	}
	fixed := func(id, name string, value object) object {
		meta := c.fieldMeta(p, Field{ID: id, Name: name, Type: FieldType(id), Required: true})
		meta["allowedValues"] = []object{value}
		return meta
	}
	fields := append(
		each(c.createScreen(p), func(f Field) object { return c.fieldMeta(p, f) }),
		fixed("project", "Project", c.projectJSON(p)), fixed("issuetype", "Issue Type", c.issueTypeJSON(p, issueType)))
	return okay(paged(c, pick(c.opt.DataCenter, "values", "fields"), fields, 50, 200, func(o object) object { return o }))
}

func (c *call) editMeta(is *issue) object {
	if is.archived || !is.project.permits("EDIT_ISSUES") {
		return object{"fields": object{}}
	}
	return object{"fields": c.screenMeta(is.project, c.screen(is.project, is.project.EditScreen))}
}

func (c *call) getEditMeta(is *issue) reply { return okay(c.editMeta(is)) }
