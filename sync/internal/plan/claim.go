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

// RetestOrder is a claim that wants a retest.
type RetestOrder struct {
	marker.RetestRef
	Ticket uint64
	// Origin is the session whose address and scope the retest takes.
	Origin  *record.Session
	Claimed time.Time
	// Due is when the delay ends.
	Due time.Time
	// Ready says that the delay is over and the finding is IN_RETEST.
	Ready bool
	// Urgent is set on an approver's /retest, which waits for no other claim.
	Urgent bool
	// Session is the halted session that has the order already, or nil.
	Session *record.Session
	// Ask is the key of an approver's /retest that asks for Session to be started.
	Ask    string
	Policy config.Retest
	// Budget is the key of the route, if it has a budget of its own.
	Budget string
}

// claim takes a claim that the finding is fixed as far as it can go now.
func (p *planner) claim(e entry) {
	if !p.standing(e) {
		p.withdraw(e)
		return
	}
	covered := p.covered(e)
	if len(covered) == 0 || p.refused(e.Key, model.InRetest) {
		return
	}
	policy := p.Route.Retest
	if policy.Mode == config.RetestOff {
		p.out.IgnoredClaims = append(p.out.IgnoredClaims, e.Key)
		return
	}
	lead := p.lead(covered)
	order := &RetestOrder{
		RetestRef: marker.RetestRef{Finding: lead.ID, Claim: e.Key, Item: lead.current().Key},
		Ticket:    p.Ticket.Seq, Origin: p.Sessions[lead.Session], Policy: policy,
		Claimed: record.Earliest(e.At, e.Seen), Urgent: e.Kind == trackers.Commented,
	}
	order.Due = order.Claimed.Add(policy.Delay)
	if policy.OwnBudget {
		order.Budget = marker.Key("budget", p.Route.Name)
	}
	_, accepted := p.named[e.Key]
	switch {
	case p.round.live():
		if p.round.session.AwaitsStart() {
			order.RetestRef, order.Session, order.Ready = p.round.order, p.round.session, true
			p.place(order)
		}
		return
	case p.bought(e.Key) != nil || order.Origin == nil:
		return
	case !accepted && !p.approves(e) && p.rounds() >= maxRounds && p.out.Order == nil:
		p.overLimit(e)
		return
	case !accepted && !order.Urgent && p.Now.Before(order.Due):
		p.wake(order.Due)
		p.place(order)
		return
	}
	move := p.answering(e, Claim, marker.Claimed, model.InRetest, ruleFor(VerbRetest).summary)
	move.Marker.Lead = lead.ID
	for _, m := range append([]*member{lead}, slices.DeleteFunc(covered, func(m *member) bool { return m == lead })...) {
		if m.Status == model.Open {
			p.move(move, m)
		}
	}
	order.Ready = !p.moving()
	p.place(order)
}

// place keeps the order that has come furthest; of equals, the first.
func (p *planner) place(order *RetestOrder) {
	switch held := p.out.Order; {
	case held == nil || !held.Ready && (order.Ready || p.moving()):
		p.out.Order = order
	case order.Urgent:
		held.Urgent = true
	}
}

// takesBack reports whether a later entry undoes a claim.
func takesBack(later, claim entry) bool {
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

func (p *planner) standing(claim entry) bool {
	return !slices.ContainsFunc(p.log[claim.index+1:], func(later entry) bool { return takesBack(later, claim) })
}

// withdrawal returns the entry after which neither the claim nor a later one stood, or nil.
func (p *planner) withdrawal(claim entry) *entry {
	claims := []entry{claim}
	for _, e := range p.log[claim.index+1:] {
		if claims = slices.DeleteFunc(claims, func(c entry) bool { return takesBack(e, c) }); len(claims) == 0 {
			return &e
		}
		if e.byPerson() && (e.claimsFix() || e.Kind == trackers.Labeled || p.asksRetest(e)) {
			claims = append(claims, e)
		}
	}
	return nil
}

// withdraw puts back the findings of a claim that was taken back before its retest started.
func (p *planner) withdraw(claim entry) {
	w := p.withdrawal(claim)
	if w == nil || w.Own || p.round != nil && !p.round.session.AwaitsStart() {
		return
	}
	if (w.Kind == trackers.MarkedAccepted || w.Kind == trackers.MarkedFalse) && p.approves(*w) {
		return // the decision itself moves the findings
	}
	ordered := p.round != nil && p.round.order.Claim == claim.Key
	if p.round != nil && !ordered && (p.bought(claim.Key) != nil || p.round.session.Created.After(w.At)) {
		return // the waiting session is a later claim's
	}
	targets := p.present(func(m *member) bool {
		return m.Status == model.InRetest && w.At.After(m.changedAt()) && (ordered || m.current().mark.Cause() == claim.Key)
	})
	if len(targets) > 0 && !p.refused(w.Key, model.Open) {
		p.move(p.answering(*w, ClaimWithdrawn, marker.Withdrawn, model.Open, "Retest request taken back"), targets...)
	}
}

// covered returns the findings that a claim speaks for. It returns none for a
// claim that has had its answer, or that something newer has overtaken.
func (p *planner) covered(e entry) []*member {
	if p.round != nil && !p.round.live() && !e.At.After(p.round.ended) {
		return nil
	}
	first, accepted := p.named[e.Key]
	var covered []*member
	known := false
	for _, m := range p.present(unsettled) {
		// Another claim's move to IN_RETEST overtakes nothing: it asks for the same.
		last := lastMove(slices.DeleteFunc(slices.Clone(m.news), func(c change) bool { return c.mark.Why == marker.Claimed }))
		switch {
		case last != nil && !e.At.After(last.when) && last.Status == model.Open:
			return nil
		case last != nil && !e.At.After(last.when):
		case accepted && m.Status == model.Open && m.on.How == marker.Join && m.on.Since.After(first.At):
		default:
			covered = append(covered, m)
			known = known || m.shownAt(e.At)
		}
	}
	if !known {
		return nil
	}
	return covered
}

// lead returns the finding that is retested for all: the newest that is not a retest's copy.
func (p *planner) lead(covered []*member) *member {
	for _, m := range covered {
		if c := m.current(); m.Status == model.InRetest && c.mark.Lead == m.ID && p.round == nil {
			return m
		}
	}
	if lead := p.newest(slices.DeleteFunc(slices.Clone(covered), func(m *member) bool { return m.CopyOf != "" })); lead != nil {
		return lead
	}
	return p.newest(covered)
}

// bought returns the session that a claim has bought, or nil.
func (p *planner) bought(claim string) *record.Session {
	for _, m := range p.members {
		for _, id := range m.Retests {
			s := p.Sessions[id]
			if s != nil && slices.ContainsFunc(s.Retest.Refs, func(o marker.RetestRef) bool { return o.Claim == claim }) {
				return s
			}
		}
	}
	return nil
}
