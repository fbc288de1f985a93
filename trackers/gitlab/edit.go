package gitlab

import (
	"context"
	"net/http"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
	"github.com/findingsync/findingsync/trackers/rest"
)

// writeIssue sends a create or an update, and returns the issue as GitLab then has it.
func (c *client) writeIssue(ctx context.Context, op, method, path string, fields map[string]any) (issue, error) {
	var stored issue
	header, err := c.write(ctx, op, method, path, fields, &stored)
	if stored.readAt = dateOf(header); err == nil && !stored.wellFormed() {
		err = c.NotTheAPI(op, true)
	}
	return stored, err
}

// update sends nothing if there are no fields.
func (c *client) update(ctx context.Context, verb string, target issue, fields map[string]any) (issue, error) {
	if len(fields) == 0 {
		return target, nil
	}
	return c.writeIssue(ctx, verb+" "+target.key(), http.MethodPut, target.path(), fields)
}

// Edit implements [trackers.Tracker].
func (t *tracker) Edit(ctx context.Context, ref trackers.Ref, edit trackers.Edit) (trackers.Ticket, error) {
	found, err := t.issue(ctx, ref)
	exposed := optionsOf(ref.Options).Confidential && !found.Confidential && found.startsWith(withdrawnText)
	if err == nil && exposed && (slices.Contains(edit.Fields, trackers.Title) || slices.Contains(edit.Fields, trackers.Body)) {
		err = rest.Refusal("edit "+found.key(), "it is not confidential, so its text stays out", "make it confidential")
	}
	if err == nil {
		found, err = t.relabel(ctx, "edit", found, editedFields(found, edit), fitLabels(edit.AddLabels), fitLabels(edit.RemoveLabels))
	}
	if err != nil {
		return trackers.Ticket{}, err
	}
	return found.ticket(optionsOf(ref.Options)), nil
}

// editedFields returns what to send so that the named fields, and the seal over them, are as the edit wants.
func editedFields(found issue, edit trackers.Edit) map[string]any {
	fields := map[string]any{}
	if len(edit.Fields) == 0 {
		return fields
	}
	current, wanted := found.ticket(options{}), valuesOf(edit.Content)
	for field, parameter := range map[trackers.Field]string{trackers.Title: "title", trackers.Due: "due_date"} {
		if slices.Contains(edit.Fields, field) && wanted[field] != current.Values[field] {
			fields[parameter] = wanted[field]
		}
	}
	if text, ours := markdown.Rejoin(current, edit, wanted); ours && text != found.Description {
		fields["description"] = text
	}
	return fields
}

// relabel is update, with labels to add and to remove. It never sends the whole set, which would undo a person's change.
func (c *client) relabel(ctx context.Context, verb string, target issue, fields map[string]any, add, remove []string) (issue, error) {
	add = slices.DeleteFunc(add, func(name string) bool { return slices.Contains(target.Labels, name) })
	remove = slices.DeleteFunc(remove, func(name string) bool { return !target.hasLabel(name) })
	if len(add) > 0 {
		fields["add_labels"] = strings.Join(add, ",")
	}
	if len(remove) > 0 {
		fields["remove_labels"] = strings.Join(remove, ",")
	}
	stored, err := c.update(ctx, verb, target, fields)
	if err == nil && slices.ContainsFunc(add, func(name string) bool { return !stored.hasLabel(name) }) {
		err = rest.Refusal("label "+target.key(), "GitLab reported success and left out a label", roleRemedy)
	}
	return stored, err
}

// hasLabel ignores case, as a server may.
func (i issue) hasLabel(name string) bool {
	return slices.ContainsFunc(i.Labels, func(label string) bool { return strings.EqualFold(label, name) })
}

// Comment implements [trackers.Tracker]. A note can hold a proof, so where the route wants confidential issues and
// this one is not, the note is internal: those who could not read a confidential issue cannot read it either.
func (t *tracker) Comment(ctx context.Context, ref trackers.Ref, body trackers.Document, marker string) (trackers.Event, error) {
	found, err := t.issue(ctx, ref)
	if err != nil {
		return trackers.Event{}, err
	}
	op := "comment on " + found.key()
	fields := map[string]any{"body": markdown.Join(marker, noteText(body)), "internal": optionsOf(ref.Options).Confidential && !found.Confidential}
	var posted note
	if _, err := t.write(ctx, op, http.MethodPost, found.path()+"/notes", fields, &posted); err != nil {
		return trackers.Event{}, err
	}
	if posted.ID == 0 {
		return trackers.Event{}, t.NotTheAPI(op, true)
	}
	return posted.event(), nil
}
