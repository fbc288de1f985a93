// Package check tests a config against the platform and the trackers. It writes nothing anywhere.
package check

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

// surveyed is how many of the newest sessions are tried for one that has findings.
const surveyed = 10

// checker collects the results of one check.
type checker struct {
	*setup.Setup
	store  *state.Store
	ctx    context.Context
	result report.Check
	// subjects has a stand-in finding for each session. It is nil while the platform is unknown.
	subjects []model.Subject
}

// Run tests the config and, unless offline, all that it refers to.
func Run(ctx context.Context, s *setup.Setup, store *state.Store, offline bool) report.Check {
	k := &checker{Setup: s, store: store, ctx: ctx, result: report.Check{OK: true}}
	k.add(report.Pass, "config", fmt.Sprintf("%s: %d tracker(s), %d route(s)", k.Config.Path, len(k.Config.Trackers), len(k.Config.Routes)), "")
	for i, route := range k.Config.Routes {
		if j := slices.IndexFunc(k.Config.Routes[:i], func(earlier *config.Route) bool { return earlier.Shadows(route) }); j >= 0 {
			k.add(report.Warn, "route "+route.Name, "it is shadowed: route "+k.Config.Routes[j].Name+" takes all its findings", "put it first, or set continue: true on the earlier route")
		}
	}
	for _, conn := range k.Connections {
		k.expiry(conn, conn.TokenExpires)
		k.misfitApprovers(conn)
		k.webhook(conn)
	}
	k.web()
	k.strandedTickets()
	if !offline {
		k.platform()
		for _, conn := range k.Connections {
			k.tracker(conn)
		}
		k.channels()
	}
	return k.result
}

func (k *checker) add(level, subject, detail, remedy string) {
	result := report.CheckResult{Level: level, Subject: subject, Detail: detail, Remedy: remedy}
	k.result.OK = k.result.OK && level != report.Fail
	if !slices.Contains(k.result.Results, result) {
		k.result.Results = append(k.result.Results, result)
	}
}

// failed adds an error to the results, and reports whether there was one.
func (k *checker) failed(subject string, err error) bool {
	if err == nil {
		return false
	}
	e := setup.Classify(err, trackers.Transient)
	k.add(report.Fail, subject, e.Op+": "+e.Detail, cmp.Or(e.Remedy, "check the URL and the network, and try again"))
	return true
}
