package azure

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

const (
	// typeLife is how long the definition of a type is used before it is read again.
	typeLife = 10 * time.Minute
	maxPages = 10_000
)

// catalog reads and remembers the organisation's projects, work item types and fields.
type catalog struct {
	api      *client
	projects map[string]project // by id
	types    map[typeKey]knownType
	// isHTML says of a field, by its reference name, whether it holds HTML.
	isHTML map[string]bool
}

type typeKey struct{ projectID, name string }

// knownType has no definition if the project has no such type.
type knownType struct {
	definition *itemType
	read       time.Time
}

func newCatalog(api *client) catalog {
	return catalog{api: api, projects: map[string]project{}, types: map[typeKey]knownType{}, isHTML: map[string]bool{}}
}

// listProjects reads all the projects that the account can see.
func (c *catalog) listProjects(ctx context.Context) error {
	const op = "list the projects"
	all, query := map[string]project{}, url.Values{"$top": {"1000"}}
	for range maxPages {
		var page list[project]
		header, err := c.api.call(ctx, request{op: op, path: "/_apis/projects", query: query}, &page)
		if err != nil {
			return err
		}
		if page.Value == nil {
			break
		}
		for _, p := range page.Value {
			all[p.ID] = p
		}
		next := header.Get("X-MS-ContinuationToken")
		if next == "" {
			c.projects = all
			return nil
		}
		query.Set("continuationToken", next)
	}
	return c.api.NotTheAPI(op, false)
}

// readProject reads a project, by its id if that is known, because after a rename another can take the old name.
func (c *catalog) readProject(ctx context.Context, place trackers.Place) (project, error) {
	op := "read the project " + place.Name
	if place.ID == "" && !isProjectName(place.Name) {
		return project{}, rest.Refusal(op, "that is not a project's name", "write its name alone")
	}
	var p project
	_, err := c.api.call(ctx, request{op: op, path: "/_apis/projects/" + url.PathEscape(cmp.Or(place.ID, place.Name))}, &p)
	switch {
	case err != nil:
		return project{}, err
	case p.ID == "" || p.Name == "":
		return project{}, c.api.NotTheAPI(op, false)
	}
	maps.DeleteFunc(c.projects, func(_ string, other project) bool { return strings.EqualFold(other.Name, p.Name) })
	c.projects[p.ID] = p
	return p, nil
}

// project returns a project as it was last read, and reads it if it never was. A work item has only its project's name.
func (c *catalog) project(ctx context.Context, place trackers.Place) (project, error) {
	for _, p := range c.projects {
		if p.ID == place.ID || place.ID == "" && strings.EqualFold(p.Name, place.Name) {
			return p, nil
		}
	}
	return c.readProject(ctx, place)
}

// itemType returns a type's definition, or nil if the project has no such type.
func (c *catalog) itemType(ctx context.Context, p project, name string) (*itemType, error) {
	key := typeKey{p.ID, strings.ToLower(name)}
	if known := c.types[key]; time.Since(known.read) < typeLife || !isTypeName(name) {
		return known.definition, nil
	}
	op := "read a work item type of " + p.Name
	definition := &itemType{}
	_, err := c.api.call(ctx, request{op: op, path: workPath(p.ID) + "/workitemtypes/" + url.PathEscape(name)}, definition)
	switch {
	case rest.HasStatus(err, http.StatusNotFound):
		definition = nil
	case err != nil:
		return nil, err
	case definition.Name == "" || len(definition.States) == 0:
		return nil, c.api.NotTheAPI(op, false)
	}
	c.types[key] = knownType{definition, time.Now()}
	return definition, nil
}

// lastRead returns a type as it was last read, or nil, without a request.
func (c *catalog) lastRead(p project, name string) *itemType {
	return c.types[typeKey{p.ID, strings.ToLower(name)}].definition
}

// projectAndType returns a work item's project and type.
func (c *catalog) projectAndType(ctx context.Context, item workItem) (project, *itemType, error) {
	p, err := c.project(ctx, trackers.Place{Name: item.Fields.Project})
	if err != nil {
		return p, nil, err
	}
	if c.lastRead(p, item.Fields.Type).ownCategory(item.Fields.State) == "" { // The state or the type is new.
		delete(c.types, typeKey{p.ID, strings.ToLower(item.Fields.Type)})
	}
	kind, err := c.itemType(ctx, p, item.Fields.Type)
	if err == nil && kind == nil {
		err = rest.Refusal("read "+item.key(), "its project no longer has its type", "change the work item's type")
	}
	return p, kind, err
}

// typeToFile returns the type that a route names. By default that is Bug, or Issue where there is none, as in Basic.
func (c *catalog) typeToFile(ctx context.Context, p project, name string) (*itemType, error) {
	names, missing := []string{name}, "the route's work_item_type"
	if name == "" {
		names, missing = []string{"Bug", "Issue"}, "the types Bug and Issue"
	}
	for _, name := range names {
		if kind, err := c.itemType(ctx, p, name); err != nil || kind != nil && !kind.Disabled {
			return kind, err
		}
	}
	return nil, rest.Refusal("create a work item in "+p.Name, fmt.Sprintf("its process lacks %s, or has it disabled", missing), "set work_item_type to a type that the project offers")
}

// holdsHTML reports whether the service takes a field's value as HTML.
func (c *catalog) holdsHTML(ctx context.Context, p project, field string) (bool, error) {
	if is, known := c.isHTML[field]; known {
		return is, nil
	}
	var definition struct {
		Type string `json:"type"`
	}
	op := "read the field " + field
	if _, err := c.api.call(ctx, request{op: op, path: workPath(p.ID) + "/fields/" + url.PathEscape(field)}, &definition); err != nil {
		return false, err
	}
	if definition.Type == "" {
		return false, c.api.NotTheAPI(op, false)
	}
	c.isHTML[field] = strings.EqualFold(definition.Type, "html") || strings.EqualFold(definition.Type, "history")
	return c.isHTML[field], nil
}
