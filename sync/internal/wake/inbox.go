package wake

import (
	"context"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
	"golang.org/x/time/rate"
)

const (
	// gather is how long a hint waits for others: one click can cause several deliveries.
	gather = 100 * time.Millisecond
	// More than burstSize hints at once, or than one in burstEvery for long, are a burst.
	burstSize  = 10
	burstEvery = time.Second
	// A burst's hints wait until none has come for burstQuiet, but no longer than burstWait.
	burstQuiet = time.Second
	burstWait  = 10 * time.Second
)

// Inbox merges hints until a wake-up takes them. It holds each ticket once, and only known ones. It is safe for concurrent use.
type Inbox struct {
	arrived chan struct{}

	mu sync.Mutex
	// queues has one for each remote, so that a burst in one holds up no other.
	queues map[string]*queue
	again  queue
}

type queue struct {
	tickets     map[uint64]bool
	first, last time.Time
	burst       bool
	pace        *rate.Limiter
}

// NewInbox returns an empty one.
func NewInbox() *Inbox { return &Inbox{arrived: make(chan struct{}, 1), queues: map[string]*queue{}} }

func (q *queue) add(ticket uint64, burst bool) {
	if q.last = time.Now(); q.tickets == nil {
		q.tickets, q.first = map[uint64]bool{}, q.last
	}
	q.tickets[ticket], q.burst = true, q.burst || burst
}

// due is zero for an empty queue.
func (q *queue) due() time.Time {
	switch {
	case q.tickets == nil:
		return time.Time{}
	case q.burst:
		return record.Earliest(q.last.Add(burstQuiet), q.first.Add(burstWait))
	}
	return q.first.Add(gather)
}

// Add takes a hint about a remote's ticket.
func (in *Inbox) Add(remote string, ticket uint64) {
	in.change(func() {
		q := in.queues[remote]
		if q == nil {
			q = &queue{pace: rate.NewLimiter(rate.Every(burstEvery), burstSize)}
			in.queues[remote] = q
		}
		q.add(ticket, !q.pace.Allow())
	})
}

// Again takes back a wake-up's tickets, which then wait as those of a burst do.
func (in *Inbox) Again(tickets []uint64) {
	for _, ticket := range tickets {
		in.change(func() { in.again.add(ticket, true) })
	}
}

func (in *Inbox) change(do func()) {
	in.mu.Lock()
	defer in.mu.Unlock()
	do()
	select {
	case in.arrived <- struct{}{}:
	default:
	}
}

func (in *Inbox) all() []*queue { return append(slices.Collect(maps.Values(in.queues)), &in.again) }

// Due returns when some hints are to be taken next, or zero if there are none.
func (in *Inbox) Due() (due time.Time) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, q := range in.all() {
		due = record.Earliest(due, q.due())
	}
	return due
}

// Wait returns true once some hints are due, or false when ctx ends.
func (in *Inbox) Wait(ctx context.Context) bool {
	for ctx.Err() == nil {
		var timer <-chan time.Time
		if due := in.Due(); due.After(time.Now()) {
			timer = time.After(time.Until(due))
		} else if !due.IsZero() {
			return true
		}
		select {
		case <-timer:
		case <-in.arrived:
		case <-ctx.Done():
		}
	}
	return false
}

// Take removes the hints that are due, and returns their tickets in order.
func (in *Inbox) Take() (tickets []uint64) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, q := range in.all() {
		if !q.due().After(time.Now()) {
			tickets = slices.AppendSeq(tickets, maps.Keys(q.tickets))
			q.tickets, q.burst = nil, false
		}
	}
	slices.Sort(tickets)
	return slices.Compact(tickets)
}
