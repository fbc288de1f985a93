package plan

import (
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
)

// ScanBeforeFiling reports whether a place that an earlier cycle has scanned is to be scanned again, before a finding is filed there.
// The finding may have a ticket that was hidden then. That takes a finding from before this state file, which has waited, as on hold.
// It is asked only until a first ticket shows that the place hides none, and not for a create that keeps failing.
func ScanBeforeFiling(d record.Destination, feed record.Feed, f *record.Finding) bool {
	want := f.Want(record.DestinationKey(d.Remote, d.Into))
	return len(d.Trials) == 0 && f.Found.Before(feed.FirstPolled) && want != nil && want.Retry.Count() < 2
}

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
