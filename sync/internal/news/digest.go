package news

import (
	"slices"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/bugs"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// writeDigests makes the digests that are due, in one pass over the bugs. However many were missed, a channel gets one.
func (g *gatherer) writeDigests() {
	due := slices.DeleteFunc(slices.Clone(g.channels), func(ch *channel) bool { return !plan.DigestDue(ch.Channel, ch.stored, g.now.Local()) })
	if len(due) == 0 {
		return
	}
	var candidates []uint64
	g.tx.EachBug(func(b *record.Bug) {
		if plan.MayBeInDigest(b, g.now) {
			candidates = append(candidates, b.Seq)
		}
	})
	digests := map[*channel]*record.Batch{}
	for _, ch := range due {
		digests[ch] = new(ch.stored.Fixed)
		ch.stored.Fixed, ch.stored.Digested = record.Batch{}, g.now
	}
	for i, seq := range candidates {
		if i%perCommit == 0 { // A reader keeps all that it has read.
			g.Reader = bugs.NewReader(g.Setup, g.tx, g.now)
		}
		b := g.tx.Bug(seq)
		channels := g.matching(b, due)
		if len(channels) == 0 {
			continue
		}
		for _, e := range g.digestEvents(b) {
			for _, ch := range channels {
				add(digests[ch], e, g.rowFor(ch, b))
			}
		}
	}
	for _, ch := range due {
		if digests[ch].Total() > 0 {
			g.queue(ch, plan.SummaryNotice(model.NewsDigest, *digests[ch], g.now))
		}
	}
}

// digestEvents returns what a digest says of a bug. Most are only overdue or due soon, which their own record shows.
func (g *gatherer) digestEvents(b *record.Bug) []record.Event {
	story := plan.Story{Bug: b}
	if b.Waiting != "" || b.Status.Settled() {
		story = g.Story(b)
	}
	events, _ := story.Deadlines(g.now)
	for _, ask := range story.AskEvents() { // Two tickets may wait for the same thing.
		if !slices.ContainsFunc(events, func(e record.Event) bool { return e.Kind == ask.Kind }) {
			events = append(events, ask)
		}
	}
	return events
}
