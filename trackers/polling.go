package trackers

import "context"

// This file has what lets a tracker spare the engine reads. All of it is optional, and none of
// it is evidence: only [Tracker.Changes] and [Tracker.Get] can show that a ticket is missing.

// Known tells an adapter what the engine has read already. Use it only during the call that it came with.
type Known interface {
	// Versions returns, for each ticket id, the Version that the engine
	// has. It is empty for a ticket that the engine has to be told about.
	Versions(ids []string) []string
}

// VersionLister is a tracker that can look at many tickets for fewer requests than Get takes. The
// engine uses it for the rotation, in which it re-reads up to 20 tickets that no feed has listed.
type VersionLister interface {
	// ListVersions returns, in any order, those of the tickets that a list shows. Each has at least the ID, Key, Place,
	// Version and State that Get would give. The list may lag, and leave any ticket out: the engine
	// passes to Get each one that is missing or has changed, and all of them after an error.
	//
	// The first ref is the one that has been listed most often since Get last read it. If the
	// list can miss a change for good, leave that one out: each ticket is then read in its turn.
	ListVersions(ctx context.Context, refs []Ref) ([]Ticket, error)
}

// ChangeDetector is a tracker whose Changes costs a request for each place, but that can ask about many places at once.
// The engine then polls the places that have changed, and only a few of the others, in turns.
type ChangeDetector interface {
	// DetectChanges returns a state per feed, in order. Each feed has been polled before. Only a rate
	// limit or a rejected credential is an error: any other failure leaves its feeds at FeedUnknown.
	DetectChanges(ctx context.Context, feeds []Feed) ([]FeedState, error)
}

// FeedState says whether a feed's place has changed since its last poll.
type FeedState int

// The states of a feed.
const (
	FeedUnknown   FeedState = iota // the tracker has not said, so the feed is polled as it is without a ChangeDetector
	FeedUnchanged                  // the place is as it was in the result with the feed's Token
	FeedChanged                    // it differs from that result, or the place cannot be found
)
