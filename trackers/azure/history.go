package azure

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// history is what a work item's updates add up to. Only they can say how it was closed: from Resolved the
// reason is always "Verified", even for a duplicate, and a tag may be left over from an earlier close.
type history struct {
	item   workItem
	state  trackers.State
	events []trackers.Event
	// name and category are those of the workflow's state.
	name     string
	category category
	tags     []string
	// addedBy has the id of whoever last added each tag, by its lower case.
	addedBy map[string]string
	// dismissing has the tags that say "not planned", and were added since the last reopening.
	dismissing []string
	at         time.Time
}

// replay goes through updates, oldest first. TypeOf returns a type by its name, or nil.
func replay(item workItem, updates []update, typeOf func(string) *itemType) history {
	h := history{item: workItem{ID: item.ID}, state: trackers.Open, addedBy: map[string]string{}, at: item.Fields.Created.UTC()}
	kind := item.Fields.Type
	for _, u := range updates {
		kind = u.Fields.Type.or(kind)
		if at := u.Fields.Changed.New.UTC(); at.After(h.at) {
			h.at = at
		}
		h.noteTags(u)
		h.noteState(u, cmp.Or(typeOf(kind), typeOf(item.Fields.Type)))
	}
	return h
}

// add records an event, unless the update is the work item's creation.
func (h *history) add(u update, suffix string, kind trackers.EventKind, text string) {
	if u.Rev > 1 {
		h.events = append(h.events, trackers.Event{ID: h.item.eventID("u" + strconv.Itoa(u.ID) + suffix), Kind: kind, At: h.at, Actor: u.By.actor(), Text: text})
	}
}

func (h *history) noteTags(u update) {
	if u.Fields.Tags == nil {
		return
	}
	tags := splitTags(u.Fields.Tags.New)
	gone := without(h.tags, tags)
	for _, tag := range gone {
		h.add(u, "-"+strings.ToLower(tag), trackers.Unlabeled, tag)
	}
	for _, tag := range without(tags, h.tags) {
		h.add(u, "+"+strings.ToLower(tag), trackers.Labeled, tag)
		h.addedBy[strings.ToLower(tag)] = u.By.ID
		if isDismissal(tag) {
			h.dismissing = append(h.dismissing, tag)
		}
	}
	h.tags, h.dismissing = tags, without(h.dismissing, gone)
}

func (h *history) noteState(u update, kind *itemType) {
	before, was := h.state, h.category
	if h.name = u.Fields.State.or(h.name); u.Fields.State != nil || u.Fields.Type != nil {
		h.category = kind.category(h.name)
	}
	reasons := []string{u.Fields.Reason.or(""), u.Fields.ResolvedReason.or("")}
	causes := slices.DeleteFunc(slices.Concat(reasons, h.dismissing, []string{h.name}), func(name string) bool { return !isDismissal(name) })
	switch {
	case h.category.isOpen():
		h.state = trackers.Open
	case len(causes) > 0 || h.category == removed:
		h.state = trackers.NotPlanned
	case before == trackers.NotPlanned && was != removed && !slices.ContainsFunc(reasons, isFix):
		// A dismissal lasts until someone reopens the work item, or says that it is fixed.
	case h.category == resolved && u.Fields.State == nil && before == trackers.Open:
		// Only a change of type has made its state a resolved one, and that claims no fix.
	case h.category == resolved:
		h.state = trackers.Ready
	default:
		h.state = trackers.Done
	}
	if h.state == before {
		return
	}
	if h.state == trackers.Open {
		h.dismissing, causes = nil, nil
	}
	h.add(u, "", eventKinds[h.state], append(causes, h.name)[0])
}

var eventKinds = map[trackers.State]trackers.EventKind{
	trackers.Open: trackers.Reopened, trackers.Ready: trackers.MarkedReady,
	trackers.Done: trackers.ClosedFixed, trackers.NotPlanned: trackers.ClosedNotPlanned,
}

// withoutHistory returns the history of a work item that was created as it is now. That is exact for its
// first revision. For a later one the state is right if it is open, and otherwise likely.
func withoutHistory(item workItem, kind *itemType) history {
	var u update
	f := item.Fields
	u.By, u.Fields.State, u.Fields.Tags = f.ChangedBy, &changedText{f.State}, &changedText{f.Tags}
	u.Fields.Reason, u.Fields.ResolvedReason = &changedText{f.Reason}, &changedText{f.ResolvedReason}
	return replay(item, []update{u}, func(string) *itemType { return kind })
}
