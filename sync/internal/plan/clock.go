package plan

// This file puts a ticket's events on our own clock, so that they can be compared with deployments.

import (
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// promptRead is how soon an event must be read for the order of our reads to say when it happened.
const promptRead = 10 * time.Second

// ClockOffset returns how far a tracker's clock is ahead of ours, to about a second. AsOf is its time, in whole
// seconds, at some moment between began and ended. A clock that may agree with ours is taken to agree.
func ClockOffset(asOf, began, ended time.Time) time.Duration {
	if behind := !asOf.Add(time.Second).After(began); behind {
		return asOf.Sub(began)
	}
	return max(asOf.Sub(ended), 0)
}

// MayClaim reports whether an event other than a command can be a claim of a fix.
func MayClaim(kind trackers.EventKind) bool {
	return kind == trackers.ClosedFixed || kind == trackers.MarkedReady || kind == trackers.Labeled
}

// LocalTime returns the time on our clock after which a deployment is later than a ticket's event. The tracker's
// time at is cut to the second or the millisecond. The event was absent at one local time, and seen at another.
//
// Within the event's second, only our reads can tell. A report of a deployment is followed at once by a
// poll, so an event which that poll finds is taken to be the earlier, and one which it misses the later.
// If no read came promptly, nothing can tell, and the event counts as the later.
func LocalTime(at time.Time, offset time.Duration, absent, seen time.Time) time.Time {
	grain := time.Millisecond
	if at.Nanosecond() == 0 {
		grain = time.Second
	}
	earliest := at.Add(-offset).UTC()
	local := earliest.Add(grain)
	if seen.Sub(local) <= promptRead {
		local = record.Earliest(local, record.Latest(earliest, absent))
	}
	return record.Earliest(local, seen)
}

// localTime is LocalTime for an entry. One that an earlier release logged has only the tracker's time.
func (e entry) localTime() time.Time {
	if !e.Local.IsZero() {
		return e.Local
	}
	return record.Earliest(e.At.Add(time.Second), e.Seen)
}
