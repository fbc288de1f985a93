package plan

import (
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
)

// RescanDue reports whether a feed that has just been polled again is to be read from the start. Its first scan
// missed the tickets that were hidden from us then, and coming back in reach does not count as a change.
// So the scan is repeated after 1, 2, 4, 8 days and so on, which finds them at a cost that dwindles.
func RescanDue(feed record.Feed, now time.Time) bool {
	if feed.FirstPolled.IsZero() {
		return false
	}
	days := 1
	for !feed.FirstPolled.AddDate(0, 0, days).After(feed.Polled) {
		days *= 2
	}
	return !feed.FirstPolled.AddDate(0, 0, days).After(now)
}
