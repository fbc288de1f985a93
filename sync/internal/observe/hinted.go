package observe

// This file has the reads of a wake-up, which looks only at the tickets that webhooks have named.

import (
	"slices"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

const (
	// maxHintedReads is how many tickets are read on a hint alone. Of more, a listing first says which have changed.
	maxHintedReads = 10
	// maxHintedPlaces is how many places are listed then, where each costs its own requests.
	maxHintedPlaces = 10
)

// Hinted reads tickets of the run that webhooks have named. What it cannot read is left to the next cycle.
func Hinted(run *cycle.TrackerRun, seqs []uint64) {
	c := run.Cycle
	if len(seqs) > maxHintedReads {
		seqs = listHinted(run, seqs)
	}
	usedUp := c.Timer(cycle.ForChangedTickets)
	for chunk := range slices.Chunk(readable(run, slices.Clone(seqs)), ticketsPerRead(run)) {
		if !usedUp() {
			ReadTickets(run, chunk...)
		}
	}
	if unread := slices.DeleteFunc(slices.Clone(seqs), run.WasRead); len(unread) > 0 {
		c.Update(func(tx *ledger.Tx) {
			for _, seq := range unread {
				ledger.Tickets.Change(tx, seq, func(t *record.Ticket) { t.NeedsRead = true })
			}
		})
	}
}

// listHinted polls the places of some tickets, and returns those of the tickets that have changed.
// The places become active, so that cycles poll those that are left out here, or whose lists lag.
func listHinted(run *cycle.TrackerRun, seqs []uint64) (changed []uint64) {
	c := run.Cycle
	var feeds []record.Feed
	c.Update(func(tx *ledger.Tx) {
		seen := map[string]bool{}
		for _, t := range ledger.Tickets.All(tx, seqs) {
			if seen[t.Place.ID] {
				continue
			}
			seen[t.Place.ID] = true
			tx.MarkActive(t.Remote, t.Place, c.Started)
			feed, _ := ledger.Feeds.Get(tx, record.FeedKey(t.Remote, t.Place.ID))
			if !feed.AsOf.IsZero() && feed.Retry == nil && (run.Conn.Traits.OneQuery || len(feeds) < maxHintedPlaces) {
				feeds = append(feeds, feed)
			}
		}
	})
	poll(run, feeds)
	c.View(func(tx *ledger.Tx) {
		for _, t := range ledger.Tickets.All(tx, seqs) {
			if t.NeedsRead {
				changed = append(changed, t.Seq)
			}
		}
	})
	return changed
}

// Sessions brings the sessions up to date, as a wake-up must before it writes to the platform, and reads the retests of
// the findings in its focus. A cycle that has given way may have listed them already.
func Sessions(c, paused *cycle.Cycle) {
	if c.Platform.Stopped() {
		return
	}
	if paused == nil || paused.Setup != c.Setup || !paused.Platform.HasDone(plan.ListSessions) {
		if !identifyAndList(c) {
			return
		}
		readDetails(c)
	}
	var retests []uint64
	c.View(func(tx *ledger.Tx) {
		for seq := range c.Focus.Findings {
			for _, id := range ledger.Findings.At(tx, seq).Retests {
				if s := ledger.Sessions.Get(tx, id); s.Changed && !s.Outside && !s.AwaitsDetails() {
					retests = append(retests, s.Seq)
				}
			}
		}
	})
	slices.Sort(retests)
	ReadSessions(c, slices.Compact(retests)...)
}

// PlatformTrusted reports whether a wake-up may write. It is false while the platform's account has changed, or
// findings have gone missing: only a cycle looks into that, in [MayWrite].
func PlatformTrusted(c *cycle.Cycle) bool {
	t, account := trust(c), c.Client.Account()
	return t.Question == nil && t.CountFrom.IsZero() && (t.Account == "" || account == "" || account == t.Account)
}
