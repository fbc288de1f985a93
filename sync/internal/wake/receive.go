package wake

import (
	"fmt"
	"net/http"
	"slices"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// Receiver takes deliveries. It is safe for concurrent use, also during a cycle.
type Receiver struct {
	Store *state.Store
	Inbox *Inbox
	Watch *Watch
}

// Connection returns the connection with a name, or nil unless it has a webhook_secret.
func Connection(s *setup.Setup, name string) *setup.Connection {
	i := slices.IndexFunc(s.Connections, func(conn *setup.Connection) bool { return conn.Name == name && conn.WebhookSecret != nil })
	if i < 0 {
		return nil
	}
	return s.Connections[i]
}

// Receive has a connection's adapter read a delivery, and keeps its hints about this shard's tickets. It makes no request.
func (r Receiver) Receive(s *setup.Setup, conn *setup.Connection, header http.Header, body []byte) error {
	secret, err := conn.WebhookSecret()
	if err != nil {
		return err
	}
	hints, genuine := conn.Client.(trackers.Webhooks).ReadDelivery(secret, header, body) // Setup has checked the type.
	r.Watch.delivered(conn, genuine)
	if !genuine {
		return report.ErrNotSigned
	}
	err = ledger.View(r.Store, func(tx *ledger.Tx) {
		for _, hint := range hints {
			t := ledger.Tickets.Get(tx, ledger.TicketID(conn.Remote, hint.ID))
			if t == nil || len(t.Members) > 0 && !tx.CarriesOurs(t) {
				continue
			}
			via := s.ConnectionTo(tx, t)
			if account := via.Account.Load(); account == nil || !via.IsUs(*account, hint.Actor) {
				r.Watch.announce(t)
				r.Inbox.Add(t.Remote, t.Seq)
			}
		}
	})
	if err != nil {
		return fmt.Errorf("look up a delivery's ticket: %w", err)
	}
	return nil
}
