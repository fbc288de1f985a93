// Package transport makes the HTTP client for every remote. A client reaches one origin only, spaces its
// writes, limits the time and size of replies, and says of each failure whether the request may have taken
// effect.
package transport

import (
	"cmp"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"strings"
	"time"
)

const (
	requestTimeout = 30 * time.Second
	maxReplyBytes  = 32 << 20
	maxHeaderBytes = 1 << 20
	idleConns      = 16
	userAgent      = "findingsync"
)

// Options describe a remote.
type Options struct {
	// Root is any URL of the one origin that the client may reach.
	Root string
	// AllowHTTP permits plain http to a host that is not loopback.
	AllowHTTP bool
	// CACerts holds PEM certificates to trust beside the system's. It may be empty.
	CACerts string
	// LongestDelay is how long the remote may hold a request back. It is added to the time limit.
	LongestDelay time.Duration
	// Base carries the requests. Nil is the real network.
	Base http.RoundTripper
	// Pacer spaces the writes. It may be nil.
	Pacer *Pacer
	// Patient, if set, has requests sent again after passing failures. It says whether
	// a read is to wait even for a Retry-After of up to a minute.
	Patient func() bool
	// Hangs, if set, keeps callers from waiting for reads that have hung before.
	Hangs *Hangs
	// Observe, if set, is called for every request that was attempted. The status is 0 for no reply.
	Observe func(write bool, status int, took time.Duration)
}

// New returns a client that keeps the promises of trackers.Connection.Client.
//
// net/http puts the request's whole URL around every error of a client. Report
// the *trackers.Error inside it, which has neither query nor credential.
func New(opts Options) (*http.Client, error) {
	root, err := url.Parse(opts.Root)
	if err != nil || root.Hostname() == "" || root.Scheme != "http" && root.Scheme != "https" {
		return nil, errors.New("the url is not an http or https address; write it as https://host/path")
	}
	if root.Scheme == "http" && !opts.AllowHTTP && !IsLoopback(root.Hostname()) {
		return nil, fmt.Errorf("plain http would show the credential on the way to %s; use https, or set allow_http: true", root.Host)
	}
	base := opts.Base
	if base == nil {
		base = network(TrustedRoots(opts.CACerts))
	}
	var guarded http.RoundTripper = &guard{origin: origin(root), base: base, timeout: requestTimeout + opts.LongestDelay, pacer: opts.Pacer, observe: opts.Observe}
	if opts.Hangs != nil {
		guarded = hangGuard{Hangs: opts.Hangs, next: guarded}
	}
	if opts.Patient != nil {
		guarded = &retrier{next: guarded, patient: opts.Patient}
	}
	return &http.Client{
		Transport:     guarded,
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}, nil
}

func network(roots *x509.CertPool) *http.Transport {
	return &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		DialContext:            (&net.Dialer{Timeout: 10 * time.Second}).DialContext,
		TLSClientConfig:        &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout:    10 * time.Second,
		ForceAttemptHTTP2:      true,
		HTTP2:                  &http.HTTP2Config{SendPingTimeout: 20 * time.Second},
		MaxIdleConnsPerHost:    idleConns,
		MaxResponseHeaderBytes: maxHeaderBytes,
		// Many load balancers drop a connection after a minute's silence, and a
		// write sent just as that happens has an unknown outcome.
		IdleConnTimeout: 45 * time.Second,
	}
}

// TrustedRoots returns the system's roots plus the given certificates, which
// package config has checked. To crypto/tls, nil means the system's roots alone.
func TrustedRoots(pem string) *x509.CertPool {
	if pem == "" {
		return nil
	}
	roots, err := x509.SystemCertPool()
	if err != nil {
		roots = x509.NewCertPool()
	}
	roots.AppendCertsFromPEM([]byte(pem))
	return roots
}

// IsLoopback reports whether host is localhost or a loopback address.
func IsLoopback(host string) bool {
	addr, err := netip.ParseAddr(host)
	return strings.EqualFold(host, "localhost") || err == nil && addr.Unmap().IsLoopback()
}

func origin(u *url.URL) string {
	port := "443"
	if u.Scheme == "http" {
		port = "80"
	}
	return u.Scheme + "://" + net.JoinHostPort(strings.ToLower(u.Hostname()), cmp.Or(u.Port(), port))
}
