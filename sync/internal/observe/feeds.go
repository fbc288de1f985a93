package observe

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

const (
	// Where each place costs a request and no ChangeDetector answers, one that has been quiet for
	// activeFor is polled only every idlePoll. A cycle polls at most maxPolls.
	activeFor    = time.Hour
	idlePoll     = 10 * time.Minute
	maxPolls     = 300
	pollsPerCall = 25
	// pollTimeout doubles with each failure, up to eight times, in case a feed is just long.
	pollTimeout = 2 * time.Minute
)

// feedsOf returns the feeds that the run's connection polls.
func feedsOf(run *cycle.TrackerRun, tx *ledger.Tx) (feeds []record.Feed) {
	for _, feed := range ledger.Feeds.All(tx, run.Conn.Remote+"/") {
		if run.Cycle.Connection(feed.Remote, feed.Connection) == run.Conn {
			feeds = append(feeds, feed)
		}
	}
	return feeds
}

// dueFeeds returns the feeds to poll, given the ids of the places that routes name outright.
// If some have been failing, the one that has failed least is the probe, which is polled first
// and alone. That one request tells an outage from a few broken places.
func dueFeeds(run *cycle.TrackerRun, named map[string]bool) (probe, due []record.Feed) {
	c, oneQuery, outage := run.Cycle, run.Conn.Traits.OneQuery, run.Outage() != nil
	var all, detectable []record.Feed
	hasTurn, rests := map[string]bool{}, resting(run)
	c.View(func(tx *ledger.Tx) {
		holdsUpFiling := setup.HoldsUpFiling(tx, run.Conn)
		for _, feed := range feedsOf(run, tx) {
			key := record.FeedKey(feed.Remote, feed.Place.ID)
			awaited := holdsUpFiling(feed) || len(ledger.FindingsCreating.List(tx, feed.Remote+feed.Place.Key(), 1)) > 0
			inUse := awaited || feed.NeverPolled() || named[feed.Place.ID] || tx.Count(ledger.CountTickets+key) > 0
			if !inUse {
				continue
			}
			all = append(all, feed)
			active := oneQuery || awaited || feed.Retry != nil || c.Started.Sub(feed.Active) < activeFor
			if !active && rests(feed) {
				continue
			}
			itsTurn := !c.BackingOff(feed.Retry) && (active || c.Started.Sub(feed.Polled) >= idlePoll)
			hasTurn[feed.Place.ID] = itsTurn || outage || c.Reach != cycle.Scheduled
			if !awaited && !outage && mayDetect(c, feed) {
				detectable = append(detectable, feed)
			}
		}
	})
	maps.Copy(hasTurn, detectChanges(run, detectable))
	due = slices.DeleteFunc(slices.Clone(all), func(f record.Feed) bool { return !hasTurn[f.Place.ID] })
	if oneQuery || len(due) == 0 {
		return nil, due
	}
	slices.SortStableFunc(due, func(a, b record.Feed) int { return a.Polled.Compare(b.Polled) })
	if c.Reach == cycle.Scheduled {
		due = due[:min(len(due), maxPolls)]
	}
	if outage || slices.ContainsFunc(due, func(f record.Feed) bool { return f.Retry != nil }) {
		best := slices.MinFunc(all, func(a, b record.Feed) int { return cmp.Compare(a.Retry.Count(), b.Retry.Count()) })
		probe, due = []record.Feed{best}, slices.DeleteFunc(due, func(f record.Feed) bool { return f.Place.ID == best.Place.ID })
	}
	return probe, due
}

// poll reads which tickets have changed in some places.
func poll(run *cycle.TrackerRun, feeds []record.Feed) {
	perCall := pollsPerCall
	if run.Conn.Traits.OneQuery {
		perCall = max(len(feeds), 1)
	}
	for done := 0; done < len(feeds); done += perCall {
		if done > 0 && run.Cycle.GiveWay() { // The wake-up may have changed the feeds that are still to come.
			run.Cycle.View(func(tx *ledger.Tx) {
				for i, feed := range feeds {
					feeds[i], _ = ledger.Feeds.Get(tx, record.FeedKey(feed.Remote, feed.Place.ID))
				}
			})
		}
		chunk := feeds[done:min(done+perCall, len(feeds))]
		if run.Stopped() {
			return
		}
		began := cycle.Now()
		results, err := fetchChanges(run, chunk)
		if err != nil {
			run.Down(err)
			return
		}
		if slices.ContainsFunc(results, func(r trackers.FeedResult) bool { return len(r.Changes) > 0 }) && !run.Identify() {
			return
		}
		storeFeeds(run, chunk, results, began)
	}
}

func fetchChanges(run *cycle.TrackerRun, feeds []record.Feed) ([]trackers.FeedResult, error) {
	timeout := pollTimeout
	if slices.ContainsFunc(feeds, func(f record.Feed) bool { return f.AsOf.IsZero() }) {
		timeout = cycle.Overrun
	} else if len(feeds) == 1 || run.Conn.Traits.OneQuery {
		timeout <<= min(max(run.Outage().Count(), feeds[0].Retry.Count()), 3)
	}
	ctx, cancel := context.WithTimeout(run.Cycle.Ctx, timeout)
	defer cancel()
	defer run.WaitOutShortLimits()()
	return run.Conn.Client.Changes(ctx, feedQueries(run, feeds))
}

// feedQueries returns what to ask the tracker about each feed.
func feedQueries(run *cycle.TrackerRun, feeds []record.Feed) []trackers.Feed {
	queries := make([]trackers.Feed, len(feeds))
	run.Cycle.View(func(tx *ledger.Tx) {
		for i, feed := range feeds {
			queries[i] = trackers.Feed{Place: trackers.Place(feed.Place), Token: feed.Token, Known: knownTickets{run}}
			if !feed.AsOf.IsZero() {
				queries[i].Since = resumeFrom(run, tx, feed).Add(-run.Conn.IndexLag - time.Minute)
			}
		}
	})
	return queries
}

// resumeFrom returns the tracker's time of the last poll, or of the earliest create that has had no answer,
// whether that is still being looked for or is about to be resent.
func resumeFrom(run *cycle.TrackerRun, tx *ledger.Tx, feed record.Feed) time.Time {
	since, clockOffset := feed.AsOf, feed.AsOf.Sub(feed.Polled)
	if sent, ok := run.ListFrom[feed.Place.ID]; ok {
		since = record.Earliest(since, sent.Add(clockOffset))
	}
	for _, f := range beingFiledIn(tx, feed) {
		for _, want := range f.Wants {
			if want.Creating != nil {
				since = record.Earliest(since, want.Creating.Sent.Add(clockOffset))
			}
		}
	}
	return since
}

// beingFiledIn returns the findings whose create in a feed's place has had no answer.
func beingFiledIn(tx *ledger.Tx, feed record.Feed) []*record.Finding {
	return ledger.Findings.All(tx, ledger.FindingsCreating.List(tx, feed.Remote+feed.Place.Key(), ledger.NoLimit))
}

// storeFeeds stores each feed's changes before its position, so that a crash between them only repeats work.
func storeFeeds(run *cycle.TrackerRun, feeds []record.Feed, results []trackers.FeedResult, began time.Time) {
	c, ended := run.Cycle, cycle.Now()
	if slices.ContainsFunc(results, func(r trackers.FeedResult) bool { return r.Err == nil }) {
		run.Succeeded()
		run.Done(plan.ListTickets)
	}
	for i, result := range results {
		feed := &feeds[i]
		run.Polled[feed.Place.ID] = result.Err == nil
		if result.Err != nil {
			if trouble := run.Failed(run.Name+" "+feed.Place.Name, result.Err); trouble != nil {
				if setup.Refused(result.Err) && run.Conn.IsPrevious(feed.Place.Name) {
					trouble.Remedy = setup.PreviousPlaceRemedy
				} else if setup.Refused(result.Err) && !feed.Polled.IsZero() {
					trouble.Remedy += ifMadeAgain
				}
				feed.Retry = feed.Retry.Again(*trouble, cycle.Now())
			}
			if setup.Refused(result.Err) { // The place may have a new id.
				c.Update(func(tx *ledger.Tx) { searchIn(run, tx, feed.Place.ID) })
			}
			continue
		}
		for chunk := range slices.Chunk(result.Changes, cycle.Page) {
			c.Update(func(tx *ledger.Tx) {
				for _, change := range chunk {
					storeChange(run, tx, change)
					if change.Place.ID == feed.Place.ID && !strings.EqualFold(change.Place.Name, feed.Place.Name) {
						searchIn(run, tx, feed.Place.ID) // The place was renamed, or another has its id.
						feed.Place.Name = change.Place.Name
					}
				}
			})
		}
		if feed.Polled.IsZero() {
			feed.FirstPolled = began
		} else if !feed.AsOf.IsZero() && plan.RescanDue(*feed, began) {
			c.Update(func(tx *ledger.Tx) { searchIn(run, tx, feed.Place.ID) })
		}
		if feed.AsOf.IsZero() {
			run.Scanned[feed.Place.ID] = true
		}
		feed.PolledBefore, feed.Offset = feed.Polled, plan.ClockOffset(result.AsOf, began, ended)
		feed.AsOf, feed.Token, feed.Polled, feed.Retry = result.AsOf.UTC(), result.Token, began, nil
		if len(result.Changes) > 0 {
			feed.Active = began
		}
	}
	c.Update(func(tx *ledger.Tx) {
		for i, feed := range feeds {
			ledger.Feeds.Put(tx, record.FeedKey(feed.Remote, feed.Place.ID), feed)
			if results[i].Err == nil {
				countMisses(run, tx, feed, began)
			}
		}
	})
}

// countMisses notes that a complete poll has not found the creates that are still unanswered.
func countMisses(run *cycle.TrackerRun, tx *ledger.Tx, feed record.Feed, began time.Time) {
	for _, f := range beingFiledIn(tx, feed) {
		for i, want := range f.Wants {
			if want.Remote == feed.Remote && want.PlaceKey == feed.Place.Key() {
				f.Wants[i].Creating = want.Creating.Missed(began, run.Conn.IndexLag)
				if want.Creating != nil && f.Wants[i].Creating == nil {
					f.NoteUnanswered(record.FeedKey(feed.Remote, feed.Place.ID), want.Creating.Sent)
					run.ListFrom[feed.Place.ID] = record.Earliest(run.ListFrom[feed.Place.ID], want.Creating.Sent)
				}
				f.MarkDue()
			}
		}
		ledger.Findings.Put(tx, f)
	}
}
