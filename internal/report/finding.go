package report

import "time"

// Finding is a finding with its tickets, or the reason that it has none.
type Finding struct {
	ID       string    `json:"finding"`
	Title    string    `json:"title"`
	Status   string    `json:"status"`
	Severity string    `json:"severity"`
	Score    float64   `json:"score,omitempty"`
	Project  string    `json:"project,omitempty"`
	Target   string    `json:"target"`
	Session  string    `json:"session"`
	Found    time.Time `json:"found,omitzero"`
	// Due is a date, as 2006-01-02.
	Due     string `json:"due,omitempty"`
	Overdue bool   `json:"overdue"`
	// Gone says that the platform no longer has it.
	Gone    bool     `json:"gone,omitempty"`
	Tickets []Placed `json:"tickets"`
	// NoTicket is the reason code of a finding without tickets.
	NoTicket string `json:"no_ticket,omitempty"`
	// Bug is the id of the first finding on its ticket. A finding with no ticket has its own id.
	Bug string `json:"bug"`
}

// Placed is a ticket with its tracker, route and state.
type Placed struct {
	Ticket
	Tracker string `json:"tracker"`
	Route   string `json:"route,omitempty"`
	// State is open, ready, done, not_planned or unreachable.
	State string `json:"state"`
}

// Event is a line of the audit trail.
type Event struct {
	At     time.Time `json:"at"`
	Event  string    `json:"event"`
	Reason string    `json:"reason,omitempty"`
	Actor  string    `json:"actor,omitempty"`
	// Basis says who or what decided a change of status: platform, approver, ticket or policy.
	Basis   string `json:"basis,omitempty"`
	Status  string `json:"status,omitempty"`
	Finding string `json:"finding,omitempty"`
	Ticket  string `json:"ticket,omitempty"`
	Session string `json:"session,omitempty"`
	Detail  string `json:"detail,omitempty"`
	// OtherTickets has the further tickets of what an event on the platform is about.
	OtherTickets []string `json:"other_tickets,omitempty"`
}

// Explanation is the result of the explain command.
type Explanation struct {
	// Findings has the one asked for, or those of the ticket asked for.
	Findings []Finding `json:"findings"`
	// Routing says for each route whether it matches the first finding, and why.
	Routing   []string    `json:"routing"`
	Timeline  []Event     `json:"timeline"`
	Next      []string    `json:"next"`
	Attention []Attention `json:"needs_attention"`
}
