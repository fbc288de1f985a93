package apply

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// Retests buys the sessions that claims have earned, takes withdrawn claims
// out of the sessions that wait, and starts those that may be started.
func Retests(c *cycle.Cycle) {
	if c.Platform.Stopped() {
		return
	}
	recallPurchases(c)
	for partly := true; partly; {
		partly = buyDue(c)
	}
	trimWaiting(c)
	startDue(c)
}

// retestJob is a planned retest with what is needed to act on it.
type retestJob struct {
	*plan.RetestOrder
	run   *cycle.TrackerRun
	leads []*record.Finding
	// held says that an earlier attempt to buy it is unanswered or backing off.
	held bool
}

func retestJobs(c *cycle.Cycle) (jobs []retestJob) {
	replanEach(c, c.List(ledger.TicketsPendingRetest, ""), func(p planned) {
		if p.Order != nil {
			job := retestJob{RetestOrder: p.Order, run: p.run, held: c.BackingOff(p.Ticket.PendingRetest.Retry)}
			for _, ref := range p.Order.Refs() {
				if f := p.Findings[ref.Finding]; f != nil { // A waiting session may name one that the ticket knows nothing of.
					job.leads = append(job.leads, f)
				}
			}
			for _, f := range p.Findings { // The purchase may name a finding that has been split off since.
				job.held = job.held || f.Buying != nil && (slices.Contains(job.leads, f) || p.Ticket.Member(f.ID) == nil)
			}
			jobs = append(jobs, job)
		}
	})
	return jobs
}

// reread reads the job's ticket and findings again, and reports whether that worked.
func (job retestJob) reread() bool {
	fresh := job.run.IsFresh(job.Ticket, freshForPlatform) || observe.ReadTickets(job.run, job.Ticket)
	return fresh && !slices.ContainsFunc(job.leads, func(f *record.Finding) bool { return !observe.ReadFinding(job.run.Cycle, f.Seq) })
}

// batches plans the sessions to buy. A claim that is held on one ticket is held on all.
func batches(c *cycle.Cycle) (all []plan.Batch, byTicket map[uint64]retestJob) {
	jobs := retestJobs(c)
	held := map[string]bool{}
	for _, job := range jobs {
		held[job.Item] = held[job.Item] || job.held
	}
	byTicket = map[uint64]retestJob{}
	var orders []*plan.RetestOrder
	for _, job := range jobs {
		if !held[job.Item] {
			orders, byTicket[job.Ticket] = append(orders, job.RetestOrder), job
		}
	}
	c.View(func(tx *ledger.Tx) {
		all = plan.Batches(orders, c.Spending(tx), c.Config.Defaults.Retest.MaxPerDay, time.Now())
	})
	return all, byTicket
}

// buyDue spends money only on tickets, findings and original sessions that it has just read. It reports whether
// it bought only part of a batch, in which case the rest is to be planned again, with what is left of the budget.
func buyDue(c *cycle.Cycle) (partly bool) {
	all, byTicket := batches(c)
	reread := map[uint64]bool{}
	var due []*plan.RetestOrder
	for _, batch := range all {
		for _, order := range batch.Orders {
			if batch.Wait == "" && byTicket[order.Ticket].reread() {
				reread[order.Ticket], due = true, append(due, order)
			}
		}
	}
	origins := readOrigins(c, due)
	if len(reread) > 0 {
		all, byTicket = batches(c)
	}
	stalled := stalledTickets(c, all, byTicket, reread)
	for _, batch := range all {
		if batch.Wait != "" {
			storeWait(c, batch, batch.Wait, nil)
			continue
		}
		batch.Orders = slices.DeleteFunc(batch.Orders, func(order *plan.RetestOrder) bool { return !reread[order.Ticket] })
		batch.Orders = withoutDeferred(c, batch.Orders, stalled)
		batch = batch.OfOneScope(origins)
		if len(batch.Orders) > 0 && !c.Platform.Stopped() && buy(c, batch, origins[batch.Orders[0].Origin.ID]) {
			return true
		}
	}
	return false
}

// stalledTickets returns the tickets whose pending retest cannot be bought now: the planner gave no order for it,
// an earlier purchase is unanswered or backing off, or it is due but the ticket or its findings could not be read again.
func stalledTickets(c *cycle.Cycle, all []plan.Batch, byTicket map[uint64]retestJob, reread map[uint64]bool) (stalled []*record.Ticket) {
	seqs := slices.DeleteFunc(c.List(ledger.TicketsPendingRetest, ""), func(seq uint64) bool { return byTicket[seq].RetestOrder != nil })
	for _, batch := range all {
		for _, order := range batch.Orders {
			if batch.Wait == "" && !reread[order.Ticket] {
				seqs = append(seqs, order.Ticket)
			}
		}
	}
	c.View(func(tx *ledger.Tx) { stalled = ledger.Tickets.All(tx, seqs) })
	return stalled
}

// withoutDeferred leaves out the orders that wait for a stalled claim.
func withoutDeferred(c *cycle.Cycle, orders []*plan.RetestOrder, stalled []*record.Ticket) (kept []*plan.RetestOrder) {
	c.Update(func(tx *ledger.Tx) {
		for _, order := range orders {
			ledger.Tickets.Change(tx, order.Ticket, func(t *record.Ticket) {
				if !plan.DeferPurchase(t, stalled, cycle.Now()) {
					kept = append(kept, order)
				}
			})
		}
	})
	return kept
}

// readOrigins reads and stores the orders' original sessions, since a scope is not kept and may have been
// edited. It returns them by id. One that cannot be read holds up only its own orders.
func readOrigins(c *cycle.Cycle, orders []*plan.RetestOrder) map[string]model.Session {
	byOrigin := map[string][]*plan.RetestOrder{}
	for _, order := range orders {
		byOrigin[order.Origin.ID] = append(byOrigin[order.Origin.ID], order)
	}
	origins := map[string]model.Session{}
	for _, id := range slices.Sorted(maps.Keys(byOrigin)) {
		if c.Platform.Stopped() {
			break
		}
		got, err := c.Client.Session(c.Ctx, id)
		if err != nil {
			purchaseFailed(c, plan.Batch{Orders: byOrigin[id]}, id, err)
		} else if c.Update(func(tx *ledger.Tx) { observe.StoreOrigin(c, tx, got) }) {
			origins[id] = got
		}
	}
	return origins
}

// storeWait stores why a batch has no session, so that its tickets can say so. Either of wait and retry may be empty.
func storeWait(c *cycle.Cycle, batch plan.Batch, wait plan.Reason, retry nextRetry) {
	c.Update(func(tx *ledger.Tx) {
		for _, order := range batch.Orders {
			ledger.Tickets.Change(tx, order.Ticket, func(t *record.Ticket) {
				if wait != "" && t.PendingRetest.Wait != string(wait) {
					t.PendingRetest.Wait = string(wait)
					t.MarkDue()
					tx.Audit(record.Audit{Event: record.EventRetestWaits, Reason: string(wait), Finding: order.Finding, Ticket: t.Key})
				}
				if retry != nil {
					t.PendingRetest.Retry = retry(t.PendingRetest.Retry)
				}
			})
		}
	})
}

// buy creates a batch's session, with the address and scope that the original session has now. If the
// platform finds the scope too long, it leaves findings out until it fits, and reports that it did.
func buy(c *cycle.Cycle, batch plan.Batch, origin model.Session) (partly bool) {
	partly, err := createLargest(c, batch, origin)
	if err != nil {
		purchaseFailed(c, batch, origin.ID, err)
	}
	return partly && err == nil
}

func purchaseFailed(c *cycle.Cycle, batch plan.Batch, origin string, err error) {
	if wait, retry := retestFailed(c, "retest of session "+origin, err); retry != nil {
		storeWait(c, batch, wait, retry)
	}
}

// createSession returns the session as the platform gave it back.
func createSession(c *cycle.Cycle, batch plan.Batch, origin model.Session) (got model.Session, err error) {
	first, mark := batch.Orders[0], batch.Marker()
	wanted := platform.NewSession{
		Address: origin.Address, ProjectID: origin.ProjectID, Type: "retest",
		Scope: plan.Scope(origin.Scope, mark), TimeLimit: first.Policy.TimeLimit,
	}
	buying := memoEntry{Refs: mark.Refs, Intent: record.Intent{Cause: plan.PurchaseCause(first.Claim, mark.Budget), Sent: cycle.Now()}}
	err = c.Platform.Attempt(cycle.Write{
		Cause: buying.Cause,
		StoreIntent: func(tx *ledger.Tx, intent *record.Intent) {
			for _, ref := range mark.Refs {
				f := tx.Finding(ref.Finding)
				f.Buying, f.Ordered = intent, buying.Sent
				ledger.Findings.Put(tx, f)
			}
		},
		Send: func(ctx context.Context) (err error) {
			addToMemo(c, buying)
			got, err = c.Effects.CreateSession(ctx, wanted)
			return err
		},
		StoreResult: func(tx *ledger.Tx) {
			asSent := got
			asSent.Address, asSent.ProjectID, asSent.Scope, asSent.Type = wanted.Address, wanted.ProjectID, wanted.Scope, wanted.Type
			s := observe.StoreSession(c, tx, asSent)
			s.Retest.Run, s.Retest.Written, s.Retest.Settings = mark.Run && s.AwaitsStart(), got.Updated, plan.SettingsKey(got)
			if wasCut(got, batch) {
				s.Retest.Run, s.Retest.Cut = false, plan.ScopeWasCut(cycle.Now())
			}
			ledger.Sessions.Put(tx, s)
			for _, order := range batch.Orders {
				ticket := ledger.Tickets.At(tx, order.Ticket).Key
				tx.Audit(record.Audit{Event: record.EventCreateSession, Reason: string(plan.Claim), Finding: order.Finding, Ticket: ticket, Session: got.ID})
			}
		},
	})
	if err == nil {
		c.Did(report.Action{Kind: string(plan.CreateSession), Reason: string(plan.Claim), Tracker: report.Platform, Finding: first.Finding, Session: got.ID})
	}
	return got, err
}

// nextRetry turns a back-off into the one that follows a further failure.
type nextRetry func(*record.Retry) *record.Retry

// retestFailed notes a failure to create or start a session. It returns what
// the ticket is to be told, if anything, and how to back off, if at all.
func retestFailed(c *cycle.Cycle, subject string, err error) (wait plan.Reason, retry nextRetry) {
	switch {
	case errors.Is(err, platform.ErrNoBalance):
		wait = plan.WaitBalance
	case errors.Is(err, platform.ErrNoControl):
		wait = plan.WaitControl
	default:
		trouble := c.Platform.Failed(subject, err)
		if trouble == nil {
			return "", nil
		}
		if !setup.Refused(err) {
			return "", func(r *record.Retry) *record.Retry { return r.Again(*trouble, cycle.Now()) }
		}
		wait = plan.WaitRefused
	}
	return wait, func(r *record.Retry) *record.Retry {
		trouble := setup.TroubleOf(err)
		trouble.Reason = string(wait)
		r = r.Again(trouble, cycle.Now())
		r.At = cycle.Now().Add(refusedFor)
		return r
	}
}
