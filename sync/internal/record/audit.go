package record

import (
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// Audit is one line of the audit trail.
type Audit struct {
	At     time.Time `json:"at"`
	Event  EventType `json:"event"`
	Reason string    `json:"reason,omitempty"`
	Actor  string    `json:"actor,omitempty"`
	// Basis says who decided a change of a finding's status, such as the platform or an approver.
	Basis   string `json:"basis,omitempty"`
	Status  string `json:"status,omitempty"`
	Finding string `json:"finding,omitempty"`
	Ticket  string `json:"ticket,omitempty"`
	Session string `json:"session,omitempty"`
	Detail  string `json:"detail,omitempty"`
	// OtherTickets has the further tickets of what an event on the platform is about.
	OtherTickets []string `json:"other_tickets,omitempty"`
	// Notice is the message of an EventNotify.
	Notice *Notice `json:"notice,omitempty"`
}

// EventType says what a line of the audit trail records. The strings are stored and exported, so they never change.
type EventType string

// What findingsync did. An event for a write has the name of that kind of write.
const (
	EventCreate            EventType = "create"
	EventEdit              EventType = "edit"
	EventComment           EventType = "comment"
	EventClose             EventType = "close"
	EventReopen            EventType = "reopen"
	EventTransition        EventType = "transition"
	EventCreateSession     EventType = "create_session"
	EventStartSession      EventType = "start_session"
	EventTrimSession       EventType = "trim_session"
	EventWriteNote         EventType = "write_note"
	EventNotify            EventType = "notify"
	EventUnlinked          EventType = "unlinked"
	EventJoined            EventType = "joined"
	EventMerged            EventType = "merged"
	EventSplit             EventType = "split"
	EventRetestWaits       EventType = "retest_waits"
	EventTransitionRefused EventType = "move_refused"
)

// What people asked for on a ticket, and what approvers answered.
const (
	EventRequested     EventType = "requested"
	EventApproved      EventType = "approved"
	EventDenied        EventType = "denied"
	EventRequestLapsed EventType = "request_lapsed"
	EventExtended      EventType = "extended"
)

// What happened on the platform.
const (
	EventStatusChanged EventType = "status_changed"
	EventVerdict       EventType = "verdict"
	EventRetestEnded   EventType = "retest_ended"
	EventFindingGone   EventType = "finding_gone"
)

// What happened to a host.
const (
	EventDeployed EventType = "deployed"
	EventReleased EventType = "claim_released"
)

// What happened to a ticket.
const (
	EventTicketGone             EventType = "ticket_unreachable"
	EventTicketMoved            EventType = "ticket_moved"
	EventTicketClosedFixed      EventType = "ticket_closed_fixed"
	EventTicketClosedNotPlanned EventType = "ticket_closed_not_planned"
	EventTicketReopened         EventType = "ticket_reopened"
	EventTicketReady            EventType = "ticket_ready"
	EventTicketAcceptRisk       EventType = "ticket_accept_risk"
	EventTicketFalsePositive    EventType = "ticket_false_positive"
	EventTicketLabeled          EventType = "ticket_labeled"
	EventTicketUnlabeled        EventType = "ticket_unlabeled"
	EventTicketCommented        EventType = "ticket_commented"
)

// EventTypes lists them all.
var EventTypes = []EventType{
	EventCreate, EventEdit, EventComment, EventClose, EventReopen, EventTransition, EventCreateSession, EventStartSession,
	EventTrimSession, EventWriteNote, EventUnlinked, EventJoined, EventMerged, EventSplit, EventRetestWaits, EventTransitionRefused,
	EventNotify, EventStatusChanged, EventVerdict, EventRetestEnded, EventFindingGone, EventDeployed, EventReleased,
	EventRequested, EventApproved, EventDenied, EventRequestLapsed, EventExtended,
	EventTicketGone, EventTicketMoved, EventTicketClosedFixed, EventTicketClosedNotPlanned, EventTicketReopened, EventTicketReady,
	EventTicketAcceptRisk, EventTicketFalsePositive, EventTicketLabeled, EventTicketUnlabeled, EventTicketCommented,
}

// OnPlatform reports whether the event happened to a finding or its retest, and so concerns all of that finding's tickets.
func (e EventType) OnPlatform() bool {
	switch e {
	case EventTransition, EventTransitionRefused, EventStatusChanged, EventVerdict, EventFindingGone,
		EventCreateSession, EventStartSession, EventTrimSession, EventRetestWaits, EventRetestEnded:
		return true
	}
	return false
}

// TicketEvent returns the event type for what a person did to a ticket.
func TicketEvent(kind trackers.EventKind) EventType { return EventType("ticket_" + kind) }
