package plan

// This file decides which of a ticket's events its log has already. An import gives old events
// new ids, and a restored site gives old ids to new events, so the id alone does not say.

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// NotLogged is what MatchLog returns for an event that the log does not have.
const NotLogged = -1

// MatchLog returns each event's position in the ticket's log. If the ticket was redated, times say nothing:
// events are then matched in order, and their entries get an Alias by which later reads know them.
func MatchLog(t *record.Ticket, events []trackers.Event, redated bool) []int {
	positions := slices.Repeat([]int{NotLogged}, len(events))
	keys := make([]string, len(events))
	for i, event := range events {
		keys[i] = t.EntryKey(event.ID)
	}
	free := make([]int, len(t.Log))
	for at := range free {
		free[at] = at
	}
	pair := func(fits func(event, at int) bool) {
		free = slices.DeleteFunc(free, func(at int) bool {
			for i := range events {
				if positions[i] == NotLogged && fits(i, at) {
					positions[i] = at
					return true
				}
			}
			return false
		})
	}
	sameID := func(i, at int) bool { return keys[i] == t.Log[at].Key }
	same := func(i, at int) bool {
		e, event := t.Log[at], events[i]
		return e.Kind == event.Kind && (sameMarker(e, event) || (redated || sameTime(t.Log, at, event)) && saysTheSame(e, event))
	}
	pair(func(i, at int) bool { return t.Log[at].Alias != "" && t.Log[at].Alias == aliasOf(events[i]) })
	pair(func(i, at int) bool { return !redated && sameID(i, at) && same(i, at) })
	pair(same)
	// A route's workflow can change what an event means, and people can edit our comments.
	pair(func(i, at int) bool { return sameID(i, at) && (redated || sameTime(t.Log, at, events[i])) })
	for i, at := range positions {
		if redated && at != NotLogged {
			t.Log[at].Alias = aliasOf(events[i])
		}
	}
	return positions
}

func aliasOf(event trackers.Event) string {
	return marker.Key(event.ID, event.At.UTC().Format(time.RFC3339))
}

// sameTime allows for entries whose time was moved later: see record.Entry.At.
func sameTime(log []record.Entry, at int, event trackers.Event) bool {
	e := log[at]
	if e.Marker != "" || at > 0 && e.At.Equal(log[at-1].At.Add(time.Microsecond)) {
		return event.At.Before(e.At.Add(time.Second))
	}
	return sameMoment(e.At, event.At)
}

func sameMarker(e record.Entry, event trackers.Event) bool {
	m, ok := marker.Parse(event.Marker)
	return ok && e.Marker == m.String()
}

// saysTheSame compares an entry with an event of the same kind.
func saysTheSame(e record.Entry, event trackers.Event) bool {
	switch e.Kind {
	case trackers.Commented:
		logged, _ := ParseCommand(e.Text)
		command, _ := ParseCommand(event.Text)
		return !e.Own && event.Marker == "" && (command.Verb == logged.Verb && nearMiss(event.Text) == nearMiss(e.Text) || event.Edited)
	case trackers.Labeled, trackers.Unlabeled:
		return strings.EqualFold(e.Text, event.Text)
	}
	return true
}

// ForgetUndone takes the last change of state out of a ticket's log, if a restore of the tracker has undone it and
// it would keep us from closing or reopening the ticket again. A person's close stays, since it may be a claim.
func ForgetUndone(t *record.Ticket, positions []int) {
	for at, e := range slices.Backward(t.Log) {
		if !changesState(e.Kind) {
			continue
		}
		open := t.State == trackers.Open
		undone := e.Kind == trackers.Reopened && !open || e.Kind != trackers.Reopened && open && e.Own
		if undone && !slices.Contains(positions, at) {
			t.Log = slices.Delete(t.Log, at, at+1)
		}
		return
	}
}
