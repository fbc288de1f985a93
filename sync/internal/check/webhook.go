package check

import (
	"net/url"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// shortSecret is the length under which a webhook's secret could be guessed from one delivery.
const shortSecret = 16

// webhook says where a connection takes deliveries. Only status can say whether any arrive.
func (k *checker) webhook(conn *setup.Connection) {
	if conn.WebhookSecret == nil {
		return
	}
	subject := "trackers." + conn.Name + ".webhook_secret"
	switch secret, err := conn.WebhookSecret(); {
	case k.Config.Listen == "":
		k.add(report.Warn, subject, "listen is off, so no delivery can arrive", "set listen, or remove the secret")
	case err == nil && len(secret) < shortSecret:
		k.add(report.Warn, subject, "it is short enough to be guessed", "use one from `openssl rand -hex 32`, here and in the tracker")
	default:
		k.add(report.Pass, subject, "run takes deliveries at /hooks/"+url.PathEscape(conn.Name)+" on "+k.Config.Listen, "")
	}
}
