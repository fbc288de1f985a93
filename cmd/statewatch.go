package cmd

import (
	"context"
	"errors"
	"time"

	"github.com/findingsync/findingsync/state"
)

// whileInPlace returns a context that also ends, within a second, when the state file is deleted or
// replaced. Its other result stops the watch, and returns the error if that is what happened.
func whileInPlace(ctx context.Context, store *state.Store) (watched context.Context, stop func() error) {
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for tick := time.Tick(time.Second); ctx.Err() == nil; {
			select {
			case <-tick:
				if err := store.StillInPlace(); err != nil {
					cancel(err)
				}
			case <-ctx.Done():
			}
		}
	}()
	return ctx, func() error {
		cancel(nil)
		if err := context.Cause(ctx); errors.Is(err, state.ErrReplaced) {
			return err
		}
		return nil
	}
}
