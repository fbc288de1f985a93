package apply

// This file fits a batch into the platform's limit on a scope's length, which is unpublished.
// The original scope is never cut, since it may say what must not be attacked.

import (
	"context"
	"strings"
	"unicode/utf8"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// createLargest creates a session for as many of a batch's findings as fit in a scope, and reports whether some are left.
func createLargest(c *cycle.Cycle, batch plan.Batch, origin model.Session) (partly bool, err error) {
	all := len(batch.Marker().Refs)
	for n := all; n > 0; n = plan.FewerFindings(n) {
		part := batch.First(n)
		n = len(part.Marker().Refs)
		var got model.Session
		if got, err = createSession(c, part, origin); err == nil && wasCut(got, part) {
			return mendCutScope(c, batch, origin, got), nil
		}
		if !platform.ScopeMayBeTooLong(err) {
			return n < all, err
		}
	}
	failure := *setup.Classify(err, trackers.Refused)
	failure.Remedy = "if the platform limits a scope's length, shorten that of session " + origin.ID + " there: a retest adds about 190 characters to it"
	return false, &failure
}

// wasCut reports whether a session came back with only the start of its scope.
func wasCut(got model.Session, batch plan.Batch) bool {
	return got.Scope != "" && !strings.Contains(got.Scope, batch.Marker().String())
}

// mendCutScope gives such a session a whole scope with fewer findings, and reports whether that worked.
func mendCutScope(c *cycle.Cycle, batch plan.Batch, origin, got model.Session) (mended bool) {
	batch = batch.Fitting(origin.Scope, utf8.RuneCountInString(got.Scope))
	if len(batch.Orders) == 0 {
		return false
	}
	scope := plan.Scope(origin.Scope, batch.Marker())
	err := c.Platform.Attempt(cycle.Write{
		StoreIntent: func(*ledger.Tx, *record.Intent) {}, // The session is marked as cut, which keeps it from being started.
		Send: func(ctx context.Context) (err error) {
			got, err = c.Effects.SetScope(ctx, got.ID, scope)
			return err
		},
		StoreResult: func(tx *ledger.Tx) {
			if mended = !wasCut(got, batch); !mended {
				return
			}
			s := ledger.Sessions.Get(tx, got.ID)
			s.Retest.Cut, s.Retest.Run, s.Retest.Written, s.Retest.Settings = nil, batch.Run, got.Updated, ""
			ledger.Sessions.Put(tx, s)
			got.Address, got.ProjectID, got.Scope = s.Address, s.Project, scope
			s = observe.StoreSession(c, tx, got)
			s.Retest.TrimmedClaims = nil // The claims that did not fit are still to get their session.
			ledger.Sessions.Put(tx, s)
		},
	})
	if err != nil {
		c.Platform.Failed("retest of session "+origin.ID, err)
	}
	return mended && err == nil
}
