package trackers

import "time"

// Actor is an account in a tracker.
type Actor struct {
	// ID never changes and is never reused. It may be empty for the
	// connection's own account, if the tracker does not reveal it.
	ID string
	// Login is how a config names the account: the account id on Jira Cloud,
	// the user name elsewhere.
	Login string
	// Name is for people to read, and may be empty.
	Name string
	// Customer is set if the tracker shows the account as a service desk's customer.
	Customer bool
}

// State is where a ticket stands, reduced to what the engine acts on.
type State string

// The states of a ticket.
const (
	Open       State = "open"
	Ready      State = "ready"       // in a status that asks for a retest; never passed to SetState
	Done       State = "done"        // closed as fixed
	NotPlanned State = "not_planned" // closed for any other reason
	Duplicate  State = "duplicate"   // only passed to SetState; it reads back as NotPlanned
)

// Field is a part of a ticket that both the engine and people write.
type Field string

// The fields of a ticket.
const (
	Title    Field = "title"
	Body     Field = "body"
	Priority Field = "priority"
	Due      Field = "due"
)

// Ticket is a ticket as the tracker stores it.
type Ticket struct {
	// ID is stable and unique in the tracker. If a move changes it, Get returns the new one.
	ID    string
	Key   string // for people: SEC-7, acme/shop#7
	URL   string
	Place Place
	// Version is short, and differs whenever the ticket has changed. If the tracker's
	// times are whole seconds, it must also cover state, labels, title and comment count.
	Version string
	Created time.Time
	// Author created the ticket. For a clone, that is whoever cloned it.
	Author Actor
	// Marker is the marker on the body's first line, or wherever the adapter keeps it, whoever put it there.
	Marker string
	State  State
	Labels []string
	// Values has the present value of each field that the ticket has or could
	// be given, in a canonical form. The engine only compares and hashes them.
	// Body leaves out the marker's line.
	Values map[Field]string
	// Sealed lists the fields that still are as they were last sent: see [Unseal].
	Sealed []Field
	// Events is the ticket's whole history, oldest first. Where the tracker
	// gives no order within one instant, comments come first.
	Events []Event
}

// EventKind says what happened to a ticket.
type EventKind string

// The kinds of event. When a closed ticket's resolution or status changes so
// that its close means something else, that is a further event of the new kind.
const (
	ClosedFixed      EventKind = "closed_fixed"
	ClosedNotPlanned EventKind = "closed_not_planned"
	Reopened         EventKind = "reopened"       // from closed or Ready to Open
	MarkedReady      EventKind = "ready"          // to Ready; closing from there is a ClosedFixed
	MarkedAccepted   EventKind = "accept_risk"    // to a status or resolution mapped to accepting the risk
	MarkedFalse      EventKind = "false_positive" // to one mapped to a false positive
	Labeled          EventKind = "labeled"
	Unlabeled        EventKind = "unlabeled"
	Commented        EventKind = "commented"
)

// Event is one entry of a ticket's history.
type Event struct {
	// ID is unique in its ticket, and the same in every read, also after a move. Where a tracker numbers
	// each ticket's events anew, it must also name the ticket, or a finding's next ticket repeats its first one's.
	ID    string
	Kind  EventKind
	At    time.Time
	Actor Actor
	// Text is the label; or the name of the status or resolution; or a comment's
	// first line that is not blank, as plain text, and empty if that line is
	// quoted or code. A link gives its label; but a link to a ticket that follows
	// a command such as /duplicate gives its address, unless the label is a key.
	Text string
	// Marker is the marker on a comment's first line, or wherever the adapter keeps it, whoever put it there.
	Marker string
	// Edited is set on a comment that was changed after it was posted.
	Edited bool
}

// Content is what the engine wants a ticket's fields to be. All text in it is untrusted: the adapter
// escapes it so that it cannot act as markup, a mention or a link, and cuts it to the tracker's limits.
type Content struct {
	Title string
	Body  Document
	// Marker identifies the ticket as ours. Pass it through [Seal], and store the result as the body's first line.
	Marker string
	// Severity is critical, high, medium, low, info or unknown. A tracker with
	// priorities picks one by it, unless Priority names one.
	Severity string
	Priority string
	// Due is a date at midnight UTC, or zero. The body shows it too.
	Due time.Time
}

// Draft is a ticket to create.
type Draft struct {
	Content
	// Labels are made to fit the tracker's rules, in the same way in every
	// call. One of lower-case letters, digits, hyphens and colons fits as it is.
	Labels   []string
	Assignee string
	// Options is as in Destination, with its templates filled in for this ticket.
	Options any
}

// Edit is a change to a ticket.
type Edit struct {
	// Content is complete whenever Fields is not empty, but only Fields are
	// written. A field that the ticket cannot have is skipped. Marker can be empty
	// if Fields has neither Title nor Body, and the ticket then keeps the one that it has.
	Content
	Fields       []Field
	AddLabels    []string
	RemoveLabels []string
}
