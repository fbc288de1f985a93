package sync

import (
	"context"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/bugs"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// This file has the queries about bugs. They make no request, and their answers are as of the last cycle's end.
// A mistake in a query is a [report.BadQuery].

// Bugs visits the bugs that a query asks for. Total counts all that match, whatever the offset and limit.
func (e *Engine) Bugs(q report.BugQuery, visit func(report.Bug) error) (total int, err error) {
	return bugs.List(e.counted(), e.store, q, visit)
}

// Bug returns the bug of the finding with an id, or with the start of one, or [report.ErrNoSuchBug].
func (e *Engine) Bug(id string) (report.BugDetail, error) {
	return bugs.Detail(e.counted(), e.store, id)
}

// Report returns a period's figures.
func (e *Engine) Report(q report.ReportQuery) (report.Report, error) {
	return bugs.Report(e.counted(), e.store, q)
}

// Evidence visits the parts of a period's record for an auditor. The period must have an end.
func (e *Engine) Evidence(q report.ReportQuery, visit func(report.EvidencePart) error) error {
	return bugs.Evidence(e.counted(), e.store, q, visit)
}

// Gate says whether a release may go ahead.
func (e *Engine) Gate(q report.GateQuery) (report.Gate, error) {
	return bugs.Gate(e.counted(), e.store, q)
}

// FilterNames returns the projects, targets and routes that a filter can name.
func (e *Engine) FilterNames() (report.Names, error) { return bugs.Names(e.setup(), e.store) }

// counted returns the setup, after bringing the bugs up to date if no cycle has: as after an upgrade, a crash or a
// change of the config. A running cycle does that itself. If the state fails, the query that follows says so.
func (e *Engine) counted() *setup.Setup {
	s, current := e.setup(), true
	_ = ledger.View(e.store, func(tx *ledger.Tx) { current = bugs.Current(s, tx) })
	if current {
		return s
	}
	select {
	case <-e.turn:
		defer func() { e.turn <- struct{}{} }()
		bugs.Refresh(context.Background(), s, func(change func(*ledger.Tx)) bool { return ledger.Update(e.store, change) == nil }, time.Time{})
	default:
	}
	return s
}

// countBugs ends a cycle's work. A dry run's state is thrown away, so it needs none.
func countBugs(c *cycle.Cycle) {
	if !c.Effects.Rereads() {
		return
	}
	var platformRead time.Time
	if observe.PlatformIsCurrent(c) {
		platformRead = c.Started
	}
	c.Progress("counting bugs", 0, 0)
	update := func(change func(*ledger.Tx)) bool {
		c.GiveWay()
		return c.Update(change)
	}
	bugs.Refresh(c.Ctx, c.Setup, update, platformRead)
}
