package plan

import (
	"math/bits"
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
)

// RescanDue reports whether a feed that has just been polled again is to be read from the start. Its first scan
// missed the tickets that were hidden from us then, and coming back in reach does not count as a change.
// So the scan is repeated after 1, 2, 4, 8 days and so on, which finds them at a cost that dwindles.
func RescanDue(feed record.Feed, now time.Time) bool {
	doublings := func(t time.Time) int { return bits.Len64(uint64(max(t.Sub(feed.FirstPolled)/(24*time.Hour), 0))) }
	return !feed.FirstPolled.IsZero() && doublings(now) > doublings(feed.Polled)
}
