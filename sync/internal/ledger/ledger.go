// Package ledger gives the state file its records, and keeps the indexes and
// counts that let a cycle cost what changed, not what is stored.
package ledger

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"

	"github.com/findingsync/findingsync/state"
)

// Tx is a transaction. Its first error sticks: later writes do nothing, and
// View or Update returns it.
type Tx struct {
	tx     *state.Tx
	err    error
	counts map[string]int // changes not yet written
	// filed has how the records that an Update has met stand in the indexes, which spares decoding them again.
	filed map[place]filing
}

// View runs read on a consistent snapshot.
func View(store *state.Store, read func(*Tx)) error {
	return store.View(func(raw *state.Tx) error {
		tx := &Tx{tx: raw}
		read(tx)
		return tx.err
	})
}

// Update commits all that change does, or nothing.
func Update(store *state.Store, change func(*Tx)) error {
	return store.Update(func(raw *state.Tx) error {
		tx := &Tx{tx: raw, counts: map[string]int{}, filed: map[place]filing{}}
		change(tx)
		tx.flushCounts()
		return tx.err
	})
}

func (tx *Tx) fail(err error) {
	if tx.err == nil {
		tx.err = err
	}
}

func (tx *Tx) put(table string, key, value []byte) {
	if tx.err == nil {
		tx.err = tx.tx.Put(table, key, value)
	}
}

func (tx *Tx) delete(table string, key []byte) {
	if tx.err == nil {
		tx.err = tx.tx.Delete(table, key)
	}
}

func (tx *Tx) decode(table string, data []byte, into any) {
	if decodeRecord(data, into) != nil {
		tx.damaged(table)
	}
}

func (tx *Tx) damaged(table string) {
	tx.fail(fmt.Errorf("a record in the state file's table %q is damaged; restore a backup with `findingsync state restore`, or move the file away to have it rebuilt", table))
}

// save stores a record, and reports whether that changed anything.
func (tx *Tx) save(table string, key []byte, value any) bool {
	data, err := json.Marshal(value)
	if err != nil {
		tx.fail(fmt.Errorf("encode a record of the state file's table %q: %w", table, err))
		return false
	}
	if data = shortenNames(data); bytes.Equal(data, tx.tx.Get(table, key)) {
		return false
	}
	tx.put(table, key, data)
	return true
}

const countsTable = "counts"

// Count returns how many records are counted under a key.
func (tx *Tx) Count(key string) int {
	n, _ := strconv.Atoi(string(tx.tx.Get(countsTable, []byte(key))))
	return n + tx.counts[key]
}

// Counts returns the committed counts whose keys have a prefix, by the rest of the key.
func (tx *Tx) Counts(prefix string) map[string]int {
	counts := map[string]int{}
	tx.tx.Scan(countsTable, []byte(prefix), nil, func(key, value []byte) bool {
		counts[string(key[len(prefix):])], _ = strconv.Atoi(string(value))
		return true
	})
	return counts
}

func (tx *Tx) flushCounts() {
	for _, key := range slices.Sorted(maps.Keys(tx.counts)) {
		if tx.counts[key] == 0 {
			continue
		}
		if n := tx.Count(key); n == 0 {
			tx.delete(countsTable, []byte(key))
		} else {
			tx.put(countsTable, []byte(key), []byte(strconv.Itoa(n)))
		}
	}
}
