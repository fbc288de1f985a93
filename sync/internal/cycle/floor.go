package cycle

import (
	"context"

	"golang.org/x/sync/semaphore"
)

// wholeFloor is more shares than a cycle has goroutines.
const wholeFloor = 1 << 20

// Floor lets a wake-up run in the middle of a long cycle, and yet never at the same moment as any of its work.
// Each goroutine of a cycle holds a share, and lets go of it between two steps. A wake-up takes all shares.
// Those who wait are served in order, so neither keeps the other out.
type Floor struct {
	shares *semaphore.Weighted
	// These are read with a share, and written by a cycle's only goroutine or with the whole floor.
	cycle   *Cycle
	wakeUps int
}

// NewFloor returns a floor that nobody holds.
func NewFloor() *Floor { return &Floor{shares: semaphore.NewWeighted(wholeFloor)} }

// Share waits for the end of any wake-up, and keeps others out until leave is called, or a cycle gives way.
func (f *Floor) Share(ctx context.Context) (leave func(), err error) {
	if err := f.shares.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	return func() {
		f.cycle = nil
		f.shares.Release(1)
	}, nil
}

// Take waits for the whole floor, and runs a wake-up on it. Paused is the cycle that has given way, or nil.
func (f *Floor) Take(ctx context.Context, wakeUp func(paused *Cycle)) {
	if f.shares.Acquire(ctx, wholeFloor) == nil {
		defer f.shares.Release(wholeFloor)
		f.wakeUps++
		wakeUp(f.cycle)
	}
}

func (f *Floor) enter() {
	if f != nil {
		_ = f.shares.Acquire(context.Background(), 1) // A wake-up has its own time limit.
	}
}

func (f *Floor) leave() {
	if f != nil {
		f.shares.Release(1)
	}
}

// GiveWay lets a waiting wake-up run, and reports whether one did. Call it only where the cycle could also run out of
// time: with no request in flight, outside a transaction, and holding no copy of a record that is yet to be stored.
func (c *Cycle) GiveWay() (woken bool) { return c.Floor.aside(func() {}) }

// aside does something without its share, and reports whether a wake-up has run meanwhile.
func (f *Floor) aside(do func()) (woken bool) {
	if f == nil {
		do()
		return false
	}
	before := f.wakeUps
	f.leave()
	do()
	f.enter()
	return f.wakeUps != before
}
