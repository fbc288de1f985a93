package plan

// This file lists a closed ticket on which an unsettled finding would otherwise sit for ever.

import (
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// reportIfStranded asks for attention if nothing that is planned or under way will settle the ticket's
// findings or reopen it. It does not reopen the ticket: an automation that closed it would close it again.
func reportIfStranded(p *planner) {
	if p.Ticket.State == trackers.Open || hasNextStep(p) {
		return
	}
	for _, m := range p.membersWhere(unsettled) {
		if !retestedByATester(m) && !m.onTicket.Shown.IsZero() && !claimedWithRetestsOff(p, m) {
			p.needAttention(TicketClosed, "the ticket is closed, but finding "+m.ID+" is "+string(m.Status)+" and no retest of it is under way",
				"reopen the ticket, or have an approver comment /retest or decide the finding")
			return
		}
	}
}

// hasNextStep reports whether a closed ticket is about to be reopened, or waits for a retest or a person.
func hasNextStep(p *planner) bool {
	last := p.lastStateChange()
	unread := last != nil && last.Kind == trackers.Reopened // The event that closed it is still to be read.
	reopening := slices.ContainsFunc(p.out.Writes, func(a Action) bool { return a.Kind == Reopen })
	refused := slices.ContainsFunc(p.out.Attention, func(t record.Trouble) bool {
		return t.Reason == string(NoTransition) || t.Reason == string(TransitionRefused)
	})
	// A session that is ours to start is started only for a claim, and that may have been on a ticket which the finding has left.
	unstarted := p.retest.live() && p.retest.session.AwaitsStart() && p.retest.session.Retest.Run
	return unread || reopening || refused || p.out.Order != nil || p.out.DeployWait != nil || p.retest != nil && !unstarted || p.needsDecision
}

// retestedByATester reports whether a tester has put a finding in retest since it came onto the ticket. A verdict
// will follow. A claim on another ticket does not count until its session is known here, since it may never get one.
func retestedByATester(m *member) bool {
	return m.Status == model.InRetest && !m.changedAt().IsZero() && m.current().Marker == ""
}

// claimedWithRetestsOff reports whether a person's claim of a fix is left for the security team to verify.
func claimedWithRetestsOff(p *planner, m *member) bool {
	last := p.lastStateChange()
	return p.Route.Retest.Mode == config.RetestOff && last != nil && last.claimsFix() && m.shownAt(last.At) && !last.byOneOf(p.IgnoreActors)
}
