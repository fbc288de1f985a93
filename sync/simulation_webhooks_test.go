package sync

// This file has the trackers deliver webhooks, over a network that drops, repeats and reorders them.
// It draws from a source of its own, so that the seeds without webhooks tell the same stories whatever changes here.

import (
	"context"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/google/go-cmp/cmp"
)

const hookSecret = "the-secret-of-the-webhook"

// post has the deliveries that are on their way. A nil one has none.
type post struct {
	w    *world
	rand *rand.Rand

	mu       sync.Mutex
	underWay []parcel
}

type parcel struct {
	to string
	sandbox.Delivery
}

// addWebhooks gives each tracker a webhook. Call it before the process starts.
func (w *world) addWebhooks(deliver func(parcel)) {
	for _, r := range w.remotes {
		r.keys += ", webhook_secret: " + hookSecret
		if tracker, ok := r.Desk.(sandbox.Webhook); ok {
			tracker.SetWebhook(hookSecret, func(d sandbox.Delivery) { deliver(parcel{r.name, d}) })
		}
	}
}

func (w *world) addPost(source *rand.Rand) {
	p := &post{w: w, rand: source}
	w.post = p
	w.addWebhooks(func(sent parcel) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.underWay = append(p.underWay, sent)
	})
}

// drawWebhooks gives them to one seed in three.
func (w *world) drawWebhooks(seed uint64) {
	if source := rand.New(rand.NewPCG(seed, 16)); source.IntN(3) == 0 {
		w.tell("the trackers have webhooks")
		w.addPost(source)
	}
}

// arrive gives the process some deliveries, in any order. Others are lost, or come later or again.
func (p *post) arrive() {
	var arriving, later []parcel
	for _, sent := range p.underWay {
		switch p.rand.IntN(8) {
		case 0:
		case 1:
			later = append(later, sent)
		case 2:
			arriving, later = append(arriving, sent, sent), append(later, sent)
		default:
			arriving = append(arriving, sent)
		}
	}
	p.underWay = later
	p.rand.Shuffle(len(arriving), func(i, j int) { arriving[i], arriving[j] = arriving[j], arriving[i] })
	for _, sent := range arriving {
		p.w.must(p.w.engine.Webhook(sent.to)(sent.Header, sent.Body))
	}
}

// deliverDuringCycle may have deliveries arrive as a cycle begins, and a wake-up ask for the floor somewhere in it.
func (p *post) deliverDuringCycle(ctx context.Context) (wait func()) {
	if p == nil || len(p.underWay) == 0 || p.rand.IntN(4) == 0 {
		return func() {}
	}
	p.arrive()
	// Requests take whole milliseconds, so the cycle is never at work in that instant.
	after := time.Duration(100+p.rand.IntN(1500))*time.Millisecond + time.Microsecond
	p.w.tell("a wake-up, %v into the cycle", after)
	var done sync.WaitGroup
	done.Go(func() {
		time.Sleep(after)
		p.w.engine.wakeUp(ctx)
	})
	return func() {
		done.Wait()
		time.Sleep(time.Until(time.Now().Truncate(time.Millisecond).Add(time.Millisecond)))
	}
}

// deliver may have deliveries arrive between cycles, and the process answer them.
func (p *post) deliver() {
	if p == nil || p.rand.IntN(2) == 0 {
		return
	}
	w := p.w
	w.inProcess(func(ctx context.Context) {
		p.arrive()
		for !w.engine.hooks.Inbox.Due().IsZero() && w.engine.hooks.Inbox.Wait(ctx) {
			w.tell("a wake-up")
			w.engine.wakeUp(ctx)
		}
	})
	time.Sleep(5 * time.Millisecond)
}

// The seeded simulation checks the promises in seeds with webhooks. This compares the very outcome with that of polling alone.
func TestSimulationOfWebhooksEndsWherePollingAloneDoes(t *testing.T) {
	seeds := uint64(6)
	if testing.Short() {
		seeds = 1
	}
	for seed := range seeds {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			var polled, woken []string
			var story string
			synctest.Test(t, func(t *testing.T) { polled, _ = playScript(t, seed, false) })
			synctest.Test(t, func(t *testing.T) { woken, story = playScript(t, seed, true) })
			if diff := cmp.Diff(polled, woken); diff != "" || !strings.Contains(story, "a wake-up") {
				t.Errorf("-polling alone +with webhooks\n%s\n%s", diff, story)
			}
		})
	}
}

// playScript has people do the same in each world of a seed, and returns how its tickets, findings and retests end.
// One thing happens between two cycles, since polling rightly skips a claim that is taken back before it looks.
func playScript(t *testing.T, seed uint64, webhooks bool) (outcome []string, story string) {
	w, script := newWorld(t, seed), rand.New(rand.NewPCG(seed, 17))
	defer w.stop()
	w.maxPerDay = 100
	if webhooks {
		w.addPost(rand.New(rand.NewPCG(seed, 16)))
	}
	w.file(3)
	for range 14 {
		r := w.remotes[script.IntN(len(w.remotes))]
		key := r.Tickets()[script.IntN(3)].Key
		switch step := script.IntN(9); step {
		case 0, 1, 2:
			r.Close(sandbox.Engineer, key, sandbox.Fixed)
		case 3:
			r.Reopen(sandbox.Engineer, key)
		case 4:
			r.Close(sandbox.Engineer, key, sandbox.NotPlanned)
		case 5:
			r.Comment(sandbox.Engineer, key, r.asTyped("/status"))
		case 6:
			r.Comment(sandbox.Approver, key, "/false-positive It is a test page.")
		default:
			for _, s := range w.bought() {
				if s.Status == "active_auto" {
					w.platform.Conclude(s.ID, func(string) platformsim.Outcome {
						return []platformsim.Outcome{platformsim.Fixed, platformsim.StillOpen}[step-7]
					})
				}
			}
		}
		time.Sleep(2 * time.Second)
		w.post.deliver()
		w.minutes(2)
		w.post.deliver()
	}
	w.minutes(2)
	for _, r := range w.remotes {
		for _, ticket := range r.Tickets() {
			outcome = append(outcome, fmt.Sprint(ticket.Key, " ", ticket.Closed, slices.Sorted(slices.Values(ticket.Labels)), len(ticket.Comments), " comments"))
		}
	}
	for _, f := range w.platform.Findings() {
		for _, item := range f.History {
			outcome = append(outcome, f.Title+" "+item.Status)
		}
	}
	for _, s := range w.bought() {
		outcome = append(outcome, fmt.Sprint("a retest is ", s.Status, " after starts: ", s.Starts))
	}
	return outcome, w.story.String()
}
