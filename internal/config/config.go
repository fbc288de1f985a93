// Package config reads and checks the configuration file. It names no vendor:
// each adapter brings the struct for its own keys.
package config

import (
	"time"

	"github.com/findingsync/findingsync/internal/redact"
	"github.com/findingsync/findingsync/trackers"
	"github.com/robfig/cron/v3"
)

// Config is a checked configuration, with defaults applied and paths made absolute.
type Config struct {
	// Path is the file that it was read from.
	Path string
	// Digest is a hash of the settings. Comments, layout, secrets, notify and the entries of web.tokens do not affect it.
	Digest string

	Platform Platform
	State    string
	Schedule cron.Schedule
	// StuckAfter is how long a kind of read or write may be due without a success before its connection is failing.
	StuckAfter time.Duration
	// Listen is the HTTP address, or empty for none.
	Listen string
	// WebPassword guards the pages. It is nil where none is set.
	WebPassword trackers.Secret
	// WebTokens open the API.
	WebTokens []Token
	// WebCertificate is nil where the daemon serves plain HTTP.
	WebCertificate *Certificate
	// Trackers is in the order of the file.
	Trackers []*Tracker
	Routes   []*Route
	// Defaults is a route with no match, tracker or destination: the settings
	// for a ticket that no route names any more. Its Retest is the file's own
	// top-level block.
	Defaults *Route
	// Notify has the channels, in the order of the file.
	Notify []*Channel
	// Redactor takes secrets out of evidence. With redaction off it changes nothing.
	Redactor *redact.Redactor
}

// Network is how a remote is reached.
type Network struct {
	URL       string // without a trailing slash
	AllowHTTP bool
	CACerts   string // the content of ca_file, as PEM in UTF-8; may be empty
}

// Platform is the connection to the pentest platform. Its URL ends in the API's version prefix.
type Platform struct {
	Network
	AuthHeader   string
	AuthScheme   string
	APIKey       trackers.Secret
	Recheck      time.Duration
	RecheckLimit int
	Concurrency  int
	// Projects has names or ids. Empty means all.
	Projects    []string
	ImportSince time.Time
	// Fields maps title, description, poc, impact, remediation, cvss and severity
	// to the platform's member names, where the usual ones are wrong.
	Fields map[string]string
	// Notes keeps a note per project on the platform that lists its tickets.
	Notes bool
}

// Tracker is a connection: one credential, one rate limit.
type Tracker struct {
	Network
	Name     string
	Adapter  trackers.Adapter
	Settings any
	// Approvers, IgnoreActors and PreviousAccounts hold logins, which compare without regard to case.
	Approvers        []string
	IgnoreActors     []string
	PreviousAccounts []string
	// PreviousPlaces are searched for markers and kept in step, but get no new tickets.
	PreviousPlaces []string
	IndexLag       time.Duration
	// WritesPerHour is nil where the adapter's default holds.
	WritesPerHour *int
	// TokenExpires is the date that the operator gave for the credential's end, or zero.
	TokenExpires time.Time
	// WebhookSecret is nil where the connection takes no deliveries.
	WebhookSecret trackers.Secret
}
