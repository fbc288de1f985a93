package wake

import (
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

const (
	// trustedFor is how long after a delivery more are expected.
	trustedFor = time.Hour
	// clockSlack allows for the error in a tracker's time on our clock.
	clockSlack = 5 * time.Second
	// A delivery is overdue after deliveryTime: Jira Cloud promises half of that. Its absence is reported for missedFor.
	deliveryTime = time.Minute
	missedFor    = 24 * time.Hour
)

// Watch compares what webhooks announce with what polling finds, for as long as the process lives.
// It implements cycle.Webhooks, and is safe for concurrent use.
type Watch struct {
	mu sync.Mutex
	// since is when deliveries could first arrive. It is zero in a process that takes none.
	since time.Time
	// hooks has the connections by name.
	hooks map[string]report.Webhook
	// announced has when a delivery last named each of our tickets.
	announced map[uint64]time.Time
	// missed has, by feed key, the latest change that polling found unannounced.
	missed map[string]miss
}

type miss struct {
	connection, place, ticket string
	// first is the time of the place's first such change since its last delivery, and last that of this one.
	first, last time.Time
}

// NewWatch returns one that expects no delivery until Begin.
func NewWatch() *Watch {
	return &Watch{hooks: map[string]report.Webhook{}, announced: map[uint64]time.Time{}, missed: map[string]miss{}}
}

// Begin says that deliveries can arrive from now on.
func (w *Watch) Begin() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.since = time.Now()
}

func (w *Watch) delivered(conn *setup.Connection, genuine bool) {
	w.mu.Lock()
	defer w.mu.Unlock()
	hook := w.hooks[conn.Name]
	if genuine {
		hook.LastDelivery = time.Now().UTC()
	} else {
		hook.LastRefused = time.Now().UTC()
	}
	w.hooks[conn.Name] = hook
}

// announce notes a delivery about a person's change, which shows that the webhook of the ticket's place works.
func (w *Watch) announce(t *record.Ticket) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.announced[t.Seq] = time.Now()
	delete(w.missed, record.FeedKey(t.Remote, t.Place.ID))
}

// FoundByPolling implements cycle.Webhooks.
func (w *Watch) FoundByPolling(conn *setup.Connection, t *record.Ticket, at time.Time) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.since.IsZero() || at.Before(w.since) || w.announced[t.Seq].After(at.Add(-clockSlack)) {
		return
	}
	key := record.FeedKey(t.Remote, t.Place.ID)
	m := miss{connection: conn.Name, place: t.Place.Name, ticket: t.Key, first: at, last: at}
	if before := w.missed[key]; time.Since(before.last) < missedFor {
		m.first = record.Earliest(before.first, at)
	}
	w.missed[key] = m
}

// overdue returns a connection's places whose deliveries have not come.
func (w *Watch) overdue(conn *setup.Connection) (all []miss) {
	for _, key := range slices.Sorted(maps.Keys(w.missed)) {
		if m := w.missed[key]; m.connection == conn.Name && time.Since(m.first) >= deliveryTime && time.Since(m.last) < missedFor {
			all = append(all, m)
		}
	}
	return all
}

// Trusted implements cycle.Webhooks.
func (w *Watch) Trusted(conn *setup.Connection) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return conn.WebhookSecret != nil && time.Since(w.hooks[conn.Name].LastDelivery) < trustedFor && len(w.overdue(conn)) == 0
}

// AddTo gives a status the last deliveries, and a warning for each place whose changes go unannounced.
func (w *Watch) AddTo(status *report.Status, s *setup.Setup) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, conn := range s.Connections {
		if conn.WebhookSecret == nil || w.since.IsZero() {
			continue
		}
		hook := w.hooks[conn.Name]
		status.Trackers[i].Webhook = &hook
		remedy := "see in the tracker's log of deliveries that the webhook covers this place, its tickets and their comments, and reaches /hooks/" + conn.Name
		if hook.LastRefused.After(hook.LastDelivery) {
			remedy = "the last delivery had a wrong signature, or none; give the webhook the secret that is in webhook_secret"
		}
		for _, m := range w.overdue(conn) {
			status.AddAttention(report.Attention{
				Reason: string(plan.WebhookMissed), Subject: conn.Name + " " + m.place, Since: m.first.UTC(),
				Detail: "polling found a change to " + m.ticket + " that no webhook announced; nothing is lost, but answers are slower", Remedy: remedy,
			})
		}
	}
}
