package apply

import (
	"strings"

	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// noteRelease audits that a claim has stopped waiting for its deployment, and credits the report that did it.
func noteRelease(tx *ledger.Tx, t *record.Ticket, r plan.ReleasedClaim) {
	tx.Audit(record.Audit{
		Event: record.EventReleased, Reason: string(r.Reason()), Actor: r.By,
		Finding: t.Members[0].Finding, Ticket: t.Key, Detail: strings.TrimSpace(r.Host + " " + r.Version),
	})
	if r.Host == "" {
		return
	}
	ledger.Deployments.Change(tx, r.Host, func(deployments *[]record.Deployment) {
		for i, d := range *deployments {
			if d.Number == r.Number {
				(*deployments)[i].Released++
			}
		}
	})
}
