package report

import "time"

// Status is what the status command, the pages and the gauges show.
type Status struct {
	At time.Time `json:"at"`
	// Healthy is false while the platform or a tracker is failing.
	Healthy  bool         `json:"healthy"`
	Platform Connection   `json:"platform"`
	Trackers []Connection `json:"trackers"`
	// Channels are those under notify. One that fails needs attention, and leaves Healthy true.
	Channels []Channel `json:"channels"`
	// LapSeconds is how long it takes to re-read every session with unsettled findings once.
	LapSeconds float64 `json:"recheck_lap_seconds"`

	Bugs BugCounts `json:"bugs"`
	// Findings counts them by status, then by severity.
	Findings map[string]map[string]int `json:"findings"`
	// Ages counts the unsettled findings by age, youngest first. Every band is present.
	Ages    []AgeBand `json:"ages"`
	Tickets int       `json:"tickets"`
	Overdue int       `json:"overdue"`
	// Unrouted counts the unsettled findings that get no ticket, by reason.
	Unrouted map[string]int `json:"unrouted"`
	// Waiting counts tickets by the label that says what they wait for.
	Waiting map[string]int `json:"waiting"`
	Retests Retests        `json:"retests"`

	// Attention has the hundred oldest items that need a person, and the ten newest of each reason. AttentionBy counts all of them by reason.
	Attention   []Attention    `json:"needs_attention"`
	AttentionBy map[string]int `json:"needs_attention_by_reason"`
}

// Sum adds up counts such as Status.AttentionBy.
func Sum(counts map[string]int) (total int) {
	for _, count := range counts {
		total += count
	}
	return total
}

// The values of Connection.State.
const (
	Working = "ok"
	Failing = "failing"
	Paused  = "paused"
	Untried = "untried"
)

// Connection is the health of the platform or of a tracker.
type Connection struct {
	Name        string    `json:"name"`
	Type        string    `json:"type,omitempty"`
	URL         string    `json:"url"`
	State       string    `json:"state"`
	Account     string    `json:"account,omitempty"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	PausedUntil time.Time `json:"paused_until,omitzero"`
	Error       string    `json:"error,omitempty"`
	Remedy      string    `json:"remedy,omitempty"`
	// Stuck has the kinds of read or write that have been due without a success for stuck_after, the longest first.
	Stuck []Stuck `json:"stuck,omitempty"`
	// CredentialRejected says that Error is about the credential.
	CredentialRejected bool      `json:"credential_rejected"`
	CredentialExpires  time.Time `json:"credential_expires,omitzero"`
	// Backlog is the number of tickets still to be filed, and BacklogSeconds an
	// estimate of the time that pacing makes them take.
	Backlog        int     `json:"backlog"`
	BacklogSeconds float64 `json:"backlog_seconds"`
	// Webhook is set by a running daemon, for a tracker with a webhook_secret.
	Webhook *Webhook `json:"webhook,omitempty"`
}

// Stuck is a kind of read or write that is not getting done.
type Stuck struct {
	Work  string    `json:"work"`
	Since time.Time `json:"since"`
}

// AgeBand counts unsettled findings of one range of ages.
type AgeBand struct {
	Label      string         `json:"label"`
	BySeverity map[string]int `json:"by_severity"`
}

// Retests is the state of retesting.
type Retests struct {
	Mode string `json:"mode"`
	// Spent is how many sessions were created in the last 24 hours.
	Spent     int `json:"spent"`
	MaxPerDay int `json:"max_per_day"`
	// Claims counts the reported fixes whose retest has not started. OverBudget counts those that wait because MaxPerDay is reached.
	Claims     int `json:"claims"`
	OverBudget int `json:"over_budget"`
	// Sessions has those that are running, or waiting to be started.
	Sessions []Retest `json:"sessions"`
}

// Retest is a retest session.
type Retest struct {
	Session string    `json:"session"`
	Status  string    `json:"status"`
	Address string    `json:"address"`
	Created time.Time `json:"created,omitzero"`
	Tickets []Ticket  `json:"tickets"`
}

// Ticket names a ticket. URL is the tracker's text, so check its scheme before linking to it.
type Ticket struct {
	Key string `json:"key"`
	URL string `json:"url,omitempty"`
}

// Attention is something that needs a person.
type Attention struct {
	Reason string `json:"reason"`
	// Subject is a connection, destination, session, finding or ticket.
	Subject string `json:"subject"`
	// URL is the ticket's, where Subject is one.
	URL string `json:"url,omitempty"`
	// Title is the finding's, where there is one.
	Title  string    `json:"title,omitempty"`
	Detail string    `json:"detail"`
	Remedy string    `json:"remedy,omitempty"`
	Since  time.Time `json:"since,omitzero"`
}
