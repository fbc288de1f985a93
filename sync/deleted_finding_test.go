package sync

// These tests hold that the deletion of a finding is no fix, also to a state file that has never seen it.

import (
	"context"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
)

func TestNewStateFileClosesNoTicketWhoseUnsettledFindingWasDeleted(t *testing.T) {
	for status, staysOpen := range map[string]bool{"OPEN": true, "FALSE_POSITIVE": false} {
		t.Run(status, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				first, deleted := w.reports(searchBug), w.reports(reworded)
				if !staysOpen {
					w.platform.SetStatus(deleted, status, "tester", "Harmless.")
					w.fullCycle()
				}
				w.platform.DeleteFinding(deleted)
				w.pass(50*time.Hour, 10*time.Hour)
				w.wantSaid(w.ticket(first), "no longer on the pentest platform")
				w.loseState()
				w.platform.SetStatus(first, "FALSE_POSITIVE", "tester", "Harmless.")
				w.minutes(3)
				w.wantTicket(w.ticket(first), staysOpen)
				if listed := w.needsAttention(w.remotes[0].tracked()[0], "finding_gone"); listed != staysOpen {
					t.Fatalf("status lists %+v", w.status().Attention)
				}
				if staysOpen {
					w.command(func(ctx context.Context, dry bool) (report.Changes, error) {
						return w.engine.Unlink(ctx, deleted, "", dry)
					})
					w.minutes(2)
					w.wantTicket(w.ticket(first), false)
				}
				if left := w.status().Attention; len(left) > 0 {
					t.Fatalf("status still lists %+v", left)
				}
				w.checkQuiet()
			}, "dc")
		})
	}
}
