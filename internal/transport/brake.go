package transport

import (
	"context"
	"errors"
)

type brakeKey struct{}

// WithBrake returns a context under which no further write is sent once brake is cancelled, not even
// one that is waiting for its turn. Reads and the writes in flight go on, so no outcome becomes unknown.
func WithBrake(ctx, brake context.Context) context.Context {
	return context.WithValue(ctx, brakeKey{}, brake)
}

// untilBraked returns a context that also ends when ctx's brake, if it has one, is cancelled.
func untilBraked(ctx context.Context) (context.Context, context.CancelFunc) {
	brake, ok := ctx.Value(brakeKey{}).(context.Context)
	if !ok {
		return ctx, func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	check := func() {
		if errors.Is(brake.Err(), context.Canceled) {
			cancel()
		}
	}
	check()
	release := context.AfterFunc(brake, check)
	return ctx, func() {
		release()
		cancel()
	}
}
