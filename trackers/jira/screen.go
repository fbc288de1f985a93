package jira

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// screenLife is how long a project's issue types and create screens are cached.
const screenLife = 10 * time.Minute

// screen has the fields that one form accepts, by id. Any other field fails the request.
type screen map[string]field

type field struct {
	FieldID, Key, Name        string
	Required, HasDefaultValue bool
	Schema                    struct{ Type, Items, System, Custom string }
	AllowedValues             []named
	DefaultValue              any
}

func (f field) needsValue() bool { return f.Required && !f.HasDefaultValue }

// takesBareID reports whether the field is an app's list of options, such as Tempo's Account, which is set with a bare number.
func (f field) takesBareID() bool {
	ofApp := f.Schema.Custom != "" && !strings.HasPrefix(f.Schema.Custom, "com.atlassian.jira.")
	return f.Schema.Type == "option2" || f.Schema.Items == "option2" || ofApp && len(f.AllowedValues) > 0 && f.AllowedValues[0].numbered
}

// idsOf returns the ids of the fields that an error names. Jira names an app's field by its key, or by its name.
func (sc screen) idsOf(names []string) []string {
	ids := slices.Clone(names)
	for i, name := range names {
		if found := sc.find(name); len(found) == 1 {
			ids[i] = found[0]
		}
	}
	return ids
}

// title returns a field's name and id, for a message.
func (sc screen) title(id string) string {
	if name := sc[id].Name; name != "" {
		return quote(name) + " (" + id + ")"
	}
	return id
}

func (sc screen) ids() []string { return slices.Sorted(maps.Keys(sc)) }

// find returns the ids of the fields that a key of the config may mean.
func (sc screen) find(name string) []string {
	for _, id := range []string{name, strings.ToLower(name)} {
		if _, ok := sc[id]; ok {
			return []string{id}
		}
	}
	return slices.DeleteFunc(sc.ids(), func(id string) bool { return sc[id].Key != name && normalizeName(sc[id].Name) != normalizeName(name) })
}

// key returns what to call a field in the config: its name if that is unique, or else its id.
func (sc screen) key(id string) string {
	if name := sc[id].Name; name != "" && len(sc.find(name)) == 1 {
		return name
	}
	return id
}

// example shows how to set a field under a key of the config.
func (sc screen) example(under, id string) string {
	f, value := sc[id], "VALUE"
	if len(f.AllowedValues) > 0 {
		value = quote(f.AllowedValues[0].label())
	}
	text := fmt.Sprintf("%s: {%s: %s}", under, quote(sc.key(id)), value)
	if under == "workflow.fields" {
		text = fmt.Sprintf("workflow: {fields: {%s: %s}}", quote(sc.key(id)), value)
	}
	return "add `" + text + "` to the route" + f.choices()
}

func (f field) choices() string {
	if len(f.AllowedValues) == 0 {
		return ""
	}
	return " (allowed: " + quoteAll(f.AllowedValues) + ")"
}

type screenCache struct {
	read    time.Time
	types   map[string][]named
	screens map[string]screen
}

// form is the create screen of one issue type in one project.
type form struct {
	project   trackers.Place
	issueType named
	screen    screen
}

func noProject(op, name string) *trackers.Error {
	return rest.Refusal(op, "the project "+name+" does not exist, or the account cannot see it", "correct into, or give the account Browse Projects there")
}

func (s *session) findProject(p trackers.Place) (trackers.Place, error) {
	var found project
	op := "read the Jira project " + p.Name
	err := s.get(op, "project/"+url.PathEscape(cmp.Or(p.ID, p.Name)), &found)
	switch {
	case statusOf(err) == http.StatusNotFound, statusOf(err) == http.StatusForbidden, statusOf(err) == http.StatusUnauthorized:
		err = &rejection{failure: noProject(op, p.Name), status: http.StatusNotFound}
	case err == nil && found.ID == "":
		err = notJira(request{op: op})
	}
	return found.place(), err
}

// form reads a create screen. If the project lacks the issue type, it returns a problem and no error.
func (s *session) form(p trackers.Place, typeName string) (form, *trackers.Problem, error) {
	cache := &s.screens
	if cache.types == nil || time.Since(cache.read) > screenLife {
		*cache = screenCache{read: time.Now(), types: map[string][]named{}, screens: map[string]screen{}}
	}
	op, path := "read the create screen of "+p.Name, "issue/createmeta/"+url.PathEscape(cmp.Or(p.ID, p.Name))+"/issuetypes"
	types, known := cache.types[path]
	if !known {
		var err error
		types, err = allPages[named](s, op, path)
		if status := statusOf(err); status != 0 && kindOf(err) == trackers.Refused || err == nil && len(types) == 0 {
			err = rest.Refusal(op, "the project does not exist, or the account cannot create tickets in it",
				"correct into, or give the account Browse Projects and Create Issues there")
		}
		if err != nil {
			return form{}, nil, err
		}
		cache.types[path] = types
	}
	issueType, ok := chooseType(types, typeName)
	if !ok {
		return form{}, &trackers.Problem{Key: "issue_type", What: p.Name + " has no such issue type", Remedy: "set issue_type to one of " + quoteAll(types)}, nil
	}
	path += "/" + url.PathEscape(issueType.ID)
	if cache.screens[path] == nil {
		fields, err := allPages[field](s, op, path)
		if err != nil {
			return form{}, nil, err
		}
		cache.screens[path] = screen{}
		for _, f := range fields {
			cache.screens[path][cmp.Or(f.FieldID, f.Key)] = f
		}
	}
	return form{p, issueType, cache.screens[path]}, nil, nil
}

func chooseType(types []named, name string) (named, bool) {
	if name != "" {
		return pick(types, name)
	}
	standard := slices.DeleteFunc(slices.Clone(types), func(n named) bool { return n.Subtask })
	if len(standard) == 0 {
		return named{}, false
	}
	return pick(standard, "Bug", "Task", standard[0].ID)
}

var priorityNames = map[string][]string{
	"critical": {"Highest", "Blocker", "Critical"},
	"high":     {"High"},
	"medium":   {"Medium", "Normal"},
	"low":      {"Low", "Minor"},
	"info":     {"Lowest", "Trivial"},
}

// priorityFor picks by the usual names or, failing those, by rank: Jira lists the most urgent first.
func priorityFor(severity string, allowed []named) (named, bool) {
	rank := slices.Index([]string{"critical", "high", "medium", "low", "info"}, severity)
	if rank < 0 || len(allowed) == 0 {
		return named{}, false
	}
	byRank := allowed[(rank*(len(allowed)-1)+2)/4]
	return pick(allowed, append(slices.Clone(priorityNames[severity]), cmp.Or(byRank.ID, byRank.label()))...)
}
