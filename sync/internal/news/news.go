// Package news tells people and programs of events. A cycle's last step looks at the bugs that have changed, and
// writes a line in the audit trail for each message. A Courier delivers those lines, apart from the cycles.
package news

import (
	"encoding/json"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/notify"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/bugs"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// perCommit is how many bugs share a commit.
const perCommit = 1000

// Begin brings the stored channels in line with the config, before a cycle reads anything. If they are the
// first, all that the state has so far is old news.
func Begin(c *cycle.Cycle) {
	var n record.News
	var begun, synced bool
	c.View(func(tx *ledger.Tx) { n, begun = ledger.News(tx) })
	if !begun && len(c.Config.Notify) == 0 {
		return
	}
	c.Update(func(tx *ledger.Tx) {
		alignChannels(c, tx)
		if len(c.Config.Notify) == 0 {
			ledger.DeleteNews(tx)
		} else if !begun {
			point, _ := ledger.Checkpoints.Get(tx, ledger.PlatformCheckpoint)
			synced = !point.FullList.IsZero()
			ledger.PutNews(tx, record.News{Since: cycle.Now(), CatchingUp: true, Line: ledger.LastLine(tx)})
		}
	})
	if n.Listed || len(c.Config.Notify) == 0 {
		return
	}
	c.Update(func(tx *ledger.Tx) {
		var all []uint64
		tx.EachBug(func(b *record.Bug) { all = append(all, b.Seq) })
		for _, seq := range all {
			ledger.MarkNewsDue(tx, seq, time.Time{})
		}
		n, _ = ledger.News(tx)
		n.Listed = true
		ledger.PutNews(tx, n)
	})
	if synced {
		gather(c, true, true)
	}
}

func alignChannels(c *cycle.Cycle, tx *ledger.Tx) {
	for name := range ledger.Channels.All(tx, "") {
		if c.Channels[name] == nil {
			ledger.Channels.Delete(tx, name)
		}
	}
	for _, ch := range c.Config.Notify {
		ledger.Channels.Change(tx, ch.Name, func(stored *record.Channel) {
			if ch.Digest == nil {
				stored.Digested, stored.Fixed = time.Time{}, record.Batch{}
			} else if stored.Digested.IsZero() {
				stored.Digested = cycle.Now()
			}
		})
	}
}

// Gather writes the messages for what has happened. CaughtUp reports whether the state has all that the platform showed.
func Gather(c *cycle.Cycle, caughtUp func() bool) {
	if len(c.Config.Notify) > 0 {
		gather(c, caughtUp(), false)
	}
}

func gather(c *cycle.Cycle, caughtUp, allOld bool) {
	problems := problems(c)
	var filed map[string]bool
	for more := true; more && c.Ctx.Err() == nil; {
		if !allOld {
			c.GiveWay()
		}
		current := false
		if c.View(func(tx *ledger.Tx) { current = bugs.Current(c.Setup, tx) }) && !current { // Dry runs and wake-ups count no bugs.
			bugs.Refresh(c.Ctx, c.Setup, c.Update, time.Time{})
		}
		committed := c.Update(func(tx *ledger.Tx) {
			more = false
			d, ready := openDesk(c, tx)
			if !ready {
				return
			}
			wasFiled := func(finding string) bool {
				if filed == nil {
					filed = filedSince(tx, d.news.Line)
				}
				return filed[finding]
			}
			due := ledger.TakeNewsDue(tx, d.now, perCommit)
			for _, seq := range due {
				if b := tx.Bug(seq); b != nil {
					d.lookAt(b, wasFiled, allOld)
				}
			}
			if more = len(due) == perCommit; !more {
				d.finish(problems, caughtUp)
			}
			d.close()
		})
		more = more && committed
	}
}

// filedSince returns the findings that got a new ticket after a line of the audit trail.
func filedSince(tx *ledger.Tx, line uint64) map[string]bool {
	filed := map[string]bool{}
	tx.Trail(line, []string{string(plan.NewFinding)}, func(_ uint64, line record.Audit) bool {
		if line.Event == record.EventCreate && line.Reason == string(plan.NewFinding) {
			filed[line.Finding] = true
		}
		return true
	})
	return filed
}

// desk gathers events within one transaction.
type desk struct {
	*cycle.Cycle
	bugs.Reader
	tx       *ledger.Tx
	now      time.Time
	news     record.News
	channels []*channel
}

// channel is one of the config's, with its record.
type channel struct {
	*config.Channel
	stored record.Channel
}

// openDesk reports false while news has not begun, or the bugs are not current.
func openDesk(c *cycle.Cycle, tx *ledger.Tx) (*desk, bool) {
	d := &desk{Cycle: c, tx: tx, now: cycle.Now()}
	d.Reader = bugs.NewReader(c.Setup, tx, d.now)
	d.news, _ = ledger.News(tx)
	for _, ch := range c.Config.Notify {
		stored, _ := ledger.Channels.Get(tx, ch.Name)
		d.channels = append(d.channels, &channel{ch, stored})
	}
	return d, d.news.Listed && bugs.Current(c.Setup, tx)
}

func (d *desk) close() {
	for _, ch := range d.channels {
		ledger.Channels.Put(d.tx, ch.Name, ch.stored)
	}
}

func (d *desk) lookAt(b *record.Bug, filed func(string) bool, allOld bool) {
	story := d.Story(b)
	out := plan.BugNews(plan.NewsCase{
		Story: story, Filed: filed, Told: func(key string) (bool, bool) { return ledger.Told.Get(d.tx, key) },
		Since: d.news.Since, CatchingUp: d.news.CatchingUp, AllOld: allOld, Skew: time.Until(d.Client.Now()), Now: d.now,
	})
	for key, done := range out.Marks {
		ledger.Told.Put(d.tx, key, done)
	}
	if !out.Wake.IsZero() {
		ledger.MarkNewsDue(d.tx, b.Seq, out.Wake)
	}
	if len(out.Events) == 0 && out.Imported == nil {
		return
	}
	for _, ch := range d.concerned(story, d.channels) {
		row := d.rowFor(ch, b)
		if e := out.Imported; e != nil && plan.Hears(ch.Channel, *e) {
			add(&ch.stored.Imported, *e, row)
		}
		for _, e := range out.Events {
			d.tell(ch, e, row)
			if e.Kind == model.NewsFixed && ch.Digest != nil {
				add(&ch.stored.Fixed, e, row)
			}
		}
	}
}

// concerned returns those of some channels whose match takes a bug.
func (d *desk) concerned(story plan.Story, channels []*channel) []*channel {
	var subjects []model.Subject
	for _, f := range story.Findings {
		about, _ := setup.Subject(d.tx, f)
		subjects = append(subjects, about)
	}
	return slices.DeleteFunc(slices.Clone(channels), func(ch *channel) bool { return !plan.Concerns(ch.Channel, story.Bug.Severity, subjects) })
}

// rowFor returns a way to get an event's Row, which most events of a large batch never need.
func (d *desk) rowFor(ch *channel, b *record.Bug) func() string {
	return sync.OnceValue(func() string {
		row := d.Row(b)
		if !ch.Titles {
			row.Title = ""
		}
		text, _ := json.Marshal(row) // A row always encodes.
		return string(text)
	})
}

func add(batch *record.Batch, e record.Event, row func() string) {
	if kept := batch.Add(e, notify.ListedPerKind); kept != nil {
		kept.Row = row()
	}
}

// tell gives a webhook its notice at once. People's events are held until it is known how many there are.
func (d *desk) tell(ch *channel, e record.Event, row func() string) {
	switch {
	case !plan.Hears(ch.Channel, e):
	case ch.ForPeople():
		add(&ch.stored.Gathered, e, row)
	default:
		e.Row = row()
		d.queue(ch, plan.Single(e))
	}
}

// queue writes a notice in the audit trail, from where it is delivered.
func (d *desk) queue(ch *channel, notice record.Notice) {
	if ch.stored.Pending == 0 {
		ch.stored.Cursor = ledger.LastLine(d.tx)
	}
	ch.stored.Pending++
	notice.Channel = ch.Name
	line := record.Audit{Event: record.EventNotify, Detail: string(notice.Kind) + " to " + ch.Name + " as " + notice.ID, Notice: &notice}
	if notice.Kind == notice.Events[0].Kind {
		line.Finding = notice.Events[0].Bug
	}
	d.tx.Audit(line)
}

// finish turns all that has been gathered into notices.
func (d *desk) finish(problems []plan.Problem, caughtUp bool) {
	for _, e := range plan.AttentionNews(&d.news, problems, d.Config.StuckAfter, strings.Join(d.Config.Platform.Projects, ","), d.now) {
		for _, ch := range d.channels {
			d.tell(ch, e, func() string { return "" })
		}
	}
	left := plan.ImportLeft{Tickets: d.tx.Total(ledger.CountBacklog), Sessions: d.tx.Count(ledger.CountUnread)}
	for _, ch := range d.channels {
		for _, notice := range plan.EndGathering(&ch.stored, left, d.now) {
			d.queue(ch, notice)
		}
	}
	if d.news.CatchingUp = d.news.CatchingUp && !caughtUp; !d.news.CatchingUp {
		d.writeDigests()
	}
	d.news.Line = ledger.LastLine(d.tx)
	ledger.PutNews(d.tx, d.news)
}

// Planned returns the messages that wait to be delivered.
func Planned(c *cycle.Cycle) []report.Message {
	messages := []report.Message{}
	c.View(func(tx *ledger.Tx) {
		for _, ch := range c.Config.Notify {
			stored, _ := ledger.Channels.Get(tx, ch.Name)
			eachWaiting(tx, ch.Name, stored, func(_ uint64, line record.Audit) bool {
				n := line.Notice
				m := report.Message{Channel: ch.Name, ID: n.ID, Type: string(n.Kind), Events: max(n.Total(), 1), Bug: line.Finding, Ticket: line.Ticket}
				if m.Bug != "" {
					m.Severity = n.Events[0].Severity.String()
				}
				messages = append(messages, m)
				return true
			})
		}
	})
	return messages
}
