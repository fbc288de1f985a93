package jirasim

import (
	"cmp"
	"encoding/json"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"
	"unicode"
)

// update is the body of a create, an edit or a transition.
type update struct {
	Fields          map[string]json.RawMessage              `json:"fields"`
	Update          map[string][]map[string]json.RawMessage `json:"update"`
	Properties      []property                              `json:"properties"`
	Transition      reference                               `json:"transition"`
	HistoryMetadata json.RawMessage                         `json:"historyMetadata"`
}

// property is an entity property: JSON that an app stores on an issue or a comment.
type property struct {
	Key   string          `json:"key"`
	Value json.RawMessage `json:"value"`
}

func (f *form) checkProperty(p property) {
	switch {
	case p.Key == "" || javaLength(p.Key) > 255:
		f.general = f.message("The property key must have 1 to 255 characters.")
	case !json.Valid(p.Value) || javaLength(string(p.Value)) > 32768:
		f.general = f.message("The property value must be JSON of at most 32768 characters.")
	}
}

// reference is how a request names a project, user, option or the like: by id, key, name or value.
type reference struct {
	ID        string     `json:"id"`
	Key       string     `json:"key"`
	Name      string     `json:"name"`
	Value     string     `json:"value"`
	AccountID string     `json:"accountId"`
	Child     *reference `json:"child"`
}

// asReference returns the zero reference, which matches nothing, for a value of another shape.
func asReference(raw json.RawMessage) (ref reference) {
	if json.Unmarshal(raw, &ref) != nil {
		return reference{}
	}
	return ref
}

// choose returns the one of names that ref refers to, by its id, its name or its translated name.
func (c *call) choose(kind string, names []string, ref reference) (string, bool) {
	for _, name := range names {
		if c.id(kind, name) == ref.ID || ref.ID == "" && (ref.Name == name || ref.Name == c.localName(name)) {
			return name, true
		}
	}
	return "", false
}

// form applies the fields of a request to a draft of an issue, and collects the validation errors.
type form struct {
	*call
	v        *version
	creating bool
	errors   object
	general  string // an error that names no field
}

func (c *call) form(v *version) *form { return &form{call: c, v: v, errors: object{}} }

func (f *form) reject(id, format string, args ...any) { f.errors[id] = f.message(format, args...) }

func (f *form) refusal() reply {
	switch {
	case f.general != "":
		return errorMessages(400, f.general)
	case len(f.errors) > 0:
		return fieldErrors(f.errors)
	}
	return reply{}
}

// fill applies the request's fields, which must be on the screen.
func (f *form) fill(screen []Field, in update) {
	for _, id := range slices.Concat(slices.Collect(maps.Keys(in.Fields)), slices.Collect(maps.Keys(in.Update))) {
		if !slices.ContainsFunc(screen, func(field Field) bool { return field.ID == id }) {
			f.reject(id, notOnScreen, id)
		}
	}
	for _, field := range screen {
		raw, set := in.Fields[field.ID]
		operations, updated := in.Update[field.ID]
		switch {
		case set && updated:
			f.reject(field.ID, "Field '%s' cannot appear in both 'fields' and 'update'", field.ID)
		case set:
			f.set(field, raw)
		case updated:
			f.applyOperations(field, operations)
		case f.creating && field.Default != "":
			f.set(field, json.RawMessage(field.Default))
		}
		if field.Required && (set || updated || f.creating) {
			f.require(field)
		}
	}
	if !f.opt.IgnoreProperties {
		for _, p := range in.Properties {
			f.checkProperty(p)
			f.v.setProperty(p.Key, p.Value)
		}
	}
}

func (f *form) require(field Field) {
	empty := f.v.values[field.ID] == nil
	if target := f.v.stringField(field.ID); target != nil {
		empty = strings.TrimSpace(*target) == ""
	} else if field.ID == "labels" {
		empty = len(f.v.labels) == 0
	}
	if empty && f.errors[field.key()] == nil {
		f.reject(field.key(), required, field.Name)
	}
}

// stringField returns a pointer to a field that is stored as a plain string, or nil for any other field.
func (v *version) stringField(id string) *string {
	switch id {
	case "summary":
		return &v.summary
	case "priority":
		return &v.priority
	case "duedate":
		return &v.due
	case "assignee":
		return &v.assignee
	case "reporter":
		return &v.reporter
	case "security":
		return &v.security
	case "resolution":
		return &v.resolution
	}
	return nil
}

func (f *form) applyOperations(field Field, operations []map[string]json.RawMessage) {
	for _, operation := range operations {
		for _, verb := range slices.Sorted(maps.Keys(operation)) {
			raw := operation[verb]
			switch {
			case verb == "set":
				f.set(field, raw)
			case field.isList() && (verb == "add" || verb == "remove"):
				var list []json.RawMessage
				_ = json.Unmarshal(pick(field.ID == "labels", encode(f.v.labels), f.v.values[field.ID]), &list) // unset is empty
				value := encode(f.accept(field, raw))
				list = slices.DeleteFunc(list, func(have json.RawMessage) bool { return slices.Equal(have, value) })
				if f.errors[field.ID] == nil {
					f.set(field, encode(pick(verb == "add", append(list, raw), list)))
				}
			default:
				f.reject(field.ID, "Field '%s' does not support the operation '%s'.", field.ID, verb)
			}
		}
	}
}

func (f *form) set(field Field, raw json.RawMessage) {
	target := f.v.stringField(field.ID)
	delete(f.v.values, field.ID)
	switch {
	case target != nil && isNull(raw) && field.ID != "priority":
		*target = ""
	case target != nil:
		*target = f.acceptName(field, raw)
	case field.isList():
		f.setList(field, raw)
	case isNull(raw):
	case field.Type == TextArea:
		f.v.values[field.ID] = f.acceptText(field.ID, raw)
	default:
		f.v.values[field.ID] = encode(f.accept(field, raw))
	}
}

func (f *form) setList(field Field, raw json.RawMessage) {
	var list []json.RawMessage
	if json.Unmarshal(raw, &list) != nil {
		f.reject(field.ID, "data was not an array")
	}
	if field.ID == "labels" {
		f.v.labels = sortedSet(each(list, func(raw json.RawMessage) string { return f.acceptName(field, raw) }))
	} else if len(list) > 0 {
		f.v.values[field.ID] = encode(each(list, func(raw json.RawMessage) any { return f.accept(field, raw) }))
	}
}

func sortedSet(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// accept validates one value, or one element of a list, and returns it as the API shows it.
func (f *form) accept(field Field, raw json.RawMessage) any {
	p, ref := f.v.project, asReference(raw)
	switch field.Type {
	case Number:
		var n float64
		if json.Unmarshal(raw, &n) != nil {
			f.reject(field.ID, "Operation value must be a number")
		}
		return n
	case UserPicker:
		return f.user(f.acceptName(field, raw))
	case AppSelect:
		return f.acceptAppOption(field, raw)
	case Select, BareSelect, MultiSelect, "component", "version":
		return f.option(p, field, f.acceptName(field, raw))
	case CascadingSelect:
		name := f.acceptName(field, raw)
		value := f.option(p, field, name)
		if ref.Child != nil {
			child, _ := f.choose(field.ID, field.Options, reference{ID: ref.Child.ID, Name: name + "/" + ref.Child.Value})
			if !strings.HasPrefix(child, name+"/") {
				f.reject(field.ID, "The child option is not valid for its parent.")
			}
			value["child"] = f.option(p, field, child)
		}
		return value
	case "issuelink":
		parent := f.visibleIssue(cmp.Or(ref.ID, ref.Key))
		if parent == nil || parent.issueType != "Epic" {
			f.reject(field.ID, "Given parent issue does not belong to appropriate hierarchy.")
			return nil
		}
		return object{"id": parent.id, "key": parent.key}
	}
	return f.acceptName(field, raw)
}

// acceptName validates a value that is stored as a string: a text, a user or an option.
func (f *form) acceptName(field Field, raw json.RawMessage) string {
	ref := asReference(raw)
	if field.Type == UserPicker {
		name := pick(f.opt.DataCenter, ref.Name, cmp.Or(ref.AccountID, ref.ID))
		if f.accounts[name] == nil || field.ID == "assignee" && slices.Contains(f.v.project.Unassignable, name) {
			f.reject(field.ID, "User '%s' cannot be assigned issues.", name)
		}
		return name
	}
	if len(field.Options) > 0 {
		ref.Name = pick(field.custom(), ref.Value, ref.Name)
		name, ok := f.choose(field.kind(f.v.project), field.Options, ref)
		if !ok && field.ID == "priority" {
			f.reject(field.ID, "The priority selected is invalid.")
		} else if !ok {
			f.reject(field.ID, "Specify a valid 'id' or 'name' for %s", field.Name)
		}
		return name
	}
	text, ok := asString(raw)
	switch {
	case !ok:
		f.reject(field.ID, "Operation value must be a string")
	case field.ID == "summary" && javaLength(text) > 255:
		f.reject(field.ID, "Summary can't exceed 255 characters.")
	case field.ID == "summary" && strings.ContainsAny(text, "\r\n"):
		f.reject(field.ID, "The summary is invalid because it contains newline characters.")
	case field.Type == Labels && strings.ContainsFunc(text, unicode.IsSpace):
		f.reject(field.ID, "The label '%s' contains spaces which is invalid.", text)
	case javaLength(text) > 255:
		f.reject(field.ID, "The entered text is too long. It exceeds the allowed limit of 255 characters.")
	case !f.wellFormed(field.Type, text):
		f.reject(field.ID, "The value is not valid for %s.", field.Name)
	}
	return pick(field.ID == "summary" && f.opt.NormalizeText, strings.TrimSpace(text), text)
}

func (c *call) wellFormed(kind FieldType, text string) bool {
	switch kind {
	case Date, DateTime:
		_, err := time.Parse(pick(kind == Date, time.DateOnly, stampLayout), text)
		return err == nil
	case URL:
		u, err := url.Parse(text)
		return err == nil && u.Scheme != "" && u.Host != ""
	case EpicLink:
		epic := c.visibleIssue(text)
		return epic != nil && epic.issueType == "Epic"
	case Labels:
		return text != ""
	}
	return true
}
