package operator

// This file takes reports of deployments. It needs no cycle, so a report never waits for one.

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/cycle"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// These bound what a sender can make the state file hold.
const (
	// maxUnknownHosts is for hosts that no session has. They are kept at all because their sessions may be unread.
	maxUnknownHosts = 100
	// maxAuditedPerDay is per sender. A further report is still audited with each claim that it releases.
	maxAuditedPerDay = 2000
)

// RecordDeployment stores that a host is deployed now, and has the tickets that wait for that planned again.
func RecordDeployment(tx *ledger.Tx, host, version, by string) record.Deployment {
	var waiting []time.Time
	for _, t := range ledger.DeployWaits(tx, host) {
		waiting = append(waiting, t.DeployWait.Since)
		tx.WakeTicket(t.Seq)
	}
	deployments, _ := ledger.Deployments.Get(tx, host)
	deployments = plan.AddDeployment(deployments, record.Deployment{At: cycle.Now(), Version: version, By: by}, waiting)
	ledger.Deployments.Put(tx, host, deployments)
	d := deployments[len(deployments)-1]
	if !ledger.HasHost(tx, host) {
		noteUnknownHost(tx, host, d.At)
	}
	auditDeployment(tx, host, d)
	return d
}

// noteUnknownHost forgets the deployments of the unknown host that was reported longest ago, if there are too many.
func noteUnknownHost(tx *ledger.Tx, host string, at time.Time) {
	ledger.UnknownHosts.Put(tx, host, at)
	count, oldest, oldestAt := 0, "", at
	for name, reported := range ledger.UnknownHosts.All(tx, "") {
		if ledger.HasHost(tx, name) {
			ledger.UnknownHosts.Delete(tx, name)
		} else if count++; name != host && (oldest == "" || reported.Before(oldestAt)) {
			oldest, oldestAt = name, reported
		}
	}
	if count > maxUnknownHosts {
		ledger.UnknownHosts.Delete(tx, oldest)
		ledger.Deployments.Delete(tx, oldest)
	}
}

func auditDeployment(tx *ledger.Tx, host string, d record.Deployment) {
	sender, _ := ledger.Reporters.Get(tx, d.By)
	if day := d.At.Format(time.DateOnly); sender.Day != day {
		sender = record.Reporter{Day: day}
	}
	sender.Reports++
	ledger.Reporters.Put(tx, d.By, sender)
	line := record.Audit{At: d.At, Event: record.EventDeployed, Actor: d.By, Detail: strings.TrimSpace(host + " " + d.Version)}
	if sender.Reports == maxAuditedPerDay {
		line.Detail += fmt.Sprintf(" (this sender's report %d today; further ones are listed only where they release a claim)", maxAuditedPerDay)
	}
	if sender.Reports <= maxAuditedPerDay {
		tx.Audit(line)
	}
}

// DescribeDeployment returns what a recorded deployment has done so far. A claim that is
// known to wait for it counts as released, even if no cycle has come to its ticket yet.
func DescribeDeployment(tx *ledger.Tx, host string, d record.Deployment) report.Deployment {
	answer := report.Deployment{Target: host, Version: d.Version, At: d.At}
	deployments, _ := ledger.Deployments.Get(tx, host)
	if i := slices.IndexFunc(deployments, func(stored record.Deployment) bool { return stored.Number == d.Number }); i >= 0 {
		answer.Released = deployments[i].Released
	}
	for _, t := range ledger.DeployWaits(tx, host) {
		if first := plan.FirstDeploymentAfter(deployments, t.DeployWait.Since); first != nil && first.Number == d.Number {
			answer.Released++
		}
	}
	if !ledger.HasHost(tx, host) {
		answer.Warning = plan.UnknownHostWarning(host, ledger.Hosts(tx))
	}
	return answer
}
