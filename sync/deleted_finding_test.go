package sync

// These tests hold that the deletion of a finding is no fix, also to a state file that has never seen it.

import (
	"context"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
)

// deleteAndLoseState has the platform delete a finding before the state file is lost, and says whether that file notices in time.
func (w *world) deleteAndLoseState(id string, noticed bool) {
	key := w.ticket(id).Key
	w.platform.DeleteFinding(id)
	if noticed {
		w.pass(50*time.Hour, 10*time.Hour)
		w.wantSaid(w.remotes[0].Ticket(key), "no longer on the pentest platform")
	}
	w.loseState()
	w.writes()
	w.minutes(3)
	if n := w.writes(); n > 0 {
		w.t.Errorf("the new state file made %d writes", n)
	}
}

// unlinkDeleted follows the remedy that status gives for a deleted finding.
func (w *world) unlinkDeleted(id string) {
	w.t.Helper()
	w.wantAttention("finding_gone")
	w.wantListed(id, "findingsync unlink "+id)
	w.command(func(ctx context.Context, dry bool) (report.Changes, error) { return w.engine.Unlink(ctx, id, "", dry) })
	w.minutes(2)
}

func TestNewStateFileClosesNoTicketWhoseDeletedFindingMayHaveBeenUnsettled(t *testing.T) {
	for name, c := range map[string]struct{ quiet, settled, noticed, staysOpen bool }{
		"open":                  {noticed: true, staysOpen: true},
		"settled":               {settled: true, noticed: true},
		"open, unnoticed":       {staysOpen: true},
		"settled, unnoticed":    {settled: true, staysOpen: true},
		"quiet repeat, open":    {quiet: true, noticed: true, staysOpen: true},
		"quiet repeat, settled": {quiet: true, settled: true, noticed: true},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				others := []string{w.reports(searchBug)}
				if c.quiet {
					others = append(others, w.reports(reworded))
				}
				deleted := w.reports(reworded)
				if c.settled {
					w.platform.SetStatus(deleted, "FALSE_POSITIVE", "tester", "Harmless.")
					w.fullCycle()
				}
				w.deleteAndLoseState(deleted, c.noticed)
				w.wantAttention("finding_gone")
				for _, id := range others {
					w.platform.SetStatus(id, "FALSE_POSITIVE", "tester", "Harmless.")
				}
				w.minutes(5)
				w.wantTicket(w.ticket(others[0]), c.staysOpen)
				if c.staysOpen {
					w.unlinkDeleted(deleted)
					w.wantTicket(w.ticket(others[0]), false)
				}
				w.wantAttention()
				w.wantRebuilt()
				w.wantAttention()
			}, "dc", "github")
		})
	}
}

func TestNewStateFileListsAnOpenTicketWhoseOnlyFindingWasDeleted(t *testing.T) {
	for name, noticed := range map[string]bool{"noticed": true, "unnoticed": false} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				r, id := w.remotes[0], w.reports(searchBug)
				w.deleteAndLoseState(id, noticed)
				w.wantAttention("finding_gone")
				w.closeFirst()
				w.pass(50*time.Hour, 10*time.Hour)
				w.unlinkDeleted(id)
				w.wantSaid(r.Tickets()[0], "no longer tracks")
				w.wantAttention()
				w.checkQuiet()
			})
		})
	}
}

func TestNewStateFileListsAClosedTicketOnlyIfItsDeletedFindingWasUnsettled(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		old := w.file(5)
		for _, id := range old {
			w.platform.SetStatus(id, "REMEDIATED", "tester", "Fixed.")
		}
		unsettled := w.reports(searchBug)
		w.remotes[0].Close(staleBot, w.ticket(unsettled).Key, sandbox.Fixed)
		w.fullCycle()
		for _, id := range old {
			w.platform.DeleteFinding(id)
		}
		asked := fail(w.platformGate, "^GET .*/findings/("+strings.Join(old, "|")+")$")
		w.loseState()
		w.minutes(3)
		w.deleteAndLoseState(unsettled, true)
		w.unlinkDeleted(unsettled)
		w.wantAttention()
		if *asked > 0 {
			t.Errorf("the platform was asked %d times for the findings of finished tickets", *asked)
		}
	}, "dc", "github")
}

func TestShardAsksOnceForAnotherShardsFindingAndLeavesItsDeletionToThatShard(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, id := w.remotes[0], w.reports(searchBug)
		w.loseState()
		w.platform.AddProject("Bank", nil)
		w.amend = strings.NewReplacer("recheck:", "projects: [Bank], recheck:").Replace
		w.writes()
		w.minutes(3)
		asked := fail(w.platformGate, "^GET .*/findings/"+id+"$")
		r.Comment(sandbox.Engineer, r.Tickets()[0].Key, "/status")
		w.platform.DeleteFinding(id)
		w.pass(50*time.Hour, 10*time.Hour)
		w.wantAttention()
		if n := w.writes(); n > 0 || *asked > 0 {
			t.Errorf("the shard made %d writes, and asked %d more times", n, *asked)
		}
	}, "github")
}

func TestMergeAndExplainNameADeletedFindingThatANewStateFileHasNotRead(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		kept, deleted, alone := w.reports(searchBug), w.reports(reworded), w.reports(cookieBug)
		other, key := w.reports(loginBug), w.ticket(alone).Key
		w.platform.DeleteFinding(alone)
		w.deleteAndLoseState(deleted, false)
		if _, err := w.engine.Explain(key); err == nil || !strings.Contains(err.Error(), "findingsync unlink "+alone) {
			t.Errorf("explain says: %v", err)
		}
		if refusal := w.merges(kept, other); !strings.Contains(refusal, "findingsync unlink "+deleted) {
			t.Errorf("merge says: %q", refusal)
		}
		w.command(func(ctx context.Context, dry bool) (report.Changes, error) {
			return w.engine.Unlink(ctx, deleted, "", dry)
		})
		w.minutes(2)
		w.mustMerge(kept, other)
	}, "dc", "github")
}
