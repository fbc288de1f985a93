// Package plan decides what to do. It is pure: the same records, config and
// time give the same actions.
//
// [Ticket] plans one ticket, [Finding] plans which tickets a finding gets, and [Batches] groups
// retests into sessions. A member is a finding on a ticket. A claim is a ticket event that says the
// finding is fixed. A transition changes a finding's status on the platform.
//
// The planner remembers almost nothing. Our writes carry markers that name their causes (cause.go),
// and a write is planned only if no marker names its cause yet. Planning after the loss of the
// state file is therefore no different from any other planning.
package plan

import (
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
	// Marker goes with a Comment or a Transition. Its first cause identifies the write.
	Marker marker.Marker

	// A Transition gives Finding the status To, with Text as the reason.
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

	// Notify has the approvers, people or groups, whom a Comment mentions after Say.
	Notify []string

	// Why tells people why a finding joins. It may hold finding text.
	Why string

	// State goes with Close and Reopen. Original is the ticket that this one was merged into, or nil.
	State    trackers.State
	Original *record.Ticket

	// An Edit writes Fields, AddLabels and RemoveLabels. Revision and Labels are recorded as ours afterwards.
	Revision     marker.Revision
	Labels       []string
	Fields       []trackers.Field
	AddLabels    []string
	RemoveLabels []string
}

// NeedsRequest reports whether anything must be sent. An Edit with nothing to write is only recorded: the
// ticket is right already, or people have taken over the fields that differ.
func (a Action) NeedsRequest() bool {
	return a.Kind != Edit || a.EditsFields() || a.EditsLabels()
}

// EditsFields reports whether the action writes any field.
func (a Action) EditsFields() bool { return len(a.Fields) > 0 }

// EditsLabels reports whether the action adds or removes any label.
func (a Action) EditsLabels() bool { return len(a.AddLabels)+len(a.RemoveLabels) > 0 }

// Urgent reports whether a write to a ticket goes before the filing of new critical findings.
// An edit, or a comment about an edit or a repeat, can wait.
func (a Action) Urgent() bool {
	return a.Kind != Edit && a.Reason != FindingEdited && a.Reason != Repeat && a.Reason != Reworded
}

// Evidence names the session events that a comment shows.
type Evidence struct {
	Session  string
	Findings []string
}

// Basis says who or what decided a change of a finding's status.
type Basis string

// The bases.
const (
	ByPlatform Basis = "platform"
	ByApprover Basis = "approver"
	ByTicket   Basis = "ticket"
	ByPolicy   Basis = "policy"
)

// Bases lists them all. Each has a row in docs/commands.md.
var Bases = []Basis{ByPlatform, ByApprover, ByTicket, ByPolicy}

// BasisOf returns the basis of one of our transitions, from the Why in its marker.
func BasisOf(why marker.Why) Basis {
	switch why {
	case marker.Decided:
		return ByApprover
	case marker.Reported:
		return ByPlatform
	case marker.Followed:
		return "" // the basis is that of the verdict which it followed
	case marker.Inherited, marker.Expired:
		return ByPolicy
	}
	return ByTicket
}
