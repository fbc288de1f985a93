package sync

import (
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
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/trackers"
)

// connection is an open tracker.
type connection struct {
	*config.Tracker
	tracker trackers.Tracker
	traits  trackers.Traits
	remote  string
	// healthKey tells apart connections that share a remote, without their names.
	healthKey     string
	writesPerHour int
	pacer         *transport.Pacer
	memory        *memory
	patient       atomic.Bool
	// warned is when the log last said that the credential is about to expire.
	warned time.Time
}

func (e *Engine) connect(cfg *config.Tracker, earlier []*connection) (*connection, error) {
	conn := &connection{Tracker: cfg, remote: plan.Remote(cfg), memory: &memory{values: map[string]string{}}}
	sharing := slices.DeleteFunc(slices.Clone(earlier), func(c *connection) bool { return c.remote != conn.remote })
	conn.healthKey = fmt.Sprintf("%s/%d", conn.remote, len(sharing))
	err := ledger.View(e.store, func(tx *ledger.Tx) {
		health, _ := ledger.Healths.Get(tx, conn.healthKey)
		maps.Copy(conn.memory.values, health.Memory)
	})
	if err != nil {
		return nil, err
	}
	open := func() (err error) {
		conn.tracker, conn.traits, err = cfg.Adapter.Open(trackers.Connection{
			URL: cfg.URL, Settings: cfg.Settings, Memory: conn.memory,
			Client: func(root string) (*http.Client, error) {
				return e.httpClient(cfg.Name, cfg.Network, root, conn.pacer, &conn.patient)
			},
		})
		conn.traits.Batch = max(conn.traits.Batch, 1)
		return err
	}
	// The default pace is a trait, known only once the tracker is open, and its client needs the pacer.
	if err := open(); err != nil {
		return nil, err
	}
	if conn.writesPerHour = conn.traits.WritesPerHour; cfg.WritesPerHour != nil {
		conn.writesPerHour = *cfg.WritesPerHour
	}
	if conn.pacer = transport.NewPacer(conn.writesPerHour); conn.pacer == nil {
		return conn, nil
	}
	return conn, open()
}

func listed(logins []string, login string) bool {
	return login != "" && slices.ContainsFunc(logins, func(l string) bool { return strings.EqualFold(l, login) })
}

// memory is an adapter's corner of the state. A cycle stores it when it ends.
type memory struct {
	mu     sync.Mutex
	values map[string]string
}

func (m *memory) Recall(key string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.values[key]
}

func (m *memory) Remember(key, value string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.values[key] = value
}

func (m *memory) snapshot() map[string]string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.values)
}
