package main

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

const (
	hookSecret = "the-webhook-of-the-benchmark"
	// answers is how many closes and commands are timed, in turns. They are answerEvery apart, which is no burst.
	answers     = 40
	answerEvery = time.Second
	noAnswer    = time.Minute
)

// measureWebhooks times answers on a site with a tenth of the large number of findings, and then during the import of as many again.
func (b *bench) measureWebhooks() {
	w := b.newWorld(b.dialect, b.large/10)
	defer w.close()
	w.importAll()
	tickets := w.Desk.Tickets()
	at := fmt.Sprintf("%s tickets at %d ms latency", count(len(tickets)), b.latency.Milliseconds())
	keys := make([]string, 2*answers)
	for i := range keys {
		keys[i] = tickets[i*len(tickets)/len(keys)].Key
	}
	w.addLatency()
	// The retest is bought and started before the answer, which is the most that a close can cost.
	w.PlatformKeys, w.TrackerKeys = "", ", webhook_secret: "+hookSecret
	w.configure("1h")

	d := w.startHooked()
	for d.busy() {
		b.sleep(100 * time.Millisecond)
	}
	w.withRequests(cost{})
	w.addAnswers("A close or a command to our answer, with webhooks, "+at, 2*time.Second, d.timeAnswers(keys[:answers], func() bool { return true }))
	d.stop()

	w.Fill("Checkout", len(tickets))
	for _, session := range w.Sessions[len(w.Sessions)/2:] {
		w.Platform.BackdateSession(session, time.Now())
	}
	d = w.startHooked()
	defer d.stop()
	w.addAnswers("The same, during an import of as many", 5*time.Second, d.timeAnswers(keys[answers:], d.busy))
}

// addAnswers adds a row with all the requests since the last one.
func (w *world) addAnswers(work string, target time.Duration, times []time.Duration) {
	if len(times) == 0 {
		check(errors.New("the import ended before an answer was timed; raise -large"))
	}
	slices.Sort(times)
	percentile := times[(len(times)*95+99)/100-1]
	w.bench.add("webhooks", row{
		Work: work, cost: w.withRequests(cost{Wall: percentile}), Target: "under " + duration(target) + " at the 95th percentile", Met: percentile < target,
		Result: fmt.Sprintf("of %d, the median %s and the slowest %s", len(times), duration(times[len(times)/2]), duration(times[len(times)-1])),
	})
}

// hookedDaemon is a daemon to which the tracker delivers its webhooks. Its cycles are not held back.
type hookedDaemon struct {
	*daemon
	// written gets a token after a delivery, which is how the benchmark learns of a write without asking.
	written chan struct{}
}

func (w *world) startHooked() hookedDaemon {
	d := hookedDaemon{&daemon{world: w, process: w.start("run")}, make(chan struct{}, 1)}
	select {
	case address := <-d.listening:
		d.url = "http://" + address
	case <-d.ended:
		d.wait()
		check(errors.New("the daemon ended before it listened"))
	}
	post := sandbox.PostTo(d.url + "/hooks/tracker")
	w.Desk.(sandbox.Webhook).SetWebhook(hookSecret, func(delivery sandbox.Delivery) {
		post(delivery)
		select {
		case d.written <- struct{}{}:
		default:
		}
	})
	return d
}

// busy reports whether the first cycle is still running.
func (d hookedDaemon) busy() bool { return d.metric("findingsync_last_cycle_timestamp_seconds") == 0 }

// timeAnswers acts on each ticket in turn while more is true, and returns how long the tracker took to have the answers.
func (d hookedDaemon) timeAnswers(keys []string, more func() bool) (times []time.Duration) {
	desk := d.world.Desk
	for i := 0; i < len(keys) && more(); i++ {
		began := time.Now()
		if i%2 == 0 {
			desk.Close(sandbox.Engineer, keys[i], sandbox.Fixed)
		} else {
			desk.Comment(sandbox.Engineer, keys[i], "/status")
		}
		for limit := time.After(noAnswer); !isAnswered(desk.Ticket(keys[i]), began); {
			select {
			case <-d.written:
			case <-limit:
				check(fmt.Errorf("%s got no answer in %v", keys[i], noAnswer))
			}
		}
		times = append(times, time.Since(began))
		d.world.bench.sleep(time.Until(began.Add(answerEvery)))
	}
	return times
}

func isAnswered(t sandbox.Ticket, asked time.Time) bool {
	ours := func(c sandbox.Comment) bool {
		return c.Author == sandbox.Bot && !c.Created.Before(asked.Truncate(time.Millisecond))
	}
	return slices.ContainsFunc(t.Comments, ours) || slices.ContainsFunc(t.Labels, func(label string) bool { return strings.HasPrefix(label, "awaiting-") })
}

func (d hookedDaemon) stop() {
	d.world.Desk.(sandbox.Webhook).SetWebhook("", nil)
	check(d.cmd.Process.Signal(syscall.SIGTERM))
	d.wait()
}
