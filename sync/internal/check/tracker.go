package check

import (
	"fmt"
	"slices"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/setup"
	"github.com/findingsync/findingsync/trackers"
)

func (k *checker) tracker(conn *setup.Connection) {
	got, err := conn.Client.Check(k.ctx, trackers.Probe{Deep: true})
	if k.failed(conn.Name, err) {
		return
	}
	login := got.Account.Login
	k.add(report.Pass, conn.Name, fmt.Sprintf("%s accepts the credential of %s", conn.URL, login), "")
	k.problems(conn.Name, got.Problems)
	k.expiry(conn, got.Expires)
	_ = ledger.View(k.store, func(tx *ledger.Tx) { // a damaged state file is reported by whoever opened it
		health, _ := ledger.Healths.Get(tx, conn.HealthKey)
		for _, earlier := range health.Accounts {
			if earlier != login && !setup.Listed(conn.PreviousAccounts, earlier) {
				k.add(report.Warn, conn.Name, "it has also acted as "+earlier+", whose markers no longer count", "add "+earlier+" to previous_accounts, or a lost state file means duplicates")
			}
		}
	})
	k.previousPlaces(conn)
	k.approverGroups(conn)
	for _, route := range k.Config.Routes {
		if route.Tracker != conn.Tracker {
			continue
		}
		if setup.Listed(route.Approvers, login) {
			k.add(report.Fail, conn.Name, "its own account, "+login+", is among the approvers, and cannot be one", "give findingsync an account of its own")
		}
		k.destinations(conn, route)
	}
}

func (k *checker) problems(subject string, problems []trackers.Problem) {
	for _, p := range problems {
		level := report.Fail
		if p.Warning {
			level = report.Warn
		}
		if p.Key != "" {
			p.What = p.Key + ": " + p.What
		}
		k.add(level, subject, p.What, p.Remedy)
	}
}

// destinations tests each place that a route leads to, with the values that it would send there.
func (k *checker) destinations(conn *setup.Connection, route *config.Route) {
	subjects := k.matching(route)
	if route.Into.Static() && len(subjects) == 0 {
		subjects = []model.Subject{{}}
	}
	tried := map[string]bool{}
	for _, about := range subjects {
		into, err := route.Destination(about)
		if err != nil {
			k.add(report.Fail, "route "+route.Name, "project "+about.Project.Name+": "+err.Error(), "correct the project's metadata or the route's into")
		}
		if err != nil || tried[into] {
			continue
		}
		tried[into] = true
		name := fmt.Sprintf("route %s (%s %s)", route.Name, conn.Name, into)
		probe := trackers.Probe{
			Deep: true, Destination: &trackers.Destination{Name: into, Options: route.Options},
			Sample: setup.Samples(route, about), Approvers: people(conn, route.Approvers),
		}
		got, err := conn.Client.Check(k.ctx, probe)
		if k.failed(name, err) {
			continue
		}
		k.problems(name, got.Problems)
		fatal := slices.ContainsFunc(got.Problems, func(p trackers.Problem) bool { return !p.Warning })
		got.Problems = nil
		if trouble := setup.WhyUnfit(got, into, route); trouble != nil && (!fatal || got.Place.ID != "") {
			k.add(report.Fail, name, trouble.Detail, trouble.Remedy)
		} else if !fatal {
			k.add(report.Pass, name, "tickets can be filed", "")
		}
	}
}

func (k *checker) expiry(conn *setup.Connection, expires time.Time) {
	if setup.ExpiresSoon(expires) {
		k.add(report.Warn, conn.Name, "its credential's last day is "+expires.Format(time.DateOnly), "issue a new one; a token_file is re-read without a restart")
	}
}
