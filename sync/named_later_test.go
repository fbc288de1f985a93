package sync

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestClaimStillCoversAQuietRepeatThatACommentNamesAfterIt(t *testing.T) {
	for name, lost := range map[string]bool{"kept": false, "lost": true} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				w.retest = "mode: run, delay: 10m"
				first, second, quiet := w.reports(searchBug), w.reports(searchBug), w.reports(searchBug)
				for id, status := range map[string]string{first: "ACCEPTED_RISK", second: "ACCEPTED_RISK", quiet: "REMEDIATED"} {
					w.platform.SetStatus(id, status, "tester", "Decided.")
				}
				w.fullCycle()
				time.Sleep(time.Minute)
				key := w.ticket(first).Key
				w.remotes[0].Reopen(sandbox.Engineer, key)
				w.minutes(2)
				w.wantStatus("OPEN", quiet)
				w.remotes[0].Close(sandbox.Engineer, key, sandbox.Fixed)
				time.Sleep(2 * time.Second)
				// No cover stands for the new title, so a comment names the repeat while the claim waits for its delay.
				w.platform.EditFinding(quiet, func(f *platformsim.Finding) { f.Title = loginBug })
				w.fullCycle()
				w.wantSaid(w.ticket(first), "Found again", quiet)
				w.wantStatus("OPEN", quiet)
				if lost {
					w.loseState()
				}
				w.minutes(20)
				w.wantStarted(1)
				w.retestEnds(map[string]platformsim.Outcome{quiet: platformsim.Fixed})
				w.wantStatus("REMEDIATED", quiet)
				w.wantStatus("ACCEPTED_RISK", first, second)
				w.wantRebuilt()
			}, "dc", "github")
		})
	}
}
