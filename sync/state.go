package sync

import (
	"fmt"

	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// Upgrade brings a state file that is new, or that another release wrote last, up to
// this one. It makes no request, and does not write to a file that is up to date. If
// it is interrupted, the file stays usable, and the first release can always open it.
//
// Call it after opening a store or a copy, before an engine works on it. An engine
// works without it, but searches the whole audit trail for a range of time, and
// knows only the first release's commands.
func Upgrade(store *state.Store) error {
	if err := ledger.Migrate(store, plan.NewVerbs(), setup.DeriveTerms); err != nil {
		return fmt.Errorf("upgrade the state: %w", err)
	}
	return nil
}

// Verify checks a state file's pages and records, and returns each way in which they disagree.
func Verify(store *state.Store) (faults []string, err error) {
	if err := store.Verify(); err != nil {
		return nil, err
	}
	err = ledger.View(store, func(tx *ledger.Tx) { faults = tx.Verify() })
	return faults, err
}
