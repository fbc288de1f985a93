package jira

import (
	"maps"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const epicLinkType = "com.pyxis.greenhopper.jira:gh-epic-link"

// filledForm is a create screen with a draft's values, apart from title and description.
// Create and a deep Check both use it, so that Check finds whatever would stop Create.
type filledForm struct {
	*session
	form
	fields object
	// keys has the key of the config that each field came from.
	keys map[string]string
	// problems has a warning for each value that was left out, and an error for each that prevents the ticket.
	problems problems
	// checking is set by Check. It skips templates, and reports a due date that Create would silently leave out.
	checking bool
}

func fillFields(s *session, f form, draft *trackers.Draft, opts *options, checking bool) *filledForm {
	d := &filledForm{session: s, form: f, keys: map[string]string{}, checking: checking}
	d.fields = object{"project": byID(f.project.ID), "issuetype": byID(f.issueType.ID)}
	if f.project.ID == "" {
		d.fields["project"] = object{"key": f.project.Name}
	}
	if _, ok := f.screen["description"]; !ok {
		d.problems.add("issue_type", "Description is not on "+d.where(), "add it to that screen, or choose another issue_type")
	}
	if labels := fitLabels(draft.Labels); len(labels) > 0 {
		d.set("labels", "labels", labels)
	}
	d.setPriority(draft.Content)
	if _, ok := f.screen["duedate"]; ok || checking { // the description shows the date too
		d.set("sla", "duedate", day(draft.Due))
	}
	d.set("assignee", "assignee", draft.Assignee)
	d.setComponents(opts.Components)
	d.setParent(opts.Parent)
	d.set("security_level", "security", opts.SecurityLevel)
	for _, name := range slices.Sorted(maps.Keys(opts.Fields)) {
		d.setNamed(name, opts.Fields[name])
	}
	d.findMissing()
	return d
}

func (d *filledForm) where() string {
	return "the create screen of " + quote(d.issueType.label()) + " in " + d.project.Name
}

// optional reports whether a ticket may be created without a field. It never may without its security level.
func (d *filledForm) optional(id string) bool { return id != "security" && !d.screen[id].needsValue() }

func (d *filledForm) addProblem(key, id, what, remedy string) {
	d.keys[id] = key
	d.problems.put(trackers.Problem{Key: key, What: what, Remedy: remedy, Warning: d.optional(id)})
}

func (d *filledForm) set(key, id string, value any) {
	if blankValue(value) {
		return
	}
	f, ok := d.screen[id]
	if !ok {
		d.addProblem(key, id, id+" is not on "+d.where(), "add the field to that screen and check the account's permissions, or remove "+key)
		return
	}
	d.keys[id] = key
	if d.checking && rest.IsTemplate(value) {
		return
	}
	converted, err := d.convert(f, value)
	if err != nil {
		d.addProblem(key, id, d.screen.title(id)+" "+err.Error(), "correct "+key+f.choices())
		return
	}
	d.fields[id] = converted
}

func (d *filledForm) setNamed(name string, value any) {
	key := "fields." + name
	switch ids := d.screen.find(name); {
	case len(ids) == 0:
		var others []named
		for _, id := range d.screen.ids() {
			if ownFields[id] == "" {
				others = append(others, named{Name: d.screen.key(id)})
			}
		}
		d.problems.warn(key, quote(name)+" is not on "+d.where(), "add the field to that screen, or use one of "+quoteAll(others))
	case len(ids) > 1:
		d.problems.warn(key, "several fields are called "+quote(name), "use its id: "+strings.Join(ids, " or "))
	case ownFields[ids[0]] != "":
		d.addProblem(key, ids[0], quote(name)+" has a key of its own", "use "+ownFields[ids[0]])
	default:
		d.set(key, ids[0], value)
	}
}

// setPriority uses the named priority, or else picks one by severity. A project may have no priorities.
func (d *filledForm) setPriority(content trackers.Content) {
	if usual, ok := priorityFor(content.Severity, d.screen["priority"].AllowedValues); ok {
		d.fields["priority"], d.keys["priority"] = usual.reference("name"), "priority"
	}
	before := len(d.problems)
	d.set("priority", "priority", content.Priority)
	if len(d.problems) > before && d.fields["priority"] != nil {
		d.problems[before].Warning = true
	}
}

// setComponents sets the components that the project has, and warns of the rest.
func (d *filledForm) setComponents(names []string) {
	f := d.screen["components"]
	known := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		_, ok := pick(f.AllowedValues, name)
		return !ok
	})
	d.set("components", "components", names)
	if d.fields["components"] == nil && len(known) > 0 {
		d.problems[len(d.problems)-1].Warning = true
		d.set("components", "components", known)
	}
}

func (d *filledForm) setParent(key string) {
	key = strings.ToUpper(strings.TrimSpace(key))
	if key == "" {
		return
	}
	id, value := "parent", any(object{"key": key})
	if !d.cloud && !d.issueType.Subtask {
		id, value = "Epic Link", key
		for _, candidate := range d.screen.ids() {
			if d.screen[candidate].Schema.Custom == epicLinkType {
				id = candidate
			}
		}
	}
	d.set("parent", id, value)
}

func (d *filledForm) findMissing() {
	for _, id := range d.screen.ids() {
		f := d.screen[id]
		if _, tried := d.keys[id]; tried || !f.needsValue() || d.fields[id] != nil || id == "summary" || id == "description" {
			continue
		}
		key := ownFields[id]
		switch id {
		case "reporter": // Jira fills in the calling account
			continue
		case "components", "parent":
			key = id
		}
		remedy := "set " + key + " on the route" + f.choices()
		if key == "" {
			key, remedy = "fields."+d.screen.key(id), d.screen.example("fields", id)
		}
		d.problems.add(key, d.screen.title(id)+" is required on "+d.where(), remedy)
	}
}
