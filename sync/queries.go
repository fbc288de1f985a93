package sync

import (
	"context"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/check"
	"github.com/findingsync/findingsync/sync/internal/query"
)

// Check tests the config and, unless offline, all that it refers to.
func (e *Engine) Check(ctx context.Context, offline bool) report.Check {
	return check.Run(ctx, e.setup(), e.store, offline)
}

// Status reads only counts and short lists, so it is quick at any size, also during a cycle.
func (e *Engine) Status() (report.Status, error) {
	s := e.setup()
	status, err := query.Status(s, e.store)
	if err == nil {
		e.hooks.Watch.AddTo(&status, s)
	}
	return status, err
}

// Explain takes a finding's id, or the start of it, or a ticket's key or URL. It reads only the state.
func (e *Engine) Explain(name string) (x report.Explanation, err error) {
	return query.Explain(e.setup(), e.store, name)
}

// Findings visits every finding, with a ticket or without, in the order first seen.
func (e *Engine) Findings(visit func(report.Finding) error) error {
	return query.Findings(e.setup(), e.store, visit)
}

// Duplicates returns the pairs of tickets that are likely to be one bug. It reads only the state.
func (e *Engine) Duplicates() ([]report.Duplicate, error) {
	return query.Duplicates(e.setup(), e.store)
}

// Events visits the audit trail from one time up to another, in the order written. A zero end is no end.
func (e *Engine) Events(from, before time.Time, visit func(report.Event) error) error {
	return query.Events(e.store, from, before, visit)
}
