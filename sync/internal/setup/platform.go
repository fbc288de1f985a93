package setup

import (
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
)

// PlatformTroubles returns the open question, and the projects that the config no longer names rightly.
func (s *Setup) PlatformTroubles(tx *ledger.Tx) (troubles []report.Attention) {
	if question := tx.Trust().Question; question != nil {
		troubles = append(troubles, Attention(report.Platform, *question))
	}
	for id, p := range ledger.Projects.All(tx, "") {
		if len(p.FormerNames) == 0 {
			continue
		}
		if trouble := plan.Renamed(s.Config, p.Model(id)); trouble != nil {
			trouble.Since = p.Renamed
			troubles = append(troubles, Attention("project "+id, *trouble))
		}
	}
	point, _ := ledger.Checkpoints.Get(tx, ledger.PlatformCheckpoint)
	for _, name := range s.Config.Platform.Projects {
		if since, unknown := point.UnknownProjects[name]; unknown {
			trouble := plan.UnknownProject(name)
			trouble.Since = since
			troubles = append(troubles, Attention(report.Platform, trouble))
		}
	}
	return troubles
}
