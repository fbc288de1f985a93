package transport

import (
	"context"
	"math"
	"time"

	"golang.org/x/time/rate"
)

// Pacer spaces a connection's writes evenly. A nil Pacer never waits.
type Pacer struct {
	limiter  *rate.Limiter
	interval time.Duration
}

// NewPacer returns nil for no limit.
func NewPacer(writesPerHour int) *Pacer {
	if writesPerHour <= 0 {
		return nil
	}
	interval := time.Hour / time.Duration(writesPerHour)
	return &Pacer{rate.NewLimiter(rate.Every(interval), 1), interval}
}

// Delay returns how long it is until the next write may be sent.
func (p *Pacer) Delay() time.Duration {
	if p == nil {
		return 0
	}
	return max(time.Duration(math.Round((1-p.limiter.Tokens())*float64(p.interval))), 0)
}

// Ready waits until the next write may be sent, without using up that turn. It returns false when ctx
// ends, and at once if the turn comes after ctx's deadline.
func (p *Pacer) Ready(ctx context.Context) bool {
	for wait := p.Delay(); wait > 0; wait = p.Delay() {
		if !sleepUntil(ctx, time.Now().Add(wait)) {
			return false
		}
	}
	return ctx.Err() == nil
}

// take waits for the next turn and uses it. If ctx does not last that long, the turn stays free, and take
// returns its time and false.
func (p *Pacer) take(ctx context.Context) (turn time.Time, ok bool) {
	if p == nil {
		return time.Time{}, true
	}
	now := time.Now()
	reservation := p.limiter.ReserveN(now, 1)
	turn = now.Add(reservation.DelayFrom(now))
	if turn.After(now) && !sleepUntil(ctx, turn) {
		reservation.Cancel()
		return turn, false
	}
	return turn, true
}

func sleepUntil(ctx context.Context, t time.Time) bool {
	if deadline, ok := ctx.Deadline(); ok && !t.Before(deadline) {
		return false
	}
	timer := time.NewTimer(time.Until(t))
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}
