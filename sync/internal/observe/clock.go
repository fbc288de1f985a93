package observe

// This file notes when, on our own clock, people claimed a fix.

import (
	"time"

	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// dateClaims gives the claims among a ticket's new entries their local times. Before is its record as it was until this read.
func dateClaims(tx *ledger.Tx, t, before *record.Ticket, events []trackers.Event) {
	if len(t.Log) <= len(before.Log) {
		return
	}
	feed, _ := ledger.Feeds.Get(tx, record.FeedKey(t.Remote, t.Place.ID))
	unlisted := feed.Polled
	if before.NeedsRead { // The last poll may be the one that listed the change.
		unlisted = feed.PolledBefore
	}
	trackerTimes := map[string]time.Time{}
	for _, event := range events {
		if plan.MayClaim(event.Kind) {
			trackerTimes[t.EntryKey(event.ID)] = event.At
		}
	}
	for _, e := range before.Log {
		delete(trackerTimes, e.Key)
	}
	for i := range t.Log {
		if e := &t.Log[i]; !e.Own && !trackerTimes[e.Key].IsZero() {
			e.Local = plan.LocalTime(trackerTimes[e.Key], feed.Offset, record.Latest(before.Read, unlisted), e.Seen)
		}
	}
}
