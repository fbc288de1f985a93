package gitea

import (
	"time"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/labels"
	"github.com/findingsync/findingsync/trackers/markdown"
)

func (e entry) event(kind trackers.EventKind, text string) trackers.Event {
	return trackers.Event{ID: e.id(), Kind: kind, At: e.Created.UTC(), Actor: e.User.actor(), Text: text}
}

func (e entry) comment(on issue) trackers.Event {
	marker, body := markdown.Split(e.Body)
	event := e.event(trackers.Commented, markdown.FirstLine(body))
	event.Marker, event.Edited = marker, e.isEdited(on)
	return event
}

// isEdited reports whether a comment was changed after it was posted. A new comment's two times can fall in
// successive seconds. The issue's own time tells that from an edit, because posting moves it and editing does not.
func (e entry) isEdited(on issue) bool {
	gap := e.Updated.Sub(e.Created.Time)
	return e.Updated.IsZero() || gap > time.Second || gap > 0 && on.Updated.Before(e.Updated.Time)
}

// isLabel reports whether the entry adds or removes a label that still exists.
func (e entry) isLabel() bool   { return e.Type == "label" && e.Label.ID != 0 }
func (e entry) addsLabel() bool { return e.isLabel() && e.Body == "1" }

// events converts a timeline. Gitea records no reason for a close, so labels give it.
func events(of issue, entries []entry, opts options) []trackers.Event {
	var history []labels.Entry
	previous := of.Created
	for _, e := range entries {
		if e.Created.IsZero() { // An entry without a time keeps its place, with the time of the one before it.
			e.Created = previous
		}
		previous = e.Created
		switch {
		case e.Type == "comment":
			history = append(history, labels.Entry{Event: e.comment(of)})
		case e.Type == "close":
			history = append(history, labels.Entry{Event: e.event(trackers.ClosedFixed, "closed")})
		case e.Type == "reopen":
			history = append(history, labels.Entry{Event: e.event(trackers.Reopened, "open")})
		case e.addsLabel():
			history = append(history, labels.Entry{Event: e.event(trackers.Labeled, e.Label.Name), LabelID: e.Label.id()})
		case e.isLabel():
			history = append(history, labels.Entry{Event: e.event(trackers.Unlabeled, e.Label.Name), LabelID: e.Label.id()})
		}
	}
	var present []labels.Label
	for _, l := range of.Labels {
		present = append(present, labels.Label{ID: l.id(), Name: l.Name})
	}
	return opts.notPlanned().Events(present, history)
}
