package sync

import (
	"context"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// standing returns a waiting session's orders that still hold, and whether that is all of them.
func standing(tx *ledger.Tx, s *record.Session) ([]marker.RetestRef, bool) {
	findings := map[string]*record.Finding{}
	for _, o := range s.Retest.Refs {
		findings[o.Finding] = tx.Finding(o.Finding)
	}
	orders := plan.StillWanted(s, findings)
	return orders, len(orders) == len(s.Retest.Refs)
}

func (c *cycle) trimWaiting() {
	for _, seq := range c.list(func(tx *ledger.Tx) []uint64 { return ledger.SessionsLive.List(tx, "", ledger.NoLimit) }) {
		var s *record.Session
		var orders []marker.RetestRef
		whole := true
		c.view(func(tx *ledger.Tx) {
			if s = ledger.Sessions.At(tx, seq); s.AwaitsStart() && s.Retest.Starting == nil && !c.holds(s.Retry) {
				orders, whole = standing(tx, s)
			}
		})
		if !whole && !c.platform.closed() {
			c.trim(s, orders)
		}
	}
}

// trim rewrites our part of a waiting session's scope. Repeating that does no harm.
func (c *cycle) trim(s *record.Session, orders []marker.RetestRef) {
	got, err := c.client.Session(c.ctx, s.ID)
	if c.dry {
		got, err = model.Session{ID: s.ID, ProjectID: s.Project, Address: s.Address, Status: s.Status, Updated: s.Updated}, nil
	}
	_, mark, _ := marker.Cut(got.Scope, marker.Retest)
	if err == nil && (got.Status != model.Halted || !c.dry && !slices.Equal(mark.Refs, s.Retest.Refs)) {
		c.update(func(tx *ledger.Tx) { c.absorbSession(tx, got) })
		if mark.Kind != "" {
			return
		}
	}
	mark = marker.Marker{Kind: marker.Retest, Refs: orders, Budget: s.Retest.Budget, Run: mark.Run}
	if err == nil {
		untouched := got.Updated.Equal(s.Updated)
		got.Scope = plan.Scope(got.Scope, mark)
		err = c.platform.attempt(write{
			hold: func(tx *ledger.Tx, _ *record.Intent) {
				ledger.Sessions.Change(tx, s.Seq, func(s *record.Session) { s.Changed, s.Due = true, now() })
			},
			send: func(ctx context.Context) error {
				after, err := c.platform.writer.SetScope(ctx, s.ID, got.Scope)
				got.Updated = record.Latest(got.Updated, after.Updated)
				return err
			},
			done: func(tx *ledger.Tx) {
				if untouched { // our own change does not count as someone's touch
					ledger.Sessions.Change(tx, s.Seq, func(s *record.Session) { s.Updated = got.Updated })
				}
				c.absorbSession(tx, got)
				tx.Audit(record.Audit{Event: record.EventTrimSession, Reason: string(plan.ClaimWithdrawn), Session: s.ID})
			},
		})
	}
	if err == nil {
		c.did(report.Action{Kind: string(plan.TrimSession), Reason: string(plan.ClaimWithdrawn), Tracker: report.Platform, Session: s.ID})
	} else if trouble, own := c.platform.failed("session "+s.ID, err); own {
		c.update(func(tx *ledger.Tx) {
			ledger.Sessions.Change(tx, s.Seq, func(s *record.Session) {
				s.Retry = s.Retry.Again(trouble, now())
				if refusal(err) != nil {
					s.Retry.At = now().Add(day)
				}
				s.Changed, s.Due = false, s.Retry.At
			})
		})
	}
}

// start starts a waiting session, once the platform and the ticket have confirmed that it still should be.
func (c *cycle) start(o order) {
	seq := o.Session.Seq
	if c.platform.closed() || !c.assuming && (!c.confirm(o) || !c.readSessions([]uint64{seq})) {
		return
	}
	var p planned
	whole := false
	c.update(func(tx *ledger.Tx) {
		if p = c.replan(tx, o.Ticket); p.Order != nil && p.Order.Session != nil && p.Order.Session.Seq == seq {
			_, whole = standing(tx, p.Order.Session)
		}
	})
	if !whole || len(p.Transitions) > 0 || !plan.Starts(p.Order, time.Now()) {
		return
	}
	s := p.Order.Session
	change := func(tx *ledger.Tx, change func(*record.Retest)) {
		ledger.Sessions.Change(tx, seq, func(s *record.Session) {
			change(s.Retest)
			s.Changed = true
			tx.WakeRetested(s)
		})
	}
	var got model.Session
	err := c.platform.attempt(write{
		cause: s.ID,
		hold:  func(tx *ledger.Tx, intent *record.Intent) { change(tx, func(r *record.Retest) { r.Starting = intent }) },
		send: func(ctx context.Context) (err error) {
			got, err = c.platform.writer.Start(ctx, s.ID)
			return err
		},
		done: func(tx *ledger.Tx) {
			change(tx, func(r *record.Retest) { r.Started, r.Blocked, r.Run = c.client.Now(), nil, false })
			c.absorbSession(tx, model.Session{ID: s.ID, ProjectID: s.Project, Address: s.Address, Status: got.Status, Updated: record.Latest(got.Updated, s.Updated)})
			tx.Audit(record.Audit{Event: record.EventStartSession, Reason: string(plan.Claim), Finding: o.Finding, Ticket: p.Ticket.Key, Session: s.ID})
		},
	})
	if err == nil {
		c.did(report.Action{Kind: string(plan.StartSession), Reason: string(plan.Claim), Tracker: report.Platform, Finding: o.Finding, Session: s.ID})
	} else if wait, retry := c.refusedRetest("session "+s.ID, err); wait != "" {
		c.update(func(tx *ledger.Tx) {
			change(tx, func(r *record.Retest) { r.Blocked, r.Asked = retry(r.Blocked), p.Order.Ask })
			tx.Audit(record.Audit{Event: record.EventRetestWaits, Reason: string(wait), Finding: o.Finding, Ticket: p.Ticket.Key, Session: s.ID})
		})
	}
}
