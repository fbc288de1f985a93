package operator

import (
	"fmt"
	"time"

	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/observe"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Confirm says that the change on the platform which needs attention for a reason is meant. It writes only to the state.
func Confirm(c *cycle.Cycle, reason plan.Reason) error {
	answer := map[plan.Reason]func(*cycle.Cycle) bool{
		plan.AccountChanged: takeAccount, plan.FindingsVanished: takeDeletions, plan.ProjectRenamed: forgetFormerNames,
	}[reason]
	if answer == nil {
		return fmt.Errorf("%q cannot be confirmed; give %s, %s or %s", reason, plan.AccountChanged, plan.FindingsVanished, plan.ProjectRenamed)
	}
	if !needsAttention(c, reason) {
		observe.Platform(c) // `check` may have seen it before any cycle did.
	}
	if !needsAttention(c, reason) {
		return fmt.Errorf("nothing needs attention for %s; see `findingsync status`", reason)
	}
	if !answer(c) {
		return cycle.ErrHalted
	}
	c.Log.Info("confirmed", "reason", reason)
	return nil
}

func needsAttention(c *cycle.Cycle, reason plan.Reason) (found bool) {
	c.View(func(tx *ledger.Tx) {
		for _, a := range c.PlatformTroubles(tx) {
			found = found || a.Reason == string(reason)
		}
	})
	return found
}

// takeAccount makes the other account the state's own. All sessions are listed and read again,
// and findings that have gone with the earlier account raise no second question.
func takeAccount(c *cycle.Cycle) bool {
	observe.ChangeAll(c, ledger.Sessions, func(s *record.Session) { s.EarlierAccount, s.Changed, s.Digest = true, true, "" })
	observe.DeleteMissing(c, time.Time{})
	return c.Update(func(tx *ledger.Tx) {
		tx.ChangeTrust(func(t *record.Trust) { *t = record.Trust{Account: t.OtherAccount} })
		applyConfigAgain(tx)
	})
}

func takeDeletions(c *cycle.Cycle) bool {
	observe.DeleteMissing(c, time.Time{})
	return c.Update(func(tx *ledger.Tx) {
		tx.ChangeTrust(func(t *record.Trust) { t.Question, t.CountFrom = nil, time.Time{} })
	})
}

// forgetFormerNames has renamed projects matched by their present names alone.
func forgetFormerNames(c *cycle.Cycle) bool {
	return c.Update(func(tx *ledger.Tx) {
		for id, p := range ledger.Projects.All(tx, "") {
			p.FormerNames, p.Renamed = nil, time.Time{}
			ledger.Projects.Put(tx, id, p)
		}
		applyConfigAgain(tx)
	})
}

// applyConfigAgain has the next cycle list and plan everything, as after a change of the config.
func applyConfigAgain(tx *ledger.Tx) {
	ledger.Checkpoints.Change(tx, ledger.PlatformCheckpoint, func(point *record.Checkpoint) { point.Config = "" })
}
