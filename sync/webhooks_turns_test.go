package sync

// This file tests how wake-ups take turns with cycles, and with each other.

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// pace gives the first tracker the pace of github.com from the next start on: a write in 7.5 seconds.
func (h *hooked) pace() {
	h.stop()
	h.keys += ", writes_per_hour: 480"
}

// wantPromptReply fails the test unless a command gets its reply within a second.
func (h *hooked) wantPromptReply(r *remote, key string) {
	h.t.Helper()
	r.Comment(sandbox.Engineer, key, "/status")
	before := len(r.Ticket(key).Comments)
	if h.wait(time.Second); len(r.Ticket(key).Comments) == before {
		h.t.Fatalf("%s has no reply after a second", key)
	}
}

func TestNoAnswerWaitsForAnotherTrackersPace(t *testing.T) {
	for _, writer := range []string{"wake-ups", "a cycle"} {
		t.Run("while "+writer+" write", func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				h := hookUp(w)
				w.file(4)
				h.pace()
				slow, fast := h.Tickets()[:3], w.remotes[1]
				ask := func() {
					for _, ticket := range slow {
						h.Close(sandbox.Engineer, ticket.Key, sandbox.Fixed)
						h.Comment(sandbox.Engineer, ticket.Key, "/status")
					}
				}
				if writer == "a cycle" {
					h.lost = true
					ask()
					h.lost = false
				}
				defer h.run()()
				if writer == "wake-ups" {
					ask()
				}
				for range 8 {
					h.wait(3 * time.Second)
					h.wantPromptReply(fast, fast.Tickets()[3].Key)
				}
				h.wait(2 * time.Minute)
				for _, ticket := range slow {
					h.wantAnswered(h.remote, ticket.Key)
				}
				h.writes()
				if h.wait(time.Hour); h.writes() > 0 {
					t.Error("writes were left to the next cycle")
				}
			}, "github+cloud")
		})
	}
}

func TestAStreamOfDeliveriesLeavesACycleSomeOfThePacedWrites(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		h := hookUp(w)
		w.amend = nil
		w.file(30)
		h.pace()
		defer h.run()()
		for i, ticket := range h.Tickets() {
			if i == 10 {
				w.platform.AddFinding(w.session(), platformsim.Finding{Title: "A new bug", Severity: "critical"})
			}
			h.Comment(sandbox.Engineer, ticket.Key, "/status")
			time.Sleep(7 * time.Second)
		}
		h.wantTickets(w.remotes[1], 31)
		h.wantTickets(h.remote, 31)
	}, "github+cloud")
}

func TestLongWakeUpsStarveNoCycle(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		h := hookUp(w)
		w.amend = nil
		w.file(30)
		defer h.run()()
		h.gate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Delay(time.Second) })
		for i, ticket := range h.Tickets() {
			if i == 10 {
				w.add(w.session(), "A new bug")
			}
			for range 2 {
				h.Comment(sandbox.Engineer, ticket.Key, "/status")
				time.Sleep(4 * time.Second)
			}
		}
		h.wantTickets(w.remotes[1], 31)
	}, "github+cloud")
}

func TestABurstThatSearchDoesNotShowYetIsListedAgain(t *testing.T) {
	withWebhooks(t, 12, func(_ *testing.T, h *hooked) {
		h.Desk.(*jirasim.Server).Set(func(o *jirasim.Options) { o.IndexLag = 4 * time.Second })
		for _, ticket := range h.Tickets() {
			h.Close(sandbox.Engineer, ticket.Key, sandbox.Fixed)
		}
		h.wait(10 * time.Second)
		for _, ticket := range h.Tickets() {
			h.wantAnswered(h.remote, ticket.Key)
		}
	}, "cloud", "dc")
}

func TestACycleFilesNothingBeforeTheRescanThatAWakeUpAskedFor(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		h := hookUp(w)
		hide := func(hidden bool) {
			for _, key := range []string{"SEC-1", "SEC-2"} {
				h.Desk.(*jirasim.Server).Hide(key, hidden)
			}
		}
		// The state knows the first ticket, as out of reach, and not the second.
		w.file(1)
		w.backUp()
		w.platform.AddFinding(w.session(), platformsim.Finding{Title: "Forgotten", Severity: "medium"})
		w.cycle()
		w.changeHold()
		time.Sleep(time.Hour)
		hide(true)
		w.restoreState()
		w.fullCycle()
		for _, severity := range []string{"critical", "high"} {
			w.platform.AddFinding(w.session(), platformsim.Finding{Title: w.token("Issue"), Severity: severity})
		}
		w.changeHold()
		h.pace()
		defer h.run()()
		h.wait(3 * time.Second)
		hide(false)
		h.Comment(sandbox.Engineer, "SEC-1", "It is visible again.")
		h.wait(time.Minute)
		h.wantTickets(h.remote, 4)
	}, "cloud")
}

func TestTheNextCycleNotesWhatAWakeUpHasChanged(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		h := hookUp(w)
		amend := w.amend
		w.amend = func(config string) string {
			return strings.Replace(amend(config), "concurrency:", "notes: true, concurrency:", 1)
		}
		w.file(1)
		w.pass(20*time.Minute, 10*time.Minute)
		defer h.run()()
		h.Close(sandbox.Engineer, h.Tickets()[0].Key, sandbox.NotPlanned)
		h.wait(2 * time.Hour)
		if note := fmt.Sprintf("%s", w.platform.Documents()[0].Content); !strings.Contains(note, "planned") {
			t.Errorf("the note is %s", note)
		}
	}, "github")
}

func TestAChannelAddedSinceTheLastCycleHearsOfAWakeUpsNews(t *testing.T) {
	withWebhooks(t, 1, func(_ *testing.T, h *hooked) {
		h.notify(chat)
		h.wait(time.Minute)
		h.Comment(sandbox.Engineer, h.Tickets()[0].Key, "/false-positive It is a test page.")
		h.wait(time.Minute)
		h.wantChat("An approver answers a request")
	}, "github")
}

// A listing shows that a ticket has changed, but not whether by a command, so each is read: once, as a poll would have.
func TestCostOfABulkEdit(t *testing.T) {
	const tickets = 40
	withWebhooks(t, tickets, func(t *testing.T, h *hooked) {
		for _, ticket := range h.Tickets() {
			h.AddLabel(sandbox.Engineer, ticket.Key, "sprint-7")
		}
		h.wait(time.Minute)
		want := map[string]int{"cloud": 3, "dc": 2 + tickets, "github": 1 + 2*tickets}[h.name]
		if tracker, platform := h.spent(); tracker.Requests != want || platform.Requests > 0 {
			t.Errorf("it costs %+v, and on the platform %+v", tracker, platform)
		}
		h.wait(time.Hour)
		if tracker, _ := h.spent(); tracker.Requests > 6 {
			t.Errorf("the next cycle costs %+v", tracker)
		}
	})
}
