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
	var pressing []uint64
	g.tx.EachBug(func(b *record.Bug) {
		if plan.MayBeInDigest(b, g.now) {
			pressing = append(pressing, b.Seq)
		}
	})
	digests := map[*channel]*record.Batch{}
	for _, ch := range due {
		digests[ch] = new(ch.stored.Fixed)
		ch.stored.Fixed, ch.stored.Digested = record.Batch{}, g.now
	}
	for i, seq := range pressing {
		if i%perCommit == 0 { // A reader keeps all that it has read.
			g.Reader = bugs.NewReader(g.Setup, g.tx, g.now)
		}
		b := g.tx.Bug(seq)
		story := g.Story(b)
		events, _ := story.Deadlines(g.now)
		for _, ask := range story.AskEvents() { // Two tickets may wait for the same thing.
			if !slices.ContainsFunc(events, func(e record.Event) bool { return e.Kind == ask.Kind }) {
				events = append(events, ask)
			}
		}
		for _, ch := range g.matching(story, due) {
			for _, e := range events {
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
