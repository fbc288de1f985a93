package bugs

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// This file puts bugs in order. It is pure.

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

// ranking finds the page that a query's order, offset and limit ask for. With a limit it keeps only
// the bugs that can still be on that page or before it, since sorting all would take longer than reading them.
type ranking struct {
	query report.BugQuery
	now   time.Time
	total int
	kept  []ranked
	// last, if set, is the last bug that the page would have if no more came.
	last *ranked
}

func (r *ranking) add(b *record.Bug) {
	r.total++
	place := rank(b, r.query.Sort, r.now)
	if r.last != nil && r.compare(place, *r.last) > 0 {
		return
	}
	r.kept = append(r.kept, place)
	if end := r.query.Offset + r.query.Limit; r.query.Limit > 0 && len(r.kept) == 2*end {
		slices.SortFunc(r.kept, r.compare)
		r.kept, r.last = r.kept[:end], new(r.kept[end-1])
	}
}

func (r *ranking) compare(a, b ranked) int {
	if r.query.Reverse {
		a, b = b, a
	}
	return cmp.Or(strings.Compare(a.title, b.title), slices.Compare(a.keys[:], b.keys[:]), cmp.Compare(a.seq, b.seq))
}

// page returns the sequence numbers of the page's bugs.
func (r *ranking) page() (seqs []uint64) {
	slices.SortFunc(r.kept, r.compare)
	rest := r.kept[min(r.query.Offset, len(r.kept)):]
	for _, place := range rest[:min(cmp.Or(r.query.Limit, len(rest)), len(rest))] {
		seqs = append(seqs, place.seq)
	}
	return seqs
}
