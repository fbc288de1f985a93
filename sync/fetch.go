package sync

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/sync/internal/ledger"
)

// fetched is when and how a read from the platform went.
type fetched struct {
	// asOf is the platform's time before the first request, and began the local one.
	asOf, began time.Time
	err         error
}

// fetcher reads one thing from the platform.
type fetcher struct {
	subject string
	*fetched
	fetch func() error
	// absorb stores the result, or a failure that is the subject's own.
	absorb func(*ledger.Tx)
}

// fetchAll reads side by side, and stores all results in one commit. It reports whether all were read.
func (c *cycle) fetchAll(fetchers []fetcher) bool {
	answered := make([]bool, len(fetchers))
	inParallel(c.Platform.Concurrency, fetchers, func(i int, f fetcher) {
		if c.platform.closed() {
			return
		}
		f.asOf, f.began = c.client.Now(), now()
		if f.err = f.fetch(); f.err == nil {
			c.platform.worked()
			answered[i] = true
		} else {
			_, answered[i] = c.platform.failed(f.subject, f.err)
		}
	})
	stored := c.update(func(tx *ledger.Tx) {
		for i, f := range fetchers {
			if answered[i] {
				f.absorb(tx)
			}
		}
	})
	return stored && !slices.Contains(answered, false) && !slices.ContainsFunc(fetchers, func(f fetcher) bool { return f.err != nil })
}
