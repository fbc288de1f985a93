package sync

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
)

func TestRefileTakesNoFindingOffATicketThatItIsStillBeingMergedInto(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, from, repeat := w.remotes[0], w.reports(searchBug), w.reports(searchBug)
		r.AddPlace(r.second)
		r.into = r.second
		w.reload()
		into := w.reports(loginBug)
		fail(r.gate, "^POST .*/20001/comment$")
		w.mustMerge(from, into)
		w.step()
		r.into = r.place
		w.reload()
		for _, id := range []string{from, repeat} {
			change, _ := w.command(func(ctx context.Context, dry bool) (report.Changes, error) { return w.engine.Refile(ctx, id, "", dry) })
			if !strings.Contains(change.Error, "the merge of SEC-1 into APP-1 is not finished") {
				t.Errorf("refile says %+v", change)
			}
		}
		r.gate.Inject(nil)
		w.pass(time.Hour, 10*time.Minute)
		w.wantOn(repeat, "APP-1")
		w.refile(repeat, "")
		w.minutes(2)
		w.wantOn(repeat, "SEC-2")
	}, "dc")
}
