package plan

import (
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
)

// Standing is where a ticket's bug stands, for lists and for the gate.
type Standing struct {
	// Waits is one of report.Waits, or empty.
	Waits string
	// Claimed says that someone has claimed a fix for all that is unsettled, and that its retest is still to end.
	Claimed bool
}

func gatherStanding(p *planner) Standing {
	facts, order := gatherLabelFacts(p, time.Time{}), p.out.Order
	// Until a claim is accepted its findings are OPEN. After that, an OPEN one has failed its retest or is new.
	pending := facts.awaitsDeploy || order != nil && !order.Ready
	underWay := (order != nil || p.retest.live()) && len(p.membersWhere(func(m *member) bool { return m.Status == model.Open })) == 0
	s := Standing{Claimed: (pending || underWay) && p.Route.Retest.Mode != config.RetestOff}
	switch {
	case facts.needsDecision:
		s.Waits = report.WaitsDecision
	case facts.retestSilent && !pending:
		s.Waits = report.WaitsVerification
	case facts.awaitsDeploy:
		s.Waits = report.WaitsDeployment
	case pending, facts.awaitsRetest:
		s.Waits = report.WaitsRetest
	}
	return s
}
