package gitea

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/trackers"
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

// events converts a timeline. Gitea records no reason for a close, so a close
// counts as not planned if the issue had one of the not-planned labels at the time.
func events(of issue, entries []entry, opts options) []trackers.Event {
	// notPlanned has the issue's not-planned labels at the current point of the timeline. Those at the
	// start are found by undoing the timeline, because an imported issue has labels that no entry added.
	notPlanned := slices.DeleteFunc(slices.Clone(of.Labels), func(l label) bool { return !opts.notPlanned(l.Name) })
	set := func(l label, on bool) {
		notPlanned = slices.DeleteFunc(notPlanned, func(other label) bool { return other.ID == l.ID })
		if on && opts.notPlanned(l.Name) {
			notPlanned = append(notPlanned, l)
		}
	}
	for _, e := range slices.Backward(entries) {
		if e.isLabel() {
			set(e.Label, !e.addsLabel())
		}
	}
	closeEvent := func(e entry) trackers.Event {
		if len(notPlanned) > 0 {
			return e.event(trackers.ClosedNotPlanned, notPlanned[0].Name)
		}
		return e.event(trackers.ClosedFixed, "closed")
	}

	var out []trackers.Event
	closed := false
	// The label that we added for our own close stays on when a person reopens the issue, and must not
	// count for their next close. Our account is recognised as one that has posted a comment with a marker.
	postedMarker, addedBy := map[string]bool{}, map[int64]string{}
	previous := of.Created
	for _, e := range entries {
		if e.Created.IsZero() { // An entry without a time keeps its place, with the time of the one before it.
			e.Created = previous
		}
		previous = e.Created
		actor := e.User.actor().ID
		switch {
		case e.Type == "comment":
			out = append(out, e.comment(of))
			postedMarker[actor] = postedMarker[actor] || out[len(out)-1].Marker != ""
		case e.Type == "close":
			closed, out = true, append(out, closeEvent(e))
		case e.Type == "reopen":
			closed, out = false, append(out, e.event(trackers.Reopened, "open"))
			notPlanned = slices.DeleteFunc(notPlanned, func(l label) bool { return postedMarker[addedBy[l.ID]] })
		case e.isLabel():
			kind, wasFixed := trackers.Unlabeled, len(notPlanned) == 0
			if e.addsLabel() {
				kind, addedBy[e.Label.ID] = trackers.Labeled, actor
			}
			out = append(out, e.event(kind, e.Label.Name))
			set(e.Label, e.addsLabel())
			if closed && wasFixed != (len(notPlanned) == 0) { // the label changes what the close means
				again := closeEvent(e)
				again.ID += "-close"
				out = append(out, again)
			}
		}
	}
	return out
}
