package bugs

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// perRead is how many bugs are described in one transaction.
const perRead = 500

// List visits the bugs that a query asks for, and returns how many it chooses before its offset and limit.
// No transaction is open during a visit, so a slow reader cannot hold up a cycle.
func List(s *setup.Setup, store *state.Store, q report.BugQuery, visit func(report.Bug) error) (total int, err error) {
	return each(s, store, q, func(*record.Bug) bool { return true }, describer.row, visit)
}

// each describes and visits those of a query's bugs that keep accepts.
func each[T any](s *setup.Setup, store *state.Store, q report.BugQuery, keep func(*record.Bug) bool, describe func(describer, *record.Bug) T, visit func(T) error) (int, error) {
	now := time.Now()
	chosen := ranking{query: q, now: now}
	err := view(s, store, q.Filter, func(tx *ledger.Tx, f filter) {
		wanted := wantedBy(s, tx, q, now)
		tx.EachBug(func(b *record.Bug) {
			if f.chooses(b) && wanted(b) && keep(b) {
				chosen.add(b)
			}
		})
	})
	for seqs := range slices.Chunk(chosen.page(), perRead) {
		var rows []T
		if err == nil {
			err = ledger.View(store, func(tx *ledger.Tx) {
				d := newDescriber(s, tx, now)
				for _, seq := range seqs {
					if b := tx.Bug(seq); b != nil { // It may have been merged since.
						rows = append(rows, describe(d, b))
					}
				}
			})
		}
		for i := 0; i < len(rows) && err == nil; i++ {
			err = visit(rows[i])
		}
	}
	return chosen.total, err
}

// wantedBy returns the test for all of a query but its filter.
func wantedBy(s *setup.Setup, tx *ledger.Tx, q report.BugQuery, now time.Time) func(*record.Bug) bool {
	words := strings.Fields(strings.ToLower(q.Search))
	var named []uint64
	for _, t := range s.FindTickets(tx, q.Search) {
		named = append(named, setup.Survivor(tx, t).Seq)
	}
	found := func(b *record.Bug) bool {
		text := strings.ToLower(b.Title)
		return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) && !strings.HasPrefix(b.ID, word) }) ||
			slices.ContainsFunc(b.Tickets, func(seq uint64) bool { return slices.Contains(named, seq) })
	}
	return func(b *record.Bug) bool {
		switch settled := b.Status.Settled(); {
		case settled && !q.All, q.Overdue && !overdue(b, now), q.Waiting != "" && b.Waiting != q.Waiting:
			return false
		case q.DueWithin != nil && (settled || b.Due.IsZero() || b.Due.After(now.Add(*q.DueWithin))):
			return false
		}
		return len(words) == 0 || found(b)
	}
}

func overdue(b *record.Bug, now time.Time) bool {
	return !b.Status.Settled() && plan.Overdue(b.Due, now)
}
