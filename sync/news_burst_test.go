package sync

import (
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestASlowBulkChangeThatWebhooksAnnounceIsNoFlood(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		h := hookUp(w)
		w.notify(siem+", events: needs_decision", chat+", events: needs_decision")
		w.file(13)
		w.pass(10*time.Minute, 5*time.Minute)
		defer h.run()()
		tickets := h.Tickets()
		ask := func(n int) {
			for _, ticket := range tickets[:n] {
				h.Comment(sandbox.Engineer, ticket.Key, "/false-positive it is a test page")
				h.wait(10 * time.Second)
			}
			tickets = tickets[n:]
		}
		ask(9)
		w.wantChat(slices.Repeat([]string{"A decision is needed"}, 5)...)
		if got := w.receiver.take("siem"); len(got) != 9 {
			t.Errorf("the webhook got %d events", len(got))
		}
		h.wait(4 * time.Minute)
		w.wantChat("Waiting for a decision: 4")

		ask(3)
		w.wantChat()
		h.wait(4*time.Minute + 30*time.Second)
		w.wantChat("Waiting for a decision: 3")

		h.wait(5 * time.Minute)
		ask(1)
		w.wantChat("A decision is needed")
	}, "github")
}
