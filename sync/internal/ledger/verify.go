package ledger

import (
	"fmt"
	"maps"
	"slices"

	"github.com/findingsync/findingsync/sync/internal/record"
)

// Verify reads every record, and returns each way in which the links, indexes and counts
// disagree with them. It skips indexes and counts that Migrate would rebuild anyway.
func (tx *Tx) Verify() []string {
	v := &verifier{tx: tx, checkIndexes: tx.indexesCurrent(), want: newTotals()}
	verifyTable(v, Sessions, func(*record.Session) {})
	verifyTable(v, Findings, func(f *record.Finding) {
		if f.Session != "" {
			tx.Text(f.Seq)
		}
		for _, link := range f.Links {
			if t := Tickets.At(tx, link.Ticket); t == nil || t.Member(f.ID) == nil {
				v.report("finding %s is linked to a ticket that does not carry it", f.ID)
			}
		}
	})
	verifyTable(v, Tickets, func(t *record.Ticket) {
		for _, m := range t.Members {
			if !slices.ContainsFunc(tx.Finding(m.Finding).Links, func(l record.Link) bool { return l.Ticket == t.Seq }) {
				v.report("ticket %s carries finding %s, which is not linked to it", t.Key, m.Finding)
			}
		}
	})
	for block := range tx.lastBlock() + 1 {
		v.checkEntries(fmt.Sprint("block ", block), block, tx.blockKeys(block))
	}
	if v.checkIndexes {
		v.checkTotals()
	}
	return v.faults
}

type verifier struct {
	tx           *Tx
	checkIndexes bool
	want         totals
	faults       []string
}

func (v *verifier) report(format string, args ...any) {
	v.faults = append(v.faults, fmt.Sprintf(format, args...))
}

// checkEntries reports the index entries that a record lacks.
func (v *verifier) checkEntries(name string, seq uint64, keys indexKeys) {
	v.want.add(keys)
	for _, e := range keys.entries {
		if v.checkIndexes && v.tx.tx.Get(string(e.index), e.storedKey(seq)) == nil {
			v.report("index %s lacks %s", e.index, name)
		}
	}
}

// checkTotals compares the indexes' sizes and the counts with all the records seen.
func (v *verifier) checkTotals() {
	for _, s := range sources {
		for _, index := range s.indexes {
			if n := index.size(v.tx); n != v.want.entries[index] {
				v.report("index %s has %d entries for %d records", index, n, v.want.entries[index])
			}
		}
	}
	if !maps.Equal(v.want.counts, v.tx.allCounts()) {
		v.report("the stored counts differ from the records")
	}
}

func verifyTable[T any](v *verifier, table Table[T], check func(*T)) {
	table.Each(v.tx, 0, func(r *T) bool {
		seq, id := *table.seq(r), table.id(r)
		if found := table.Get(v.tx, id); found == nil || *table.seq(found) != seq {
			v.report("%s: %s cannot be found by its id", table.name, id)
		}
		v.checkEntries(id, seq, table.keys(r))
		check(r)
		return true
	})
}
