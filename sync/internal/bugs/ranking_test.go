package bugs

import (
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestEveryPageIsThatPartOfTheWholeList(t *testing.T) {
	const bugs = 100
	for _, reverse := range []bool{false, true} {
		var whole []uint64
		for seq := range uint64(bugs) {
			whole = append(whole, seq)
		}
		if reverse {
			slices.Reverse(whole)
		}
		for _, q := range []report.BugQuery{{}, {Limit: 1}, {Limit: 7}, {Offset: 7, Limit: 7}, {Offset: 40}, {Offset: 95, Limit: 10}, {Offset: 200, Limit: 10}} {
			q.Reverse = reverse
			r := ranking{query: q, now: dayZero}
			for _, n := range rand.New(rand.NewPCG(1, 1)).Perm(bugs) {
				r.add(&record.Bug{Seq: uint64(n), Due: day(float64(n / 3))})
			}
			want := whole[min(q.Offset, bugs):]
			if q.Limit > 0 {
				want = want[:min(q.Limit, len(want))]
			}
			if got := r.page(); !slices.Equal(got, want) || r.total != bugs {
				t.Errorf("%+v: got %v of %d", q, got, r.total)
			}
		}
	}
}
