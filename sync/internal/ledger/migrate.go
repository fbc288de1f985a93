package ledger

import (
	"maps"
	"time"

	"github.com/findingsync/findingsync/state"
)

// enabledVerbs has, by verb, when each command that is newer than the first release was enabled.
const enabledVerbs Shelf[time.Time] = "verbs"

// Migrate brings a state file up to this version, and writes nothing to one that
// already is. newVerbs are the commands that the first release did not have.
// Like Reindex, it may be interrupted, and must be the store's only writer.
func Migrate(store *state.Store, newVerbs []string) error {
	var current bool
	err := Update(store, func(tx *Tx) {
		current = tx.indexesCurrent()
		for _, verb := range newVerbs {
			if _, enabled := enabledVerbs.Get(tx, verb); !enabled {
				enabledVerbs.Put(tx, verb, time.Now().UTC())
			}
		}
	})
	if err != nil || current {
		return err
	}
	return Reindex(store)
}

// VerbsEnabled returns when Migrate first met each new verb in this state file. A
// comment from before that time was not written as a command. A new verb that is
// absent is not enabled yet, and the first release's verbs are never listed.
func (tx *Tx) VerbsEnabled() map[string]time.Time { return maps.Collect(enabledVerbs.All(tx, "")) }
