package report

import "time"

// Channel is the health of a channel for notifications. It has no address, since that is a secret.
type Channel struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// State is Working, Failing or Untried.
	State       string    `json:"state"`
	LastSuccess time.Time `json:"last_success,omitzero"`
	// Pending counts the messages that are still to be sent, and Dropped those that were given up after three days.
	Pending int `json:"pending"`
	Sent    int `json:"sent"`
	Dropped int `json:"dropped"`
	// The rest is set while it is failing.
	NextTry time.Time `json:"next_try,omitzero"`
	Error   string    `json:"error,omitempty"`
	Remedy  string    `json:"remedy,omitempty"`
}

// Message is one that a plan would send.
type Message struct {
	Channel string `json:"channel"`
	ID      string `json:"id"`
	// Type is an event, or summary, import or digest. Events counts those that it tells of.
	Type   string `json:"type"`
	Events int    `json:"events"`
	// These are set on a message about one bug.
	Bug      string `json:"bug,omitempty"`
	Severity string `json:"severity,omitempty"`
	Ticket   string `json:"ticket,omitempty"`
}

// ChannelTest is the result of sending a sample.
type ChannelTest struct {
	Channel string `json:"channel"`
	Type    string `json:"type"`
	Sent    bool   `json:"sent"`
	Error   string `json:"error,omitempty"`
	Remedy  string `json:"remedy,omitempty"`
}
