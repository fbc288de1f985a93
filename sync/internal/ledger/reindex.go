package ledger

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/findingsync/findingsync/state"
)

// The stamp says that the indexes and counts were complete as of a commit, and of
// which version they are. Update renews a stamp that is current. The first release
// commits without renewing it, and so leaves it stale.
const stampTable, stampKey = "meta", "indexes"

func stamp(version, commit uint64) []byte { return append(seqKey(version), seqKey(commit)...) }

// indexesCurrent reports whether every index and count of this version can be trusted.
func (tx *Tx) indexesCurrent() bool {
	return bytes.Equal(tx.tx.Get(stampTable, []byte(stampKey)), stamp(indexVersion, tx.tx.LastCommit()))
}

// stampIndexes declares the indexes and counts complete as of this transaction's commit.
func (tx *Tx) stampIndexes() {
	tx.put(stampTable, []byte(stampKey), stamp(indexVersion, tx.tx.LastCommit()+1))
}

// reindexPage is how many records or index entries one transaction of reindex handles. It bounds the memory used.
const reindexPage = 1024

// source is something that is indexed: a table's records, or the audit trail's blocks.
type source struct {
	indexes []Index
	// last returns the highest sequence number, and keys the index keys for one of them.
	last func(tx *Tx) uint64
	keys func(tx *Tx, seq uint64) indexKeys
	// perPage is how many sequence numbers make a page.
	perPage uint64
}

func (t Table[T]) source() source {
	return source{t.indexes, func(tx *Tx) uint64 { return tx.tx.Sequence(t.name) }, t.storedKeys, reindexPage}
}

var sources = []source{
	Sessions.source(), Findings.source(), Tickets.source(),
	{[]Index{trailByDay}, (*Tx).lastBlock, (*Tx).blockKeys, reindexPage / blockLines},
}

// totals adds up what the records should have put in the indexes and counts.
type totals struct {
	entries map[Index]int
	counts  map[string]int
}

func newTotals() totals { return totals{map[Index]int{}, map[string]int{}} }

func (t totals) add(keys indexKeys) {
	for _, e := range keys.entries {
		t.entries[e.index]++
	}
	for _, key := range keys.counts {
		t.counts[key]++
	}
}

// reindex makes the indexes and counts agree with the records, and stamps them
// last. Nothing else may write to the store meanwhile.
//
// It corrects entries in place and never empties an index. So if it is
// interrupted, the file is as usable as it was, also by an older release.
func reindex(store *state.Store) error {
	want := newTotals()
	for _, s := range sources {
		if err := s.addMissing(store, want); err != nil {
			return err
		}
		for _, index := range s.indexes {
			if err := s.removeExtra(store, index, want.entries[index]); err != nil {
				return err
			}
		}
	}
	return Update(store, func(tx *Tx) {
		// tx.counts holds changes: from what is stored to what is wanted.
		tx.counts = want.counts
		for key, n := range tx.allCounts() {
			tx.counts[key] -= n
		}
		if !tx.indexesCurrent() {
			tx.stampIndexes()
		}
	})
}

// addMissing puts every record's entries in the indexes, and adds its keys to want.
func (s source) addMissing(store *state.Store, want totals) error {
	for first, more := uint64(0), true; more; first += s.perPage {
		err := Update(store, func(tx *Tx) {
			end := min(first+s.perPage, s.last(tx)+1)
			for seq := first; seq < end; seq++ {
				keys := s.keys(tx, seq)
				want.add(keys)
				for _, e := range keys.entries {
					tx.addEntry(e, seq)
				}
			}
			more = end <= s.last(tx)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// removeExtra deletes the entries of an index that no record accounts for. It runs after
// addMissing, so an index of the wanted size has none, and no record need be read.
func (s source) removeExtra(store *state.Store, index Index, want int) error {
	var extra int
	err := View(store, func(tx *Tx) { extra = index.size(tx) - want })
	var from []byte
	for more := extra > 0; more && err == nil; {
		err = Update(store, func(tx *Tx) {
			visited := 0
			tx.tx.Scan(string(index), nil, from, func(key, _ []byte) bool {
				split := len(key) - 8
				keys := s.keys(tx, binary.BigEndian.Uint64(key[split:]))
				if !slices.Contains(keys.entries, entry{index, string(key[:split])}) {
					tx.delete(string(index), key)
				}
				from = key
				visited++
				return visited < reindexPage
			})
			more = visited == reindexPage
		})
	}
	return err
}

// size returns the number of entries in an index.
func (i Index) size(tx *Tx) (n int) {
	tx.tx.Scan(string(i), nil, nil, func(_, _ []byte) bool {
		n++
		return true
	})
	return n
}
