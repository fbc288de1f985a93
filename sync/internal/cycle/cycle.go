// Package cycle has what the phases of one cycle share: its time, its commits, the
// health of its connections, and the only way to write to a remote.
package cycle

import (
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"golang.org/x/sync/errgroup"
)

// Reach is how much a cycle reads.
type Reach int

// Each reach includes the ones before it.
const (
	Scheduled  Reach = iota // what is due
	OnDemand                // every destination
	Everything              // every session and ticket, and whatever is backing off
)

// Page is how many records share a commit.
const Page = 500

// ErrHalted stands for a failure of the state file, which has been reported already.
var ErrHalted = errors.New("the state file cannot be written")

// Options say what kind of cycle to make. The callbacks may be nil.
type Options struct {
	Store   *state.Store
	Effects Effects
	Reach   Reach
	// Budget is the time in which the cycle should end.
	Budget     time.Duration
	OnAction   func(report.Action)
	OnProgress func(report.Progress)
	// Serial makes the trackers take turns, so that a simulation replays exactly.
	Serial bool
	// Floor is set for a cycle that gives way to wake-ups. Its caller holds a share.
	Floor    *Floor
	Webhooks Webhooks
}

// Cycle is one pass of observing, planning and applying.
type Cycle struct {
	*setup.Setup
	Options
	// Ctx ends reads at once. The deadline only keeps new work from starting.
	Ctx      context.Context
	Started  time.Time
	deadline time.Time
	Platform *Remote
	// Trackers has a run for each of Connections, in the same order.
	Trackers []*TrackerRun
	// Focus is nil but in a wake-up.
	Focus *Focus
	// halted is set once the state file has failed. Nothing is sent after that.
	halted atomic.Bool

	mu      sync.Mutex
	summary report.Summary
	steps   int
}

// New starts a cycle's clock, and loads the health of its connections.
func New(ctx context.Context, s *setup.Setup, options Options) *Cycle {
	now := time.Now()
	c := &Cycle{
		Setup: s, Options: options, Ctx: ctx, Started: now, deadline: now.Add(options.Budget),
		summary: report.Summary{Started: now.UTC(), Totals: []report.Total{}, Failures: []report.Failure{}},
	}
	c.Platform = newRemote(c, report.Platform, report.Platform, &s.Waiting)
	for _, conn := range s.Connections {
		c.Trackers = append(c.Trackers, newTrackerRun(c, conn))
	}
	if c.Floor != nil {
		c.Floor.cycle = c
	}
	return c
}

// Now returns the local time in the form in which it is stored.
func Now() time.Time { return time.Now().UTC().Truncate(time.Microsecond) }

// Began returns Started in the form of Now, so that no time which the cycle stores is before it.
func (c *Cycle) Began() time.Time { return c.Started.UTC().Truncate(time.Microsecond) }

// BackingOff reports whether a back-off keeps something out of this cycle.
func (c *Cycle) BackingOff(retry *record.Retry) bool { return retry.Waiting(c.Started) }

// RunOf returns a connection's run, or nil for a nil connection.
func (c *Cycle) RunOf(conn *setup.Connection) *TrackerRun {
	if i := slices.Index(c.Connections, conn); i >= 0 {
		return c.Trackers[i]
	}
	return nil
}

// RunFor returns the run that reaches a ticket, or nil if the config no longer has its connection.
func (c *Cycle) RunFor(tx *ledger.Tx, t *record.Ticket) *TrackerRun {
	return c.RunOf(c.ConnectionTo(tx, t))
}

func (c *Cycle) remotes() []*Remote {
	all := []*Remote{c.Platform}
	for _, run := range c.Trackers {
		all = append(all, run.Remote)
	}
	return all
}

// EachTracker does some work for all trackers side by side, and waits for it. It gives way before and after.
func (c *Cycle) EachTracker(work func(*TrackerRun)) {
	limit := len(c.Trackers)
	if c.Serial {
		limit = 1
	}
	c.Floor.leave()
	defer c.Floor.enter()
	InParallel(limit, c.Trackers, func(_ int, run *TrackerRun) {
		c.Floor.enter()
		defer c.Floor.leave()
		work(run)
	})
}

// InParallel works on at most limit items at a time, and waits for all.
func InParallel[T any](limit int, items []T, work func(int, T)) {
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

// View reads the state, and reports whether that worked.
func (c *Cycle) View(read func(*ledger.Tx)) bool { return c.haltOn(ledger.View(c.Store, read)) }

// Update commits a change, and reports whether that worked.
func (c *Cycle) Update(change func(*ledger.Tx)) bool {
	return !c.halted.Load() && c.haltOn(ledger.Update(c.Store, func(tx *ledger.Tx) {
		change(tx)
		c.storeUnstalled(tx)
	}))
}

// haltOn stops the cycle if the state file has failed, and reports whether it is still good.
func (c *Cycle) haltOn(err error) (ok bool) {
	if err != nil && !c.halted.Swap(true) {
		c.Fail("state", record.Trouble{Reason: string(plan.StateFailed), Detail: err.Error(), Remedy: "nothing is written to any remote until the state file works again"})
	}
	return err == nil
}

// List returns all that an index has under a key prefix, or nothing if the state cannot be read.
func (c *Cycle) List(index ledger.Index, prefix string) (seqs []uint64) {
	c.View(func(tx *ledger.Tx) { seqs = index.List(tx, prefix, ledger.NoLimit) })
	return seqs
}

// ListUntil is List for an index by time. It returns the entries up to a time that are in any Focus.
func (c *Cycle) ListUntil(index ledger.Index, until time.Time) (seqs []uint64) {
	c.View(func(tx *ledger.Tx) { seqs = index.Until(tx, "", until, ledger.NoLimit) })
	return c.Focus.narrow(index, seqs)
}
