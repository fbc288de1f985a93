package cycle

import (
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// Webhooks is what a daemon knows of its trackers' deliveries.
type Webhooks interface {
	// Trusted reports whether a connection's deliveries have lately arrived, and announced all that polling found.
	Trusted(conn *setup.Connection) bool
	// FoundByPolling notes that a cycle has come upon something that a person did to a known ticket, at a time on our clock.
	FoundByPolling(conn *setup.Connection, t *record.Ticket, at time.Time)
}

// TrustsWebhooks reports whether the run's quiet places can be polled less often.
func (r *TrackerRun) TrustsWebhooks() bool {
	return r.Cycle.Webhooks != nil && r.Cycle.Webhooks.Trusted(r.Conn)
}
