package sync

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// refusedFor is how long a session or a start that the platform refused is left alone.
const refusedFor = time.Hour

// retest buys the sessions that claims have earned, takes withdrawn findings
// out of those that wait, and starts those that may be started.
func (c *cycle) retest() {
	if c.platform.closed() {
		return
	}
	c.buyDue()
	c.trimWaiting()
	var starting []uint64
	for _, order := range c.orders() {
		if plan.Starts(order.Order, time.Now()) && !slices.Contains(starting, order.Session.Seq) {
			starting = append(starting, order.Session.Seq)
			c.start(order)
		}
	}
}

// order is a planned order with what the engine needs to act on it.
type order struct {
	*plan.Order
	lane *lane
	lead *record.Finding
	// held says that an earlier attempt to buy for it is unanswered or backing off.
	held bool
}

func (c *cycle) orders() (orders []order) {
	c.replanEach(c.list(func(tx *ledger.Tx) []uint64 { return ledger.TicketsOrdering.List(tx, "", ledger.NoLimit) }), func(p planned) {
		if p.Order != nil {
			lead := p.Findings[p.Order.Finding]
			orders = append(orders, order{Order: p.Order, lane: p.lane, lead: lead, held: lead.Buying != nil || c.holds(p.Ticket.Order.Retry)})
		}
	})
	return orders
}

// spending counts the marked sessions of the last day, and those that may exist.
func (s *setup) spending(tx *ledger.Tx) plan.Spending {
	spent := plan.Spending{}
	for _, session := range ledger.Sessions.All(tx, ledger.SessionsMarked.Since(tx, s.client.Now().Add(-day))) {
		spent[session.Retest.Budget]++
	}
	unanswered := map[string]bool{}
	for _, f := range ledger.Findings.All(tx, ledger.FindingsBuying.List(tx, "", ledger.NoLimit)) {
		if _, budget, _ := strings.Cut(f.Buying.Cause, "/"); !unanswered[f.Buying.Cause] {
			unanswered[f.Buying.Cause] = true
			spent[budget]++
		}
	}
	return spent
}

func (c *cycle) batches() (batches []plan.Batch, byTicket map[uint64]order) {
	all := c.orders()
	byTicket = map[uint64]order{}
	var free []*plan.Order
	for _, o := range all {
		if !slices.ContainsFunc(all, func(other order) bool { return other.held && other.Item == o.Item }) {
			free, byTicket[o.Ticket] = append(free, o.Order), o
		}
	}
	c.view(func(tx *ledger.Tx) {
		batches = plan.Batches(free, c.spending(tx), c.Defaults.Retest.MaxPerDay, time.Now())
	})
	return batches, byTicket
}

// buyDue spends money only on tickets and findings that it has just read.
func (c *cycle) buyDue() {
	batches, byTicket := c.batches()
	confirmed := map[uint64]bool{}
	for _, batch := range batches {
		for _, o := range batch.Orders {
			if batch.Wait == "" && c.confirm(byTicket[o.Ticket]) {
				confirmed[o.Ticket] = true
			}
		}
	}
	if len(confirmed) > 0 {
		batches, _ = c.batches()
	}
	for _, batch := range batches {
		if batch.Wait != "" {
			c.hold(batch, batch.Wait, nil)
			continue
		}
		if batch.Orders = slices.DeleteFunc(batch.Orders, func(o *plan.Order) bool { return !confirmed[o.Ticket] }); len(batch.Orders) > 0 && !c.platform.closed() {
			c.buy(batch)
		}
	}
}

func (c *cycle) confirm(o order) bool {
	fresh := c.assuming || time.Since(o.lane.readAt[o.Ticket]) <= recently || o.lane.read([]uint64{o.Ticket})
	return fresh && c.readFindings([]uint64{o.lead.Seq}, true)
}

// hold stores why a batch has no session, so that its tickets can say so.
func (c *cycle) hold(batch plan.Batch, wait plan.Reason, retry func(*record.Retry) *record.Retry) {
	c.update(func(tx *ledger.Tx) {
		for _, o := range batch.Orders {
			ledger.Tickets.Change(tx, o.Ticket, func(t *record.Ticket) {
				if wait != "" && t.Order.Wait != string(wait) {
					t.Order.Wait, t.Due = string(wait), record.AtOnce
					tx.Audit(record.Audit{Event: "retest_waits", Reason: string(wait), Finding: o.Finding, Ticket: t.Key})
				}
				if retry != nil {
					t.Order.Retry = retry(t.Order.Retry)
				}
			})
		}
	})
}

func (c *cycle) buy(batch plan.Batch) {
	first, mark := batch.Orders[0], batch.Marker()
	origin, err := c.client.Session(c.ctx, first.Origin.ID)
	var got model.Session
	if err == nil {
		wanted := platform.NewSession{
			Address: origin.Address, ProjectID: origin.ProjectID, Type: "retest",
			Scope: plan.Scope(origin.Scope, mark), TimeLimit: first.Policy.TimeLimit,
		}
		if origin.Address != first.Origin.Address {
			c.update(func(tx *ledger.Tx) { c.absorbSession(tx, origin) }) // the guards judged another address
			return
		}
		err = c.platform.attempt(write{
			cause: first.Claim + "/" + mark.Budget,
			hold: func(tx *ledger.Tx, intent *record.Intent) {
				for _, o := range mark.Orders {
					f := tx.Finding(o.Finding)
					f.Buying = intent
					ledger.Findings.Put(tx, f)
				}
			},
			send: func(ctx context.Context) (err error) {
				got, err = c.platform.writer.CreateSession(ctx, wanted)
				return err
			},
			done: func(tx *ledger.Tx) {
				got.Address, got.ProjectID, got.Scope, got.Type = wanted.Address, wanted.ProjectID, wanted.Scope, wanted.Type
				ledger.Sessions.Change(tx, c.absorbSession(tx, got).Seq, func(s *record.Session) { s.Retest.Run = mark.Run && s.Waiting() })
				for _, o := range batch.Orders {
					tx.Audit(record.Audit{Event: string(plan.CreateSession), Reason: string(plan.Claim), Finding: o.Finding, Ticket: ledger.Tickets.At(tx, o.Ticket).Key, Session: got.ID})
				}
			},
		})
	}
	if err == nil {
		c.did(report.Action{Kind: string(plan.CreateSession), Reason: string(plan.Claim), Tracker: report.Platform, Finding: first.Finding, Session: got.ID})
	} else if wait, retry := c.refusedRetest("retest of session "+first.Origin.ID, err); retry != nil {
		c.hold(batch, wait, retry)
	}
}

// refusedRetest takes in a failure to create or start a session. It returns what
// the ticket is to be told, if anything, and how to back off, if at all.
func (c *cycle) refusedRetest(subject string, err error) (plan.Reason, func(*record.Retry) *record.Retry) {
	var wait plan.Reason
	switch {
	case errors.Is(err, platform.ErrNoBalance):
		wait = plan.WaitBalance
	case errors.Is(err, platform.ErrNoControl):
		wait = plan.WaitControl
	default:
		trouble, own := c.platform.failed(subject, err)
		if !own {
			return "", nil
		}
		if wait = plan.WaitRefused; refusal(err) == nil {
			return "", func(r *record.Retry) *record.Retry { return r.Again(trouble, now()) }
		}
	}
	return wait, func(r *record.Retry) *record.Retry {
		r = r.Again(record.Trouble{Reason: string(wait)}, now())
		r.At = now().Add(refusedFor)
		return r
	}
}

// standing returns a waiting session's orders that still hold, and whether that is all of them.
func standing(tx *ledger.Tx, s *record.Session) ([]marker.Order, bool) {
	findings := map[string]*record.Finding{}
	for _, o := range s.Retest.Orders {
		findings[o.Finding] = tx.Finding(o.Finding)
	}
	orders := plan.Standing(s, findings)
	return orders, len(orders) == len(s.Retest.Orders)
}

func (c *cycle) trimWaiting() {
	for _, seq := range c.list(func(tx *ledger.Tx) []uint64 { return ledger.SessionsLive.List(tx, "", ledger.NoLimit) }) {
		var s *record.Session
		var orders []marker.Order
		whole := true
		c.view(func(tx *ledger.Tx) {
			if s = ledger.Sessions.At(tx, seq); s.Waiting() && s.Retest.Starting == nil && !c.holds(s.Retry) {
				orders, whole = standing(tx, s)
			}
		})
		if !whole && !c.platform.closed() {
			c.trim(s, orders)
		}
	}
}

// trim rewrites our part of a waiting session's scope. Repeating that does no harm.
func (c *cycle) trim(s *record.Session, orders []marker.Order) {
	got, err := c.client.Session(c.ctx, s.ID)
	if c.dry {
		got, err = model.Session{ID: s.ID, ProjectID: s.Project, Address: s.Address, Status: s.Status, Updated: s.Updated}, nil
	}
	_, mark, _ := marker.Cut(got.Scope, marker.Retest)
	if err == nil && (got.Status != model.Halted || !c.dry && !slices.Equal(mark.Orders, s.Retest.Orders)) {
		c.update(func(tx *ledger.Tx) { c.absorbSession(tx, got) })
		if mark.Kind != "" {
			return
		}
	}
	mark = marker.Marker{Kind: marker.Retest, Orders: orders, Budget: s.Retest.Budget, Run: mark.Run}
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
				tx.Audit(record.Audit{Event: string(plan.TrimSession), Reason: string(plan.ClaimWithdrawn), Session: s.ID})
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
	if !whole || len(p.Moves) > 0 || !plan.Starts(p.Order, time.Now()) {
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
			tx.Audit(record.Audit{Event: string(plan.StartSession), Reason: string(plan.Claim), Finding: o.Finding, Ticket: p.Ticket.Key, Session: s.ID})
		},
	})
	if err == nil {
		c.did(report.Action{Kind: string(plan.StartSession), Reason: string(plan.Claim), Tracker: report.Platform, Finding: o.Finding, Session: s.ID})
	} else if wait, retry := c.refusedRetest("session "+s.ID, err); wait != "" {
		c.update(func(tx *ledger.Tx) {
			change(tx, func(r *record.Retest) { r.Blocked, r.Asked = retry(r.Blocked), p.Order.Ask })
			tx.Audit(record.Audit{Event: "retest_waits", Reason: string(wait), Finding: o.Finding, Ticket: p.Ticket.Key, Session: s.ID})
		})
	}
}
