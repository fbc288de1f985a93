package sync

import (
	"context"
	"time"

	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// writeGrace is how long a write in flight may outlast a stop, since cutting it off makes its outcome unknown.
const writeGrace = 15 * time.Second

// write is one remote write. Every write goes through attempt, so none is sent
// unless the state file has just taken a commit.
type write struct {
	cause string
	// hold stores the intent in its place, or with nil takes it out.
	hold func(*ledger.Tx, *record.Intent)
	send func(context.Context) error
	// done stores the result, in the commit that takes the intent out.
	done func(*ledger.Tx)
	// batch says that send has a result per item, which done and the caller take in.
	batch bool
}

// attempt stores the intent, sends, and stores the outcome. After an unknown
// outcome, as after a crash, the intent stays until a read finds the write or
// has missed it often enough.
func (l *line) attempt(w write) error {
	c := l.cycle
	if !c.update(func(tx *ledger.Tx) { w.hold(tx, &record.Intent{Cause: w.cause, Sent: now()}) }) {
		return errHalted
	}
	ctx, cancel := c.graceful()
	err := w.send(ctx)
	cancel()
	unknown := err != nil && classify(err, trackers.Unknown).Kind == trackers.Unknown
	stored := c.update(func(tx *ledger.Tx) {
		if unknown {
			w.hold(tx, &record.Intent{Cause: w.cause, Sent: now()})
			return
		}
		w.hold(tx, nil)
		if err == nil {
			w.done(tx)
		}
	})
	switch {
	case unknown:
		return classify(err, trackers.Unknown)
	case err == nil && !stored:
		return errHalted
	case err == nil && !w.batch:
		l.worked()
	}
	return err
}

// graceful returns a context that ends writeGrace after the cycle's does.
func (c *cycle) graceful() (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(c.ctx))
	release := context.AfterFunc(c.ctx, func() {
		select {
		case <-time.After(writeGrace):
			cancel()
		case <-ctx.Done():
		}
	})
	return ctx, func() {
		release()
		cancel()
	}
}
