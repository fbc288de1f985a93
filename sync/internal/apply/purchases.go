package apply

// The platform can take a minute to list a new session. A backup that is restored in that time shows the claim
// as still waiting, and nothing on either remote says otherwise. So the last minute's purchases are in the memo.

import (
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/sync/internal/setup"
)

// unlistedMayRun reports whether a purchase from just before this cycle may have made a session that is not
// listed yet, on the same host as s. A state file that is now lost may have started that one, so s waits for its turn.
func unlistedMayRun(c *cycle.Cycle, s *record.Session) (may bool) {
	c.View(func(tx *ledger.Tx) {
		may = slices.ContainsFunc(ledger.Findings.All(tx, ledger.FindingsBuying.List(tx, "", ledger.NoLimit)), func(f *record.Finding) bool {
			about, _ := setup.Subject(tx, f)
			age := c.Started.Sub(f.Buying.Sent)
			return age > 0 && age < record.PlatformLag && config.ASCIIHost(about.Address) == config.ASCIIHost(s.Address)
		})
	})
	return may
}

// recallPurchases treats each recent purchase that the state file does not know as one that got no answer.
// It also clears the memo of what is no longer recent.
func recallPurchases(c *cycle.Cycle) {
	for _, p := range pruneMemo(c) {
		if len(p.Refs) == 0 {
			continue
		}
		c.Update(func(tx *ledger.Tx) {
			for _, ref := range p.Refs {
				if f := tx.Finding(ref.Finding); f.Ordered.Before(p.Sent) && !hasSession(tx, f, ref) {
					f.Buying, f.Ordered = &p.Intent, p.Sent
					ledger.Findings.Put(tx, f)
				}
			}
		})
	}
}

// hasSession reports whether a known session tests a finding for the ref's claim. One for an earlier claim does not
// count, though it has the same item if the finding has stayed IN_RETEST.
func hasSession(tx *ledger.Tx, f *record.Finding, ref marker.RetestRef) bool {
	return slices.ContainsFunc(f.Retests, func(id string) bool { return slices.Contains(ledger.Sessions.Get(tx, id).Retest.Refs, ref) })
}
