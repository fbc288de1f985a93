// Package sandbox holds what the simulators share: Desk, through which a test acts
// as a person in a tracker; Gate, which counts requests and injects faults; and
// Network, which carries requests without sockets.
//
// The simulators live in the packages below it. They follow the vendors'
// behaviour, share no types with the clients, and read time only from
// time.Now, so they also run on the virtual clock of testing/synctest.
package sandbox

import "time"

// Accounts that every simulated tracker starts with. On Jira Cloud each name is also the account id.
// Any other name becomes an account when it is first used as an actor.
const (
	Bot      = "secbot"
	Engineer = "engineer"
	Approver = "approver"
)

// Visitor is an account that can comment, and unlike all others is no team member: a
// reader of every repository, or on Jira a service desk's customer.
const Visitor = "visitor"

// Token returns the credential that a simulated tracker accepts for an account.
func Token(account string) string { return "sandbox-token-" + account }

// Closure is how a ticket was closed. It is empty while the ticket is open.
type Closure string

// The ways to close a ticket.
const (
	Fixed      Closure = "fixed"
	NotPlanned Closure = "not planned"
	Duplicate  Closure = "duplicate"
)

// Ticket is a ticket as a person sees it.
type Ticket struct {
	Key      string // SEC-7 or acme/shop#7
	Place    string // SEC or acme/shop
	URL      string
	Author   string
	Title    string
	Body     string // Markdown or wiki markup as stored; for ADF, its plain text with a line per block
	Priority string
	Due      string // 2006-01-02, where the tracker has such a field
	Assignee string
	Labels   []string
	Status   string // the workflow status, or open or closed
	Closed   Closure
	Comments []Comment
	Changes  []Change
	Created  time.Time

	// DuplicateOf is the key of the ticket that this one was last tied to as a duplicate, through the API.
	// GitHub drops the tie on reopening, Jira keeps it, and Gitea has none.
	DuplicateOf string
}

// Comment is a comment as a person sees it. Body has the form of Ticket.Body.
type Comment struct {
	ID      string
	Author  string
	Body    string
	Created time.Time
}

// Change is one edit of a ticket. Every edit is recorded, even those that the vendor's API does not show.
type Change struct {
	Actor string
	Field string // state, title, body, priority, due, assignee, label+ or label-
	Value string // the new value: "open" or the Closure for state, the name for a label, empty for body
	At    time.Time
}

// Desk is what people can see and do in a tracker, without going through its
// API. Tickets are named by their current key. A call that makes no sense, such
// as one on an unknown key, is a mistake in the caller and panics; closing a
// closed ticket or reopening an open one does nothing.
type Desk interface {
	// AddPlace makes a private repository, or a project with the usual workflow.
	AddPlace(name string)
	// Tickets returns copies of all tickets but the deleted, oldest first.
	Tickets() []Ticket
	Ticket(key string) Ticket
	// SetGroup makes a group, or replaces its members, and returns it as an entry of approvers:
	// group:name on Jira, and elsewhere @owner/name, a team of the place's owner.
	SetGroup(place, name string, members ...string) (entry string)
	// Mentions returns whom a comment notifies, once each and in order: logins, and teams as @owner/name.
	Mentions(key, commentID string) []string

	// File opens a ticket by hand and returns its key.
	File(actor, place, title, body string) string
	Close(actor, key string, how Closure)
	Reopen(actor, key string)
	// Comment posts plain text, a paragraph per line, and returns the comment's id.
	Comment(actor, key, text string) string
	EditComment(actor, key, commentID, text string)
	SetTitle(actor, key, title string)
	// AppendBody adds a paragraph at the end of the ticket's text.
	AppendBody(actor, key, text string)
	AddLabel(actor, key, label string)
	RemoveLabel(actor, key, label string)
	// Clone copies title, text, labels and properties to a new ticket of the actor's.
	Clone(actor, key string) string
	// Move takes the ticket to another place and returns its new key.
	Move(actor, key, place string) string
	Delete(key string)
}
