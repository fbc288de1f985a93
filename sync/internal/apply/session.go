package apply

import (
	"context"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// This file changes the retest sessions that have been bought, and wait to be started.

// trimWaiting takes the findings whose claims were withdrawn out of the sessions that wait.
func trimWaiting(c *cycle.Cycle) {
	for _, seq := range c.List(ledger.SessionsLive, "") {
		var s *record.Session
		var refs []marker.RetestRef
		all := true
		c.View(func(tx *ledger.Tx) {
			if s = ledger.Sessions.At(tx, seq); s.AwaitsStart() && s.Retest.Starting == nil && !c.BackingOff(s.Retry) {
				refs, all = setup.StillWanted(tx, s)
			}
		})
		if all || c.Platform.Stopped() {
			continue
		}
		if err := trim(c, s, refs); err != nil {
			trimFailed(c, s, err)
		}
	}
}

// trim rewrites our part of a waiting session's scope. Repeating that does no harm.
func trim(c *cycle.Cycle, s *record.Session, refs []marker.RetestRef) (err error) {
	got := model.Session{ID: s.ID, ProjectID: s.Project, Address: s.Address, Status: s.Status, Updated: s.Updated}
	if c.Effects.Rereads() {
		if got, err = c.Client.Session(c.Ctx, s.ID); err != nil {
			return err
		}
		_, found, _ := marker.Cut(got.Scope, marker.Retest)
		planned := s.Retest
		c.Update(func(tx *ledger.Tx) { s = observe.StoreSession(c, tx, got) })
		if found.Kind != "" && planned.Cut == nil && (got.Status != model.Halted || !slices.Equal(found.Refs, planned.Refs)) {
			return nil // It is planned again, as it is now.
		}
	}
	written := record.Latest(c.Client.Now(), got.Updated)
	got.Scope = plan.Scope(got.Scope, plan.TrimMarker(s, got, refs, written))
	err = c.Platform.Attempt(cycle.Write{
		StoreIntent: func(tx *ledger.Tx, _ *record.Intent) {
			ledger.Sessions.Change(tx, s.Seq, func(s *record.Session) {
				s.Changed, s.Due = true, cycle.Now()
				// Our own change must not look like a person's, which would leave the start to them.
				s.Retest.Written, s.Retest.Settings = written, ""
			})
		},
		Send: func(ctx context.Context) error {
			after, err := c.Effects.SetScope(ctx, s.ID, got.Scope)
			got.Updated = record.Latest(got.Updated, after.Updated)
			return err
		},
		StoreResult: func(tx *ledger.Tx) {
			ledger.Sessions.Change(tx, s.Seq, func(s *record.Session) { s.Retest.Cut = nil })
			// This comes first, so that it names the ticket of the finding that was taken out.
			tx.Audit(record.Audit{Event: record.EventTrimSession, Reason: string(plan.ClaimWithdrawn), Session: s.ID})
			observe.StoreSession(c, tx, got)
		},
	})
	if err == nil {
		c.Did(report.Action{Kind: string(plan.TrimSession), Reason: string(plan.ClaimWithdrawn), Tracker: report.Platform, Session: s.ID})
	}
	return err
}

func trimFailed(c *cycle.Cycle, s *record.Session, err error) {
	trouble := c.Platform.Failed("session "+s.ID, err)
	if trouble == nil {
		return
	}
	c.Update(func(tx *ledger.Tx) {
		ledger.Sessions.Change(tx, s.Seq, func(s *record.Session) {
			s.Retry = s.Retry.Again(*trouble, cycle.Now())
			if setup.Refused(err) {
				s.Retry.At = cycle.Now().Add(24 * time.Hour)
			}
			s.Changed, s.Due = false, s.Retry.At
		})
	})
}

// startDue starts the sessions that may be started. Those of one host take turns in the order of their purchase.
func startDue(c *cycle.Cycle) {
	jobs := slices.DeleteFunc(retestJobs(c), func(job retestJob) bool { return !plan.Starts(job.RetestOrder, time.Now()) })
	slices.SortStableFunc(jobs, func(a, b retestJob) int { return a.Session.Created.Compare(b.Session.Created) })
	wanted := map[uint64]bool{}
	for _, job := range jobs {
		if wanted[job.Session.Seq] {
			continue
		}
		wanted[job.Session.Seq] = true
		if !c.BackingOff(job.Session.Retest.StartRetry) && !unlistedMayRun(c, job.Session) {
			start(c, job)
		}
	}
	forgetFailedStarts(c, wanted)
}

// forgetFailedStarts ends the back-off of each start that is no longer wanted, so that status stops listing it.
func forgetFailedStarts(c *cycle.Cycle, wanted map[uint64]bool) {
	var troubled []*record.Session
	c.View(func(tx *ledger.Tx) {
		troubled = ledger.Sessions.All(tx, ledger.SessionsTroubled.List(tx, "", ledger.NoLimit))
	})
	for _, s := range troubled {
		if s.Retest != nil && s.Retest.StartRetry != nil && s.Retest.Starting == nil && !wanted[s.Seq] && !c.Over() {
			c.Update(func(tx *ledger.Tx) {
				ledger.Sessions.Change(tx, s.Seq, func(s *record.Session) { s.Retest.StartRetry = nil })
			})
		}
	}
}

// start starts a waiting session, if it still should be after its ticket, its finding and the session itself are read again.
func start(c *cycle.Cycle, job retestJob) {
	seq := job.Session.Seq
	if c.Platform.Stopped() || c.Effects.Rereads() && (!job.reread() || !observe.ReadSessions(c, seq)) {
		return
	}
	var p planned
	allWanted := false
	c.Update(func(tx *ledger.Tx) {
		if p = replan(c, tx, job.Ticket); p.Order != nil && p.Order.Session != nil && p.Order.Session.Seq == seq {
			_, allWanted = setup.StillWanted(tx, p.Order.Session)
		}
	})
	if !allWanted || len(p.Transitions) > 0 || !plan.Starts(p.Order, time.Now()) {
		return
	}
	s := p.Order.Session
	changeRetest := func(tx *ledger.Tx, change func(*record.Retest)) {
		ledger.Sessions.Change(tx, seq, func(s *record.Session) {
			change(s.Retest)
			s.Changed = true
			tx.WakeRetested(s)
		})
	}
	var got model.Session
	err := c.Platform.Attempt(cycle.Write{
		Cause: s.ID,
		StoreIntent: func(tx *ledger.Tx, intent *record.Intent) {
			changeRetest(tx, func(r *record.Retest) { r.Starting = intent })
		},
		Send: func(ctx context.Context) (err error) {
			got, err = c.Effects.Start(ctx, s.ID)
			return err
		},
		StoreResult: func(tx *ledger.Tx) {
			changeRetest(tx, func(r *record.Retest) {
				r.Started, r.Blocked = c.Client.Now(), nil
				r.NoMoreStarts()
			})
			observe.StoreSession(c, tx, model.Session{ID: s.ID, ProjectID: s.Project, Address: s.Address, Status: got.Status, Updated: record.Latest(got.Updated, s.Updated)})
			tx.Audit(record.Audit{Event: record.EventStartSession, Reason: string(plan.Claim), Finding: job.Finding, Ticket: p.Ticket.Key, Session: s.ID})
		},
	})
	if err == nil {
		c.Did(report.Action{Kind: string(plan.StartSession), Reason: string(plan.Claim), Tracker: report.Platform, Finding: job.Finding, Session: s.ID})
	} else if wait, retry := retestFailed(c, "session "+s.ID, err); wait != "" {
		c.Update(func(tx *ledger.Tx) {
			changeRetest(tx, func(r *record.Retest) {
				r.Blocked, r.StartRetry, r.Written = retry(r.Blocked), nil, c.Client.Now()
				if p.Order.Ask != "" {
					r.Asked, r.AskStands = p.Order.Ask, true
				}
			})
			tx.Audit(record.Audit{Event: record.EventRetestWaits, Reason: string(wait), Finding: job.Finding, Ticket: p.Ticket.Key, Session: s.ID})
		})
	} else if retry != nil {
		c.Update(func(tx *ledger.Tx) { changeRetest(tx, func(r *record.Retest) { r.StartRetry = retry(r.StartRetry) }) })
	}
}
