package news

// These tests hold what notifications cost. Package sync tests what they say, through the whole engine.

import (
	"context"
	"fmt"
	"log/slog"
	"path/filepath"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/notify"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/robfig/cron/v3"
)

// fixture is a state file and a config with one channel, whose far end it also is.
type fixture struct {
	*cycle.Cycle
	t       *testing.T
	failure error
	got     []notify.Message
}

func newFixture(t *testing.T, ch config.Channel) *fixture {
	store, err := state.Open(filepath.Join(t.TempDir(), "state.db"))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = store.Close() })
	f := &fixture{t: t}
	ch.Name = "chat"
	s := &setup.Setup{Config: &config.Config{Notify: []*config.Channel{&ch}, Defaults: &config.Route{}}, Channels: map[string]notify.Channel{ch.Name: f}}
	s.Log = slog.New(slog.DiscardHandler)
	f.Cycle = &cycle.Cycle{Setup: s, Options: cycle.Options{Store: store}}
	return f
}

func (f *fixture) Check(context.Context) (string, error) { return "", f.failure }

func (f *fixture) Send(_ context.Context, m notify.Message) error {
	f.got = append(f.got, m)
	return f.failure
}

func (f *fixture) gather(change func(*gatherer)) {
	f.t.Helper()
	err := ledger.Update(f.Store, func(tx *ledger.Tx) {
		g, _ := newGatherer(f.Cycle, tx)
		change(g)
		g.storeChannels()
	})
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f *fixture) deliver() {
	NewCourier(f.Store, func() *setup.Setup { return f.Setup }).Deliver(f.t.Context(), true, new(report.Summary))
}

func TestANoticesEventsAreStoredOnlyWhileItWaits(t *testing.T) {
	for name, end := range map[string]func(*fixture){
		"delivered": (*fixture).deliver,
		"given up": func(f *fixture) {
			time.Sleep(plan.GiveUpAfter + time.Minute)
			f.failure = &notify.Error{}
			f.deliver()
		},
		"its channel is removed": func(f *fixture) {
			f.Config.Notify, f.Channels = nil, nil
			if err := ledger.Update(f.Store, func(tx *ledger.Tx) { alignChannels(f.Cycle, tx) }); err != nil {
				f.t.Fatal(err)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				f := newFixture(t, config.Channel{Titles: true})
				f.gather(func(g *gatherer) {
					g.queue(g.channels[0], plan.SingleNotice(record.Event{ID: "msg_1", Kind: model.NewsNewBug, Row: `{"title": "Injection"}`}))
				})
				f.failure = &notify.Error{Fault: notify.Refused}
				f.deliver()
				f.failure = nil
				end(f)
				for _, m := range f.got {
					if len(m.Items) != 1 || m.Items[0].Bug.Title != "Injection" {
						t.Errorf("an attempt had %+v", m)
					}
				}
				var kept []int
				f.gather(func(g *gatherer) {
					ledger.Notices(g.tx, "chat", 0, func(seq uint64, line record.Audit) bool {
						kept = append(kept, len(line.Notice.Events)+len(ledger.NoticeEvents(g.tx, "chat", seq)))
						return true
					})
				})
				if len(f.got) == 0 || len(kept) != 1 || kept[0] != 0 {
					t.Errorf("after %d attempts, the lines of the audit trail keep %v events", len(f.got), kept)
				}
			})
		})
	}
}

func TestAChannelWithNothingLeftToSendFailsOnlyUntilItCanBeReached(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, config.Channel{})
		after := func(d time.Duration) (stored record.Channel) {
			time.Sleep(d)
			NewCourier(f.Store, func() *setup.Setup { return f.Setup }).Deliver(t.Context(), false, new(report.Summary))
			f.gather(func(g *gatherer) { stored = g.channels[0].stored })
			return stored
		}
		queue := func(g *gatherer) {
			g.queue(g.channels[0], plan.SingleNotice(record.Event{ID: "msg_1", Kind: model.NewsNewBug}))
		}
		f.gather(queue)
		f.failure = &notify.Error{}
		after(plan.GiveUpAfter + time.Minute)
		if c := after(time.Hour); c.Dropped != 1 || !c.Failure().Waiting(time.Now()) {
			t.Errorf("while it is down, the channel is %+v", c)
		}
		f.failure = nil
		if c := after(time.Hour); c.Failure() != nil || !c.Unproven || len(f.got) != 1 {
			t.Errorf("once it is back, after %d attempts, the channel is %+v", len(f.got), c)
		}
		f.gather(queue)
		if c := after(0); c.Unproven || c.Sent != 1 {
			t.Errorf("after a message, the channel is %+v", c)
		}
	})
}

// The state has no findings, so a digest that read them would match no bug.
func TestADigestCountsOverdueBugsWithoutReadingTheirFindings(t *testing.T) {
	f := newFixture(t, config.Channel{Digest: cron.Every(time.Hour), Match: config.Match{Project: []string{"shop"}, MinSeverity: model.High}})
	f.gather(func(g *gatherer) {
		for i := range 60 {
			g.tx.PutBug(&record.Bug{
				Seq: uint64(i + 1), ID: fmt.Sprint(i), Severity: []model.Severity{model.Low, model.High}[i%2], Status: model.Open, Due: g.now.AddDate(0, 0, -2),
				Projects: [][]string{{"shop"}, {"blog", "shop"}, {"blog"}}[i%3], Hosts: []string{""}, Findings: []uint64{uint64(i + 1)}, Milestones: []record.Milestone{{Status: model.Open}},
			})
		}
		g.channels[0].stored.Digested = g.now.Add(-2 * time.Hour)
		g.writeDigests()
	})
	if f.deliver(); len(f.got) != 1 || f.got[0].Counts[model.NewsOverdue] != 20 || len(f.got[0].Items) != notify.ListedPerKind {
		t.Errorf("the channel got %+v", f.got)
	}
}

func TestLookingForWhatNeedsAttentionReadsNoClaims(t *testing.T) {
	const claims = 200
	f := newFixture(t, config.Channel{Events: model.NewsEvents})
	look := func() float64 { return testing.AllocsPerRun(3, func() { attentionItems(f.Cycle) }) }
	before := look()
	f.gather(func(g *gatherer) {
		for i := range claims {
			ledger.Tickets.Put(g.tx, &record.Ticket{ID: fmt.Sprint(i), Members: []record.Member{{Finding: fmt.Sprint(i)}}, PendingRetest: &record.PendingRetest{}})
		}
	})
	if after := look(); after-before >= claims {
		t.Errorf("a look makes %v allocations, and %v with %d claims", before, after, claims)
	}
}
