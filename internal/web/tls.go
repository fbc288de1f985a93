package web

import (
	"crypto/tls"
	"log/slog"
	"time"

	"golang.org/x/time/rate"
)

// TLS returns the settings for HTTPS. It calls current for each new connection, so a renewal needs no restart.
// current must return a pair that can be served, even with an error.
func TLS(current func() (*tls.Certificate, error), log *slog.Logger) *tls.Config {
	sometimes := rate.Sometimes{Interval: time.Minute}
	return &tls.Config{
		MinVersion: tls.VersionTLS12,
		// HTTP/2 would put many requests on one connection, past the limit on connections.
		NextProtos: []string{"http/1.1"},
		GetCertificate: func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
			pair, err := current()
			if err != nil {
				sometimes.Do(func() {
					log.Warn("the certificate's files are unusable, so the last good pair is served until they are mended", "error", err.Error())
				})
			}
			return pair, nil
		},
	}
}
