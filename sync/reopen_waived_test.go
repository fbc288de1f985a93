package sync

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestReopeningThatReversedAFixDoesNotGoOnToReverseADecision(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, first, second, quiet := w.remotes[0], w.reports(searchBug), w.reports(searchBug), w.reports(searchBug)
		for id, status := range map[string]string{first: "ACCEPTED_RISK", second: "ACCEPTED_RISK", quiet: "REMEDIATED"} {
			w.platform.SetStatus(id, status, "tester", "Decided.")
		}
		w.fullCycle()
		time.Sleep(time.Minute)
		r.Reopen(sandbox.Engineer, w.ticket(first).Key)
		w.minutes(2)
		w.wantStatus("OPEN", quiet)
		// No cover stands for the new title, so a comment now names the repeat.
		w.platform.EditFinding(quiet, func(f *platformsim.Finding) { f.Title = loginBug })
		w.fullCycle()
		w.minutes(2)
		w.wantSaid(w.ticket(first), "Found again", quiet)
		w.checkHistories()
		w.wantStatus("ACCEPTED_RISK", first, second)
		w.wantRebuilt()
	}, "dc", "github")
}
