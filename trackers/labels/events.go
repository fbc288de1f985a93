package labels

import (
	"slices"

	"github.com/findingsync/findingsync/trackers"
)

// Label is a label on a ticket. Its ID tells it from others, and is not empty.
type Label struct{ ID, Name string }

// Entry is an event of a tracker that records no reason for a close.
type Entry struct {
	trackers.Event
	// LabelID is set on an event that adds or removes a label.
	LabelID string
	// Dismisses is set on an event that acts like one of the labels until the
	// next reopening, and says why: "duplicate", for a mark as a duplicate.
	Dismisses string
}

// Events returns a ticket's history, given the labels that it has now. A [trackers.ClosedFixed] becomes a
// [trackers.ClosedNotPlanned] if the ticket had one of the labels at the time, and a
// label that changes what a closed ticket's close means is followed by a further close.
func (n NotPlanned) Events(present []Label, history []Entry) []trackers.Event {
	// reasons has the ticket's not-planned labels at the current point of the history. Those at the
	// start are found by undoing the history, because an imported ticket has labels that no event added.
	reasons := slices.DeleteFunc(slices.Clone(present), func(l Label) bool { return !n.Has(l.Name) })
	set := func(e Entry, on bool) {
		reasons = slices.DeleteFunc(reasons, func(l Label) bool { return l.ID == e.LabelID })
		if on && n.Has(e.Text) {
			reasons = append(reasons, Label{ID: e.LabelID, Name: e.Text})
		}
	}
	for _, e := range slices.Backward(history) {
		if e.LabelID != "" {
			set(e, e.Kind == trackers.Unlabeled)
		}
	}
	closeEvent := func(id string, e Entry) trackers.Event {
		closing := trackers.Event{ID: id, Kind: trackers.ClosedFixed, At: e.At, Actor: e.Actor, Text: "closed"}
		if len(reasons) > 0 {
			closing.Kind, closing.Text = trackers.ClosedNotPlanned, reasons[0].Name
		}
		return closing
	}

	var out []trackers.Event
	closed := false
	// The label that we added for our own close stays on when a person reopens the ticket, and must not
	// count for their next close. Our account is recognised as one that has posted a comment with a marker.
	postedMarker, addedBy := map[string]bool{}, map[string]string{}
	for _, e := range history {
		wasClosed, wasFixed, event := closed, len(reasons) == 0, e.Event
		if e.Dismisses != "" {
			reasons = append(reasons, Label{Name: e.Dismisses})
		}
		switch e.Kind {
		case trackers.ClosedFixed:
			closed, event = true, closeEvent(e.ID, e)
		case trackers.Reopened:
			closed = false
			reasons = slices.DeleteFunc(reasons, func(l Label) bool { return l.ID == "" || postedMarker[addedBy[l.ID]] })
		case trackers.Labeled, trackers.Unlabeled:
			if e.LabelID != "" {
				addedBy[e.LabelID] = e.Actor.ID
				set(e, e.Kind == trackers.Labeled)
			}
		case trackers.Commented:
			postedMarker[e.Actor.ID] = postedMarker[e.Actor.ID] || e.Marker != ""
		}
		out = append(out, event)
		if wasClosed && closed && e.Kind != trackers.ClosedFixed && wasFixed != (len(reasons) == 0) {
			out = append(out, closeEvent(e.ID+"-close", e))
		}
	}
	return out
}
