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

// Work is what a wake-up takes on, as tickets.
type Work struct {
	// Hinted have been named by deliveries.
	Hinted []uint64
	// Retried are looked at a second time, since a read or a listing can come too soon after its delivery.
	Retried []uint64
	// Paced have been read, and their writes wait for the tracker's pace.
	Paced []uint64
}

// IsEmpty reports whether there is nothing to do.
func (w Work) IsEmpty() bool { return len(w.Hinted)+len(w.Retried)+len(w.Paced) == 0 }

// Postponed is work that a wake-up leaves to a later one.
type Postponed struct {
	Work
	Until time.Time
}

// Inbox merges hints until a wake-up takes them. It is safe for concurrent use.
type Inbox struct {
	arrived chan struct{}

	mu sync.Mutex
	// queues has one for each remote, so that a burst in one holds up no other.
	queues    map[string]*queue
	postponed []Postponed
}

type queue struct {
	tickets     map[uint64]bool
	first, last time.Time
	burst       bool
	// calm tells a burst from ordinary traffic.
	calm *rate.Limiter
}

// NewInbox returns an empty one.
func NewInbox() *Inbox { return &Inbox{arrived: make(chan struct{}, 1), queues: map[string]*queue{}} }

func (q *queue) add(ticket uint64) {
	if q.last = time.Now(); q.tickets == nil {
		q.tickets, q.first = map[uint64]bool{}, q.last
	}
	q.tickets[ticket], q.burst = true, !q.calm.Allow() || q.burst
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
			q = &queue{calm: rate.NewLimiter(rate.Every(burstEvery), burstSize)}
			in.queues[remote] = q
		}
		q.add(ticket)
	})
}

// Postpone takes back what a wake-up has left.
func (in *Inbox) Postpone(later []Postponed) {
	in.change(func() { in.postponed = append(in.postponed, later...) })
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

// Due returns when some work is to be taken next, or zero if there is none.
func (in *Inbox) Due() (due time.Time) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, q := range in.queues {
		due = record.Earliest(due, q.due())
	}
	for _, p := range in.postponed {
		due = record.Earliest(due, p.Until)
	}
	return due
}

// Wait returns true once some work is due, or false when ctx ends.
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

// Take removes the work that is due, and returns its tickets in order.
func (in *Inbox) Take() (work Work) {
	in.mu.Lock()
	defer in.mu.Unlock()
	for _, q := range in.queues {
		if !q.due().After(time.Now()) {
			work.Hinted = slices.AppendSeq(work.Hinted, maps.Keys(q.tickets))
			q.tickets, q.burst = nil, false
		}
	}
	var notDue []Postponed
	for _, p := range in.postponed {
		if time.Until(p.Until) > gather { // What is nearly due shares this wake-up.
			notDue = append(notDue, p)
			continue
		}
		work = Work{append(work.Hinted, p.Hinted...), append(work.Retried, p.Retried...), append(work.Paced, p.Paced...)}
	}
	in.postponed = notDue
	return Work{sortedSet(work.Hinted), sortedSet(work.Retried), sortedSet(work.Paced)}
}

func sortedSet(tickets []uint64) []uint64 {
	slices.Sort(tickets)
	return slices.Compact(tickets)
}
