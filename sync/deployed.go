package sync

import (
	"context"
	"time"

	"github.com/findingsync/findingsync/internal/params"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/operator"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// deployedWait is how long the answer to a report waits for Run's cycle.
const deployedWait = 8 * time.Second

// Deployed records that a target, which is a host or a URL, is deployed now, and has a cycle act on that.
// By is the name of a token, or the operator. A bad target or version gives [report.ErrBadDeployment].
//
// While Run is up, Run makes that cycle, and Deployed waits a few seconds for it at most. If the cycle
// is late or fails, the deployment stays recorded, and the answer counts only the claims known so far.
func (e *Engine) Deployed(ctx context.Context, target, version, by string) (report.Deployment, error) {
	return e.reportDeployment(target, version, by, func() {
		done, scheduled := e.demand.ask()
		if !scheduled {
			_, _ = e.Once(ctx, false) // fails only when ctx ends
			return
		}
		select {
		case <-done:
		case <-time.After(deployedWait):
		case <-ctx.Done():
		}
	})
}

// RecordDeployment is like Deployed, but neither makes a cycle nor waits for one. The next cycle acts on the report.
func (e *Engine) RecordDeployment(target, version, by string) (report.Deployment, error) {
	return e.reportDeployment(target, version, by, func() {})
}

func (e *Engine) reportDeployment(target, version, by string, act func()) (answer report.Deployment, err error) {
	host, version, err := params.Deployment(target, version)
	if err != nil {
		return answer, err
	}
	var d record.Deployment
	if err := ledger.Update(e.store, func(tx *ledger.Tx) { d = operator.RecordDeployment(tx, host, version, by) }); err != nil {
		return answer, err
	}
	act()
	err = ledger.View(e.store, func(tx *ledger.Tx) { answer = operator.DescribeDeployment(tx, host, d) })
	return answer, err
}
