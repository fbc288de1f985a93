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
	"github.com/findingsync/findingsync/sync/internal/bugs"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// perCommit is how many bugs share a commit.
const perCommit = 1000

// Gather writes the messages for what has happened. CaughtUp reports whether the state has all that the platform showed.
func Gather(c *cycle.Cycle, caughtUp func() bool) {
	if len(c.Config.Notify) > 0 {
		gather(c, look{caughtUp: caughtUp()})
	}
}

// GatherWakeUp is Gather for a wake-up. It returns when a cycle must tell of the events that it has held back, or zero.
func GatherWakeUp(c *cycle.Cycle) (heldUntil time.Time) {
	if len(c.Config.Notify) == 0 {
		return heldUntil
	}
	gather(c, look{wakeUp: true})
	c.View(func(tx *ledger.Tx) {
		for _, stored := range ledger.Channels.All(tx, "") {
			if stored.Held {
				heldUntil = record.Earliest(heldUntil, stored.BurstEnds)
			}
		}
	})
	return heldUntil
}

// look says how far the state can be trusted to tell old from new (see plan.NewsCase), and whether a wake-up takes it.
type look struct{ caughtUp, allOld, wakeUp bool }

// firstLook is taken as news begins, at a state that was in step with the platform.
var firstLook = look{caughtUp: true, allOld: true}

// gather looks at the bugs that are due, some in each commit. The last commit turns what was gathered into notices.
func gather(c *cycle.Cycle, l look) {
	attention := attentionItems(c)
	var filed map[string]bool
	for more := true; more && c.Ctx.Err() == nil; {
		if !l.allOld {
			c.GiveWay()
		}
		current := false
		if c.View(func(tx *ledger.Tx) { current = bugs.Current(c.Setup, tx) }) && !current { // Dry runs and wake-ups count no bugs.
			bugs.Refresh(c.Ctx, c.Setup, c.Update, time.Time{})
		}
		committed := c.Update(func(tx *ledger.Tx) {
			more = false
			g, ready := newGatherer(c, tx)
			if !ready {
				return
			}
			wasFiled := func(finding string) bool {
				if filed == nil {
					filed = filedSince(tx, g.news.Line)
				}
				return filed[finding]
			}
			due := ledger.TakeNewsDue(tx, g.now, perCommit)
			for _, seq := range due {
				if b := tx.Bug(seq); b != nil {
					g.lookAt(b, wasFiled, l.allOld)
				}
			}
			if more = len(due) == perCommit; !more {
				g.finish(attention, l)
			}
			g.storeChannels()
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

// gatherer collects events for the channels, within one transaction.
type gatherer struct {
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

// newGatherer reports false while news has not begun, or the bugs are not current.
func newGatherer(c *cycle.Cycle, tx *ledger.Tx) (*gatherer, bool) {
	g := &gatherer{Cycle: c, tx: tx, now: cycle.Now()}
	g.Reader = bugs.NewReader(c.Setup, tx, g.now)
	g.news, _ = ledger.News(tx)
	for _, ch := range c.Config.Notify {
		stored, _ := ledger.Channels.Get(tx, ch.Name)
		g.channels = append(g.channels, &channel{ch, stored})
	}
	return g, g.news.Listed && bugs.Current(c.Setup, tx)
}

func (g *gatherer) storeChannels() {
	for _, ch := range g.channels {
		ledger.Channels.Put(g.tx, ch.Name, ch.stored)
	}
}

// lookAt hands a bug's new events to the channels that want them.
func (g *gatherer) lookAt(b *record.Bug, filed func(string) bool, allOld bool) {
	out := plan.BugNews(plan.NewsCase{
		Story: g.Story(b), Filed: filed, Told: func(key string) (bool, bool) { return ledger.Told.Get(g.tx, key) },
		Since: g.news.Since, CatchingUp: g.news.CatchingUp, AllOld: allOld, Skew: time.Until(g.Client.Now()), Now: g.now,
	})
	for key, done := range out.Marks {
		ledger.Told.Put(g.tx, key, done)
	}
	if !out.Wake.IsZero() {
		ledger.MarkNewsDue(g.tx, b.Seq, out.Wake)
	}
	if len(out.Events) == 0 && out.Imported == nil {
		return
	}
	for _, ch := range g.matching(b, g.channels) {
		row := g.rowFor(ch, b)
		if e := out.Imported; e != nil && plan.ChannelWants(ch.Channel, *e) {
			add(&ch.stored.Imported, *e, row)
		}
		for _, e := range out.Events {
			if !plan.SaidAlready(ch.Channel, e, out.Events) {
				g.tell(ch, e, row)
			}
			if e.Kind == model.NewsFixed && ch.Digest != nil {
				add(&ch.stored.Fixed, e, row)
			}
		}
	}
}

// matching returns those of some channels whose match takes a bug. Its findings are read only for a match by title or address.
func (g *gatherer) matching(b *record.Bug, channels []*channel) []*channel {
	projects := sync.OnceValue(func() (subjects []model.Subject) {
		for _, id := range b.Projects {
			project, _ := ledger.Projects.Get(g.tx, id)
			subjects = append(subjects, model.Subject{Project: project.Model(id)})
		}
		return subjects
	})
	findings := sync.OnceValue(func() []model.Subject { return g.Subjects(b) })
	return slices.DeleteFunc(slices.Clone(channels), func(ch *channel) bool {
		subjects := projects
		if len(ch.Match.Title)+len(ch.Match.Address) > 0 {
			subjects = findings
		}
		return !plan.ChannelMatches(ch.Channel, b.Severity, subjects())
	})
}

// rowFor returns a way to get an event's Row, which most events of a large batch never need.
func (g *gatherer) rowFor(ch *channel, b *record.Bug) func() string {
	return sync.OnceValue(func() string {
		row := g.Row(b)
		if !ch.Titles {
			row.Title = ""
		}
		text, _ := json.Marshal(row) // A row always encodes.
		return string(text)
	})
}

// add counts an event in a batch, and gives it its row if the batch keeps it.
func add(batch *record.Batch, e record.Event, row func() string) {
	if kept := batch.Add(e, notify.ListedPerKind); kept != nil {
		kept.Row = row()
	}
}

// tell gives a webhook its notice at once. People's events are held until it is known how many there are.
func (g *gatherer) tell(ch *channel, e record.Event, row func() string) {
	switch {
	case !plan.ChannelWants(ch.Channel, e):
	case ch.ForPeople():
		add(&ch.stored.Gathered, e, row)
	default:
		e.Row = row()
		g.queue(ch, plan.SingleNotice(e))
	}
}

// finish turns all that has been gathered into notices.
func (g *gatherer) finish(attention []plan.AttentionItem, l look) {
	for _, e := range plan.AttentionNews(&g.news, attention, g.Config.StuckAfter, strings.Join(g.Config.Platform.Projects, ","), g.now) {
		for _, ch := range g.channels {
			g.tell(ch, e, func() string { return "" })
		}
	}
	left := plan.ImportLeft{Tickets: g.tx.Total(ledger.CountBacklog), Sessions: g.tx.Count(ledger.CountUnread)}
	for _, ch := range g.channels {
		for _, notice := range plan.EndGathering(&ch.stored, left, l.wakeUp, g.now) {
			g.queue(ch, notice)
		}
	}
	if g.news.CatchingUp = g.news.CatchingUp && !l.caughtUp; !g.news.CatchingUp {
		g.writeDigests()
	}
	g.news.Line = ledger.LastLine(g.tx)
	ledger.PutNews(g.tx, g.news)
}
