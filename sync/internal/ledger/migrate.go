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
	if err := wakeUnfiled(store); err != nil {
		return err
	}
	return Reindex(store)
}

// wakeUnfiled has the findings with no ticket routed again, because the first release stores no
// deadline for them. Routing them with the same config calls for no new write.
func wakeUnfiled(store *state.Store) (err error) {
	for after, more := uint64(0), true; more && err == nil; after += reindexPage {
		err = Update(store, func(tx *Tx) {
			for seq := after + 1; seq <= after+reindexPage; seq++ {
				if f := Findings.At(tx, seq); f != nil && f.Ours() && f.Unfiled() && f.Deadline.IsZero() {
					f.MarkDue()
					Findings.Put(tx, f)
				}
			}
			more = after+reindexPage < tx.tx.Sequence(Findings.name)
		})
	}
	return err
}

// VerbsEnabled returns when Migrate first met each new verb in this state file. A
// comment from before that time was not written as a command. A new verb that is
// absent is not enabled yet, and the first release's verbs are never listed.
func (tx *Tx) VerbsEnabled() map[string]time.Time { return maps.Collect(enabledVerbs.All(tx, "")) }
