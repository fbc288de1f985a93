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
		unread := slices.DeleteFunc(withStandIns(tx, ref.Finding), func(id string) bool {
			return tx.Finding(id).Session != "" || id == ref.Finding && !slices.Contains(s.Retest.NotFound, id)
		})
		if len(unread) == 0 {
			continue
		}
		// They were deleted before this state file could read them. Who can stand in is known once the claim's ticket has been planned.
		for _, f := range ledger.FindingsAwaiting(tx, ref) {
			load(f.ID)
			if slices.ContainsFunc(tx.TicketsOf(f), func(t *record.Ticket) bool { return t.PendingRetest != nil }) {
				for _, id := range unread {
					findings[id] = &record.Finding{ID: id, Gone: true}
				}
			}
		}
	}
	refs = plan.StillWanted(s, findings)
	return refs, slices.Equal(refs, s.Retest.Refs)
}

// withStandIns returns a finding's id, with those of the stand-ins that its splits name, and of theirs.
func withStandIns(tx *ledger.Tx, finding string) []string {
	ids := []string{finding}
	for i := 0; i < len(ids); i++ {
		for _, id := range plan.NamedStandIns(tx.Finding(ids[i])) {
			if !slices.Contains(ids, id) {
				ids = append(ids, id)
			}
		}
	}
	return ids
}
