package ledger

import (
	"fmt"
	"maps"
	"slices"

	"github.com/findingsync/findingsync/sync/internal/record"
)

// Verify reads every record, and returns each way in which the links, indexes
// and counts disagree with them.
func (tx *Tx) Verify() []string {
	v := &verifier{tx: tx, counts: map[string]int{}, entries: map[Index]int{}}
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
	tx.Trail(0, nil, func(uint64, record.Audit) bool { return true })
	for _, index := range slices.Sorted(maps.Keys(v.entries)) {
		if n := len(index.List(tx, "", NoLimit)); n != v.entries[index] {
			v.report("index %s has %d entries for %d records", index, n, v.entries[index])
		}
	}
	if !maps.Equal(v.counts, tx.Counts("")) {
		v.report("the stored counts differ from the records")
	}
	return v.faults
}

type verifier struct {
	tx      *Tx
	counts  map[string]int
	entries map[Index]int
	faults  []string
}

func (v *verifier) report(format string, args ...any) {
	v.faults = append(v.faults, fmt.Sprintf(format, args...))
}

func verifyTable[T any](v *verifier, table Table[T], check func(*T)) {
	table.Each(v.tx, 0, func(r *T) bool {
		seq, id := *table.seq(r), table.id(r)
		if found := table.Get(v.tx, id); found == nil || *table.seq(found) != seq {
			v.report("%s: %s cannot be found by its id", table.name, id)
		}
		in := table.filing(r)
		for _, e := range in.entries {
			v.entries[e.index]++
			if len(e.index.List(v.tx, e.key+string(seqKey(seq)), 1)) == 0 {
				v.report("index %s lacks %s", e.index, id)
			}
		}
		for _, key := range in.counts {
			v.counts[key]++
		}
		check(r)
		return true
	})
}
