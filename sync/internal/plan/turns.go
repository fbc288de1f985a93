package plan

// This file has the retests of one host take turns, so that it is attacked by one of ours at a time.

import (
	"cmp"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// takeTurn says which retest an order's session must wait for, if any, and whether an approver has asked for its start.
func takeTurn(p *planner, order *RetestOrder) {
	for _, s := range p.Running[config.ASCIIHost(order.Session.Address)] {
		if s.ID != order.Session.ID && p.Now.Before(turnEnds(s, order.Policy)) {
			order.Behind = s.ID
		}
	}
	// A /retest that had to wait has had its reply, and still holds. A later one takes its place.
	for _, e := range slices.Backward(p.log) {
		if asksRetest(p, e) {
			if p.commented[turnAskedCause(e.Key)] && order.Session.Retest.Asked != e.Key && e.At.After(order.Session.Created) {
				order.Ask = e.Key
			}
			return
		}
	}
}

// turnEnds returns when a retest stops holding up others, even if it is not seen to end.
// That is when it is listed as overdue, or as queued for too long.
func turnEnds(s *record.Session, policy config.Retest) time.Time {
	r := s.Retest
	began := record.Latest(r.Started, r.Dequeued)
	if r.Starting != nil {
		began = record.Latest(began, r.Starting.Sent)
	}
	if s.Status == model.Queued {
		return began.Add(longQueue)
	}
	return began.Add(cmp.Or(r.TimeLimit, policy.TimeLimit) + overdueGrace)
}
