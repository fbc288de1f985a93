package sync_test

import (
	"encoding/binary"
	"path/filepath"
	"reflect"
	"testing"
	"time"

	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestUpgradeOfAFormat1BackupAndAfterGoingBack(t *testing.T) {
	for _, fixture := range []string{"cloud.db", "github.db"} {
		t.Run(fixture, func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			path := filepath.Join(t.TempDir(), "state.db")
			_, err := state.Restore(filepath.Join("testdata", "format1", fixture), path)
			must(err)
			store, err := state.Open(path)
			must(err)
			defer store.Close()

			// soundTrail verifies the file, and returns its audit trail from a time on.
			soundTrail := func(from time.Time) (lines []record.Audit) {
				t.Helper()
				faults, err := sync.Verify(store)
				if err != nil || len(faults) > 0 {
					t.Fatal(faults, err)
				}
				must(ledger.TrailBetween(store, from, time.Time{}, func(line record.Audit) error {
					lines = append(lines, line)
					return nil
				}))
				return lines
			}
			indexEntries := func() (n int) {
				must(ledger.View(store, func(tx *ledger.Tx) { n = len(ledger.Index("audit.day").List(tx, "", ledger.NoLimit)) }))
				return n
			}

			before := soundTrail(time.Time{})
			must(sync.Upgrade(store))
			after, entries := soundTrail(time.Time{}), indexEntries()
			if len(before) == 0 || !reflect.DeepEqual(before, after) || entries == 0 {
				t.Fatalf("%d audit lines became %d, with %d index entries", len(before), len(after), entries)
			}

			// The first release adds a line, and knows neither the time index nor the stamp.
			must(store.Update(func(tx *state.Tx) error {
				seq, err := tx.Next("audit")
				must(err)
				return tx.Put("audit", binary.BigEndian.AppendUint64(nil, seq), []byte(`{"at":"2031-05-06T07:08:09Z","event":"edit"}`))
			}))
			year := time.Date(2031, 1, 1, 0, 0, 0, 0, time.UTC)
			before = soundTrail(year)
			must(sync.Upgrade(store))
			after = soundTrail(year)
			if len(before) != 1 || len(after) != 1 || indexEntries() != entries+1 {
				t.Errorf("its line was found %d times before the upgrade and %d after; %d index entries became %d",
					len(before), len(after), entries, indexEntries())
			}
		})
	}
}
