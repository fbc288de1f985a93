package observe

// This file asks a tracker which of many places are worth polling.

import (
	"context"
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// A ChangeDetector sees less than a poll does, so quiet places are polled too: about one every
// turnEvery, but each at least once in longestQuiet, and at most maxTurns in a cycle.
const (
	turnEvery    = 5 * time.Minute
	longestQuiet = 24 * time.Hour
	maxTurns     = 25
)

// mayDetect reports whether a ChangeDetector's answer can stand in for a poll of a feed. A cycle that
// someone has asked for polls the active places anyway: it dates their events against a deployment.
func mayDetect(c *cycle.Cycle, feed record.Feed) bool {
	mayRest := c.Reach == cycle.Scheduled || c.Reach == cycle.OnDemand && c.Started.Sub(feed.Active) >= activeFor
	return mayRest && feed.Retry == nil && !feed.AsOf.IsZero()
}

// detectChanges returns, by the id of each place for which the tracker has an answer, whether to poll it now.
func detectChanges(run *cycle.TrackerRun, feeds []record.Feed) (due map[string]bool) {
	c := run.Cycle
	tracker, ok := run.Conn.Client.(trackers.ChangeDetector)
	if !ok || len(feeds) < 2 || run.Stopped() {
		return nil
	}
	ctx, cancel := context.WithTimeout(c.Ctx, pollTimeout)
	defer cancel()
	states, err := tracker.DetectChanges(ctx, feedQueries(run, feeds))
	if err != nil {
		shortcutFailed(run, err)
		return nil
	}
	due = map[string]bool{}
	var quiet []record.Feed
	for i, feed := range feeds {
		switch states[i] {
		case trackers.FeedChanged:
			due[feed.Place.ID] = true
		case trackers.FeedUnchanged:
			due[feed.Place.ID], quiet = owesPoll(feed, run.Conn.IndexLag, c.Started), append(quiet, feed)
		case trackers.FeedUnknown:
		}
	}
	if len(quiet) > 0 {
		run.Succeeded()
		run.Done(plan.ListTickets)
	}
	lap := min(time.Duration(len(feeds))*turnEvery, longestQuiet)
	slices.SortStableFunc(quiet, func(a, b record.Feed) int { return a.Polled.Compare(b.Polled) })
	for _, feed := range quiet[:min(len(quiet), maxTurns)] {
		due[feed.Place.ID] = due[feed.Place.ID] || c.Started.Sub(feed.Polled) >= lap
	}
	return due
}

// owesPoll reports whether a quiet feed is to be polled all the same. That is so once after
// its last change, when the list can no longer lag and has all that came with that change.
func owesPoll(feed record.Feed, indexLag time.Duration, now time.Time) bool {
	caughtUp := feed.Active.Add(indexLag)
	return feed.Polled.Before(caughtUp) && !now.Before(caughtUp)
}
