package config

import (
	"crypto/tls"
	"fmt"
	"strings"
	"sync"
	"time"
)

// Certificate is the daemon's TLS certificate and key, which follow their files. It is safe for concurrent use.
type Certificate struct {
	certFile, keyFile string

	mu              sync.Mutex
	certPEM, keyPEM string // what pair was parsed from
	pair            *tls.Certificate
}

// Current returns what the files hold now. If that is unusable, as between the two writes of a renewal,
// it returns the last usable pair together with the error.
func (c *Certificate) Current() (*tls.Certificate, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	certPEM, err := readText(c.certFile)
	if err != nil {
		return c.pair, fmt.Errorf("cannot read tls_cert_file: %w", err)
	}
	keyPEM, err := readText(c.keyFile)
	if err != nil {
		return c.pair, fmt.Errorf("cannot read tls_key_file: %w", err)
	}
	if c.pair != nil && certPEM == c.certPEM && keyPEM == c.keyPEM {
		return c.pair, nil
	}
	pair, err := tls.X509KeyPair([]byte(certPEM), []byte(keyPEM))
	if err != nil {
		return c.pair, fmt.Errorf("tls_cert_file and tls_key_file are not a certificate and its key: %s", strings.TrimPrefix(err.Error(), "tls: "))
	}
	c.certPEM, c.keyPEM, c.pair = certPEM, keyPEM, &pair
	return c.pair, nil
}

// Expired returns an error if the certificate that would be served has expired.
func (c *Certificate) Expired(now time.Time) error {
	if pair, _ := c.Current(); pair != nil && pair.Leaf != nil && now.After(pair.Leaf.NotAfter) {
		return fmt.Errorf("the certificate expired on %s", pair.Leaf.NotAfter.Format(time.DateOnly))
	}
	return nil
}

// certificate returns nil where the block web names no files.
func (d *decoder) certificate(web *node, certFile, keyFile word) *Certificate {
	if web.has("tls_cert_file") || web.has("tls_key_file") {
		const remedy = "HTTPS needs both tls_cert_file and tls_key_file"
		d.require(web, "web", "tls_cert_file", remedy)
		d.require(web, "web", "tls_key_file", remedy)
	}
	if certFile == "" || keyFile == "" {
		return nil
	}
	c := &Certificate{certFile: d.absolute(string(certFile)), keyFile: d.absolute(string(keyFile))}
	if d.noSecrets {
		return c
	}
	if _, err := c.Current(); err != nil {
		d.fail(web.get("tls_cert_file").line, "web", "%v; name two PEM files, the key without a passphrase; a relative path starts at %s", err, d.dir)
	}
	return c
}
