package azure

import (
	"context"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/azure/internal/richtext"
	"github.com/findingsync/findingsync/trackers/rest"
)

// Create implements [trackers.Tracker].
func (t *tracker) Create(ctx context.Context, into trackers.Destination, drafts []trackers.Draft) ([]trackers.Result, error) {
	if err := t.begin(ctx); err != nil {
		return nil, err
	}
	p, err := t.catalog.project(ctx, trackers.Place{ID: into.ID, Name: into.Name})
	if err != nil {
		return nil, err
	}
	return rest.ResultEach(ctx, drafts, func(ctx context.Context, draft trackers.Draft) (trackers.Result, error) {
		c := creation{project: p, draft: draft, opts: optionsOf(draft.Options, into.Options)}
		made, err := t.create(ctx, &c, false)
		if err != nil {
			return trackers.Result{}, err
		}
		result := trackers.Result{Ticket: t.show(made, trackers.Open)}
		for _, problem := range c.leftOut {
			result.Warnings = append(result.Warnings, problem.Key+": "+problem.What+"; "+problem.Remedy)
		}
		return result, nil
	}), nil
}

// creation is a work item on its way.
type creation struct {
	project project
	draft   trackers.Draft
	opts    options
	fields  patch
	// optional has the fields that can be left out, with the config key of each.
	optional map[string]string
	leftOut  []trackers.Problem
}

func (c *creation) offer(key string, operations ...operation) {
	for _, o := range operations {
		c.fields, c.optional[o.field()] = append(c.fields, o), key
	}
}

func (c *creation) leaveOut(key, what, remedy string) {
	c.leftOut = append(c.leftOut, trackers.Problem{Key: key, What: what, Remedy: remedy, Warning: true})
}

// remedies are for an optional value that was refused, by its config key.
var remedies = map[string]string{
	"assignee":  "give the sign-in address of someone in the organisation",
	"iteration": "correct it, or create it in the project's settings",
	"labels":    tagsRemedy,
}

// create makes a work item, or in a dry run only tries to. One bad value refuses the whole create, which
// then stores nothing, so it is safe to send again without that value.
func (t *tracker) create(ctx context.Context, c *creation, dryRun bool) (typedItem, error) {
	kind, err := t.catalog.typeToFile(ctx, c.project, c.opts.WorkItemType)
	if err != nil {
		return typedItem{}, err
	}
	c.fill(kind)
	if err := t.addRouteFields(ctx, c, kind); err != nil {
		return typedItem{}, err
	}
	r := request{op: "create a work item in " + c.project.Name, method: http.MethodPost, path: workPath(c.project.ID) + "/workitems/$" + url.PathEscape(kind.Name)}
	for {
		r.body = c.fields
		made, err := t.save(ctx, r, dryRun)
		i := slices.IndexFunc(c.fields, func(o operation) bool { return c.optional[o.field()] != "" && refusesField(err, o.field()) })
		if i < 0 {
			return typedItem{made, c.project, kind}, err
		}
		field := c.fields[i].field()
		remedy, known := remedies[c.optional[field]]
		if !known {
			remedy = "use a value that the form offers"
		}
		c.leaveOut(c.optional[field], fmt.Sprintf("%s refuses the value for %s, so it is left out", c.project.Name, field), remedy)
		c.fields = slices.Delete(c.fields, i, i+1)
	}
}

func (c *creation) fill(kind *itemType) {
	content := render(c.draft.Content, kind)
	text := richtext.Join(trackers.Seal(c.draft.Marker, content.values(kind)), content.body)
	c.fields, c.optional = patch{set(fieldTitle, content.title), set(kind.textField(), text)}, map[string]string{}
	if c.opts.Area != "" { // It is never left out: rights go by area, and more people may be able to read the project's root.
		c.fields = append(c.fields, set(fieldArea, nodePath(c.project.Name, c.opts.Area)))
	}
	if c.opts.Iteration != "" {
		c.offer("iteration", set(fieldIteration, nodePath(c.project.Name, c.opts.Iteration)))
	}
	if c.draft.Priority != "" && namedPriority(c.draft.Priority) == 0 {
		c.leaveOut("priority", "Azure Boards has no such priority, so the severity picks one", "use 1, 2, 3 or 4")
	}
	c.offer("priority", content.write(trackers.Priority, kind)...)
	if !content.due.IsZero() {
		c.offer("sla", content.write(trackers.Due, kind)...)
	}
	if tags := fitTags(c.draft.Labels); len(tags) > 0 {
		c.offer("labels", set(fieldTags, strings.Join(tags, "; ")))
	}
	if c.draft.Assignee != "" {
		c.offer("assignee", set(fieldAssignee, c.draft.Assignee))
	}
}

// addRouteFields adds the route's `fields`. A template can put a finding's text into one, so text is escaped for a field that holds HTML.
func (t *tracker) addRouteFields(ctx context.Context, c *creation, kind *itemType) error {
	for _, name := range slices.Sorted(maps.Keys(c.opts.Fields)) {
		key, field, value := "fields."+name, kind.field(name), c.opts.Fields[name]
		switch {
		case field == "":
			c.leaveOut(key, fmt.Sprintf("a %s in %s has no such field, so it is left out", kind.Name, c.project.Name), "use the field's name or its reference name, such as Custom.Team")
			continue
		case ownFields[field] != "":
			c.leaveOut(key, "this field is set by "+ownFields[field]+", so it is left out", "take it out of fields")
			continue
		}
		if text, isText := value.(string); isText {
			isHTML, err := t.catalog.holdsHTML(ctx, c.project, field)
			if err != nil {
				return err
			}
			if isHTML {
				value = richtext.Escape(text)
			}
		}
		c.offer(key, set(field, value))
	}
	return nil
}
