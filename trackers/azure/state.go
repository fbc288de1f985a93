package azure

import (
	"context"
	"fmt"
	"slices"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/rest"
)

// maxSteps bounds the writes and conflicts of one change of state.
const maxSteps = 12

// SetState implements [trackers.Tracker]. It follows the type's own transitions, one write for each.
func (t *tracker) SetState(ctx context.Context, ref trackers.Ref, state trackers.State) (trackers.Ticket, error) {
	if err := t.begin(ctx); err != nil {
		return trackers.Ticket{}, err
	}
	item, err := t.read(ctx, ref)
	if err != nil {
		return trackers.Ticket{}, err
	}
	return t.walk(ctx, item, state)
}

// CloseAsDuplicate implements [trackers.DuplicateCloser]. The link comes first, since a closed ticket is not closed again.
func (t *tracker) CloseAsDuplicate(ctx context.Context, ref, original trackers.Ref) (trackers.Ticket, error) {
	if err := t.begin(ctx); err != nil {
		return trackers.Ticket{}, err
	}
	item, err := t.read(ctx, ref)
	if err != nil {
		return trackers.Ticket{}, err
	}
	link := map[string]string{"rel": "System.LinkTypes.Duplicate-Reverse", "url": t.root + workItem{ID: idOf(original)}.path()}
	if linked, err := t.update(ctx, "link", item.workItem, patch{{"add", "/relations/-", link}}, false); err == nil {
		item.workItem = linked
	} else if !rest.IsDeclined(err) {
		return trackers.Ticket{}, err
	}
	return t.walk(ctx, item, trackers.Duplicate)
}

// walk takes a work item to a goal, one write at a time.
func (t *tracker) walk(ctx context.Context, item typedItem, goal trackers.State) (trackers.Ticket, error) {
	verb := "close"
	if goal == trackers.Open {
		verb = "reopen"
	}
	wrote := false
	for range maxSteps {
		h, _, err := t.history(ctx, item)
		var changes patch
		if err == nil {
			changes, err = t.nextWrite(ctx, item, h, goal)
		}
		if err == nil && changes == nil {
			return t.show(item, h.state), nil
		}
		saved := item.workItem
		if err == nil {
			saved, err = t.update(ctx, verb, item.workItem, changes, false)
		}
		switch {
		case err == nil:
			item.workItem, wrote = saved, true
			continue
		case isStale(err):
			before := item.Fields.State
			item, err = t.read(ctx, trackers.Ref{ID: item.id(), Key: item.key()})
			if err == nil && item.Fields.State == before {
				continue
			}
			if err == nil { // A person has moved it too, which the engine must see first.
				err = &trackers.Error{Kind: trackers.Transient, Op: verb + " " + item.key(), Detail: changedMeanwhile}
			}
		}
		if wrote {
			err = rest.Reclassify(err, trackers.Transient, trackers.Unknown)
		}
		return trackers.Ticket{}, err
	}
	return trackers.Ticket{}, &trackers.Error{Kind: trackers.Unknown, Op: verb + " " + item.key(), Detail: "its state does not stay as it is set"}
}

// nextWrite returns the next change on the way to a goal, or nil if the work item is there.
func (t *tracker) nextWrite(ctx context.Context, item typedItem, h history, goal trackers.State) (patch, error) {
	ended := h.category == completed || h.category == removed
	switch {
	case goal == trackers.Open && h.category.isOpen(), goal == trackers.Done && ended, goal != trackers.Open && ended && h.state == trackers.NotPlanned:
		return nil, nil
	case goal == trackers.Open:
		to := item.kind.firstStep(item.Fields.State, category.isOpen, nil)
		if to == "" {
			return nil, noWay("reopen", item)
		}
		return append(patch{set(fieldState, to)}, t.withoutOurTags(item, h)...), nil
	case goal == trackers.Done:
		return t.stepToFix(ctx, item, h)
	case ended:
		return withDismissalTag(item, h, goal, nil), nil
	}
	return t.stepToDismissal(ctx, item, h, goal)
}

func inCategory(wanted category) func(category) bool {
	return func(c category) bool { return c == wanted }
}

// stepToFix avoids a transition whose default reason is a dismissal, such as CMMI's from Proposed to
// Closed. The API does not list a transition's reasons, so a dry run shows them.
func (t *tracker) stepToFix(ctx context.Context, item typedItem, h history) (patch, error) {
	barred := item.kind.stepsBack()
	failure := noWay("close", item)
	for {
		to := item.kind.firstStep(item.Fields.State, inCategory(completed), barred)
		if to == "" {
			return nil, failure
		}
		changes := append(patch{set(fieldState, to)}, t.withoutOurTags(item, h)...)
		tried, err := t.update(ctx, "close", item.workItem, changes, true)
		switch {
		case brokeRule(err):
			failure = err
		case err != nil && !rest.IsDeclined(err):
			return nil, err
		case isDismissal(to):
		case tried.Fields.Reason == "" || tried.Fields.Reason == item.Fields.Reason:
			// The dry run was refused, or shows nothing. In every stock process, the way through Resolved is a fix.
			if via := item.kind.firstStep(item.Fields.State, inCategory(resolved), barred); via != "" && h.category.isOpen() && !isDismissal(via) {
				changes[0] = set(fieldState, via)
			}
			return changes, nil
		case !isDismissal(tried.Fields.Reason):
			return changes, nil
		}
		barred = append(barred, step{item.Fields.State, to})
	}
}

// dismissalReasons are tried in order. Agile's bugs have the first for NotPlanned, and CMMI's the second.
var dismissalReasons = map[trackers.State][]string{trackers.NotPlanned: {"As Designed", "Rejected"}, trackers.Duplicate: {"Duplicate"}}

// stepToDismissal says "not planned" with a state that removes the work item, or else a reason, or else
// a tag. It does so in the write that leaves the open states, so that the work item never looks fixed.
func (t *tracker) stepToDismissal(ctx context.Context, item typedItem, h history, goal trackers.State) (patch, error) {
	to := item.kind.firstStep(item.Fields.State, inCategory(removed), nil)
	if to == "" {
		to = item.kind.firstStep(item.Fields.State, inCategory(completed), nil)
	}
	move, removes := patch{set(fieldState, to)}, item.kind.category(to) == removed
	switch {
	case to == "":
		return nil, noWay("close", item)
	case item.kind.category(to).isOpen(), h.state == trackers.NotPlanned, removes && goal == trackers.NotPlanned:
		return move, nil
	}
	for _, reason := range dismissalReasons[goal] {
		changes := append(slices.Clone(move), set(fieldReason, reason))
		tried, err := t.update(ctx, "close", item.workItem, changes, true)
		if err != nil && !rest.IsDeclined(err) {
			return nil, err
		}
		if err == nil && tried.Fields.Reason == reason {
			return changes, nil
		}
	}
	if removes {
		return move, nil
	}
	return withDismissalTag(item, h, goal, move), nil
}

// withDismissalTag returns changes with the tag for a dismissal. If that is left over from an earlier close, it first has to come off.
func withDismissalTag(item typedItem, h history, goal trackers.State, changes patch) patch {
	tag := []string{tagNotPlanned}
	if goal == trackers.Duplicate {
		tag = []string{tagDuplicate}
	}
	if hasTag(item.tags(), tag[0]) && !hasTag(h.dismissing, tag[0]) {
		return editedTags(item.tags(), nil, tag)
	}
	return append(changes, editedTags(item.tags(), tag, nil)...)
}

// withoutOurTags returns the operation that removes the tags of our own dismissals. A person's stay.
func (t *tracker) withoutOurTags(item typedItem, h history) patch {
	ours := slices.DeleteFunc([]string{tagNotPlanned, tagDuplicate}, func(tag string) bool { return h.addedBy[tag] != t.signedIn.account.ID })
	return editedTags(item.tags(), nil, ours)
}

func noWay(verb string, item typedItem) error {
	return rest.Refusal(verb+" "+item.key(), fmt.Sprintf("the workflow of %s has no way to %s it from %s", item.kind.Name, verb, item.Fields.State),
		"add such a transition to the process, or "+verb+" it by hand")
}
