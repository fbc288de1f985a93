package plan

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
)

// Standing is where a ticket's bug stands, for lists and for the gate.
type Standing struct {
	// These say what it waits for.
	Decision, Verification, Deployment, Retest bool
	// Claimed says that someone has claimed a fix for all that is unsettled, and that its retest is still to end.
	Claimed bool
}

func gatherStanding(p *planner) Standing {
	facts, order := gatherLabelFacts(p, time.Time{}), p.out.Order
	// Until a claim is accepted its findings are OPEN. After that, an OPEN one has failed its retest or is new.
	pending := facts.awaitsDeploy || order != nil && !order.Ready
	underWay := (order != nil || p.retest.live() && claimStands(p, p.retest.ref.Claim)) && len(p.membersWhere(func(m *member) bool { return m.Status == model.Open })) == 0
	return Standing{
		Decision: facts.needsDecision, Verification: facts.retestSilent && !pending, Deployment: facts.awaitsDeploy, Retest: pending || facts.awaitsRetest,
		Claimed: (pending || underWay) && p.Route.Retest.Mode != config.RetestOff,
	}
}

// claimStands reports whether the ticket has the claim with a key, and that or a later one has not been taken back.
// A retest that has started runs on either way.
func claimStands(p *planner, key string) bool {
	i := slices.IndexFunc(p.log, func(e entry) bool { return e.Key == key })
	return i >= 0 && slices.ContainsFunc(p.log[i:], func(e entry) bool { return isClaim(p, e) && !isTakenBack(p, e) })
}
