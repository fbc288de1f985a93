// Package report has the results that commands print and the pages
// show. Their JSON names are a promise to users: add, but never change.
//
// Text in them may come from a finding or a ticket, and is not yet safe to print.
package report

import "time"

// Action is a write that was made, or in a plan would be.
type Action struct {
	// Kind is create, edit, comment, close, reopen, transition, create_session,
	// start_session, trim_session or write_note.
	Kind   string `json:"kind"`
	Reason string `json:"reason"`
	// Tracker is the connection's name, or "platform".
	Tracker  string `json:"tracker"`
	Into     string `json:"into,omitempty"`
	Ticket   string `json:"ticket,omitempty"`
	Finding  string `json:"finding,omitempty"`
	Title    string `json:"title,omitempty"`
	Severity string `json:"severity,omitempty"`
	// Status is where a transition takes the finding.
	Status  string `json:"status,omitempty"`
	Session string `json:"session,omitempty"`
	// Detail says why a finding joins the ticket, or which ticket a new one may duplicate and why.
	Detail string `json:"detail,omitempty"`
}

// Platform is the connection name used for the pentest platform.
const Platform = "platform"

// Total counts the actions in one destination by kind.
type Total struct {
	Tracker string         `json:"tracker"`
	Into    string         `json:"into,omitempty"`
	Actions map[string]int `json:"actions"`
}

// Failure is something that went wrong in a cycle.
type Failure struct {
	// Subject is a connection, destination, session, finding or ticket.
	Subject string `json:"subject"`
	Reason  string `json:"reason"`
	Detail  string `json:"detail"`
	Remedy  string `json:"remedy,omitempty"`
}

// Summary is the result of a cycle.
type Summary struct {
	Started time.Time `json:"started"`
	Seconds float64   `json:"seconds"`
	// Sessions is how many were read, and Findings how many of theirs were new or changed.
	Sessions int     `json:"sessions_read"`
	Findings int     `json:"findings_changed"`
	Totals   []Total `json:"totals"`
	// Deferred is the work left for a later cycle by pacing, limits or the cycle's time.
	Deferred int `json:"deferred"`
	// PausedUntil has the connections that a rate limit kept from all or part of the cycle, and when each limit ends.
	PausedUntil map[string]time.Time `json:"paused_until,omitempty"`
	// Unrouted counts the unsettled findings that get no ticket, by reason.
	Unrouted  map[string]int `json:"unrouted"`
	Attention int            `json:"needs_attention"`
	// Failed counts the failures, of which Failures has the first hundred.
	Failed   int       `json:"failed"`
	Failures []Failure `json:"failures"`
	// Sent counts the messages that `once` has delivered, and Pending those that still wait, by channel.
	Sent    map[string]int `json:"messages_sent,omitempty"`
	Pending map[string]int `json:"messages_pending,omitempty"`
}

// Plan is what a full cycle would do.
type Plan struct {
	Summary
	Actions []Action `json:"actions"`
	// Waiting has the tickets reported as fixed whose retest is not due yet, or is held back.
	Waiting []Wait `json:"waiting"`
	// Messages has the notifications that would be sent, with those that wait already.
	Messages []Message `json:"messages"`
}

// Wait is a ticket that waits for something.
type Wait struct {
	Ticket string `json:"ticket"`
	URL    string `json:"url,omitempty"`
	For    string `json:"for"`
}

// Progress is how far a cycle has come.
type Progress struct {
	Step string
	// Total is zero where it is not known.
	Done, Total int
}

// Check is the result of testing a set-up.
type Check struct {
	OK      bool          `json:"ok"`
	Results []CheckResult `json:"results"`
}

// The levels of a CheckResult.
const (
	Pass = "ok"
	Warn = "warning"
	Fail = "failure"
)

// CheckResult is one thing that was tested.
type CheckResult struct {
	Level   string `json:"level"`
	Subject string `json:"subject"`
	Detail  string `json:"detail"`
	Remedy  string `json:"remedy,omitempty"`
}

// Change is what link, unlink, refile, merge or split did about one finding.
type Change struct {
	Finding string `json:"finding"`
	// From has the tickets that it leaves, and To the ticket or destinations that it gets.
	From []string `json:"from,omitempty"`
	To   []string `json:"to,omitempty"`
	Note string   `json:"note,omitempty"`
	// Error is why nothing was done.
	Error string `json:"error,omitempty"`
}

// Changes is the result of one of those commands.
type Changes struct {
	DryRun  bool     `json:"dry_run"`
	Changes []Change `json:"changes"`
	// Cycle is the cycle that carried them out, if there was one.
	Cycle *Summary `json:"cycle,omitempty"`
}

// Duplicate is a pair of tickets that are likely to be one bug.
type Duplicate struct {
	// Ticket is the key of the younger, and SameAs that of the older.
	Ticket string `json:"ticket"`
	SameAs string `json:"same_as"`
	Reason string `json:"reason"`
	// Match is "same" or "possibly".
	Match       string `json:"match"`
	Title       string `json:"title"`
	SameAsTitle string `json:"same_as_title"`
	URL         string `json:"url,omitempty"`
	SameAsURL   string `json:"same_as_url,omitempty"`
}
