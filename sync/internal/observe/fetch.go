package observe

import (
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
)

// fetched says when a read from the platform began, and how it went.
type fetched struct {
	// asOf is the platform's time before the first request, and began the local time.
	asOf, began time.Time
	err         error
}

// platformRead reads one session or finding.
type platformRead struct {
	subject string
	*fetched
	fetch func() error
	// prepare, if set, does the slow part of storing after a fetch that succeeded. The next request does not wait for it.
	prepare func()
	// store is also called after a failure for which the subject is to back off.
	store func(*ledger.Tx)
}

// readAll fetches side by side, and stores all results in one commit. It reports whether every read succeeded.
func readAll(c *cycle.Cycle, reads []platformRead) (complete bool) {
	answered := make([]bool, len(reads))
	var preparing errgroup.Group
	preparing.SetLimit(c.Config.Platform.Concurrency)
	cycle.InParallel(c.Config.Platform.Concurrency, reads, func(i int, r platformRead) {
		if c.Platform.Stopped() {
			return
		}
		r.asOf, r.began = c.Client.Now(), cycle.Now()
		if r.err = r.fetch(); r.err == nil {
			c.Platform.Succeeded()
		}
		answered[i] = r.err == nil || c.Platform.Failed(r.subject, r.err) != nil
		if r.err == nil && r.prepare != nil {
			preparing.Go(func() error {
				r.prepare()
				return nil
			})
		}
	})
	_ = preparing.Wait() // None returns an error.
	complete = true
	stored := c.Update(func(tx *ledger.Tx) {
		for i, r := range reads {
			if answered[i] {
				r.store(tx)
			}
			complete = complete && answered[i] && r.err == nil
		}
	})
	return stored && complete
}
