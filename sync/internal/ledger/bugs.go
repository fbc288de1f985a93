package ledger

import (
	"encoding/binary"
	"slices"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file stores the bugs, which package bugs works out from the findings and tickets that have changed.
// A release that packs them otherwise must use new names for these tables.

const (
	bugsTable = "bugs"
	// bugOfTable has the bug of each finding that is not its bug's first.
	bugOfTable = "bugs.of"
	// changedTable lists the records that have changed since their bugs were worked out, by Table.mark and sequence number.
	changedTable = "bugs.changed"

	bugTotals Shelf[record.BugTotals] = "bugs.totals"
)

// BugTotals returns the only record of its table.
func (tx *Tx) BugTotals() record.BugTotals {
	totals, _ := bugTotals.Get(tx, bugsTable)
	return totals
}

// PutBugTotals stores that record.
func (tx *Tx) PutBugTotals(totals record.BugTotals) { bugTotals.Put(tx, bugsTable, totals) }

// MarkChanged has a record's bugs worked out again. Put does so by itself.
func (t Table[T]) MarkChanged(tx *Tx, seq uint64) {
	if t.mark != "" {
		tx.addEntry(entry{changedTable, t.mark}, seq)
	}
}

// TakeChanged returns up to limit of the records that are marked as changed, and removes their marks.
func (t Table[T]) TakeChanged(tx *Tx, limit int) []uint64 {
	seqs := Index(changedTable).List(tx, t.mark, limit)
	for _, seq := range seqs {
		tx.delete(changedTable, entry{changedTable, t.mark}.storedKey(seq))
	}
	return seqs
}

// TakeMark reports whether a record is marked as changed, and removes its mark.
func (t Table[T]) TakeMark(tx *Tx, seq uint64) bool {
	key := entry{changedTable, t.mark}.storedKey(seq)
	marked := tx.tx.Get(changedTable, key) != nil
	tx.delete(changedTable, key)
	return marked
}

// AnyChanged reports whether any record is marked as changed.
func (tx *Tx) AnyChanged() bool { return len(Index(changedTable).List(tx, "", 1)) > 0 }

// Bug returns the bug whose first finding has a sequence number. It returns nil if there is none, or after an error.
func (tx *Tx) Bug(seq uint64) *record.Bug {
	data := tx.tx.Get(bugsTable, seqKey(seq))
	if data == nil {
		return nil
	}
	b := &record.Bug{}
	if tx.unpack(&packer{}, seq, data, b); tx.err != nil {
		return nil
	}
	return b
}

// BugOf returns the sequence number of the bug that a finding was last counted in. If that was none, it returns the finding's own.
func (tx *Tx) BugOf(finding uint64) uint64 {
	if seq := tx.tx.Get(bugOfTable, seqKey(finding)); len(seq) == 8 {
		return binary.BigEndian.Uint64(seq)
	}
	return finding
}

// EachBug visits all bugs. It uses one record for all, so visit must copy the slices that it keeps.
func (tx *Tx) EachBug(visit func(*record.Bug)) {
	var b record.Bug
	var p packer
	tx.tx.Scan(bugsTable, nil, nil, func(key, data []byte) bool {
		if tx.unpack(&p, binary.BigEndian.Uint64(key), data, &b); tx.err == nil {
			visit(&b)
		}
		return tx.err == nil
	})
}

// unpack reads a bug with p, which a caller can use again, since a new one for each bug would be garbage.
func (tx *Tx) unpack(p *packer, seq uint64, data []byte, b *record.Bug) {
	*p = packer{reading: true, data: data, text: string(data)}
	p.bug(b)
	// Readers rely on a known severity, and on the first of each of these lists.
	whole := p.at == len(data) && slices.Contains(model.Severities, b.Severity) && min(len(b.Projects), len(b.Hosts), len(b.Findings), len(b.Milestones)) > 0
	if b.Seq = seq; p.failed || !whole {
		tx.damaged(bugsTable)
	}
}

// PutBug stores a bug, or removes it if it has no findings.
func (tx *Tx) PutBug(b *record.Bug) {
	if len(b.Findings) == 0 {
		tx.delete(bugsTable, seqKey(b.Seq))
		return
	}
	p := packer{data: make([]byte, 0, 256)}
	p.bug(b)
	tx.put(bugsTable, seqKey(b.Seq), p.data)
	for _, finding := range b.Findings {
		switch {
		case tx.BugOf(finding) == b.Seq:
		case finding == b.Seq:
			tx.delete(bugOfTable, seqKey(finding))
		default:
			tx.put(bugOfTable, seqKey(finding), seqKey(b.Seq))
		}
	}
}
