package sync

import (
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
)

// These are short names for the tests of this package.
type reach = cycle.Reach

const (
	scheduled  = cycle.Scheduled
	everything = cycle.Everything
	day        = 24 * time.Hour
)
