package sync

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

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
		if plan.Starts(order.RetestOrder, time.Now()) && !slices.Contains(starting, order.Session.Seq) {
			starting = append(starting, order.Session.Seq)
			c.start(order)
		}
	}
}

// order is a planned order with what the engine needs to act on it.
type order struct {
	*plan.RetestOrder
	lane *lane
	lead *record.Finding
	// held says that an earlier attempt to buy for it is unanswered or backing off.
	held bool
}

func (c *cycle) orders() (orders []order) {
	c.replanEach(c.list(func(tx *ledger.Tx) []uint64 { return ledger.TicketsPendingRetest.List(tx, "", ledger.NoLimit) }), func(p planned) {
		if p.Order != nil {
			lead := p.Findings[p.Order.Finding]
			orders = append(orders, order{RetestOrder: p.Order, lane: p.lane, lead: lead, held: lead.Buying != nil || c.holds(p.Ticket.PendingRetest.Retry)})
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
	var free []*plan.RetestOrder
	for _, o := range all {
		if !slices.ContainsFunc(all, func(other order) bool { return other.held && other.Item == o.Item }) {
			free, byTicket[o.Ticket] = append(free, o.RetestOrder), o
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
		if batch.Orders = slices.DeleteFunc(batch.Orders, func(o *plan.RetestOrder) bool { return !confirmed[o.Ticket] }); len(batch.Orders) > 0 && !c.platform.closed() {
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
				if wait != "" && t.PendingRetest.Wait != string(wait) {
					t.PendingRetest.Wait = string(wait)
					t.MarkDue()
					tx.Audit(record.Audit{Event: record.EventRetestWaits, Reason: string(wait), Finding: o.Finding, Ticket: t.Key})
				}
				if retry != nil {
					t.PendingRetest.Retry = retry(t.PendingRetest.Retry)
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
				for _, o := range mark.Refs {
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
				ledger.Sessions.Change(tx, c.absorbSession(tx, got).Seq, func(s *record.Session) { s.Retest.Run = mark.Run && s.AwaitsStart() })
				for _, o := range batch.Orders {
					tx.Audit(record.Audit{Event: record.EventCreateSession, Reason: string(plan.Claim), Finding: o.Finding, Ticket: ledger.Tickets.At(tx, o.Ticket).Key, Session: got.ID})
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
