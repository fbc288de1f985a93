package observe

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// rereadAfter is how often unchanged tickets are read in rotation. No feed lists a ticket that was deleted or moved away.
const rereadAfter = 6 * time.Hour

// A cycle looks at so many tickets in rotation where one request does for all, and at so few where each costs its own.
const (
	manyInRotation = 20
	fewInRotation  = 5
)

// Tracker reads the tickets that have changed, and adopts those that carry our markers.
func Tracker(run *cycle.TrackerRun) {
	run.WarnOfExpiry()
	if run.Stopped() {
		return
	}
	run.Cycle.Progress("polling "+run.Name, 0, 0)
	probe, due := dueFeeds(run, resolveAll(run))
	if len(probe) > 0 {
		poll(run, probe)
		run.DownIfNothingWorked()
	}
	poll(run, due)
	run.DownIfNothingWorked()
	readChanged(run, run.Conn.Remote+"/")
	readInRotation(run)
	retryHidden(run)
	search(run)
	readNewPlaces(run)
}

// readNewPlaces scans the places to which this cycle has followed a moved ticket.
// They may hold older tickets of ours, which a lost state file has filed again.
func readNewPlaces(run *cycle.TrackerRun) {
	var feeds []record.Feed
	run.Cycle.View(func(tx *ledger.Tx) {
		for _, feed := range feedsOf(run, tx) {
			if _, tried := run.Polled[feed.Place.ID]; !tried && feed.NeverPolled() {
				feeds = append(feeds, feed)
			}
		}
	})
	if len(feeds) > 0 {
		poll(run, feeds[:min(len(feeds), pollsPerCall)])
		readChanged(run, run.Conn.Remote+"/")
	}
}

// readChanged reads the changed tickets in the feeds whose keys have a prefix.
func readChanged(run *cycle.TrackerRun, prefix string) {
	c := run.Cycle
	usedUp := c.Timer(cycle.ForChangedTickets)
	seqs := readable(run, c.List(ledger.TicketsToRead, prefix))
	for chunk := range c.Chunks("reading tickets in "+run.Name, seqs, ticketsPerRead(run)) {
		if usedUp() {
			return
		}
		ReadTickets(run, chunk...)
	}
}

func readInRotation(run *cycle.TrackerRun) {
	c := run.Cycle
	limit, reads := manyInRotation, manyInRotation
	if !run.Conn.Traits.OneQuery {
		reads = fewInRotation
	}
	if _, lists := run.Conn.Client.(trackers.VersionLister); !lists {
		limit = reads
	}
	var seqs []uint64
	c.View(func(tx *ledger.Tx) {
		if c.Reach == cycle.Everything {
			// A record with no id and no finding has no use, and must not take the place of its ticket's new one.
			seqs = slices.DeleteFunc(ledger.Tickets.Seqs(tx), func(seq uint64) bool {
				t := ledger.Tickets.At(tx, seq)
				return t.Displaced && len(t.Members)+len(t.Dropped) == 0
			})
		} else {
			seqs = ledger.TicketsRotation.Until(tx, run.Conn.Remote, c.Started.Add(-rereadAfter), limit)
			// A ticket that its findings have left can still lead to a place to which others of ours were moved.
			seqs = append(seqs, ledger.TicketsEmptied.Until(tx, run.Conn.Remote, c.Started.Add(-rereadAfter), limit-len(seqs))...)
		}
	})
	seqs = skipUnchanged(run, readable(run, slices.DeleteFunc(seqs, run.WasRead)))
	if c.Reach != cycle.Everything {
		seqs = seqs[:min(len(seqs), reads)]
	}
	for chunk := range c.Chunks("re-reading tickets in "+run.Name, seqs, ticketsPerRead(run)) {
		ReadTickets(run, chunk...)
	}
}

// ReadBeforePlanning reads tickets that could not be planned without a read. It first
// searches the places of those that take in repeats, unless that has been done since the config was loaded.
func ReadBeforePlanning(run *cycle.TrackerRun, seqs []uint64) {
	var unsearched []record.Destination
	run.Cycle.View(func(tx *ledger.Tx) {
		for _, t := range ledger.Tickets.All(tx, seqs) {
			if len(t.Covers) > 0 && !run.Cycle.PlaceSearched(tx, t) {
				unsearched = append(unsearched, record.Destination{Remote: t.Remote, Place: t.Place})
			}
		}
	})
	for _, d := range unsearched {
		if !run.Stopped() {
			catchUp(run, d)
		}
	}
	usedUp := run.Cycle.Timer(cycle.ForUnreadTickets)
	for chunk := range slices.Chunk(seqs, ticketsPerRead(run)) {
		if !usedUp() && ReadTickets(run, chunk...) {
			run.Cycle.Advanced()
		}
	}
}

func ticketsPerRead(run *cycle.TrackerRun) int { return min(max(run.Conn.Traits.Batch, 10), 100) }

// readable keeps those tickets that the run reaches, and that are not backing off.
func readable(run *cycle.TrackerRun, seqs []uint64) (kept []uint64) {
	c := run.Cycle
	c.View(func(tx *ledger.Tx) {
		kept = slices.DeleteFunc(seqs, func(seq uint64) bool {
			t := ledger.Tickets.At(tx, seq)
			return c.RunFor(tx, t) != run || c.BackingOff(t.Retry)
		})
	})
	return kept
}
