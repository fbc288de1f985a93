package plan

// This file has a ticket say how often its bug was seen, since quiet repeats get no comment of their own.

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// timesSeen counts the ticket's findings, and returns when the newest was found.
func timesSeen(p *planner) (times int, last time.Time) {
	for _, m := range p.members {
		last = record.Latest(last, toMicros(m.Found))
	}
	return len(p.Ticket.Members), last
}

// countRepeats has the ticket's text say how often the bug was seen, once some repeat has no comment.
func countRepeats(p *planner, want *marker.Revision) {
	if want.Seen == 0 && !slices.ContainsFunc(p.members, func(m *member) bool { return m.onTicket.Quiet }) {
		return
	}
	// A repeat that the platform has deleted is not found again with a new state file, but it was seen.
	someLeft := slices.ContainsFunc(p.log, func(e entry) bool { return e.mark.Kind == marker.Unlink })
	if times, last := timesSeen(p); times > want.Seen || last.After(want.LastSeen) || someLeft {
		want.Seen, want.LastSeen = times, last
	}
}

// commentOnCount is for a ticket whose text is not ours to write. It plans a comment when the count
// passes 10, 30, 100, 300 and so on, and reports whether it has.
func commentOnCount(p *planner, want marker.Revision) bool {
	passed := 0
	for step := 10; step <= want.Seen; step *= 10 {
		if passed = step; 3*step <= want.Seen {
			passed = 3 * step
		}
	}
	if passed <= p.Ticket.Agreed.Seen || p.commented[seenCause(passed)] {
		return false
	}
	sayCount(p, seenCause(passed), want)
	return true
}

// recordCount is for a ticket whose text is not ours to write, in a place to which no route leads any more. Only
// its count then tells a new state file that repeats belong on it, so a comment keeps that. It reports whether it has planned one.
func recordCount(p *planner, want marker.Revision) bool {
	named := countNamed(p.Ticket)
	recorded := slices.ContainsFunc(p.log, func(e entry) bool {
		// A count that leaves room for one quiet repeat brings back all up to its time, and perhaps more than it counted.
		return e.mark.Kind == marker.Note && e.mark.Seen > named && !e.mark.LastSeen.Before(want.LastSeen)
	})
	quiet := slices.ContainsFunc(p.members, func(m *member) bool { return m.onTicket.Quiet })
	cause := seenCause(want.Seen)
	if p.commented[cause] { // As many findings have come as have left.
		cause = seenAgainCause(want.Seen, want.LastSeen)
	}
	if !p.LeftBehind || p.MovedAway || !quiet || recorded || p.commented[cause] {
		return false
	}
	sayCount(p, cause, want)
	return true
}

func sayCount(p *planner, cause string, want marker.Revision) {
	mark := marker.Marker{Causes: []string{cause}, Revision: marker.Revision{Seen: want.Seen, LastSeen: want.LastSeen}}
	p.comment(Action{Reason: Repeat, Marker: mark, Say: []trackers.Block{seenSoFar(p)}})
}

func seenSoFar(p *planner) trackers.Block {
	times, last := timesSeen(p)
	return compose.Say("This bug has been seen %d times, last on %s.", times, last.Format(time.DateOnly))
}
