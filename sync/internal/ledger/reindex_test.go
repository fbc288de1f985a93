package ledger

import (
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/record"
)

var firstDay = time.Date(2026, 3, 1, 0, 0, 0, 0, time.UTC)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// inspect returns whether the stamp is current, and what Verify finds.
func inspect(t *testing.T, store *state.Store) (current bool, faults []string) {
	t.Helper()
	must(t, View(store, func(tx *Tx) { current, faults = tx.indexesCurrent(), tx.Verify() }))
	return current, faults
}

func wantSound(t *testing.T, store *state.Store, wantCurrent bool) {
	t.Helper()
	if current, faults := inspect(t, store); current != wantCurrent || len(faults) > 0 {
		t.Fatalf("the stamp is current: %v, want %v; faults %q", current, wantCurrent, faults)
	}
}

func lastCommit(t *testing.T, store *state.Store) (commit uint64) {
	must(t, View(store, func(tx *Tx) { commit = tx.tx.LastCommit() }))
	return commit
}

// writeUnstamped commits as the first release does, which knows no stamp.
func writeUnstamped(t *testing.T, store *state.Store, change func(*Tx)) {
	t.Helper()
	must(t, store.Update(func(raw *state.Tx) error {
		tx := &Tx{tx: raw}
		change(tx)
		return tx.err
	}))
}

// fill stores more than a page of sessions and of audit lines. One line in 50 is dated long before its neighbours.
func fill(t *testing.T, store *state.Store) (lines []record.Audit) {
	random := rand.New(rand.NewPCG(1, 1))
	update(t, store, func(tx *Tx) {
		for i := range reindexPage + 100 {
			at := firstDay.Add(time.Duration(i) * time.Hour)
			Sessions.Put(tx, &record.Session{ID: fmt.Sprint("session", i), Due: at})
			if random.IntN(50) == 0 {
				at = firstDay.Add(time.Duration(random.IntN(i+1)) * time.Hour)
			}
			lines = append(lines, record.Audit{At: at, Event: record.EventEdit, Detail: fmt.Sprint(i)})
			tx.Audit(lines[i])
		}
	})
	return lines
}

// spoil drops the time index and one other entry, and adds entries and counts that no record accounts for.
func spoil(tx *Tx) {
	tx.tx.Scan(string(trailByDay), nil, nil, func(key, _ []byte) bool {
		tx.delete(string(trailByDay), key)
		return true
	})
	tx.delete(string(SessionsDue), entry{SessionsDue, timeKey(firstDay)}.storedKey(1))
	tx.addEntry(entry{SessionsDue, timeKey(firstDay)}, 2)
	tx.addEntry(entry{SessionsDue, timeKey(firstDay.AddDate(9, 0, 0))}, 3)
	tx.addEntry(entry{FindingsBuying, ""}, 7)
	tx.put("counts", []byte(CountUnread), []byte("5"))
	tx.put("counts", []byte(CountLabels+"gone"), []byte("1"))
}

func TestReindexMayBeInterruptedAtEveryCommit(t *testing.T) {
	killed := errors.New("killed")
	for allowed := 0; ; allowed++ {
		left := -1
		store, err := state.Open(filepath.Join(t.TempDir(), "state.db"), state.WithCommitHook(func() error {
			if left == 0 {
				return killed
			}
			left--
			return nil
		}))
		must(t, err)
		defer store.Close()
		must(t, Migrate(store, nil, deriveNothing))
		sessions := len(fill(t, store))
		writeUnstamped(t, store, spoil)

		left = allowed
		err = Migrate(store, nil, deriveNothing)
		left = -1
		if !errors.Is(err, killed) {
			must(t, err)
			wantSound(t, store, true)
			if allowed < 6 {
				t.Errorf("the rebuild took %d commits, too few to have gone page by page", allowed)
			}
			return
		}
		wantSound(t, store, false)
		must(t, View(store, func(tx *Tx) {
			if due := SessionsDue.size(tx); due < sessions {
				t.Errorf("after %d commits, an older release would find only %d of %d sessions due", allowed, due, sessions)
			}
		}))
		must(t, Migrate(store, nil, deriveNothing))
		wantSound(t, store, true)
	}
}

func TestVerifyChecksIndexesAndCountsOnlyUnderACurrentStamp(t *testing.T) {
	store := newStore(t)
	fill(t, store)
	update(t, store, spoil)
	_, faults := inspect(t, store)
	for _, want := range []string{
		"index sessions.due lacks session0", "index audit.day lacks block 0",
		"index findings.buying has 1 entries for 0 records", "the stored counts differ from the records",
	} {
		if !slices.Contains(faults, want) {
			t.Errorf("%q is not among %q", want, faults)
		}
	}
	writeUnstamped(t, store, func(tx *Tx) { tx.delete(Sessions.idTable(), []byte("session5")) })
	if _, faults := inspect(t, store); !slices.Equal(faults, []string{"sessions: session5 cannot be found by its id"}) {
		t.Errorf("under a stale stamp, got %q", faults)
	}
}

func TestOnlyMigrateMakesAStaleStampCurrent(t *testing.T) {
	for name, write := range map[string]func(*Tx){
		"the first release": func(tx *Tx) { tx.put("projects", []byte("p"), []byte("{}")) },
		"no stamp":          func(tx *Tx) { tx.delete(stampTable, []byte(stampKey)) },
		"a newer version":   func(tx *Tx) { tx.put(stampTable, []byte(stampKey), stamp(indexVersion+1, tx.tx.LastCommit()+1)) },
		"an older version":  func(tx *Tx) { tx.put(stampTable, []byte(stampKey), stamp(indexVersion-1, tx.tx.LastCommit()+1)) },
	} {
		t.Run(name, func(t *testing.T) {
			store := newStore(t)
			writeUnstamped(t, store, write)
			wantSound(t, store, false)
			update(t, store, func(tx *Tx) { tx.Audit(record.Audit{}) })
			wantSound(t, store, false)
			must(t, Migrate(store, nil, deriveNothing))
			wantSound(t, store, true)
		})
	}
}

func TestTheStampCostsNoCommit(t *testing.T) {
	store := newStore(t)
	before := lastCommit(t, store)
	for range 2 {
		update(t, store, func(tx *Tx) { Projects.Put(tx, "p", record.Project{Name: "Shop"}) })
		must(t, Migrate(store, nil, deriveNothing))
		must(t, reindex(store))
	}
	if commits := lastCommit(t, store) - before; commits != 1 {
		t.Errorf("one change took %d commits", commits)
	}
}

func TestCopiesAndBackupsKeepTheStamp(t *testing.T) {
	store := newStore(t)
	for _, current := range []bool{true, false} {
		file, err := os.Create(filepath.Join(t.TempDir(), "backup.db"))
		must(t, err)
		must(t, errors.Join(store.Backup(file), file.Close()))
		path := filepath.Join(t.TempDir(), "restored.db")
		_, err = state.Restore(file.Name(), path)
		must(t, err)
		for _, open := range []func() (*state.Store, error){
			store.Copy,
			func() (*state.Store, error) { return state.OpenCopy(path) },
			func() (*state.Store, error) { return state.Open(path) },
		} {
			other, err := open()
			must(t, err)
			update(t, other, func(tx *Tx) { tx.Audit(record.Audit{}) })
			wantSound(t, other, current)
			must(t, other.Close())
		}
		writeUnstamped(t, store, func(tx *Tx) { tx.put("projects", []byte("p"), []byte("{}")) })
	}
}

func TestAVerbIsEnabledOnce(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store, start := newStore(t), time.Now()
		for _, verbs := range [][]string{{"merge"}, {"merge", "split"}, nil} {
			must(t, Migrate(store, verbs, deriveNothing))
			time.Sleep(time.Hour)
		}
		must(t, View(store, func(tx *Tx) {
			want := map[string]time.Time{"merge": start, "split": start.Add(time.Hour)}
			if got := tx.VerbsEnabled(); !maps.EqualFunc(got, want, time.Time.Equal) {
				t.Errorf("got %v, want %v", got, want)
			}
		}))
	})
}

func TestTrailBetweenKeepsWrittenOrderWithOrWithoutTheIndex(t *testing.T) {
	store, random := newStore(t), rand.New(rand.NewPCG(2, 2))
	lines := fill(t, store)
	ranges := [][2]time.Time{{}, {firstDay.AddDate(0, 0, 9), {}}, {{}, firstDay.AddDate(0, 0, 9)}, {firstDay, firstDay}}
	for range 30 {
		from := firstDay.Add(time.Duration(random.IntN(len(lines))) * time.Hour).In(time.FixedZone("", -7*3600))
		ranges = append(ranges, [2]time.Time{from, from.Add(time.Duration(random.IntN(100)) * time.Hour)})
	}
	for _, indexed := range []bool{true, false} {
		for _, r := range ranges {
			want := slices.DeleteFunc(slices.Clone(lines), func(line record.Audit) bool {
				return line.At.Compare(r[0]) < 0 || !r[1].IsZero() && line.At.Compare(r[1]) >= 0
			})
			var got []record.Audit
			must(t, TrailBetween(store, r[0], r[1], func(line record.Audit) error {
				got = append(got, line)
				return nil
			}))
			if !slices.EqualFunc(got, want, func(a, b record.Audit) bool { return reflect.DeepEqual(a, b) }) {
				t.Errorf("indexed %v, range %v: got %d lines, want %d", indexed, r, len(got), len(want))
			}
		}
		writeUnstamped(t, store, spoil)
	}
}

func TestANarrowRangeReadsOnlyItsOwnBlocks(t *testing.T) {
	update(t, newStore(t), func(tx *Tx) {
		for i := 1; i < 10*blockLines; i++ {
			tx.Audit(record.Audit{At: firstDay.AddDate(0, 0, i/blockLines)})
		}
		day := firstDay.AddDate(0, 0, 4)
		tx.Audit(record.Audit{At: day})
		if got := tx.blocksBetween(day, day.Add(time.Hour)); !slices.Equal(got, []uint64{4, 10}) {
			t.Errorf("got blocks %v, want 4 and 10", got)
		}
	})
}
