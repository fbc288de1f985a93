package setup

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/trackers"
)

// Connection is one of the config's trackers, opened.
type Connection struct {
	*config.Tracker
	Client TrackerReader
	Traits trackers.Traits
	// Remote identifies the server. Several connections can share one.
	Remote string
	// HealthKey names the connection's health record. It does not change when the connection is renamed.
	HealthKey string
	// Pace is the writes per hour that Pacer allows. Without a limit it is zero, and Pacer is nil.
	Pace    int
	Pacer   *transport.Pacer
	Memory  *Memory
	Waiting Waiting
	// ExpiryLogged is when the log last said that the credential is about to expire.
	ExpiryLogged time.Time
	// QuietChecked is when a cycle last looked at the quiet places.
	QuietChecked time.Time
	// Account is the one that the connection last acted as, or nil until it has asked.
	Account atomic.Pointer[trackers.Actor]
}

// IsUs reports whether an actor is the connection's account, or one that it had before.
func (conn *Connection) IsUs(account, actor trackers.Actor) bool {
	if Listed(conn.PreviousAccounts, actor.Login) {
		return true
	}
	if account.ID != "" && actor.ID != "" {
		return actor.ID == account.ID
	}
	return actor.Login != "" && strings.EqualFold(actor.Login, account.Login)
}

func connect(cfg *config.Tracker, earlier []*Connection, store *state.Store, options Options) (*Connection, trackers.Tracker, error) {
	conn := &Connection{Tracker: cfg, Remote: plan.Remote(cfg), Memory: &Memory{values: map[string]string{}}}
	sharing := slices.DeleteFunc(slices.Clone(earlier), func(c *Connection) bool { return c.Remote != conn.Remote })
	conn.HealthKey = fmt.Sprintf("%s/%d", conn.Remote, len(sharing))
	err := ledger.View(store, func(tx *ledger.Tx) {
		health, _ := ledger.Healths.Get(tx, conn.HealthKey)
		maps.Copy(conn.Memory.values, health.Memory)
	})
	if err != nil {
		return nil, nil, err
	}
	settings := trackers.Connection{
		URL: cfg.URL, Settings: cfg.Settings, Memory: conn.Memory,
		Client: func(root string) (*http.Client, error) {
			return options.httpClient(cfg.Name, cfg.Network, root, cfg.Adapter.LongestDelay, conn.Pacer, &conn.Waiting)
		},
	}
	tracker, traits, err := cfg.Adapter.Open(settings)
	if err != nil {
		return nil, nil, err
	}
	if _, can := tracker.(trackers.Webhooks); !can && cfg.WebhookSecret != nil {
		return nil, nil, fmt.Errorf("the type %s takes no webhooks; remove webhook_secret", cfg.Adapter.Type)
	}
	conn.Pace = *cmp.Or(cfg.WritesPerHour, &traits.WritesPerHour)
	// The default pace is known only once the tracker is open, so a paced one is opened again, with its pacer.
	if conn.Pacer = transport.NewPacer(conn.Pace); conn.Pacer != nil {
		tracker, traits, err = cfg.Adapter.Open(settings)
	}
	traits.Batch = max(traits.Batch, 1)
	conn.Client, conn.Traits = tracker, traits
	return conn, tracker, err
}

// ExpiresSoon reports whether a credential's last day, if it has one, is near enough for a warning.
func ExpiresSoon(expires time.Time) bool {
	return !expires.IsZero() && time.Until(expires) < 14*24*time.Hour
}

// Memory has what an adapter keeps between runs. Each cycle stores it when it ends.
type Memory struct {
	mu     sync.Mutex
	values map[string]string
}

// Recall implements [trackers.Memory].
func (m *Memory) Recall(key string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.values[key]
}

// Remember implements [trackers.Memory].
func (m *Memory) Remember(key, value string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.values[key] = value
}

// Snapshot returns a copy of all values.
func (m *Memory) Snapshot() map[string]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.values)
}
