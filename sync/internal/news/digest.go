package news

import (
	"slices"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/bugs"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// writeDigests makes the digests that are due, in one pass over the bugs. However many were missed, a channel gets one.
func (d *desk) writeDigests() {
	due := slices.DeleteFunc(slices.Clone(d.channels), func(ch *channel) bool { return !plan.DigestDue(ch.Channel, ch.stored, d.now.Local()) })
	if len(due) == 0 {
		return
	}
	var pressing []uint64
	d.tx.EachBug(func(b *record.Bug) {
		if plan.Pressing(b, d.now) {
			pressing = append(pressing, b.Seq)
		}
	})
	digests := map[*channel]*record.Batch{}
	for _, ch := range due {
		digests[ch] = new(ch.stored.Fixed)
		ch.stored.Fixed, ch.stored.Digested = record.Batch{}, d.now
	}
	for i, seq := range pressing {
		if i%perCommit == 0 { // A reader keeps all that it has read.
			d.Reader = bugs.NewReader(d.Setup, d.tx, d.now)
		}
		b := d.tx.Bug(seq)
		story := d.Story(b)
		events, _ := story.Deadlines(d.now)
		for _, ask := range story.AskEvents() { // Two tickets may wait for the same thing.
			if !slices.ContainsFunc(events, func(e record.Event) bool { return e.Kind == ask.Kind }) {
				events = append(events, ask)
			}
		}
		for _, ch := range d.concerned(story, due) {
			for _, e := range events {
				add(digests[ch], e, d.rowFor(ch, b))
			}
		}
	}
	for _, ch := range due {
		if digests[ch].Total() > 0 {
			d.queue(ch, plan.Summary(model.NewsDigest, *digests[ch], d.now))
		}
	}
}
