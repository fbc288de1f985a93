package cycle

import (
	"context"
	"time"

	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// writeGrace is how long a write in flight may outlast a stop, since cutting it off makes its outcome unknown.
const writeGrace = 15 * time.Second

// Write is one write to a remote.
type Write struct {
	// Cause is the key by which the write can be recognised on the remote.
	Cause string
	// StoreIntent puts the intent in its record, or with nil removes it.
	StoreIntent func(*ledger.Tx, *record.Intent)
	// Send makes the request, through the cycle's Effects.
	Send func(context.Context) error
	// StoreResult runs after a success, in the commit that removes the intent.
	StoreResult func(*ledger.Tx)
	// Batch says that each item has its own result, so the caller reports successes to the Remote.
	Batch bool
}

// Attempt stores a write's intent, sends it, and stores the outcome. So nothing is sent unless
// the state file has just taken a commit. After an unknown outcome, as after a crash, the intent
// stays until a read finds the write, or enough reads have missed it.
func (r *Remote) Attempt(w Write) error {
	c := r.Cycle
	storeIntent := func(tx *ledger.Tx) { w.StoreIntent(tx, &record.Intent{Cause: w.Cause, Sent: Now()}) }
	if !c.Update(storeIntent) {
		return ErrHalted
	}
	ctx, cancel := withGrace(c.Ctx)
	if w.Batch { // It may take many requests, and a stop is not to wait for those that have not been sent.
		ctx = transport.WithBrake(ctx, c.Ctx)
	}
	err := w.Send(ctx)
	cancel()
	if err != nil && setup.Classify(err, trackers.Unknown).Kind == trackers.Unknown {
		c.Update(storeIntent) // The wait for the write to show up counts from now.
		return setup.Classify(err, trackers.Unknown)
	}
	stored := c.Update(func(tx *ledger.Tx) {
		w.StoreIntent(tx, nil)
		if err == nil {
			w.StoreResult(tx)
		}
	})
	switch {
	case err != nil:
		return err
	case !stored:
		return ErrHalted
	case !w.Batch:
		r.Succeeded()
	}
	return nil
}

// withGrace returns a context that ends writeGrace after its parent does.
func withGrace(parent context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	release := context.AfterFunc(parent, func() {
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
