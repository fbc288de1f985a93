package sync

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/trackers"
)

// hooked is a world whose daemon runs on a schedule of one hour, and gets each delivery at once.
type hooked struct {
	*world
	*remote
	// lost makes deliveries go astray.
	lost bool
}

// withWebhooks runs a test after the daemon has filed some tickets, and they have left the polls' overlap.
func withWebhooks(t *testing.T, tickets int, test func(*testing.T, *hooked), dialects ...string) {
	overTime(t, func(t *testing.T, w *world) {
		h := hookUp(w)
		w.file(tickets)
		w.pass(10*time.Minute, 5*time.Minute)
		defer h.run()()
		test(t, h)
	}, dialects...)
}

func hookUp(w *world) *hooked {
	h := &hooked{world: w, remote: w.remotes[0]}
	w.instant, w.routeKeys = true, ", dedupe: false"
	w.amend = func(config string) string { return config + "schedule: \"@every 1h\"\n" }
	w.addWebhooks(func(sent parcel) {
		if h.lost {
			return
		}
		if err := w.engine.Webhook(sent.to)(sent.Header, sent.Body); err != nil {
			w.t.Error(err)
		}
	})
	return h
}

// run starts the daemon, and returns once its first cycle can go no further.
func (h *hooked) run() (stop func()) {
	if h.engine == nil {
		h.start()
	}
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan struct{})
	go func() {
		defer close(done)
		h.engine.Run(ctx)
	}()
	synctest.Wait()
	h.spent()
	return func() {
		cancel()
		<-done
	}
}

// spent returns the requests to the first tracker and to the platform since it was last called.
func (h *hooked) spent() (tracker, platform sandbox.Counts) {
	return h.gate.Take(), h.platformGate.Take()
}

// wait lets some time pass, and the daemon finish what it does in that time.
func (h *hooked) wait(d time.Duration) {
	time.Sleep(d)
	synctest.Wait()
}

// claim delivers a signed payload which says that an engineer has closed a ticket.
func (h *hooked) claim(id string) {
	h.t.Helper()
	name, body := "X-Hub-Signature-256", `{"action":"closed","issue":{"id":`+id+`,"state":"closed","state_reason":"completed"},"sender":{"id":1,"login":"engineer"}}`
	if h.name != "github" {
		name, body = "X-Hub-Signature", `{"webhookEvent":"jira:issue_updated","issue":{"id":"`+id+`","fields":{"status":{"name":"Done"}}},"user":{"name":"engineer"}}`
	}
	h.must(h.engine.Webhook(h.name)(http.Header{name: {sandbox.HubSignature(hookSecret, []byte(body))}}, []byte(body)))
}

func (h *hooked) ticketIDs() (ids []string) {
	h.must(ledger.View(h.store, func(tx *ledger.Tx) {
		for _, t := range ledger.Tickets.All(tx, ledger.Tickets.Seqs(tx)) {
			ids = append(ids, t.ID)
		}
	}))
	return ids
}

// wantAnswered fails the test unless a ticket shows that its claim was taken.
func (h *hooked) wantAnswered(r *remote, key string) {
	h.t.Helper()
	if labels := r.Ticket(key).Labels; !slices.Contains(labels, "awaiting-retest") {
		h.t.Fatalf("%s has the labels %q", key, labels)
	}
}

func TestAWebhookHasACloseAnsweredAndRetested(t *testing.T) {
	withWebhooks(t, 3, func(t *testing.T, h *hooked) {
		before := h.status()
		h.closeFirst()
		h.wait(time.Second)
		h.wantStarted(1)
		for _, r := range h.remotes {
			h.wantAnswered(r, r.Tickets()[0].Key)
		}
		after := h.status()
		if after.Bugs.Waiting["retest"] != 1 || after.Trackers[0].Webhook.LastDelivery.IsZero() {
			t.Errorf("the status has %+v and %+v", after.Bugs, after.Trackers[0].Webhook)
		}
		if !after.Trackers[0].LastSuccess.Equal(before.Trackers[0].LastSuccess) || !after.Platform.LastSuccess.Equal(before.Platform.LastSuccess) {
			t.Error("the wake-up counts for the connections' health")
		}
		// Our own writes have been delivered too.
		h.spent()
		h.wait(30 * time.Minute)
		if tracker, platform := h.spent(); tracker.Requests+platform.Requests > 0 {
			t.Errorf("the answer was followed by %+v and %+v", tracker, platform)
		}
		h.writes()
		h.wait(time.Hour)
		if n := h.writes(); n > 0 || len(h.status().Attention) > 0 {
			t.Errorf("the next cycle made %d writes, and found %+v", n, h.status().Attention)
		}
	}, "cloud+github", "dc", "github")
}

func TestCostOfAWakeUp(t *testing.T) {
	withWebhooks(t, 30, func(t *testing.T, h *hooked) {
		tickets := h.Tickets()
		for _, c := range []struct {
			name     string
			do       func()
			tracker  map[string]int
			platform int
		}{
			{"a ticket of others", func() { h.Comment(sandbox.Engineer, h.File(sandbox.Engineer, h.place, "Other work", ""), "/status") }, nil, 0},
			{"a close that did not happen", func() { h.claim(h.ticketIDs()[0]) }, map[string]int{"cloud": 1, "dc": 1, "github": 2}, 0},
			{"small talk", func() { h.Comment(sandbox.Engineer, tickets[1].Key, "On it.") }, map[string]int{"cloud": 1, "dc": 1, "github": 2}, 0},
			{"a command", func() { h.Comment(sandbox.Engineer, tickets[2].Key, "/status") }, map[string]int{"cloud": 3, "dc": 3, "github": 6}, 2},
			{"a close", func() { h.Close(sandbox.Engineer, tickets[3].Key, sandbox.Fixed) }, map[string]int{"cloud": 5, "dc": 5, "github": 8}, 19},
		} {
			c.do()
			h.wait(time.Minute)
			if tracker, platform := h.spent(); tracker.Requests != c.tracker[h.name] || platform.Requests != c.platform {
				t.Errorf("%s costs %+v, and on the platform %+v", c.name, tracker, platform)
			}
		}
		if ticket, f := h.Ticket(tickets[0].Key), h.platform.Findings()[0]; len(ticket.Comments)+len(ticket.Changes) > 0 || len(h.bought()) != 1 {
			t.Errorf("the false claim changed %+v, and its finding is %s", ticket, f.Status)
		}
	})
}

func TestABurstOfDeliveriesIsMerged(t *testing.T) {
	withWebhooks(t, 300, func(t *testing.T, h *hooked) {
		ids, tickets := h.ticketIDs(), h.Tickets()
		for n, apart := range []time.Duration{0, 10 * time.Millisecond, 100 * time.Millisecond} {
			for name, deliver := range map[string]func(int){
				"comments on one ticket": func(int) { h.Comment(sandbox.Engineer, tickets[n].Key, "Me too.") },
				"deliveries about all":   func(i int) { h.claim(ids[i]) },
			} {
				for i := range 300 {
					deliver(i)
					time.Sleep(apart)
				}
				h.wait(time.Minute)
				if tracker, platform := h.spent(); tracker.Requests+platform.Requests > 60 || tracker.Writes+platform.Writes > 0 {
					t.Errorf("300 %s, %v apart, cost %+v, and on the platform %+v", name, apart, tracker, platform)
				}
			}
		}
		key := tickets[200].Key
		h.Close(sandbox.Engineer, key, sandbox.Fixed)
		for _, id := range ids {
			h.claim(id)
		}
		h.wait(2 * time.Second)
		h.wantAnswered(h.remote, key)
	})
}

func TestAWakeUpDoesNotWaitForAnImport(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		h := hookUp(w)
		w.file(1)
		w.stop()
		for _, r := range w.remotes {
			if r.name == "github" {
				r.keys += ", writes_per_hour: 480"
			}
		}
		session, last := w.session(), w.remotes[len(w.remotes)-1]
		for range 20 {
			w.add(session, w.token("Issue"))
		}
		defer h.run()()
		h.wait(20 * time.Second)
		filed, key := len(last.Tickets()), h.closeFirst()
		h.wait(8 * time.Second)
		h.wantAnswered(h.remote, key)
		h.wantStarted(1)
		if now := len(last.Tickets()); now != filed || filed > 5 {
			t.Errorf("the import went from %d tickets to %d before the answer", filed, now)
		}
		h.wait(5 * time.Minute)
		h.wantTickets(last, 21)
	}, "cloud+github", "github")
}

func TestARateLimitThatAWakeUpMeetsStopsTheCycleToo(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		h := hookUp(w)
		h.keys += ", writes_per_hour: 480"
		session := w.session()
		for range 20 {
			w.add(session, w.token("Issue"))
		}
		defer h.run()()
		h.wait(20 * time.Second)
		h.gate.Inject(func(*http.Request) sandbox.Fault {
			return sandbox.Answer(http.StatusTooManyRequests, "{}", "Retry-After", "1800")
		})
		h.spent()
		key := h.closeFirst()
		h.wait(20 * time.Minute)
		if tracker, _ := h.spent(); tracker.Requests != 1 || h.status().Trackers[0].PausedUntil.IsZero() {
			t.Errorf("the tracker got %+v, and is %+v", tracker, h.status().Trackers[0])
		}
		h.gate.Inject(nil)
		h.wait(time.Hour)
		h.wantAnswered(h.remote, key)
	}, "cloud")
}

func TestAReadThatComesTooSoonIsMadeAgain(t *testing.T) {
	withWebhooks(t, 1, func(_ *testing.T, h *hooked) {
		h.Desk.(*githubsim.Server).Set(func(o *githubsim.Options) { o.HistoryLag = 700 * time.Millisecond })
		key := h.closeFirst()
		h.wait(2 * time.Second)
		h.wantAnswered(h.remote, key)
	}, "github")
}

func TestAWakeUpMergesAndASplitGetsItsTicket(t *testing.T) {
	withWebhooks(t, 2, func(t *testing.T, h *hooked) {
		first, second, finding := h.Tickets()[0].Key, h.Tickets()[1].Key, ""
		for _, f := range h.platform.Findings() {
			if h.ticketsOf(f.ID)[0].Key == second {
				finding = f.ID
			}
		}
		h.Comment(sandbox.Engineer, second, "/duplicate "+first)
		h.wait(time.Second)
		h.wantOn(finding, first)
		if h.Ticket(second).Closed == "" {
			t.Error("the duplicate is still open")
		}
		h.Comment(sandbox.Engineer, first, "/split "+finding)
		h.wait(time.Second)
		h.wantTickets(h.remote, 3)
	}, "cloud", "github")
}

func TestAnotherShardsTicketCostsNothing(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		h := hookUp(w)
		w.file(1)
		w.loseState()
		w.platform.AddSession(platformsim.Session{ProjectID: w.platform.AddProject("Bank", nil), Address: "https://bank.example"})
		amend := w.amend
		w.amend = func(config string) string {
			return strings.Replace(amend(config), "recheck:", "projects: [Bank], recheck:", 1)
		}
		defer h.run()()
		h.closeFirst()
		h.wait(time.Minute)
		if tracker, platform := h.spent(); tracker.Requests+platform.Requests > 0 || len(h.ticketIDs()) != 1 {
			t.Errorf("it costs %+v and %+v, and the shard knows the tickets %q", tracker, platform, h.ticketIDs())
		}
	}, "github")
}

func TestStatusWarnsOfChangesThatNoWebhookAnnounced(t *testing.T) {
	withWebhooks(t, 2, func(t *testing.T, h *hooked) {
		wantMissed := func(n int, remedy string) {
			t.Helper()
			s := h.status()
			if s.AttentionBy["webhook_missed"] != n || n > 0 && !strings.Contains(s.Attention[0].Remedy, remedy) || !s.Healthy {
				t.Fatalf("want %d warnings that say %q, got %+v", n, remedy, s.Attention)
			}
		}
		h.lost = true
		h.wait(time.Minute)
		key := h.closeFirst()
		h.wait(time.Hour)
		h.wantAnswered(h.remote, key)
		wantMissed(1, "/hooks/"+h.name)
		if err := h.engine.Webhook(h.name)(http.Header{}, []byte("{}")); !errors.Is(err, report.ErrNotSigned) {
			t.Errorf("an unsigned delivery gives %v", err)
		}
		wantMissed(1, "signature")

		h.lost = false
		h.Comment(sandbox.Engineer, h.Tickets()[1].Key, "/status")
		h.wait(2 * time.Hour)
		wantMissed(0, "")
	})
}

func TestQuietRepositoriesRestWhileDeliveriesArrive(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		h := hookUp(w)
		w.amend = func(config string) string {
			for i := range 6 {
				h.AddPlace(fmt.Sprint("acme/quiet-", i))
				config += fmt.Sprintf("  - {tracker: github, into: acme/quiet-%d, continue: true}\n", i)
			}
			return config
		}
		w.file(1)
		defer h.run()()
		h.wait(2 * time.Hour)
		hour := func(delivering bool) int {
			h.spent()
			for range 6 {
				if delivering {
					h.claim("1")
				}
				h.wait(10 * time.Minute)
			}
			tracker, _ := h.spent()
			return tracker.Requests
		}
		usual, resting := hour(false), hour(true)
		h.wait(time.Hour)
		if after := hour(false); resting == 0 || resting > usual/2 || after < usual*3/4 {
			t.Errorf("an hour costs %d requests, %d with deliveries, and %d after they have stopped", usual, resting, after)
		}

		h.claim("1")
		h.lost = true
		key := h.closeFirst()
		hour(true)
		h.wantAnswered(h.remote, key)
		h.wait(time.Hour)
		if distrustful := hour(true); distrustful < usual*3/4 {
			t.Errorf("after a lost delivery an hour costs %d requests, and usually %d", distrustful, usual)
		}
	}, "github")
}

func TestASecretIsRefusedForATrackerWithoutWebhooks(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		hookUp(w)
		w.start()
		cfg := w.config()
		open := cfg.Trackers[0].Adapter.Open
		cfg.Trackers[0].Adapter.Open = func(conn trackers.Connection) (trackers.Tracker, trackers.Traits, error) {
			tracker, traits, err := open(conn)
			return struct{ trackers.Tracker }{tracker}, traits, err
		}
		if err := w.engine.Reload(cfg); err == nil || !strings.Contains(err.Error(), "remove webhook_secret") {
			t.Errorf("got %v", err)
		}
	}, "github")
}

func TestAReloadWithOtherSettingsEndsAWakeUp(t *testing.T) {
	withWebhooks(t, 1, func(t *testing.T, h *hooked) {
		var slow context.Context
		h.gate.Inject(func(r *http.Request) sandbox.Fault {
			if slow == nil {
				slow = r.Context()
			}
			return sandbox.Delay(10 * time.Second)
		})
		h.closeFirst()
		h.wait(2 * time.Second)
		if slow == nil || slow.Err() != nil {
			t.Fatal("the wake-up is not waiting for the tracker")
		}
		h.routeKeys = ", hold: true"
		h.must(h.engine.Reload(h.config()))
		if h.wait(time.Second); slow.Err() == nil {
			t.Error("the wake-up goes on under the old config")
		}
	}, "github")
}
