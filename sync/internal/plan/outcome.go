package plan

// This file has a ticket's plan, and the methods that add to it.

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// Outcome is the plan for one ticket.
type Outcome struct {
	// Incomplete says that there is no plan, because a finding or its history is still to be read.
	Incomplete bool
	// Transitions go to the platform. Each may change the rest of the plan, so plan again after it.
	Transitions []Action
	// Writes go to the ticket. While there are Transitions, no write assumes that they will succeed.
	Writes []Action
	// EventsWait says that what people did on the ticket is not answered until a comment among Writes is posted.
	EventsWait bool
	// Order is the claim that is waiting for its retest to start, or nil.
	Order *RetestOrder
	// DeployWait is the claim that is waiting for its deployment, or nil. A ticket never has both this and an Order.
	DeployWait *record.DeployWait
	// Released is the claim whose wait for its deployment has just ended, or nil.
	Released *ReleasedClaim
	// Merge and Split are what a command asks for, or nil. They change only the state; plan again after them.
	Merge *MergeOrder
	Split *SplitOrder
	// Request is the one that waits for an approver, and Extension the one that gives the deadline, or nil.
	Request   *record.Request
	Extension *record.Extension
	// Covered has the new entries of members that need no comment of their own.
	Covered []record.Member
	// OtherShards has the findings that this shard does not track, and that the platform is to be asked about.
	OtherShards []string
	// IgnoredClaims has the keys of claims that are never to be acted on.
	IgnoredClaims []string
	Attention     []record.Trouble
	// Wake is when the plan will differ if nothing else changes, or zero.
	Wake     time.Time
	Standing Standing
	// Asks has what the ticket waits for a person to do.
	Asks []Ask
	// Unsettled counts the ticket's unsettled findings.
	Unsettled int
	// Waiting says in words what the ticket is waiting for, if anything.
	Waiting []string
}

// whole reports whether the plan goes to its end. One stops at its first transition, or at a comment that
// people's events wait for, and what it lacks after that is unknown rather than over.
func (o Outcome) whole() bool { return len(o.Transitions) == 0 && !o.EventsWait }

// comment plans a comment, unless the ticket already has one for its first cause.
func (p *planner) comment(a Action) {
	if a.Marker.Kind == "" {
		a.Marker.Kind = marker.Note
	}
	a.Marker.CommandSet = CommandSet
	if p.MovedAway { // Nobody has vouched for that place, so it gets no finding's text.
		a.Details, a.Evidence = "", nil
	}
	if !p.commented[a.Marker.Cause()] {
		a.Kind = Comment
		p.out.Writes = append(p.out.Writes, a)
		for _, cause := range a.Marker.Causes {
			p.commented[cause] = true
		}
	}
}

// note plans a comment that has only text and one cause.
func (p *planner) note(reason Reason, cause string, say ...trackers.Block) {
	p.comment(Action{Reason: reason, Marker: marker.Marker{Causes: []string{cause}}, Say: say})
}

// transition plans a transition for each of the members.
func (p *planner) transition(a Action, members ...*member) {
	a.Kind, a.Marker.Kind = Transition, marker.Transition
	for _, m := range members {
		a.Finding = m.ID
		p.out.Transitions = append(p.out.Transitions, a)
	}
}

// hasTransitions reports whether a transition is planned. Whatever depends on its result must wait for the next plan.
func (p *planner) hasTransitions() bool { return len(p.out.Transitions) > 0 }

func (p *planner) needAttention(reason Reason, detail, remedy string) {
	p.out.Attention = append(p.out.Attention, record.Trouble{Reason: string(reason), Detail: detail, Remedy: remedy})
}

// wakeAt has the ticket planned again no later than a time.
func (p *planner) wakeAt(at time.Time) { p.out.Wake = record.Earliest(p.out.Wake, at) }

// waitFor adds to what `explain` says that the ticket is waiting for.
func (p *planner) waitFor(what string) {
	if !slices.Contains(p.out.Waiting, what) {
		p.out.Waiting = append(p.out.Waiting, what)
	}
}

func formatTime(t time.Time) string { return t.UTC().Format("2006-01-02 15:04 UTC") }

func formatDay(t time.Time) string { return t.UTC().Format(time.DateOnly) }
