package sync

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"golang.org/x/sync/errgroup"
)

// reach is how much a cycle reads.
type reach int

const (
	scheduled  reach = iota // what is due
	onDemand                // and every destination
	everything              // and every session and ticket, whatever is backing off
)

const (
	// maxRounds bounds how often a cycle plans again with the results of its own writes.
	maxRounds = 6
	// page is how many records share a commit.
	page = 500
)

// errHalted stands for a failure of the state file, which has been reported already.
var errHalted = errors.New("the state file cannot be written")

// cycle is one pass of observe, plan and apply.
type cycle struct {
	*setup
	engine *Engine
	store  *state.Store
	// ctx ends reads at once. The deadline only keeps new work from starting.
	ctx      context.Context
	reach    reach
	budget   time.Duration
	started  time.Time
	deadline time.Time
	// dry is set in a plan, whose writes go nowhere.
	dry bool
	// assuming is set once a plan has begun to apply: a read would undo its assumed results.
	assuming bool
	// halted is set once the state file has failed. Nothing is sent after that.
	halted   atomic.Bool
	platform platformLine
	lanes    []*lane
	onAction func(report.Action)

	mu      sync.Mutex
	summary report.Summary
	// steps counts what has been done, to tell whether another round can do more.
	steps int
}

func (e *Engine) newCycle(ctx context.Context, store *state.Store, reach reach, budget time.Duration) *cycle {
	now := time.Now()
	c := &cycle{
		setup: e.setup.Load(), engine: e, store: store, ctx: ctx, reach: reach,
		budget: budget, started: now, deadline: now.Add(budget), onAction: e.options.OnAction,
		summary: report.Summary{Started: now.UTC(), Totals: []report.Total{}, Failures: []report.Failure{}},
	}
	c.platform = platformLine{line: c.newLine(report.Platform, report.Platform), writer: c.client}
	for _, conn := range c.connections {
		c.lanes = append(c.lanes, c.newLane(conn))
	}
	return c
}

func (c *cycle) run() report.Summary {
	if c.reach == everything {
		c.liftBackOffs()
	}
	c.observePlatform()
	// However long one step took, the next gets its share.
	c.phase(max(c.budget-time.Since(c.started), c.budget/2))
	c.eachLane((*lane).observe)
	c.phase(max(c.budget-time.Since(c.started), c.budget/2))
	c.applyAll()
	c.keepNotes()
	return c.finish()
}

// applyAll applies until that brings nothing more, so that the next cycle finds nothing to write.
func (c *cycle) applyAll() {
	for range maxRounds {
		before := c.steps
		if c.apply(); c.steps == before || c.over() {
			return
		}
	}
}

// apply plans what is due and carries it out. Moves on the platform go one at a
// time, since tickets in several trackers can share a finding.
func (c *cycle) apply() {
	c.readHistories()
	c.assuming = c.dry
	c.routeDue()
	c.decide()
	c.retest()
	c.queueWrites()
	c.eachLane((*lane).apply)
}

// phase gives the step that follows its time.
func (c *cycle) phase(d time.Duration) {
	end, _ := c.ctx.Deadline()
	c.deadline = record.Earliest(time.Now().Add(d), end)
}

// over reports whether no new work is to be started.
func (c *cycle) over() bool {
	return c.halted.Load() || c.ctx.Err() != nil || !time.Now().Before(c.deadline)
}

// holds reports whether a back-off keeps something out of this cycle.
func (c *cycle) holds(retry *record.Retry) bool { return retry.Waiting(c.started) }

func (c *cycle) eachLane(work func(*lane)) {
	limit := len(c.lanes)
	if c.engine.serial {
		limit = 1
	}
	inParallel(limit, c.lanes, func(_ int, l *lane) { work(l) })
}

func inParallel[T any](limit int, items []T, work func(int, T)) {
	var group errgroup.Group
	group.SetLimit(max(limit, 1))
	for i, item := range items {
		group.Go(func() error {
			work(i, item)
			return nil
		})
	}
	_ = group.Wait() // no worker returns an error
}

// view reads the state, and reports whether that worked.
func (c *cycle) view(read func(*ledger.Tx)) bool { return c.stored(ledger.View(c.store, read)) }

// update commits a change, and reports whether that worked.
func (c *cycle) update(change func(*ledger.Tx)) bool {
	return !c.halted.Load() && c.stored(ledger.Update(c.store, change))
}

func (c *cycle) stored(err error) bool {
	if err != nil && !c.halted.Swap(true) {
		c.fail("state", record.Trouble{Reason: string(plan.StateFailed), Detail: err.Error(), Remedy: "nothing is written to any remote until the state file works again"})
	}
	return err == nil
}

// list returns what an index has, or nothing if the state cannot be read.
func (c *cycle) list(look func(*ledger.Tx) []uint64) (seqs []uint64) {
	c.view(func(tx *ledger.Tx) { seqs = look(tx) })
	return seqs
}

func (c *cycle) progress(step string, done, total int) {
	if on := c.engine.options.OnProgress; on != nil {
		on(report.Progress{Step: step, Done: done, Total: total})
	}
}

// now is the local time as it is stored.
func now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }
