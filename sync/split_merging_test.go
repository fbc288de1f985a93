package sync

import (
	"context"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestSplitThatWaitsForTheCommentsOfAMergeIsCarriedOut(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, into, from := w.remotes[0], w.reports(searchBug), w.reports(cookieBug)
		fail(r.gate, "^POST .*/comment$")
		w.says(sandbox.Engineer, from, "/duplicate %s", w.ticket(into).Key)
		w.inProcess(func(ctx context.Context) {
			_, err := w.engine.Split(ctx, from, false)
			w.must(err)
		})
		r.gate.Inject(nil)
		w.pass(time.Hour, 10*time.Minute)
		w.wantBugs([]string{into}, []string{from})
		w.wantRebuilt()
	}, "dc")
}
