package trackers

import (
	"context"
	"net/http"
)

// This file has the interfaces that a [Tracker] may also implement. Their errors are as Tracker's.

// DuplicateCloser is a tracker that can record which ticket a closed one duplicates.
type DuplicateCloser interface {
	// CloseAsDuplicate is SetState with [Duplicate], and also ties the ticket to the original, which is in
	// the same tracker. It is safe to repeat. If only the tie is refused, it closes the ticket and succeeds.
	CloseAsDuplicate(ctx context.Context, ref, original Ref) (Ticket, error)
}

// Directory is a tracker that can say who people are. Its answers are about the present.
// Without it, only approvers count as team members.
type Directory interface {
	// IsTeamMember reports whether an actor works on a place's tickets, rather than just being able to comment.
	// The actor is as an Event had it, with all its fields.
	IsTeamMember(ctx context.Context, place Place, actor Actor) (bool, error)
}

// Groups is a tracker whose groups can be approvers. A group is an entry of the config's approvers,
// as written there, for which [Traits.IsGroup] is true. Its answers are about the present.
type Groups interface {
	// InGroup reports whether an actor is an active member. A group that
	// does not exist, or that the account cannot see, has no members.
	InGroup(ctx context.Context, group string, actor Actor) (bool, error)
	// Members returns at most limit active members. A tracker may refuse this and still answer InGroup.
	Members(ctx context.Context, group string, limit int) ([]Actor, error)
	// CheckGroup writes nothing. A group that is missing or cannot be read is a Problem, not an error.
	CheckGroup(ctx context.Context, group string) ([]Problem, error)
}

// Webhooks is a tracker that can read what its own webhooks deliver.
type Webhooks interface {
	// ReadDelivery reports whether a delivery proves the secret in the way that the vendor does it, and if so
	// returns the tickets that it names. A genuine delivery of another kind, such as a ping, names none.
	// It makes no request, and may be called at any time, also during another call.
	ReadDelivery(secret string, header http.Header, body []byte) (hints []Hint, genuine bool)
}

// Hint says that a ticket may be worth reading. The engine believes nothing else of a delivery.
type Hint struct {
	// ID is as Ticket.ID.
	ID string
	// Actor made the change, if the delivery says so. A change by the connection's own account needs no read.
	Actor Actor
}
