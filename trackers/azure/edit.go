package azure

import (
	"context"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/azure/internal/richtext"
)

// maxConflicts is how often one call starts again because someone else has written first.
const maxConflicts = 3

// Edit implements [trackers.Tracker]. If a person has just changed another field, it edits on top of that.
// If they have changed one that it was to write, it fails, and the engine decides again.
func (t *tracker) Edit(ctx context.Context, ref trackers.Ref, edit trackers.Edit) (trackers.Ticket, error) {
	if err := t.begin(ctx); err != nil {
		return trackers.Ticket{}, err
	}
	for conflicts := 0; ; conflicts++ {
		item, err := t.read(ctx, ref)
		if err != nil {
			return trackers.Ticket{}, err
		}
		current := item.ticket()
		if t.shown.changedSince(current, edit.Fields) {
			return trackers.Ticket{}, &trackers.Error{Kind: trackers.Transient, Op: "edit " + item.key(), Detail: changedMeanwhile}
		}
		t.shown.note(current)
		changes := append(editedFields(item, current, edit), editedTags(item.tags(), fitTags(edit.AddLabels), fitTags(edit.RemoveLabels))...)
		item.workItem, err = t.saveEdit(ctx, item.workItem, changes)
		if err == nil {
			return t.withoutEvents(ctx, item)
		}
		if !isStale(err) || conflicts == maxConflicts {
			return trackers.Ticket{}, err
		}
	}
}

// saveEdit leaves out a priority, severity or due date that the process refuses, as a create does.
func (t *tracker) saveEdit(ctx context.Context, item workItem, changes patch) (workItem, error) {
	for len(changes) > 0 {
		saved, err := t.update(ctx, "edit", item, changes, false)
		i := slices.IndexFunc(changes, func(o operation) bool {
			return slices.Contains([]string{fieldPriority, fieldSeverity, fieldDue}, o.field()) && refusesField(err, o.field())
		})
		if i < 0 {
			return saved, err
		}
		changes = slices.Delete(changes, i, i+1)
	}
	return item, nil
}

// editedFields returns what to send so that the named fields, and the seal over them, are as the edit wants.
func editedFields(item typedItem, current trackers.Ticket, edit trackers.Edit) (changes patch) {
	if len(edit.Fields) == 0 {
		return nil
	}
	content := render(edit.Content, item.kind)
	wanted := content.values(item.kind)
	for _, field := range edit.Fields {
		if wanted[field] != current.Values[field] {
			changes = append(changes, content.write(field, item.kind)...)
		}
	}
	field, stored := item.body()
	line := trackers.Reseal(current, edit, wanted)
	switch {
	case stored.Markdown: // A person converted it, so it is theirs. HTML that we sent would be read as Markdown.
	case slices.Contains(edit.Fields, trackers.Body):
		if shown := item.kind.textField(); item.text(shown) == (richtext.Stored{}) { // Its type may have been changed.
			field = shown
		}
		if line != stored.Marker() || wanted[trackers.Body] != current.Values[trackers.Body] {
			changes = append(changes, set(field, richtext.Join(line, content.body)))
		}
	case slices.Contains(current.Sealed, trackers.Body) && line != stored.Marker():
		changes = append(changes, set(field, strings.Replace(stored.Source, stored.Marker(), line, 1)))
	}
	return changes
}

// editedTags returns the operation for a change of tags, if there is any. "add" merges, so removing one takes the whole set.
func editedTags(tags, add, remove []string) patch {
	kept, fresh := without(tags, remove), without(without(add, tags), remove)
	text := strings.Join(slices.Concat(kept, fresh), "; ")
	switch {
	case len(kept) < len(tags):
		return patch{{"replace", "/fields/" + fieldTags, text}}
	case len(fresh) > 0:
		return patch{set(fieldTags, text)}
	}
	return nil
}
