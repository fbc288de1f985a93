package ledger

import (
	"bytes"
	"encoding/binary"
	"iter"
	"slices"
	"time"
)

// Table holds records under sequence numbers, so that records made at the same
// time share pages of the file. They can also be found by id and through indexes.
type Table[T any] struct {
	name string
	seq  func(*T) *uint64
	id   func(*T) string
	// index adds a record's index entries and counts to the keys.
	index func(*T, *indexKeys)
	// indexes lists every index to which index adds entries.
	indexes []Index
	// mark, if set, is the key under which a record that has changed is listed for its bugs.
	mark string
	// grows says that a record gets much longer soon after it is made, so its page needs free space.
	grows bool
}

// Index lists records by a key. Each entry ends in its record's sequence number.
type Index string

type entry struct {
	index Index
	key   string
}

// storedKey is the key in the index's table of the entry for a record.
func (e entry) storedKey(seq uint64) []byte { return binary.BigEndian.AppendUint64([]byte(e.key), seq) }

// recordRef names a record in any table.
type recordRef struct {
	table string
	seq   uint64
}

// indexKeys has the keys under which one record is found and counted. It is zero for a record that does not exist.
type indexKeys struct {
	exists  bool
	id      string
	entries []entry
	counts  []string
}

func (k *indexKeys) list(index Index, key string) { k.entries = append(k.entries, entry{index, key}) }
func (k *indexKeys) count(key string)             { k.counts = append(k.counts, key) }

func (k *indexKeys) listOnce(index Index, key string) {
	if !slices.Contains(k.entries, entry{index, key}) {
		k.list(index, key)
	}
}

func seqKey(seq uint64) []byte { return binary.BigEndian.AppendUint64(nil, seq) }

// timeKey sorts as the time does.
func timeKey(t time.Time) string { return string(seqKey(uint64(max(t.UnixMicro(), 0)))) }

// newestFirstKey sorts against the time.
func newestFirstKey(t time.Time) string { return string(seqKey(^uint64(max(t.UnixMicro(), 0)))) }

func (t Table[T]) idTable() string { return t.name + ".id" }

// At returns the record with a sequence number, or nil.
func (t Table[T]) At(tx *Tx, seq uint64) *T {
	data := tx.tx.Get(t.name, seqKey(seq))
	if data == nil {
		return nil
	}
	record := t.decode(tx, seq, data)
	if tx.stored != nil {
		if _, known := tx.stored[recordRef{t.name, seq}]; !known {
			tx.stored[recordRef{t.name, seq}] = t.keys(record)
		}
	}
	return record
}

func (t Table[T]) keys(record *T) (keys indexKeys) {
	if record != nil {
		keys.exists, keys.id = true, t.id(record)
		t.index(record, &keys)
	}
	return keys
}

// storedKeys returns the index keys of a record as it is stored.
func (t Table[T]) storedKeys(tx *Tx, seq uint64) indexKeys {
	if keys, known := tx.stored[recordRef{t.name, seq}]; known {
		return keys
	}
	return t.keys(t.At(tx, seq))
}

func (t Table[T]) decode(tx *Tx, seq uint64, data []byte) *T {
	record := new(T)
	tx.decode(t.name, data, record)
	*t.seq(record) = seq
	return record
}

// Get returns the record with an id, or nil.
func (t Table[T]) Get(tx *Tx, id string) *T { return t.At(tx, t.SeqOf(tx, id)) }

// SeqOf returns the sequence number of the record with an id, or zero.
func (t Table[T]) SeqOf(tx *Tx, id string) uint64 {
	seq := tx.tx.Get(t.idTable(), []byte(id))
	if len(seq) != 8 {
		return 0
	}
	return binary.BigEndian.Uint64(seq)
}

// WithPrefix returns up to limit records whose ids start with prefix.
func (t Table[T]) WithPrefix(tx *Tx, prefix string, limit int) []*T {
	var seqs []uint64
	tx.tx.Scan(t.idTable(), []byte(prefix), nil, func(_, seq []byte) bool {
		seqs = append(seqs, binary.BigEndian.Uint64(seq))
		return len(seqs) < limit
	})
	return t.All(tx, seqs)
}

// Put stores a record that was read in the same transaction, or a new one,
// which gets its sequence number.
func (t Table[T]) Put(tx *Tx, record *T) {
	seq := t.seq(record)
	var before indexKeys
	if *seq == 0 {
		var err error
		*seq, err = tx.tx.Next(t.name)
		tx.fail(err)
		if t.grows {
			tx.tx.LeaveRoom(t.name)
		}
	} else {
		before = t.storedKeys(tx, *seq)
	}
	if tx.save(t.name, seqKey(*seq), record) {
		t.updateIndexes(tx, *seq, before, t.keys(record))
		t.MarkChanged(tx, *seq)
	}
}

// Change applies change to a record, if it exists, and stores it.
func (t Table[T]) Change(tx *Tx, seq uint64, change func(*T)) {
	if record := t.At(tx, seq); record != nil {
		change(record)
		t.Put(tx, record)
	}
}

// Delete removes a record.
func (t Table[T]) Delete(tx *Tx, seq uint64) {
	t.updateIndexes(tx, seq, t.storedKeys(tx, seq), indexKeys{})
	tx.delete(t.name, seqKey(seq))
}

// updateIndexes replaces the ids, index entries and counts of a record that has changed.
func (t Table[T]) updateIndexes(tx *Tx, seq uint64, before, after indexKeys) {
	if tx.err != nil {
		return
	}
	tx.stored[recordRef{t.name, seq}] = after
	if before.id != after.id && before.exists {
		tx.delete(t.idTable(), []byte(before.id))
	}
	if before.id != after.id && after.exists {
		tx.put(t.idTable(), []byte(after.id), seqKey(seq))
	}
	for _, e := range before.entries {
		if !slices.Contains(after.entries, e) {
			tx.delete(string(e.index), e.storedKey(seq))
		}
	}
	for _, e := range after.entries {
		if !slices.Contains(before.entries, e) {
			tx.addEntry(e, seq)
		}
	}
	for _, key := range before.counts {
		tx.counts[key]--
	}
	for _, key := range after.counts {
		tx.counts[key]++
	}
}

// Each visits the records after a sequence number, in order, until visit
// returns false. The visitor must not write.
func (t Table[T]) Each(tx *Tx, after uint64, visit func(*T) bool) {
	t.Search(tx, after, "", visit)
}

// Search is Each for the records whose stored form contains text, which spares decoding the rest.
func (t Table[T]) Search(tx *Tx, after uint64, text string, visit func(*T) bool) {
	needle := []byte(text)
	tx.tx.Scan(t.name, nil, seqKey(after+1), func(key, data []byte) bool {
		return !bytes.Contains(expandNames(data), needle) || visit(t.decode(tx, binary.BigEndian.Uint64(key), data))
	})
}

// Seqs returns the sequence numbers of all records.
func (t Table[T]) Seqs(tx *Tx) []uint64 { return Index(t.name).List(tx, "", NoLimit) }

// All returns the records with the given sequence numbers.
func (t Table[T]) All(tx *Tx, seqs []uint64) []*T {
	records := make([]*T, 0, len(seqs))
	for _, seq := range seqs {
		if record := t.At(tx, seq); record != nil {
			records = append(records, record)
		}
	}
	return records
}

// NoLimit is the limit with which an index returns every match.
const NoLimit = -1

// List returns up to limit records whose keys start with prefix, in key order.
func (i Index) List(tx *Tx, prefix string, limit int) []uint64 {
	return i.scan(tx, prefix, "", "", limit)
}

// Until returns up to limit records whose keys are prefix and a time no later than t, earliest first.
func (i Index) Until(tx *Tx, prefix string, t time.Time, limit int) []uint64 {
	return i.scan(tx, prefix, "", prefix+timeKey(t.Add(time.Microsecond)), limit)
}

// Since returns the records whose keys are a time no earlier than t.
func (i Index) Since(tx *Tx, t time.Time) []uint64 { return i.scan(tx, "", timeKey(t), "", NoLimit) }

// After returns up to limit records whose key is prefix alone, and whose sequence number is over seq.
func (i Index) After(tx *Tx, prefix string, seq uint64, limit int) []uint64 {
	return i.scan(tx, prefix, prefix+string(seqKey(seq+1)), "", limit)
}

func (i Index) scan(tx *Tx, prefix, from, before string, limit int) []uint64 {
	var seqs []uint64
	var start []byte
	if from != "" {
		start = []byte(from)
	}
	tx.tx.Scan(string(i), []byte(prefix), start, func(key, _ []byte) bool {
		if len(seqs) == limit || before != "" && string(key) >= before {
			return false
		}
		seqs = append(seqs, binary.BigEndian.Uint64(key[len(key)-8:]))
		return true
	})
	return seqs
}

// Shelf is a small table whose records are found by name. It has no sequence numbers, indexes or counts.
type Shelf[T any] string

// Get returns the named record, or a zero one and false.
func (s Shelf[T]) Get(tx *Tx, name string) (record T, found bool) {
	data := tx.tx.Get(string(s), []byte(name))
	if data != nil {
		tx.decode(string(s), data, &record)
	}
	return record, data != nil
}

// Put stores a record.
func (s Shelf[T]) Put(tx *Tx, name string, record T) { tx.save(string(s), []byte(name), record) }

// Change applies change to the named record, or to a zero one, and stores it.
func (s Shelf[T]) Change(tx *Tx, name string, change func(*T)) {
	record, _ := s.Get(tx, name)
	change(&record)
	s.Put(tx, name, record)
}

// Delete removes a record.
func (s Shelf[T]) Delete(tx *Tx, name string) { tx.delete(string(s), []byte(name)) }

// All returns the records whose names have a prefix, in order. It reads
// them all at once, so the caller may write while it iterates.
func (s Shelf[T]) All(tx *Tx, prefix string) iter.Seq2[string, T] {
	var names []string
	var records []T
	tx.tx.Scan(string(s), []byte(prefix), nil, func(key, data []byte) bool {
		var record T
		tx.decode(string(s), data, &record)
		names, records = append(names, string(key)), append(records, record)
		return true
	})
	return func(yield func(string, T) bool) {
		for i := 0; i < len(names) && yield(names[i], records[i]); i++ {
		}
	}
}
