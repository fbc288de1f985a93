package query

import (
	"maps"
	"slices"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// Duplicates compares each ticket with the older ones of its project, target and destination, and returns the likeliest for
// each, oldest ticket first. It leaves out the pairs that people have kept apart, and those in which all is settled.
func Duplicates(s *setup.Setup, store *state.Store) (pairs []report.Duplicate, err error) {
	var seqs []uint64
	err = ledger.View(store, func(tx *ledger.Tx) { seqs = ledger.Tickets.Seqs(tx) })
	found := map[*record.Ticket]report.Duplicate{}
	for chunk := range slices.Chunk(seqs, findingsPerRead) {
		if err != nil {
			break
		}
		err = ledger.View(store, func(tx *ledger.Tx) {
			for _, t := range ledger.Tickets.All(tx, chunk) {
				if pair, ok := duplicateOf(s, tx, t); ok {
					found[t] = pair
				}
			}
		})
	}
	pairs = []report.Duplicate{}
	for _, t := range slices.SortedFunc(maps.Keys(found), plan.CompareAge) {
		pairs = append(pairs, found[t])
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
	likeness := matchingWithOlder(s, tx, t, f).Duplicate(t)
	older := likeness.Ticket
	if older == nil {
		return pair, false
	}
	pair = report.Duplicate{
		Ticket: t.Key, SameAs: older.Key, Reason: likeness.Reason, Match: "possibly",
		Title: f.Title, SameAsTitle: likeness.With.Title, URL: t.URL, SameAsURL: older.URL,
	}
	if likeness.Sameness == match.Same {
		pair.Match = "same"
	}
	return pair, true
}

// matchingWithOlder gathers the bugs whose tickets are older than t, which was filed for f. A ticket is then the duplicate in
// one pair at most, so that all pairs can be merged. An import files the worst first, so an older ticket can have a later finding.
func matchingWithOlder(s *setup.Setup, tx *ledger.Tx, t *record.Ticket, f *record.Finding) plan.Matching {
	m := s.Matching(tx, f, t.Home(), f.Seq, nil)
	for _, c := range s.Matching(tx, f, t.Home(), 0, nil).Candidates {
		if c.Seq > f.Seq {
			m.Candidates = append(m.Candidates, c)
		}
	}
	m.Candidates = slices.DeleteFunc(m.Candidates, func(c *record.Finding) bool {
		link := c.LinkIn(t.Home())
		return link == nil || !plan.Older(ledger.Tickets.At(tx, link.Ticket), t)
	})
	return m
}
