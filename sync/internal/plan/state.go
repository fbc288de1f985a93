package plan

// This file closes and reopens the ticket.

import (
	"time"

	"github.com/findingsync/findingsync/internal/compose"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// closeOrReopen makes the ticket's state follow its findings, unless a person changed the state after the
// findings last changed.
func closeOrReopen(p *planner) {
	last := p.lastStateChange()
	open := p.Ticket.State == trackers.Open
	since, settled := settledSince(p)
	if settled {
		// A later change of state stays, unless it is our own step or a mapped decision.
		leftOpen := last != nil && last.At.After(since) && !last.isOurStep() &&
			last.Kind != trackers.MarkedAccepted && last.Kind != trackers.MarkedFalse
		if (open || p.Ticket.State == trackers.Ready) && !leftOpen && otherShardsSettled(p) {
			if newest := p.newest(p.members); newest.Status == model.Remediated {
				setState(p, Close, Remediated, trackers.Done)
			} else {
				setState(p, Close, Waived, trackers.NotPlanned)
			}
		}
		return
	}
	// If the ticket is closed but its last event is a reopening, there are events that we have not read yet.
	if open || last != nil && last.Kind == trackers.Reopened {
		return
	}
	if mergeReopens(p, last) {
		setState(p, Reopen, Merged, trackers.Open)
		return
	}
	for _, m := range p.membersWhere(unsettled) {
		changed, counts := openedAt(p, m)
		switch {
		case !counts:
		case changed.IsZero() && m.onTicket.How == marker.Join:
			if repeatReopens(p, m, last) {
				setState(p, Reopen, Regression, trackers.Open)
				return
			}
		// A claim made at the very moment of the change counts as older than it, as in claimedMembers.
		case last != nil && last.Own, !changed.IsZero() && (last == nil || changed.After(last.At) || changed.Equal(last.At) && last.claimsFix()):
			setState(p, Reopen, OpenAgain, trackers.Open)
			return
		}
	}
}

// openedAt returns when an unsettled member became OPEN, or zero if it came onto the ticket so, and reports whether it
// counts as open. One that a claim on another ticket has put back in retest does, unless this ticket has something to wait for.
func openedAt(p *planner, m *member) (time.Time, bool) {
	if m.Status == model.Open {
		return m.changedAt(), true
	}
	last := m.lastUnclaimed()
	if last == nil || last.Status != model.Open || hasNextStep(p) {
		return time.Time{}, false
	}
	return last.effective, true
}

// settledSince reports whether every finding is settled, and since when.
func settledSince(p *planner) (time.Time, bool) {
	since := p.closableFrom
	for _, m := range p.members {
		if !m.Status.Settled() {
			return time.Time{}, false
		}
		since = record.Latest(since, record.Latest(m.changedAt(), m.onTicket.Shown))
	}
	return since, true
}

// otherShardsSettled reports whether the ticket's findings that this shard does not track are known to be
// settled. It asks for any whose status is more than a minute old. A finding that was deleted before the state
// file could read it is among them, and is settled only if our comment on its deletion says so.
func otherShardsSettled(p *planner) bool {
	settled := true
	for _, on := range p.Ticket.Members {
		switch f := p.Findings[on.Finding]; {
		case f.Ours():
		case f.Elsewhere == nil || p.Now.Sub(f.Elsewhere.Asked) > time.Minute:
			askAbout(p, f)
			settled = false
		case f.Elsewhere.Unsettled, f.GoneUnread() && !statusAtDeletion(p, f.ID).Settled():
			settled = false
		}
	}
	return settled
}

// setState plans a close or a reopening. If the tracker's workflow has refused it, the ticket gets one
// comment, and it is tried again after a back-off.
func setState(p *planner, kind Kind, reason Reason, state trackers.State) {
	if stuck := p.Ticket.Stuck; stuck != nil && stuck.State == state {
		var since time.Time
		for _, m := range p.members {
			since = record.Latest(since, m.changedAt())
		}
		p.note(NoTransition, stuckCause(state, since), compose.Say("**This ticket could not be moved automatically. Please %s it by hand.**", string(kind)))
		p.needAttention(NoTransition, stuck.Detail, stuck.Remedy)
		if stuck.Waiting(p.Now) {
			p.wakeAt(stuck.At)
			return
		}
	}
	p.out.Writes = append(p.out.Writes, Action{Kind: kind, Reason: reason, State: state, Original: p.MergedInto})
}
