package check

import (
	"net/url"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// webhook says where a connection takes deliveries. Only status can say whether any arrive.
func (k *checker) webhook(conn *setup.Connection) {
	if conn.WebhookSecret == nil {
		return
	}
	subject := "trackers." + conn.Name + ".webhook_secret"
	if k.Config.Listen == "" {
		k.add(report.Warn, subject, "listen is off, so no delivery can arrive", "set listen, or remove the secret")
	} else {
		k.add(report.Pass, subject, "run takes deliveries at /hooks/"+url.PathEscape(conn.Name)+" on "+k.Config.Listen, "")
	}
}
