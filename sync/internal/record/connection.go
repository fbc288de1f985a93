package record

import (
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
)

// Place is a project or repository.
type Place struct {
	ID   string `json:"id"`
	Name string `json:"name,omitempty"`
}

// Key returns the hash by which markers name the place.
func (p Place) Key() string { return marker.Key("place", p.ID) }

// Destination is a route's `into`, with the place that the tracker resolved it to.
type Destination struct {
	Remote string `json:"remote"`
	Into   string `json:"into"`
	// Connection is the name of the connection that its route uses.
	Connection string `json:"connection"`
	// Place has no ID until the tracker has been asked.
	Place Place  `json:"place,omitzero"`
	Retry *Retry `json:"retry,omitempty"`
	// PreviousSince is since when this state file has known it as one of the previous_places. It is zero for any other.
	PreviousSince time.Time `json:"previous_since,omitzero"`
	// RouteBlocked has, by route name, why that route may not write to the place.
	RouteBlocked map[string]*Retry `json:"unfit,omitempty"`
	// Trials has an entry for each set of route options with which a ticket was filed here. It
	// is the sequence number of a ticket that could not be read when it was filed, or else zero.
	Trials map[string]uint64 `json:"trials,omitempty"`
}

// Link returns a link that serves the destination's place, and has no ticket.
func (d Destination) Link() Link { return Link{Remote: d.Remote, PlaceKey: d.Place.Key()} }

// Blocker returns what keeps a route from filing in the destination, or nil.
func (d Destination) Blocker(route string) *Retry {
	if d.Retry != nil {
		return d.Retry
	}
	return d.RouteBlocked[route]
}

// NoteTrial stores an entry of Trials. A ticket that could be read does not clear one that could not.
func (d *Destination) NoteTrial(key string, unread uint64) {
	if d.Trials == nil {
		d.Trials = map[string]uint64{}
	}
	d.Trials[key] = max(d.Trials[key], unread)
}

// DestinationKey names a Destination record.
func DestinationKey(remote, into string) string { return remote + "/" + strings.ToLower(into) }

// Feed records how far the list of a place's changed tickets has been read.
type Feed struct {
	Remote string `json:"remote"`
	Place  Place  `json:"place"`
	// Connection is the name of the connection that last reached it, which
	// matters only where several share a remote.
	Connection string `json:"connection,omitempty"`
	// AsOf is the tracker's time before the last complete read, or zero.
	AsOf   time.Time `json:"as_of,omitzero"`
	Token  string    `json:"token,omitempty"`
	Polled time.Time `json:"polled,omitzero"`
	// PolledBefore is the Polled before that.
	PolledBefore time.Time `json:"polled_before,omitzero"`
	// Offset is how far the tracker's clock was then ahead of ours. It is zero if they may agree.
	Offset time.Duration `json:"offset,omitempty"`
	// FirstPolled is when this state file first read the feed. It is zero if an earlier release did.
	FirstPolled time.Time `json:"first_polled,omitzero"`
	// Active is when one of its tickets last changed.
	Active time.Time `json:"active,omitzero"`
	Retry  *Retry    `json:"retry,omitempty"`
	// MergedAway says that one of its tickets was merged into a ticket in another place.
	MergedAway bool `json:"merged_away,omitempty"`
	// UnknownMerge is when the last such merge turned up whose other ticket this state file did not know, or zero.
	UnknownMerge time.Time `json:"unknown_merge,omitzero"`
}

// NeverPolled reports whether the feed has neither been read nor failed yet.
func (f Feed) NeverPolled() bool { return f.AsOf.IsZero() && f.Retry == nil }

// FeedKey names a Feed record.
func FeedKey(remote, placeID string) string { return remote + "/" + placeID }

// Search says where a connection is to look for tickets that are no longer under their ids.
type Search struct {
	// Places has the ids of places. It is empty if nothing is to be searched.
	Places     []string `json:"places,omitempty"`
	Everywhere bool     `json:"everywhere,omitempty"`
	// Last and LastEverywhere are when the last search began, and the last one of all places.
	Last           time.Time `json:"last,omitzero"`
	LastEverywhere time.Time `json:"last_everywhere,omitzero"`
}

// Health has the recent successes and failures of a tracker connection, or of the platform.
type Health struct {
	Succeeded time.Time `json:"succeeded,omitzero"`
	Failure   *Retry    `json:"failure,omitempty"`
	// Credential says that Failure is a rejected credential.
	Credential bool `json:"credential,omitempty"`
	// Paused is when the remote's rate limit ends.
	Paused time.Time `json:"paused,omitzero"`
	// Limit is what the remote said when it last asked for a pause.
	Limit *Trouble `json:"limit,omitempty"`
	// Work says, by kind of read or write, whether it is getting done.
	Work map[string]Progress `json:"work,omitempty"`
	// Pauses counts rate limits in a row.
	Pauses int `json:"pauses,omitempty"`
	// Accounts has the logins that the connection has acted as, the present one last.
	Accounts []string          `json:"accounts,omitempty"`
	Expires  time.Time         `json:"expires,omitzero"`
	Memory   map[string]string `json:"memory,omitempty"`
	// Hangs has the reads that have lately run into the time limit: see transport.Hangs.
	Hangs map[string]time.Time `json:"hangs,omitempty"`
}

// Progress is how one kind of read or write stands on a connection.
type Progress struct {
	// Done is the end of the last cycle in which one succeeded.
	Done time.Time `json:"done,omitzero"`
	// Since and Seen are the ends of the first and the latest cycle after that which left one undone. They are zero while none is due.
	Since time.Time `json:"since,omitzero"`
	Seen  time.Time `json:"seen,omitzero"`
	// Cause is the failure that explains it, if there was one.
	Cause *Trouble `json:"cause,omitempty"`
}

// Quota has when a route filed tickets in the last day, by each ticket's StableKey.
type Quota struct {
	Filed map[string]time.Time `json:"filed,omitempty"`
}
