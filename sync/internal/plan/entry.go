package plan

import (
	"slices"
	"strings"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// entry is an event in the ticket's log, with its position and its parsed marker.
type entry struct {
	record.Entry
	index int
	mark  marker.Marker
}

// actorName returns who caused the event, as shown in comments and reasons.
func (e entry) actorName() string { return ActorName(e.Entry) }

// ActorName is actorName for a stored entry.
func ActorName(e record.Entry) string {
	switch {
	case e.Login == "":
		return "someone"
	case e.Name == "" || e.Name == e.Login:
		return e.Login
	}
	return e.Name + " (" + e.Login + ")"
}

// byPerson reports whether the event counts: it is not our own, ignored, or over the cap on replies.
func (e entry) byPerson() bool { return !e.Own && !e.Ignored && !e.OverCap }

// claimsFix reports whether the entry is a change of state that says the finding is fixed.
func (e entry) claimsFix() bool {
	return e.Kind == trackers.ClosedFixed || e.Kind == trackers.MarkedReady
}

// isOurStep reports whether the entry is a change of state of ours that leaves the ticket unclosed. A workflow can lead to
// a close through such states, so after one the close may still be to do.
func (e entry) isOurStep() bool {
	return e.Own && (e.Kind == trackers.Reopened || e.Kind == trackers.MarkedReady)
}

// byOneOf reports whether the event's actor has one of the logins.
func (e entry) byOneOf(logins []string) bool {
	return e.Login != "" && slices.ContainsFunc(logins, func(login string) bool { return strings.EqualFold(login, e.Login) })
}

// byApprover reports whether the config names the event's actor, or a group that had the actor when the event was first read.
func (p *planner) byApprover(e entry) bool {
	return e.byOneOf(p.Route.Approvers) || e.InGroup || e.Kind == trackers.Commented && p.commented[groupCause(e.Key)]
}

// awaitsGroups reports whether an event must wait, because the tracker has not said whether its actor is an approver.
func awaitsGroups(p *planner, e entry) bool {
	if !e.GroupsUnknown || p.byApprover(e) {
		return false
	}
	p.wakeAt(p.Now)
	p.waitFor("the tracker to say who is an approver")
	if !slices.ContainsFunc(p.out.Attention, func(t record.Trouble) bool { return t.Reason == string(ApproverUnknown) }) {
		p.needAttention(ApproverUnknown, "the tracker refuses to say whether "+e.Login+" is in a group of approvers, so what they did waits",
			"run `findingsync check`, and give the account the right that it names")
	}
	return true
}

// lastStateChange returns the last entry that changed the ticket's state, or nil.
func (p *planner) lastStateChange() *entry {
	for i := len(p.log) - 1; i >= 0; i-- {
		if changesState(p.log[i].Kind) {
			return &p.log[i]
		}
	}
	return nil
}

func changesState(kind trackers.EventKind) bool {
	return kind != trackers.Commented && kind != trackers.Labeled && kind != trackers.Unlabeled
}
