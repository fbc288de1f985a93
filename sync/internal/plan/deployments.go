package plan

// This file has the rules for reports of deployments. What they mean for a claim is in deploy.go.

import (
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/sync/internal/record"
)

const (
	// maxDeployments is how many of a host's deployments are kept, for the closes that are still to be read.
	maxDeployments = 100
	// answerTime is more than a report's answer takes. Until then its count of released claims is needed.
	answerTime = time.Minute
)

// UnknownHostWarning returns the warning for a deployment of a host that no session has.
func UnknownHostWarning(host string, known []string) string {
	warning := "no session has the host " + host
	if near := config.Nearest(host, known); near != "" {
		warning += "; the nearest is " + near
	}
	return warning
}

// FirstDeploymentAfter returns the first of a host's deployments that is later than a time, or nil.
func FirstDeploymentAfter(deployments []record.Deployment, t time.Time) *record.Deployment {
	if i := slices.IndexFunc(deployments, func(d record.Deployment) bool { return d.At.After(t) }); i >= 0 {
		return &deployments[i]
	}
	return nil
}

// AddDeployment numbers a new deployment, and appends it to those of its host. Waiting has the times of the claims
// that are known to wait. If the list is full, the deployment that the next follows soonest is dropped. That can
// only postpone a retest, by as little as possible, and only for a close that has not been read yet.
func AddDeployment(deployments []record.Deployment, d record.Deployment, waiting []time.Time) []record.Deployment {
	d.Number = 1
	if n := len(deployments); n > 0 {
		d.Number += deployments[n-1].Number
	}
	// After the clock was set back, earlier reports lie in the future, and would release closes that follow them.
	deployments = append(slices.DeleteFunc(deployments, func(old record.Deployment) bool { return old.At.After(d.At) }), d)
	if len(deployments) <= maxDeployments {
		return deployments
	}
	needed := map[uint64]bool{}
	for _, since := range waiting {
		if first := FirstDeploymentAfter(deployments, since); first != nil {
			needed[first.Number] = true
		}
	}
	drop, least := 0, time.Duration(1<<63-1)
	for i, old := range deployments[:len(deployments)-1] {
		answering := old.Released > 0 && d.At.Sub(old.At) < answerTime
		if gap := deployments[i+1].At.Sub(old.At); gap < least && !needed[old.Number] && !answering {
			drop, least = i, gap
		}
	}
	return slices.Delete(deployments, drop, drop+1)
}
