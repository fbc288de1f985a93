package jira

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/trackers"
)

func TestNewTicketsAreReadWhileOthersAreCreated(t *testing.T) {
	onVirtualClock(t, jirasim.Options{}, func(s *site) {
		s.create(draft(1000))
		var mu sync.Mutex
		start, sent := time.Now(), map[time.Duration][2]int{}
		s.gate.Inject(func(r *http.Request) sandbox.Fault {
			mu.Lock()
			defer mu.Unlock()
			counts := sent[time.Since(start)]
			counts[map[bool]int{true: 0, false: 1}[sandbox.IsWrite(r)]]++
			sent[time.Since(start)] = counts
			return sandbox.Delay(time.Second)
		})
		all := drafts(s.traits.Batch)
		for i, result := range s.try(all...) {
			s.must(result.Err)
			s.want("title", s.sim.Ticket(result.Ticket.Key).Title, all[i].Title)
		}
		s.want("writes and reads by second", sent, map[time.Duration][2]int{0: {6, 0}, time.Second: {4, 3}, 2 * time.Second: {0, 2}})
	})
}

func TestNoDraftIsSentAfterARateLimit(t *testing.T) {
	for limitsWrites, created := range map[bool]int{true: 0, false: 600} {
		onVirtualClock(t, jirasim.Options{}, func(s *site) {
			s.create(draft(1000))
			s.gate.Take()
			s.gate.Inject(func(r *http.Request) sandbox.Fault {
				if sandbox.IsWrite(r) != limitsWrites {
					return sandbox.Delay(2 * time.Second)
				}
				return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
					time.Sleep(time.Second)
					sandbox.Answer(http.StatusTooManyRequests, "", "Retry-After", "3600")(w, r, next)
				}
			})
			for i, result := range s.try(drafts(700)...) {
				if s.want("acknowledged", result.Ticket.ID != "", i < created); i >= created {
					s.wantError(result.Err, trackers.Wait)
				}
			}
			s.want("writes", s.gate.Take().Writes, max(6, created/bulkCreateLimit))
			s.want("tickets", len(s.sim.Tickets()), 1+created)
		})
	}
}
