package ledger

import (
	"maps"
	"time"

	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// enabledVerbs has, by verb, when each command that is newer than the first release was enabled.
const enabledVerbs Shelf[time.Time] = "verbs"

// Migrate brings a state file up to this version, and writes nothing to one that
// already is. newVerbs are the commands that the first release did not have, and
// derive fills in what this version works out from a finding that has been read.
// Like reindex, it may be interrupted, and must be the store's only writer.
func Migrate(store *state.Store, newVerbs []string, derive func(*Tx, *record.Finding)) error {
	var current bool
	err := Update(store, func(tx *Tx) {
		if current = tx.indexesCurrent(); !current { // Another release does not mark the records that it changes.
			totals := tx.BugTotals()
			totals.Config, totals.Complete = "", false
			tx.PutBugTotals(totals)
		}
		for _, verb := range newVerbs {
			if _, enabled := enabledVerbs.Get(tx, verb); !enabled {
				enabledVerbs.Put(tx, verb, time.Now().UTC())
			}
		}
	})
	if err != nil || current {
		return err
	}
	if err := migrateFindings(store, derive); err != nil {
		return err
	}
	return reindex(store)
}

// migrateFindings gives each finding what the first release does not store.
func migrateFindings(store *state.Store, derive func(*Tx, *record.Finding)) (err error) {
	for after, more := uint64(0), true; more && err == nil; after += reindexPage {
		err = Update(store, func(tx *Tx) {
			for seq := after + 1; seq <= after+reindexPage; seq++ {
				Findings.Change(tx, seq, func(f *record.Finding) {
					if f.Session != "" {
						derive(tx, f)
					}
					for i, t := range tx.TicketsOf(f) {
						if t != nil && t.Member(f.ID) != nil { // Otherwise it is Verify's to report.
							f.Links[i].Joined = t.LinkFor(*t.Member(f.ID)).Joined
						}
					}
					// Routing it gives it a deadline. With the same config, that calls for no new write.
					if f.Ours() && f.Unfiled() && f.Deadline.IsZero() {
						f.MarkDue()
					}
				})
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
