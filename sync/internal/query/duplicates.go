package query

import (
	"slices"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// Duplicates compares each ticket with the others of its project, target and destination, and returns the
// likeliest for each. It leaves out the pairs that people have kept apart, and those in which all is settled.
func Duplicates(s *setup.Setup, store *state.Store) (pairs []report.Duplicate, err error) {
	var seqs []uint64
	err = ledger.View(store, func(tx *ledger.Tx) { seqs = ledger.Tickets.Seqs(tx) })
	pairs = []report.Duplicate{}
	for chunk := range slices.Chunk(seqs, findingsPerRead) {
		if err != nil {
			break
		}
		err = ledger.View(store, func(tx *ledger.Tx) {
			for _, t := range ledger.Tickets.All(tx, chunk) {
				if pair, found := duplicateOf(s, tx, t); found {
					pairs = append(pairs, pair)
				}
			}
		})
	}
	return pairs, err
}

func duplicateOf(s *setup.Setup, tx *ledger.Tx, t *record.Ticket) (pair report.Duplicate, found bool) {
	if t.Gone || len(t.Members) == 0 {
		return pair, false
	}
	f := tx.Finding(t.Members[0].Finding)
	if !f.Ours() {
		return pair, false
	}
	// Each pair is met once, from the finding that was seen later.
	likeness := s.Matching(tx, f, t.Home(), f.Seq, nil).Duplicate(t)
	if likeness.Ticket == nil {
		return pair, false
	}
	older, other := likeness.Ticket, likeness.With
	if plan.Older(t, older) {
		t, older, f, other = older, t, other, f
	}
	pair = report.Duplicate{
		Ticket: t.Key, SameAs: older.Key, Reason: likeness.Reason, Match: "possibly",
		Title: f.Title, SameAsTitle: other.Title, URL: t.URL, SameAsURL: older.URL,
	}
	if likeness.Verdict == match.Same {
		pair.Match = "same"
	}
	return pair, true
}
