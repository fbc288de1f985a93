// Package plan decides what to do. It is pure: the same records, config and
// time give the same actions.
//
// It keeps almost no memory of its own. Whether a ticket event has been acted
// on follows from the markers in the finding's history, the retest sessions and
// the ticket's comments, so planning after a lost state file is ordinary planning.
package plan

import (
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// Kind is a kind of write. The names appear in --json output and in metrics.
type Kind string

// The kinds of write.
const (
	Create        Kind = "create"
	Edit          Kind = "edit"
	Comment       Kind = "comment"
	Close         Kind = "close"
	Reopen        Kind = "reopen"
	Transition    Kind = "transition"
	CreateSession Kind = "create_session"
	StartSession  Kind = "start_session"
	TrimSession   Kind = "trim_session"
	WriteNote     Kind = "write_note"
)

// Action is one write for one ticket or finding.
type Action struct {
	Kind   Kind
	Reason Reason
	// Marker goes with a Comment or a Move. Its first cause names the write.
	Marker marker.Marker

	// A Move takes Finding to a status, with Text as the reason.
	Finding string
	To      model.Status
	Text    string
	Actor   string
	Basis   Basis
	Session string

	// A Comment has Say, then the text of the finding named by Details, then Evidence.
	Say      []trackers.Block
	Details  string
	Evidence *Evidence

	// State goes with Close and Reopen.
	State trackers.State

	// An Edit brings the ticket to Revision and Labels by writing the rest.
	Revision     marker.Revision
	Labels       []string
	Fields       []trackers.Field
	AddLabels    []string
	RemoveLabels []string
}

// NeedsRequest reports whether the action needs a request. An Edit that finds all as
// it should be, or all in people's hands, is only recorded.
func (a Action) NeedsRequest() bool {
	return a.Kind != Edit || len(a.Fields)+len(a.AddLabels)+len(a.RemoveLabels) > 0
}

// Evidence names the session events that a comment shows.
type Evidence struct {
	Session  string
	Findings []string
}

// Basis says on whose word a finding's status changes.
type Basis string

// The bases.
const (
	ByPlatform Basis = "platform"
	ByApprover Basis = "approver"
	ByTicket   Basis = "ticket"
	ByPolicy   Basis = "policy"
)

// BasisOf returns the basis of a move of ours by the ground in its marker.
func BasisOf(why marker.Why) Basis {
	switch why {
	case marker.Decided:
		return ByApprover
	case marker.Reported:
		return ByPlatform
	case marker.Followed:
		return "" // that of the finding which it followed
	case marker.Inherited, marker.Expired:
		return ByPolicy
	}
	return ByTicket
}

// Outcome is the plan for one ticket.
type Outcome struct {
	// Incomplete says that there is no plan, because a finding or its history is still to be read.
	Incomplete bool
	// Transitions go to the platform. Each may change what follows, so plan again after it.
	Transitions []Action
	// NeedsRequest go to the ticket. While there are Moves, none speaks of their result.
	Writes []Action
	// RetestOrder is the claim that is on its way to a started retest, or nil.
	Order *RetestOrder
	// OtherShards has the findings, not this shard's, whose status decides whether the ticket closes.
	OtherShards []string
	// IgnoredClaims has the keys of claims that are never to be acted on.
	IgnoredClaims []string
	Attention     []record.Trouble
	// Wake is when the plan will differ if nothing else changes, or zero.
	Wake time.Time
	// Unsettled counts the ticket's unsettled findings.
	Unsettled int
	// Waiting says in words what the ticket is waiting for, if anything.
	Waiting []string
}
