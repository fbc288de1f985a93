package apply

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// This file puts findings on tickets that exist, and sorts out those that need a new one.

// batch is what is left to do for some findings of a backlog.
type batch struct {
	toCreate []filing
	// toRead has the tickets that must be read before a finding can join them.
	toRead []uint64
	// again has the findings that wait for those reads and creates.
	again []uint64
}

// joinOrQueue asks the planner for each finding's next step. It makes the joins, and returns the other steps.
func joinOrQueue(run *cycle.TrackerRun, tx *ledger.Tx, d record.Destination, routes []*config.Route, seqs []uint64) (b batch) {
	c := run.Cycle
	quotaLeft := map[*config.Route]int{}
	for _, route := range routes {
		quotaLeft[route] = setup.QuotaLeft(tx, route)
	}
	var severity model.Severity
	gap := c.Gap(tx)
	for i, seq := range seqs {
		f := ledger.Findings.At(tx, seq)
		if f.Severity != severity && len(b.again) > 0 { // Milder findings do not overtake those that wait.
			b.again = append(b.again, seqs[i:]...)
			break
		}
		severity = f.Severity
		// Catching up may have found its ticket, or that two routes name one place.
		routed, _ := routeFinding(c, tx, f)
		route := routeIfReady(c, tx, f, record.DestinationKey(d.Remote, d.Into))
		if !slices.Contains(routes, route) || gap.Holds(f) {
			continue
		}
		spread := routed.Spread()
		input, like := b.findBug(c, tx, f, route, d.Link())
		input.QuotaLeft = quotaLeft[route]
		if t := input.Shared; t != nil {
			// After a merge it can be in another tracker, whose own run reads it before the comment.
			input.SharedIsFresh = c.RunFor(tx, t) != run || run.WasRead(t.Seq) && run.IsFresh(t.Seq, freshForPlatform)
		}
		switch input.Step() {
		case plan.StayInBacklog:
		case plan.ReadShared:
			b.toRead, b.again = append(b.toRead, input.Shared.Seq), append(b.again, f.Seq)
		case plan.JoinShared:
			on := like.Member(f, spread)
			Join(c, tx, like.Ticket, f, on)
			if f.Repeat != "" { // All that wait join at once, so that a thousand repeats do not store the ticket a thousand times.
				joining, _ := freeToJoin(run, tx, c.Repeaters(tx, like.Ticket, f.Repeat, on))
				joinAll(c, tx, like.Ticket, c.WithoutUncounted(tx, like.Ticket, joining))
			}
		case plan.AfterBatch:
			b.again = append(b.again, f.Seq)
		case plan.FileNew:
			quotaLeft[route]--
			b.toCreate = append(b.toCreate, filing{finding: f, route: route, spread: spread, like: like})
		}
	}
	slices.Sort(b.toRead)
	b.toRead = slices.Compact(b.toRead)
	return b
}

// findBug looks for a finding's bug in a place: by its title, as a retest's copy, and then with the matcher. If the
// input has no Shared ticket, the result is the ticket that the finding possibly belongs on, if any.
func (b *batch) findBug(c *cycle.Cycle, tx *ledger.Tx, f *record.Finding, route *config.Route, place record.Link) (plan.Filing, plan.Share) {
	var inBatch []*record.Finding // those that the index of terms will list for f, once they are filed
	for i := range b.toCreate {
		other := b.toCreate[i].finding
		if f.Repeat != "" && other.Repeat == f.Repeat && route.Dedupe != config.DedupeOff {
			return plan.Filing{SameInBatch: true}, plan.Share{}
		}
		if other.SharesTerm(f) {
			inBatch = append(inBatch, other)
		}
	}
	share, mayExist := c.Sharing(tx, f, route, place).For(f)
	if share.Ticket == nil && f.Split == "" && f.CopyOf != "" {
		original := tx.Finding(f.CopyOf)
		if copied, _ := c.SharingWith(tx, place, original).For(f); copied.Ticket != nil {
			share = c.CopyShare(tx, copied.Ticket, f, original)
		}
	}
	if share.Ticket != nil || mayExist || !plan.MayGuess(f, route) {
		return plan.Filing{Shared: share.Ticket, SharedMayExist: mayExist && share.Ticket == nil}, share
	}
	likeness := c.Matching(tx, f, place, 0, inBatch).Likeliest()
	return likeness.Filing(slices.Contains(inBatch, likeness.With)), likeness.Share
}

// Join puts a finding on a ticket, and updates f to match. The ticket's next plan has the comment that says so.
func Join(c *cycle.Cycle, tx *ledger.Tx, t *record.Ticket, f *record.Finding, on record.Member) {
	joinAll(c, tx, t, []record.Member{on})
	*f = *ledger.Findings.At(tx, f.Seq)
}

func joinAll(c *cycle.Cycle, tx *ledger.Tx, t *record.Ticket, members []record.Member) {
	if len(members) == 0 {
		return
	}
	// On a ticket with a cover, a repeat may have been a member before the state file was lost, and have a history there.
	isNew := members[0].How == marker.Join && (len(t.Covers) == 0 || !c.Effects.Rereads())
	t.Members = append(t.Members, members...)
	t.MarkDue()
	tx.PutTicket(t, isNew)
	c.Advanced()
}

// joinCopy puts a retest's copy on the tickets that keep the finding which it copies. It reports
// whether that must wait, because the copy or its original may have a ticket in a place that is still to be searched.
func joinCopy(c *cycle.Cycle, tx *ledger.Tx, f *record.Finding) (waits bool) {
	if !c.PreviousPlacesSearched(tx) || c.Gap(tx).Holds(f) {
		return true
	}
	original := tx.Finding(f.CopyOf)
	for _, t := range setup.TicketsKeeping(tx, original) {
		if run := c.RunFor(tx, t); plan.TakesCopy(t, f) && (run == nil || !mayBeElsewhere(run, tx, f.ID)) {
			Join(c, tx, t, f, c.CopyShare(tx, t, f, original).Member(f, original.AtLeast(record.Spread{Fanout: original.Places()})))
		}
	}
	return false
}

// joinCovered puts the findings on a ticket that its covers stand for, settled ones too. It reports false if there
// are some, and they wait for a read: of the ticket, to see that it is still there, or of its place, to see that
// no other ticket has them. Again is when to try those that may be on another ticket, or zero.
func joinCovered(run *cycle.TrackerRun, tx *ledger.Tx, t *record.Ticket) (again time.Time, done bool) {
	if t.Gone || setup.Successor(tx, t) != nil {
		return again, true
	}
	// Each cover is asked before any finding joins. Otherwise one title's findings could use up the ticket's count.
	var all []record.Member
	taken := map[string]bool{}
	for i, cover := range t.Covers {
		if t.LeadingCover(cover.Repeat, cover.Serves) != &t.Covers[i] {
			continue
		}
		joining, someWait := freeToJoin(run, tx, run.Cycle.Repeaters(tx, t, cover.Repeat, cover.Member))
		if someWait {
			again = cycle.Now().Add(run.Conn.IndexLag)
		}
		for _, on := range joining {
			if !taken[on.Finding] { // A title can have a cover for each of several places.
				all, taken[on.Finding] = append(all, on), true
			}
		}
	}
	if len(all) == 0 {
		return again, true
	}
	searched := run.Cycle.PlaceSearched(tx, t)
	if _, tried := run.Polled[t.Place.ID]; !run.WasRead(t.Seq) || !searched && !tried && !run.Stopped() {
		return again, false
	}
	if !searched {
		return cycle.Now().Add(run.Conn.IndexLag), true
	}
	joinAll(run.Cycle, tx, t, run.Cycle.WithoutUncounted(tx, t, all))
	return again, true
}

// wakeCovering has the tickets planned that may take a finding as a repeat.
func wakeCovering(tx *ledger.Tx, f *record.Finding) {
	for _, seq := range ledger.TicketsCovering.List(tx, f.Repeat, ledger.NoLimit) {
		if !slices.ContainsFunc(f.Links, func(l record.Link) bool { return l.Ticket == seq }) {
			tx.WakeTicket(seq)
		}
	}
}
