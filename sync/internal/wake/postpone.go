package wake

import (
	"maps"
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
)

const (
	// A ticket gets its second look readAgain after a failed read, and listAgain after a listing that did not show its change.
	readAgain = time.Second
	listAgain = 5 * time.Second
	// beforeTurn is how early a wake-up comes for a tracker's next write, so that it is there before a waiting cycle.
	beforeTurn = 250 * time.Millisecond
)

// postpone returns what a wake-up that has ended leaves to later ones. Cycles see to all else.
func postpone(c *cycle.Cycle, work Work, unlisted []uint64) (later []Postponed) {
	add := func(after time.Duration, w Work) {
		if !w.IsEmpty() {
			later = append(later, Postponed{w, time.Now().Add(after)})
		}
	}
	if c.Interrupted() { // The next one has the new config.
		add(readAgain, work)
		return later
	}
	add(readAgain, Work{Retried: failedOnce(c, slices.Concat(work.Hinted, work.Retried))})
	add(listAgain, Work{Retried: slices.DeleteFunc(unlisted, func(seq uint64) bool {
		_, firstLook := slices.BinarySearch(work.Hinted, seq)
		return !firstLook
	})})
	for _, run := range c.Trackers {
		if run.OutOfWrites && run.Conn.Pacer != nil {
			add(max(run.Conn.Pacer.Delay()-beforeTurn, beforeTurn), Work{Paced: stillDue(run)})
		}
	}
	return later
}

// failedOnce returns the tickets whose read has just failed, and had not before.
func failedOnce(c *cycle.Cycle, tickets []uint64) (failed []uint64) {
	c.View(func(tx *ledger.Tx) {
		for _, t := range ledger.Tickets.All(tx, tickets) {
			if t.NeedsRead && t.Retry.Count() == 1 && t.Retry.At.After(c.Started) {
				failed = append(failed, t.Seq)
			}
		}
	})
	return failed
}

// stillDue returns the run's tickets in the focus that are not done with.
func stillDue(run *cycle.TrackerRun) (due []uint64) {
	c := run.Cycle
	c.View(func(tx *ledger.Tx) {
		for _, t := range ledger.Tickets.All(tx, slices.Collect(maps.Keys(c.Focus.Tickets))) {
			if !t.Due.IsZero() && !t.Due.After(time.Now()) && c.RunFor(tx, t) == run {
				due = append(due, t.Seq)
			}
		}
	})
	return due
}
