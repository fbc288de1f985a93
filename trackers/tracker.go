// Package trackers is the contract between the sync engine and an issue tracker. An adapter translates
// requests and classifies errors. It never sees a finding, never retries a write whose outcome is unknown, and
// never sleeps.
//
// Later versions may add fields to its structs, so write struct literals with keys.
package trackers

import (
	"context"
	"time"
)

// Tracker is one connection to one issue tracker. The engine makes one call at
// a time. A method's error should be or wrap an [*Error]; any other counts as
// [Transient] after a read and as [Unknown] after a write.
type Tracker interface {
	// Check writes nothing. It reports the connection's own account and, if a
	// destination is given, its id and visibility. A destination that is missing or
	// unusable is a Problem in the report, not an error.
	Check(ctx context.Context, probe Probe) (Report, error)

	// Changes returns a result per feed, in order. A result is complete and was
	// read as the connection's own account, or it has an Err: the engine takes
	// the absence of a ticket as evidence that it was not created.
	Changes(ctx context.Context, feeds []Feed) ([]FeedResult, error)

	// Get returns a result per ref, in order, never from a search index that may lag.
	// It follows a ticket that has moved to another place.
	Get(ctx context.Context, refs []Ref) ([]Result, error)

	// Create returns a result per draft, in order; each ticket is what the
	// tracker stored. An error, rather than results, applies to every draft.
	// An optional value that the tracker rejects is dropped, with a warning.
	// If a ticket was made but cannot be read back, its result has an Err, Gone or both,
	// and still the ticket's ID, Key, URL and Place, so that it is never made again.
	Create(ctx context.Context, into Destination, drafts []Draft) ([]Result, error)

	// Edit changes only what the edit names, and returns what the tracker
	// stored, without events.
	Edit(ctx context.Context, ref Ref, edit Edit) (Ticket, error)

	// Comment posts a comment, with the marker where Event.Marker is read from, and returns it.
	Comment(ctx context.Context, ref Ref, body Document, marker string) (Event, error)

	// SetState closes or reopens a ticket; [Open] also takes it out of a status
	// that counts as [Ready]. It fails unless the ticket ends up closed or open
	// as asked, and returns what the tracker stored, without events.
	SetState(ctx context.Context, ref Ref, state State) (Ticket, error)
}

// Destination is where tickets go: a project or a repository.
type Destination struct {
	// Name is as [Adapter.Place] returned it, or as the tracker last reported it.
	Name string
	// ID is the stable id from an earlier Report. Where it is set, it wins over Name.
	ID string
	// Options is the route's value of [Adapter.NewOptions], or nil for the defaults.
	Options any
}

// Probe says what Check is to look at.
type Probe struct {
	// Destination is nil for the account alone. The adapter remembers the
	// account for as long as the credential stays the same, so that asking
	// again is free.
	Destination *Destination
	// Deep asks for everything that could fail later: permissions, required
	// fields, workflow, and the values of Sample. Without it, Check runs in
	// every cycle that writes, and costs at most one request.
	Deep bool
	// Sample has the labels, assignee, priority and due date that the route
	// would send. Its texts are empty.
	Sample []Draft
	// Approvers has the logins of the people among the route's approvers. A deep
	// check warns of one that the tracker does not know, if it can look people up.
	Approvers []string
}

// Report is the result of Check.
type Report struct {
	Account Actor
	// Expires is when the credential ends, if the tracker says.
	Expires time.Time
	// Place is the destination. Its ID is empty if it was not found.
	Place Place
	// Exposure is the destination's visibility: "public" if anyone can read it, "internal"
	// if every signed-in user can, and empty if it is private.
	Exposure string
	Problems []Problem
}

// Place is a project or a repository as the tracker reports it.
type Place struct {
	ID   string
	Name string
}

// Problem is something wrong with a set-up.
type Problem struct {
	// Key is the config key at fault, if there is one, as in "workflow.done".
	Key    string
	What   string
	Remedy string
	// Warning is set when tickets can be written all the same.
	Warning bool
}

// Feed asks which tickets of one place have changed.
type Feed struct {
	Place Place
	// Since is on the tracker's clock, and already reaches back a little before the
	// last poll. The zero time asks for every ticket, open or closed.
	Since time.Time
	// Token is from the last result that the engine has stored, or empty.
	Token string
	// Known is the same for all the feeds of a call. It may be nil.
	Known Known
}

// FeedResult answers a Feed.
type FeedResult struct {
	// Changes has every ticket that changed at or after Since, ours or not. It may leave out those that the result
	// with the feed's Token already reported, those that still have the Version that the feed's Known gives and,
	// when Since is zero, those with neither Marker nor MarkedComments.
	Changes []Change
	// AsOf is the tracker's time before the first page was read.
	AsOf time.Time
	// Token is for the adapter's own use, such as an ETag.
	Token string
	Err   error
}

// Change is a ticket that has changed.
type Change struct {
	ID      string
	Key     string
	Place   Place
	Version string // as Ticket.Version
	Author  Actor  // as Ticket.Author
	Marker  string // as Ticket.Marker
	// MarkedComments must be set if one of the ticket's comments has a marker and was written at or after Since.
	// It makes the engine read a ticket that it does not know, so it should be rare on tickets without a Marker.
	MarkedComments bool
}

// Ref names a ticket.
type Ref struct {
	// ID and Place.ID are empty in a ref that names the ticket by its key, as one from [Traits.Locate] does.
	ID    string
	Key   string
	Place Place
	// Options is as in Destination.
	Options any
}

// Result is one ticket, or the reason that there is none.
type Result struct {
	Ticket Ticket
	// Gone says that the ticket is deleted or out of this account's reach. Get
	// sets it only when the credential is known to work.
	Gone bool
	// Warnings name the optional values that Create had to leave out.
	Warnings []string
	Err      error
}
