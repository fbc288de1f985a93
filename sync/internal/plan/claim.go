package plan

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// RetestOrder is a claim that is waiting for its retest to start.
type RetestOrder struct {
	marker.RetestRef
	// Others has a finding for each further wording on the ticket.
	Others []marker.RetestRef
	Ticket uint64
	// Origin is the session whose address and scope the retest takes.
	Origin *record.Session
	// Claimed is the time of the claim, or of its release if it waited for a deployment.
	Claimed  time.Time
	released bool
	// Due is when the delay ends.
	Due time.Time
	// Ready says that the delay is over and the finding is IN_RETEST.
	Ready bool
	// Urgent is set on an approver's /retest, which waits for no delay, deployment or later claim to share its session.
	Urgent bool
	// Session is the retest session that was created for the order and has not been started, or nil.
	Session *record.Session
	// LeftToPerson says that the ticket has a comment with Session's leftToPersonCause.
	LeftToPerson bool
	// Behind is the id of the retest that Session must wait for, because it runs against the same host.
	Behind string
	// Ask is the key of an approver's /retest that asks for Session to be started.
	Ask    string
	Policy config.Retest
	// Budget is the key of the route, if it has a budget of its own.
	Budget string
}

// Refs returns all the findings that the order is for.
func (o *RetestOrder) Refs() []marker.RetestRef {
	return append([]marker.RetestRef{o.RetestRef}, o.Others...)
}

// answerClaim plans the next step for a claim: wait for the deployment and the delay, make the findings IN_RETEST,
// and then order a retest. If the claim was taken back, it undoes those steps.
func answerClaim(p *planner, e entry) {
	if isTakenBack(p, e) {
		undoClaim(p, e)
		return
	}
	claimed := withoutLatecomers(p, claimedMembers(p, e))
	if len(claimed) == 0 || reportIfRefused(p, e.Key, model.InRetest) {
		return
	}
	policy := p.Route.Retest
	if policy.Mode == config.RetestOff {
		p.out.IgnoredClaims = append(p.out.IgnoredClaims, e.Key)
		return
	}
	leads := chooseLeads(p, claimed)
	tested := retested(p, claimed, leads)
	var refs []marker.RetestRef
	for _, lead := range tested {
		refs = append(refs, marker.RetestRef{Finding: lead.ID, Claim: e.Key, Item: lead.current().Key})
	}
	order := &RetestOrder{
		RetestRef: refs[0], Others: refs[1:], Ticket: p.Ticket.Seq, Origin: p.Sessions[tested[0].Session], Policy: policy,
		Claimed: record.Earliest(e.At, e.Seen), Urgent: e.Kind == trackers.Commented,
	}
	order.Due = order.Claimed.Add(policy.Delay)
	if policy.OwnBudget {
		order.Budget = budgetKey(p.Route.Name)
	}
	recallRelease(p, e, order)
	// A claim is accepted once it has made a finding IN_RETEST. The limit and the waits apply only before that.
	_, accepted := p.firstTransition[e.Key]
	switch {
	case p.retest.live():
		if p.retest.session.AwaitsStart() {
			order.RetestRef, order.Others, order.Session, order.Ready = p.retest.ref, nil, p.retest.session, true
			order.LeftToPerson = p.commented[leftToPersonCause(order.Session)]
			takeTurn(p, order)
			proposeOrder(p, order)
		}
		return
	case hasBought(p, e.Key) || order.Origin == nil:
		return
	case wasTrimmed(p, e.Key):
		callOffRetest(p, "its session can test none of the findings that are left on", claimed)
		return
	case !accepted && !p.byApprover(e) && retestsAndReversals(p) >= maxWithoutApprover && p.out.Order == nil:
		reportLimit(p, e)
		return
	case !accepted && waitsForDeployment(p, e, order):
		return
	case !accepted && !order.Urgent && p.Now.Before(order.Due):
		p.wakeAt(order.Due)
		proposeOrder(p, order)
		return
	}
	a := transitionFor(p, e, Claim, marker.Claimed, model.InRetest, ruleFor(VerbRetest).summary)
	// The leads go first: the others only wait for their verdicts.
	for _, m := range slices.Concat(tested, slices.DeleteFunc(claimed, func(m *member) bool { return slices.Contains(tested, m) })) {
		if a.Marker.Lead = leads[m.onTicket.Wording].ID; m.Status == model.Open {
			p.transition(a, m)
		}
	}
	order.Ready = !p.hasTransitions()
	proposeOrder(p, order)
}

// proposeOrder makes an order the ticket's one order, unless an earlier claim's order is at least as far along.
func proposeOrder(p *planner, order *RetestOrder) {
	p.out.DeployWait = nil
	switch current := p.out.Order; {
	case current == nil || !current.Ready && (order.Ready || p.hasTransitions()):
		p.out.Order = order
	case order.Urgent:
		current.Urgent = true
	}
}

// takesBack reports whether a later entry undoes a claim.
func takesBack(later, claim entry) bool {
	if later.mergesOpenBug() {
		return true
	}
	if later.Ignored || claim.Kind == trackers.Commented {
		return false
	}
	switch later.Kind {
	case trackers.Reopened:
		return claim.Kind != trackers.Labeled
	case trackers.Unlabeled:
		return claim.Kind == trackers.Labeled
	case trackers.ClosedNotPlanned, trackers.MarkedAccepted, trackers.MarkedFalse:
		return true
	}
	return false
}

func isClaim(p *planner, e entry) bool {
	return e.byPerson() && (e.claimsFix() || e.Kind == trackers.Labeled || asksRetest(p, e))
}

func isTakenBack(p *planner, claim entry) bool {
	return slices.ContainsFunc(p.log[claim.index+1:], func(later entry) bool { return takesBack(later, claim) })
}

// withdrawal returns the event that left the ticket with no claim at all, neither this one nor a later one, or nil.
func withdrawal(p *planner, claim entry) *entry {
	claims := []entry{claim}
	for _, e := range p.log[claim.index+1:] {
		claims = slices.DeleteFunc(claims, func(c entry) bool { return takesBack(e, c) })
		if len(claims) == 0 {
			return &e
		}
		if isClaim(p, e) {
			claims = append(claims, e)
		}
	}
	return nil
}

// undoClaim returns findings to OPEN if their claim was taken back before its retest started.
func undoClaim(p *planner, claim entry) {
	w := withdrawal(p, claim)
	if w == nil || w.Own && !w.mergesOpenBug() || p.retest != nil && !p.retest.session.AwaitsStart() {
		return
	}
	if (w.Kind == trackers.MarkedAccepted || w.Kind == trackers.MarkedFalse) && p.byApprover(*w) {
		return // the approver's decision gives the findings their status
	}
	ordered := p.retest != nil && p.retest.ref.Claim == claim.Key
	if p.retest != nil && !ordered && (sessionFor(p, claim.Key) != nil || p.retest.session.Created.After(w.At)) {
		return // the waiting session belongs to a later claim
	}
	targets := p.membersWhere(func(m *member) bool {
		return m.Status == model.InRetest && w.At.After(m.changedAt()) && (ordered || m.current().mark.Cause() == claim.Key)
	})
	if len(targets) > 0 && !reportIfRefused(p, w.Key, model.Open) {
		a := transitionFor(p, *w, ClaimWithdrawn, marker.Withdrawn, model.Open, "Retest request taken back")
		if w.Own {
			a.Actor, a.Text = "", "Retest request taken back, because another bug was merged into "+p.Ticket.URL
		}
		p.transition(a, targets...)
	}
}

// callOffRetest returns members to OPEN that are changing tickets with a claim whose retest has not started.
// The claim stays behind, so nothing would ever start it.
func callOffRetest(p *planner, why string, members []*member) {
	for _, m := range members {
		if a, ok := callOff(p, m, why); ok {
			p.transition(a, m)
		}
	}
}

// callOff returns the transition for one such member, and reports whether it needs one.
func callOff(p *planner, m *member, why string) (Action, bool) {
	c := m.current()
	if m.Status != model.InRetest || c.mark.Why != marker.Claimed {
		return Action{}, false
	}
	cause, r := calledOffCause(c.Key), p.retestFor(m, c)
	return Action{
		Reason: ClaimWithdrawn, To: model.Open, Basis: ByTicket, Text: "Retest request taken back, because " + why + " " + p.Ticket.URL,
		Marker: marker.Marker{Why: marker.Withdrawn, Causes: []string{cause}},
	}, (r == nil || r.session.AwaitsStart()) && p.Ticket.Refused[cause] == ""
}

// claimedMembers returns the members that a claim is about. It returns none if a retest has ended or a member
// has become OPEN since the claim, or if the ticket showed none of them at the time.
func claimedMembers(p *planner, e entry) []*member {
	if p.retest != nil && !p.retest.live() && !e.At.After(p.retest.ended) {
		return nil
	}
	first, accepted := p.firstTransition[e.Key]
	var claimed []*member
	anyShown := false
	for _, m := range p.membersWhere(unsettled) {
		// Another claim's transition to IN_RETEST asks for the same thing, so it does not make this claim stale.
		last := m.lastUnclaimed()
		changedSince := last != nil && !e.At.After(last.effective)
		if changedSince && last.Status == model.Open {
			return nil
		}
		joinedSince := accepted && m.Status == model.Open && m.onTicket.How == marker.Join && m.onTicket.Since.After(first.At)
		if !changedSince && !joinedSince && !mergedAfter(p, m, e.At) {
			claimed = append(claimed, m)
			// A claim that has bought its session stands, even if the member that the ticket showed has left since.
			anyShown = anyShown || m.shownAt(e.At) || m.current().mark.Cause() == e.Key && sessionFor(p, e.Key) != nil
		}
	}
	if !anyShown {
		return nil
	}
	return claimed
}

// mergedAfter reports whether a member, or the wording that it repeats, came by a merge that the ticket did not show at a time.
// A merge buys no retest, even if its comment leaves the claim standing.
func mergedAfter(p *planner, m *member, at time.Time) bool {
	first := p.Ticket.Member(m.onTicket.Wording)
	wordingCameLater := first != nil && first.Merged && (first.Shown.IsZero() || first.Shown.After(at))
	return !m.shownAt(at) && (m.onTicket.Merged || wordingCameLater)
}

// withoutLatecomers leaves out the claimed members that are still OPEN, while the purchase of the
// others' retest is unanswered. If it has made a session, that does not test them.
func withoutLatecomers(p *planner, claimed []*member) []*member {
	waiting := slices.DeleteFunc(slices.Clone(claimed), func(m *member) bool { return !inRetest(m) })
	leads := chooseLeads(p, waiting)
	for id, f := range p.Findings {
		if f == nil || f.Buying == nil || len(waiting) == 0 {
			continue
		}
		// The purchase may name a finding that has been split off since.
		if on := p.Ticket.Member(id); on == nil || leads[on.Wording] != nil && leads[on.Wording].ID == id {
			return waiting
		}
	}
	return claimed
}

// testsClaim reports whether a retest has a finding that it tests for a claim.
func testsClaim(r *record.Retest, claim string) bool {
	return slices.ContainsFunc(r.Refs, func(ref marker.RetestRef) bool { return ref.Claim == claim })
}

// hasBought reports whether a session tests a finding for a claim, even one that has left the ticket.
func hasBought(p *planner, claim string) bool {
	for _, s := range p.Sessions {
		if s != nil && s.Retest != nil && testsClaim(s.Retest, claim) {
			return true
		}
	}
	return false
}

// sessionFor returns the members' retest session that was created for a claim, or nil.
func sessionFor(p *planner, claim string) *record.Session {
	for _, s := range p.retests {
		if testsClaim(s.Retest, claim) {
			return s
		}
	}
	return nil
}
