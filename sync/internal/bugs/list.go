package bugs

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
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
	var chosen []ranked
	err := view(s, store, q.Filter, func(tx *ledger.Tx, f filter) {
		wanted := wantedBy(s, tx, q, now)
		tx.EachBug(func(b *record.Bug) {
			if f.chooses(b) && wanted(b) && keep(b) {
				chosen = append(chosen, rank(b, q.Sort, now))
			}
		})
	})
	for seqs := range slices.Chunk(page(chosen, q), perRead) {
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
	return len(chosen), err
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

// ranked is a bug's place in a list.
type ranked struct {
	title string
	keys  [3]int64
	seq   uint64
}

// rank places a bug. The most urgent are the overdue; then come the other unsettled ones, the worst and the soonest due first.
func rank(b *record.Bug, order string, now time.Time) ranked {
	severity, due, stage := int64(slices.Index(model.Severities, b.Severity)), int64(math.MaxInt64), int64(1)
	if !b.Due.IsZero() {
		due = b.Due.Unix()
	}
	if b.Status.Settled() {
		stage = 2
	} else if overdue(b, now) {
		stage = 0
	}
	r := ranked{seq: b.Seq, keys: [3]int64{stage*int64(len(model.Severities)) + severity, due, b.Found.Unix()}}
	switch order {
	case "severity":
		r.keys[0] = severity
	case "due":
		r.keys[0], r.keys[1] = due, severity
	case "found":
		r.keys[0] = -b.Found.Unix()
	case "last_seen":
		r.keys[0] = -b.LastSeen.Unix()
	case "title":
		r.title = strings.ToLower(b.Title)
	}
	return r
}

// page sorts the chosen bugs, and returns those that the query's offset and limit leave.
func page(chosen []ranked, q report.BugQuery) (seqs []uint64) {
	slices.SortFunc(chosen, func(a, b ranked) int {
		return cmp.Or(strings.Compare(a.title, b.title), slices.Compare(a.keys[:], b.keys[:]), cmp.Compare(a.seq, b.seq))
	})
	if q.Reverse {
		slices.Reverse(chosen)
	}
	chosen = chosen[min(q.Offset, len(chosen)):]
	for _, r := range chosen[:min(cmp.Or(q.Limit, len(chosen)), len(chosen))] {
		seqs = append(seqs, r.seq)
	}
	return seqs
}
