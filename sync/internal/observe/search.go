package observe

// This file looks for tickets that are no longer under their ids. It reads feeds from the
// start again, since a ticket that was imported or restored does not count as changed.

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// searchPause is the least time between two searches in scheduled cycles.
const searchPause = 10 * time.Minute

// searchIn asks for a search of one place.
func searchIn(run *cycle.TrackerRun, tx *ledger.Tx, placeID string) {
	ledger.Searches.Change(tx, run.Conn.HealthKey, func(s *record.Search) {
		if !slices.Contains(s.Places, placeID) {
			s.Places = append(s.Places, placeID)
		}
	})
}

// searchEverywhere asks for a search of all places, because a ticket shows that the tracker's
// ids have changed. One that has not been read since the last such search may only be old news.
func searchEverywhere(run *cycle.TrackerRun, tx *ledger.Tx, evidence *record.Ticket) {
	searchIn(run, tx, evidence.Place.ID)
	ledger.Searches.Change(tx, run.Conn.HealthKey, func(s *record.Search) {
		s.Everywhere = s.Everywhere || !evidence.Displaced && evidence.Read.After(s.LastEverywhere)
	})
}

// search carries out the search that has been asked for, if any.
func search(run *cycle.TrackerRun) {
	c := run.Cycle
	var s record.Search
	c.View(func(tx *ledger.Tx) { s, _ = ledger.Searches.Get(tx, run.Conn.HealthKey) })
	tooSoon := c.Reach == cycle.Scheduled && !s.Everywhere && time.Since(s.Last) < searchPause
	if len(s.Places) == 0 || tooSoon || run.Stopped() {
		return
	}
	places, ok := withNamesakes(run, s)
	if !ok {
		return
	}
	var feeds []record.Feed
	c.Update(func(tx *ledger.Tx) {
		for _, feed := range feedsOf(run, tx) {
			if s.Everywhere || slices.Contains(places, feed.Place.ID) {
				feeds = append(feeds, rewind(run, tx, feed))
			}
		}
		done := record.Search{Last: cycle.Now(), LastEverywhere: s.LastEverywhere}
		if s.Everywhere {
			done.LastEverywhere = done.Last
			rereadUnsettled(run, tx)
		}
		ledger.Searches.Put(tx, run.Conn.HealthKey, done)
	})
	poll(run, slices.DeleteFunc(feeds, func(feed record.Feed) bool { return feed.Retry != nil }))
	readChanged(run, run.Conn.Remote+"/")
	c.Advanced()
}

// rewind has a feed read from the start, before anything more is filed in its place. It returns the feed as it is now.
func rewind(run *cycle.TrackerRun, tx *ledger.Tx, feed record.Feed) record.Feed {
	feed.AsOf, feed.Token = time.Time{}, ""
	ledger.Feeds.Put(tx, record.FeedKey(feed.Remote, feed.Place.ID), feed)
	run.ForgetPoll(feed.Place.ID)
	return feed
}

// rewindPlace rewinds a place's feed, if it has one.
func rewindPlace(run *cycle.TrackerRun, tx *ledger.Tx, placeID string) {
	if feed, known := ledger.Feeds.Get(tx, record.FeedKey(run.Conn.Remote, placeID)); known {
		rewind(run, tx, feed)
	}
}

// RescanFor has a destination or the previous places read again, wholly or in part,
// if a finding that is about to be filed there calls for that, and reports whether it does.
func RescanFor(run *cycle.TrackerRun, tx *ledger.Tx, d record.Destination, f *record.Finding) bool {
	feed, known := ledger.Feeds.Get(tx, record.FeedKey(d.Remote, d.Place.ID))
	due := !run.Scanned[d.Place.ID] && plan.ScanBeforeFiling(d, feed, f)
	if due && known {
		rewind(run, tx, feed)
	}
	if due || len(f.Unanswered) == 0 {
		return due
	}
	for _, name := range run.Conn.PreviousPlaces {
		previous, _ := ledger.Destinations.Get(tx, record.DestinationKey(d.Remote, name))
		due = relistFor(run, previous.Place.ID, f) || due
	}
	return relistFor(run, d.Place.ID, f) || due
}

// relistFor has a place listed again from the time of a finding's unanswered create, unless this run has done so, and reports
// whether it does. That create's ticket may have been hidden when it was looked for, and a feed does not list it when it comes in reach.
func relistFor(run *cycle.TrackerRun, placeID string, f *record.Finding) bool {
	sent, unanswered := f.Unanswered[record.FeedKey(run.Conn.Remote, placeID)]
	from, listed := run.ListFrom[placeID]
	if !unanswered || run.Scanned[placeID] || listed && !from.After(sent) {
		return false
	}
	run.ListFrom[placeID] = sent
	run.ForgetPoll(placeID)
	return true
}

// withNamesakes returns the ids of a search's places, and of the places that now have their destinations' names.
func withNamesakes(run *cycle.TrackerRun, s record.Search) (places []string, ok bool) {
	places = slices.Clone(s.Places)
	var destinations []record.Destination
	run.Cycle.View(func(tx *ledger.Tx) { destinations = destinationsOf(run, tx) })
	for _, d := range destinations {
		if d.Place.ID == "" || !s.Everywhere && !slices.Contains(s.Places, d.Place.ID) {
			continue
		}
		got, err := run.CheckPlace(trackers.Destination{Name: d.Into})
		if err != nil && run.Failed(run.Name+" "+d.Into, err) == nil {
			return nil, false
		}
		if got.Place.ID != "" && got.Place.ID != d.Place.ID {
			run.Cycle.Update(func(tx *ledger.Tx) { watch(tx, run.Conn, record.Place(got.Place)) })
			places = append(places, got.Place.ID)
			followPlace(run, d, record.Place(got.Place))
		}
	}
	return places, true
}

// rereadUnsettled has every ticket with an unsettled finding read again, so that each is confirmed, found or listed.
func rereadUnsettled(run *cycle.TrackerRun, tx *ledger.Tx) {
	for _, seq := range ledger.TicketsRotation.List(tx, run.Conn.Remote, ledger.NoLimit) {
		ledger.Tickets.Change(tx, seq, func(t *record.Ticket) { t.NeedsRead = t.Unsettled > 0 && !run.WasRead(seq) })
	}
}
