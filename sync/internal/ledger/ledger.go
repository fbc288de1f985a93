// Package ledger stores records in the state file. It keeps indexes and counts
// of them, so that a cycle need read only the records that have work to do.
package ledger

import (
	"encoding/json"
	"fmt"

	"github.com/findingsync/findingsync/state"
)

// Tx is a transaction. After its first error, writes do nothing, and View or
// Update returns that error.
type Tx struct {
	tx     *state.Tx
	err    error
	counts map[string]int // changes not yet written
	// stored has the index keys of each record that an Update has read or written, so that Put need not decode it again.
	stored map[recordRef]indexKeys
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
		tx := &Tx{tx: raw, counts: map[string]int{}, stored: map[recordRef]indexKeys{}}
		wasCurrent := tx.indexesCurrent()
		change(tx)
		tx.flushCounts()
		if wasCurrent && raw.Changed() {
			tx.stampIndexes()
		}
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

func (tx *Tx) addEntry(e entry, seq uint64) { tx.put(string(e.index), e.storedKey(seq), []byte{}) }

func (tx *Tx) delete(table string, key []byte) {
	if tx.err == nil {
		tx.err = tx.tx.Delete(table, key)
	}
}

func (tx *Tx) decode(table string, data []byte, into any) {
	if recentRecords.decode(data, into) != nil {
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
	before := tx.tx.Changes()
	tx.put(table, key, shortenNames(data))
	return tx.tx.Changes() > before
}
