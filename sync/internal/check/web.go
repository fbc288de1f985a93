package check

import (
	"net"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/transport"
)

// web warns of settings of the daemon's own port that load, but would expose a token or turn callers away.
func (k *checker) web() {
	host, _, _ := net.SplitHostPort(k.Config.Listen)
	switch {
	case len(k.Config.WebTokens) == 0:
	case k.Config.Listen == "":
		k.add(report.Warn, "web.tokens", "listen is off, so there is no API to use them with", "set listen, or remove the tokens")
	case k.Config.WebCertificate == nil && !transport.IsLoopback(host):
		k.add(report.Warn, "web.tokens", "they are sent over plain HTTP to "+k.Config.Listen+", where the network can read them",
			"set web.tls_cert_file and web.tls_key_file, unless only a proxy that serves HTTPS can reach that address")
	}
	if k.Config.WebCertificate == nil {
		return
	}
	if err := k.Config.WebCertificate.Expired(time.Now()); err != nil {
		k.add(report.Warn, "web.tls_cert_file", err.Error(), "renew it; a running daemon picks up the new files")
	}
}
