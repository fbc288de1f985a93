package sync

import (
	"sync"
	"time"

	"golang.org/x/time/rate"
)

// A cycle on demand polls every destination, which costs the trackers' quota. So
// after a burst of them, each has to wait, and serves all who have asked meanwhile.
const (
	demandBurst = 10
	demandEvery = 20 * time.Second
)

// demand is how others ask Run for a cycle ahead of its schedule.
type demand struct {
	// asked holds a token while a cycle is wanted.
	asked chan struct{}
	pace  *rate.Limiter

	mu sync.Mutex
	// scheduled is set once Run has begun.
	scheduled bool
	// next is closed at the end of the next cycle to begin. It is nil if nobody has asked for one.
	next chan struct{}
	// later is the timer of askAt.
	later *time.Timer
}

func newDemand() *demand {
	d := &demand{asked: make(chan struct{}, 1), pace: rate.NewLimiter(rate.Every(demandEvery), demandBurst)}
	d.later = time.AfterFunc(time.Hour, func() { d.ask() })
	d.later.Stop()
	return d
}

// ask returns a channel that is closed once a cycle has begun and ended. It reports false if there is no Run to ask.
func (d *demand) ask() (done <-chan struct{}, scheduled bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.scheduled && d.next == nil {
		d.next = make(chan struct{})
		d.asked <- struct{}{}
	}
	return d.next, d.scheduled
}

// askAt asks at a time, unless a cycle begins before it. It replaces any earlier call.
func (d *demand) askAt(at time.Time) { d.later.Reset(time.Until(at)) }

// take is called as one of Run's cycles begins. It returns the channel to close at its end, or nil if nobody has asked.
func (d *demand) take() (done chan struct{}) {
	d.mu.Lock()
	defer d.mu.Unlock()
	select {
	case <-d.asked:
	default:
	}
	d.later.Stop()
	done, d.next, d.scheduled = d.next, nil, true
	if done != nil {
		d.pace.Allow() // A cycle that the schedule has brought may find no turn left, and needs none.
	}
	return done
}

// pause returns how long a cycle that is asked for now has to wait.
func (d *demand) pause() time.Duration {
	return time.Duration(max(1-d.pace.Tokens(), 0) * float64(demandEvery+time.Millisecond))
}
