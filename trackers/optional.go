package trackers

import "context"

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
