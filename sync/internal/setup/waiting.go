package setup

import (
	"slices"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// StillWanted returns the findings that a waiting retest session is to name, and whether it names just those.
func StillWanted(tx *ledger.Tx, s *record.Session) (refs []marker.RetestRef, same bool) {
	findings := map[string]*record.Finding{}
	var load func(id string)
	load = func(id string) {
		if findings[id] != nil {
			return
		}
		f := tx.Finding(id)
		findings[id] = f
		for _, standIn := range plan.NamedStandIns(f) {
			load(standIn)
		}
		if f.Gone {
			for _, repeat := range repeatsOf(tx, f) {
				load(repeat.ID)
			}
			for _, t := range tx.TicketsOf(f) {
				for _, on := range t.Members {
					load(on.Finding)
				}
			}
		}
	}
	for _, ref := range s.Retest.Refs {
		load(ref.Finding)
		if findings[ref.Finding].Session != "" || !slices.Contains(s.Retest.NotFound, ref.Finding) {
			continue
		}
		// It was deleted before this state file could read it. Who can stand in is known once the claim's ticket has been planned.
		for _, f := range ledger.FindingsAwaiting(tx, ref) {
			load(f.ID)
			if slices.ContainsFunc(tx.TicketsOf(f), func(t *record.Ticket) bool { return t.PendingRetest != nil }) {
				findings[ref.Finding] = &record.Finding{ID: ref.Finding, Gone: true}
			}
		}
	}
	refs = plan.StillWanted(s, findings)
	return refs, slices.Equal(refs, s.Retest.Refs)
}
