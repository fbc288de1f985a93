package sync

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// These tests hold that one slow, rate-limited or broken thing holds up nothing else.

// ration answers 429 to all but so many requests in each period.
func ration(gate *sandbox.Gate, requests int, period time.Duration) {
	var since time.Time
	used := 0
	gate.Inject(func(*http.Request) sandbox.Fault {
		if time.Since(since) >= period {
			since, used = time.Now(), 0
		}
		if used++; used <= requests {
			return nil
		}
		return sandbox.Answer(http.StatusTooManyRequests, "{}", "Retry-After", fmt.Sprint(int(time.Until(since.Add(period)).Seconds())+1))
	})
}

func TestRechecksDoNotStarveAClaim(t *testing.T) {
	for name, hinder := range map[string]func(*world){
		"rate limited": func(w *world) { ration(w.platformGate, 20, 59*time.Second) },
		"slow": func(w *world) {
			w.platformGate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Delay(1500 * time.Millisecond) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				for range 150 {
					w.add(w.session(), w.token("Issue"))
				}
				w.minutes(4)
				hinder(w)
				w.minutes(3)
				w.closeFirst()
				w.minutes(4)
				w.wantStarted(1)
			}, "cloud")
		})
	}
}

func TestListsLongerThanARateLimitAllowsStillEnd(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.add(w.session(), "Injection")
		time.Sleep(time.Second)
		for range 500 {
			w.session()
		}
		ration(w.platformGate, 4, 5*time.Second)
		w.minutes(4)
		w.wantTickets(w.remotes[0], 1)
	}, "github")
}

func TestHangingTrackerCostsTheOtherOneRequestsWait(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		jira, hub := w.remotes[0], w.remotes[1]
		routes := ""
		for i := range 25 {
			hub.AddPlace(fmt.Sprint("acme/r", i))
			routes += fmt.Sprintf("  - {tracker: github, into: acme/r%d, match: {address: none.example}}\n", i)
		}
		w.amend = func(config string) string { return config + routes }
		w.file(1)
		time.Sleep(time.Hour)
		hub.gate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Delay(time.Hour) })
		for i := range 5 {
			began := time.Now()
			w.file(1)
			w.wantTickets(jira, i+2)
			if i > 0 && time.Since(began) > 40*time.Second {
				t.Errorf("cycle %d took %v", i, time.Since(began))
			}
		}
		hub.gate.Inject(nil)
		w.minutes(2)
		w.wantTickets(hub, 6)
	}, "cloud+github")
}

func TestWriteThatAlwaysFailsBacksOffAndNeedsAttention(t *testing.T) {
	for _, write := range []string{"/issues", "/comments", "/transition", "/sessions"} {
		t.Run(write[1:], func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				gate := w.platformGate
				if write == "/issues" || write == "/comments" {
					gate = w.remotes[0].gate
				}
				sent := fail(gate, "POST .*"+write+"$")
				w.file(1)
				if write != "/issues" {
					w.remotes[0].Comment(sandbox.Approver, w.remotes[0].Tickets()[0].Key, "/retest")
				}
				w.pass(4*time.Hour, 2*time.Minute)
				if got := w.status().AttentionBy; *sent < 3 || *sent > 12 || got["request_failed"] != 1 {
					t.Errorf("sent %d times; attention %v", *sent, got)
				}
			}, "github")
		})
	}
}

func TestUnansweredCreateOnATrackerThatLeavesTheConfigLosesNoFinding(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		both := w.remotes
		w.remotes = both[:1]
		fail(both[0].gate, "POST ")
		w.file(1)
		w.stop()
		w.remotes = both[1:]
		w.minutes(1)
		w.wantTickets(both[1], 1)
	}, "github+cloud")
}

func TestRefusedRouteDoesNotBlockAnotherToTheSamePlace(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		r.Desk.(*githubsim.Server).SetVisibility(r.place, "internal")
		w.amend = func(config string) string {
			return strings.Replace(config, "routes:\n", "routes:\n  - {into: acme/shop, allow_public: true, match: {title: Allowed}}\n", 1)
		}
		session := w.session()
		w.platform.AddFinding(session, platformsim.Finding{Title: "Refused", Vector: vectors[0]})
		w.platform.AddFinding(session, platformsim.Finding{Title: "Allowed", Vector: vectors[1]})
		w.minutes(1)
		w.wantTickets(r, 1)
		if r.Tickets()[0].Title != "Allowed" || w.status().AttentionBy["destination_public"] != 1 {
			t.Errorf("filed %q; attention %v", r.Tickets()[0].Title, w.status().AttentionBy)
		}
	}, "github")
}

func TestUnreadableTicketsStopNeitherNewOnesNorTheRotation(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		for _, id := range w.file(7) {
			w.platform.SetStatus(id, "IN_RETEST", "tester", "so that each has a comment of ours")
		}
		w.minutes(5)
		fail(r.gate, `/issues/[1-6]\b`)
		w.stop()
		w.dir = t.TempDir()
		w.file(1)
		w.minutes(20)
		w.wantTickets(r, 8)
		r.Delete(r.Tickets()[7].Key)
		w.pass(7*time.Hour, 30*time.Minute)
		if w.status().AttentionBy["ticket_unreachable"] != 1 {
			t.Errorf("attention: %v", w.status().AttentionBy)
		}
	}, "github")
}

func TestUnreadableSessionFreezesNoTicket(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		first := w.add(w.session(), "Injection")
		w.minutes(1)
		w.add(w.session(), "Injection")
		w.minutes(1)
		w.platform.DeleteFinding(first)
		fail(w.platformGate, w.session())
		w.stop()
		w.dir = t.TempDir()
		w.closeFirst()
		w.minutes(15)
		w.wantStarted(1)
	}, "github")
}

func TestInRetestWithNoHistoryItemBuysOneSession(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.platform.EditFinding(w.file(1)[0], func(f *platformsim.Finding) { f.Status = "IN_RETEST" })
		w.minutes(5)
		w.closeFirst()
		w.minutes(3)
		w.wantStarted(1)
	}, "github")
}

func TestRetestInAnUnknownStatusBecomesOverdue(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.file(1)
		key := w.closeFirst()
		w.minutes(1)
		w.platform.SetSessionStatus(w.bought()[0].ID, "cancelled")
		w.pass(3*time.Hour, time.Hour)
		w.remotes[0].Comment(sandbox.Approver, key, "/retest")
		w.minutes(1)
		w.wantStarted(2)
	}, "github")
}
