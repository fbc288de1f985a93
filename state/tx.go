package state

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"slices"

	bolt "go.etcd.io/bbolt"
)

// Tx is a transaction, valid in one goroutine until its View or Update returns.
// Keys and values are copied both ways, so the caller may keep or reuse them. A
// method that meets damage does not return: the View or Update does, with an error.
type Tx struct {
	inner   *bolt.Tx
	tables  map[string]*table
	changes int
	damage  error
}

type table struct {
	bucket *bolt.Bucket // nil if the table does not exist
	// lastKey is the highest key before this transaction's first write to the table, which sets written.
	lastKey []byte
	written bool
	cursor  *bolt.Cursor
}

// get is Bucket.Get for a table that may not exist. It keeps one cursor, where bbolt would allocate one for each key.
func (t *table) get(key []byte) []byte {
	if t.bucket == nil {
		return nil
	}
	if t.cursor == nil {
		t.cursor = t.bucket.Cursor()
	}
	if found, value := t.cursor.Seek(key); bytes.Equal(found, key) {
		return value
	}
	return nil
}

// LastCommit returns the number of the last commit before this transaction. Each
// commit adds one to it, whichever program makes it, and backups and copies keep it.
func (tx *Tx) LastCommit() uint64 {
	id := uint64(tx.inner.ID())
	if tx.inner.Writable() {
		return id - 1 // bbolt gives a writer the number that its own commit will have
	}
	return id
}

// Changed reports whether the transaction has anything to commit so far.
func (tx *Tx) Changed() bool { return tx.changes > 0 }

// Changes counts the writes so far that have changed something.
func (tx *Tx) Changes() int { return tx.changes }

// Get returns a key's value, or nil if there is none. An empty value is not nil.
func (tx *Tx) Get(table string, key []byte) []byte {
	defer tx.guard(table)
	stored := tx.table(table).get(key)
	if stored == nil {
		return nil
	}
	return bytes.Clone(mustStripChecksum(table, key, stored))
}

// Put sets a key's value, and makes the table if need be. A key has 1 to 32,768 bytes.
func (tx *Tx) Put(table string, key, value []byte) error {
	defer tx.guard(table)
	t, err := tx.writable(table)
	if err != nil {
		return err
	}
	stored := appendChecksum(table, key, value)
	if bytes.Equal(t.get(key), stored) {
		return nil
	}
	if bytes.Compare(key, t.lastKey) <= 0 {
		t.bucket.FillPercent = bolt.DefaultFillPercent
	}
	tx.changes++
	return inTable(table, t.bucket.Put(key, stored))
}

// Delete removes a key, if it is there.
func (tx *Tx) Delete(table string, key []byte) error {
	defer tx.guard(table)
	if tx.inner.Writable() && tx.table(table).get(key) == nil {
		return nil
	}
	t, err := tx.writable(table)
	if err != nil {
		return err
	}
	t.bucket.FillPercent = bolt.DefaultFillPercent
	tx.changes++
	return inTable(table, t.bucket.Delete(key))
}

// Next returns the next number of a table's sequence, which starts at 1.
func (tx *Tx) Next(table string) (uint64, error) {
	defer tx.guard(table)
	t, err := tx.writable(table)
	if err != nil {
		return 0, err
	}
	tx.changes++
	n, err := t.bucket.NextSequence()
	return n, inTable(table, err)
}

// Sequence returns the last number that Next gave for a table, or 0.
func (tx *Tx) Sequence(table string) uint64 {
	defer tx.guard(table)
	if bucket := tx.table(table).bucket; bucket != nil {
		return bucket.Sequence()
	}
	return 0
}

// LeaveRoom keeps a quarter of each page free in what this transaction has
// appended to a table, for values that will grow. Full pages would split in half.
func (tx *Tx) LeaveRoom(table string) {
	if t := tx.tables[table]; t != nil && t.written {
		t.bucket.FillPercent = min(t.bucket.FillPercent, 0.75)
	}
}

// Scan visits the keys that start with prefix in ascending order, until visit
// returns false. It skips those below from, a whole key that may be nil. Visit
// may change the table, and the scan then goes on after the key just visited.
func (tx *Tx) Scan(table string, prefix, from []byte, visit func(key, value []byte) bool) {
	if bytes.Compare(from, prefix) < 0 {
		from = prefix
	}
	var (
		cursor  *bolt.Cursor
		changes int
		at      []byte
	)
	step := func() (key, value []byte) {
		defer tx.guard(table)
		bucket, previous := tx.table(table).bucket, at
		switch {
		case bucket == nil:
			return nil, nil
		case cursor == nil:
			cursor = bucket.Cursor()
			at, value = cursor.Seek(from)
		case changes != tx.changes:
			at, value = cursor.Seek(slices.Concat(at, []byte{0}))
		default:
			at, value = cursor.Next()
		}
		changes = tx.changes
		if at == nil {
			return nil, nil
		}
		value = mustStripChecksum(table, at, value)
		if bytes.Compare(at, previous) <= 0 {
			panic("keys out of order")
		}
		if !bytes.HasPrefix(at, prefix) {
			return nil, nil
		}
		both := slices.Concat(at, value)
		return both[:len(at):len(at)], both[len(at):]
	}
	for {
		if key, value := step(); key == nil || !visit(key, value) {
			return
		}
	}
}

func (tx *Tx) table(name string) *table {
	t := tx.tables[name]
	if t == nil {
		if tx.tables == nil {
			tx.tables = map[string]*table{}
		}
		t = &table{bucket: tx.inner.Bucket([]byte(name))}
		tx.tables[name] = t
	}
	return t
}

// writable prepares a table for a write. As long as a transaction only appends, pages
// are filled completely, since no key will be inserted between those later.
func (tx *Tx) writable(name string) (*table, error) {
	t := tx.table(name)
	switch {
	case t.written:
		return t, nil
	case !tx.inner.Writable():
		return nil, inTable(name, errors.New("written in a View; use Update"))
	case name == formatTable:
		return nil, inTable(name, errors.New("the name is reserved"))
	case t.bucket == nil:
		bucket, err := tx.inner.CreateBucket([]byte(name))
		if err != nil {
			return nil, inTable(name, err)
		}
		t.bucket = bucket
	}
	t.lastKey, _ = t.bucket.Cursor().Last()
	t.bucket.FillPercent, t.written = 1, true
	return t, nil
}

func inTable(name string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("state table %q: %w", name, err)
}

// guard is deferred around every use of bbolt, which meets damage with a panic
// or a memory fault. What the panic says is dropped: it may quote a key.
func (tx *Tx) guard(table string) {
	if recover() == nil {
		return
	}
	if tx.inner.DB() == nil {
		panic("state: a Tx was used after its View or Update returned")
	}
	tx.damage = damagef("table %q cannot be read", table)
	panic(tx.damage)
}

// bbolt has checksums only in its header, so every value here ends in one that also covers its table and key.
var castagnoli = crc32.MakeTable(crc32.Castagnoli)

func checksum(table string, key, value []byte) uint32 {
	sum := crc32.Checksum([]byte(table), castagnoli)
	return crc32.Update(crc32.Update(sum, castagnoli, key), castagnoli, value)
}

func appendChecksum(table string, key, value []byte) []byte {
	stored := append(make([]byte, 0, len(value)+crc32.Size), value...)
	return binary.LittleEndian.AppendUint32(stored, checksum(table, key, value))
}

func stripChecksum(table string, key, stored []byte) (value []byte, ok bool) {
	n := len(stored) - crc32.Size
	if n < 0 {
		return nil, false
	}
	return stored[:n], binary.LittleEndian.Uint32(stored[n:]) == checksum(table, key, stored[:n])
}

func mustStripChecksum(table string, key, stored []byte) []byte {
	value, ok := stripChecksum(table, key, stored)
	if !ok {
		panic("wrong checksum")
	}
	return value
}
