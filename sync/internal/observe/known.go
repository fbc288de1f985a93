package observe

// This file spares the reads of tickets that the state has in their present version.

import (
	"cmp"
	"slices"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// knownTickets implements trackers.Known.
type knownTickets struct{ run *cycle.TrackerRun }

func (k knownTickets) Versions(ids []string) []string {
	versions := make([]string, len(ids))
	k.run.Cycle.View(func(tx *ledger.Tx) {
		for i, id := range ids {
			if t := ledger.Tickets.Get(tx, ledger.TicketID(k.run.Conn.Remote, id)); t != nil && !t.Gone {
				versions[i] = t.Version
			}
		}
	})
	return versions
}

// skipUnchanged sends to the back of the rotation those tickets that a list shows unchanged, and returns the others.
// The list may lag, so this does not count as the read that comes before a write.
func skipUnchanged(run *cycle.TrackerRun, seqs []uint64) (toRead []uint64) {
	c := run.Cycle
	lister, ok := run.Conn.Client.(trackers.VersionLister)
	if !ok || c.Reach == cycle.Everything || run.Stopped() {
		return seqs
	}
	var refs []trackers.Ref
	asked := map[string]*record.Ticket{}
	c.View(func(tx *ledger.Tx) {
		tickets := ledger.Tickets.All(tx, seqs)
		slices.SortStableFunc(tickets, func(a, b *record.Ticket) int { return cmp.Compare(b.TimesListed, a.TimesListed) })
		for _, t := range tickets {
			// The edit of a request's comment need not change the version.
			if t.Version != "" && !t.Gone && !t.NeedsRead && t.Retry == nil && t.Commenting == nil && t.Request == nil {
				route, _ := c.RouteOf(tx, t)
				refs, asked[t.ID] = append(refs, t.Ref(route.Options)), t
			}
		}
	})
	if len(refs) == 0 {
		return seqs
	}
	began := cycle.Now()
	listed, err := lister.ListVersions(c.Ctx, refs)
	if err != nil {
		shortcutFailed(run, err)
		return seqs
	}
	var unchanged []uint64
	for _, got := range listed {
		// The state also depends on the route's options, which may have changed.
		if t := asked[got.ID]; t != nil && t.Version == got.Version && t.Key == got.Key && t.Place.ID == got.Place.ID && t.State == got.State {
			unchanged = append(unchanged, t.Seq)
		}
	}
	if len(unchanged) == 0 {
		return seqs
	}
	run.Succeeded()
	c.Update(func(tx *ledger.Tx) {
		for _, seq := range unchanged {
			ledger.Tickets.Change(tx, seq, func(t *record.Ticket) { t.Read, t.TimesListed = began, t.TimesListed+1 })
		}
	})
	return slices.DeleteFunc(seqs, func(seq uint64) bool { return slices.Contains(unchanged, seq) })
}

// shortcutFailed stops the run after a rate limit or a rejected credential. Any other
// failure is not reported, since the reads that the request was to spare are made instead.
func shortcutFailed(run *cycle.TrackerRun, err error) {
	if e := setup.Classify(err, trackers.Transient); e.Kind == trackers.Wait || e.Credential {
		run.Down(err)
	} else {
		run.Cycle.Log.Debug("reading one by one instead", "connection", run.Name, "error", err)
	}
}
