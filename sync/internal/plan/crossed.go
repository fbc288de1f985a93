package plan

// Our comment enters a ticket's log when it is posted, and what a person did just before only at the next read.
// A new state file gets both in the tracker's order. This file gives the log that order too, so that both judge alike.

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// PlaceCrossed moves the entries that a read has just added, from the position added on, before those
// of our last comments that the tracker lists after them. Positions has each event's position in the log.
func PlaceCrossed(t *record.Ticket, events []trackers.Event, positions []int, added int) {
	eventAt := func(at int) int { return slices.Index(positions, at) }
	first := added
	for first > 0 && t.Log[first-1].Marker != "" && eventAt(first-1) > eventAt(added) {
		first--
	}
	if first == added {
		return
	}
	var order []int
	for at := first; at < len(t.Log); at++ {
		order = append(order, at)
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Compare(eventAt(a), eventAt(b)) })

	log, delayed := slices.Clone(t.Log[:first]), map[int64]time.Time{}
	for _, at := range order {
		e := t.Log[at]
		if e.Marker == "" {
			e.At = toMicros(events[eventAt(at)].At)
		}
		if n := len(log); n > 0 {
			e.At = record.Latest(e.At, log[n-1].At.Add(tick))
		}
		if e.Marker != "" {
			delayed[t.Log[at].At.UnixMicro()] = e.At
		}
		log = append(log, e)
	}
	t.Log = log
	followComment := func(on *record.Member) {
		if at, ok := delayed[on.Shown.UnixMicro()]; ok {
			on.Shown = at
		}
	}
	for i := range t.Members {
		followComment(&t.Members[i])
	}
	for i := range t.Covers {
		followComment(&t.Covers[i].Member)
	}
}
