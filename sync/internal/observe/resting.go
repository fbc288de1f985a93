package observe

import (
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// restFor is how long a quiet place is left alone while webhooks announce its changes.
const restFor = 30 * time.Minute

// resting returns a function that reports whether a quiet feed sits this cycle out. Call it once in a cycle.
// A ChangeDetector asks about many places in one request, so those rest together.
func resting(run *cycle.TrackerRun) func(record.Feed) bool {
	c := run.Cycle
	rests := c.Reach == cycle.Scheduled && run.Outage() == nil && run.TrustsWebhooks()
	if _, detects := run.Conn.Client.(trackers.ChangeDetector); !detects {
		return func(feed record.Feed) bool { return rests && c.Started.Sub(feed.Polled) < restFor }
	}
	if rests = rests && c.Started.Sub(run.Conn.QuietChecked) < restFor; !rests {
		run.Conn.QuietChecked = c.Started
	}
	return func(feed record.Feed) bool { return rests && !feed.AsOf.IsZero() }
}

// noteFound reports a person's event on a known ticket. If no webhook has announced it, quiet places stop resting.
func noteFound(run *cycle.TrackerRun, tx *ledger.Tx, t *record.Ticket, e record.Entry) {
	if webhooks := run.Cycle.Webhooks; webhooks != nil && run.Conn.WebhookSecret != nil && tx.CarriesOurs(t) {
		feed, _ := ledger.Feeds.Get(tx, record.FeedKey(t.Remote, t.Place.ID))
		webhooks.FoundByPolling(run.Conn, t, record.Earliest(e.At.Add(-feed.Offset), e.Seen))
	}
}
