package sync

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/platform"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/sync/internal/ledger"
	"github.com/findingsync/findingsync/sync/internal/plan"
	"github.com/findingsync/findingsync/trackers"
)

const (
	// expiryWarning is how long before a credential's end it is warned of.
	expiryWarning = 14 * day
	// surveyed is how many of the newest sessions are tried for one that has findings.
	surveyed = 10
)

// checker tests a set-up. It writes nothing anywhere.
type checker struct {
	*setup
	engine *Engine
	ctx    context.Context
	result report.Check
	// subjects has a stand-in finding for each session. It is nil while the platform is unknown.
	subjects []model.Subject
}

// Check tests the config and, unless offline, all that it refers to.
func (e *Engine) Check(ctx context.Context, offline bool) report.Check {
	k := &checker{setup: e.setup.Load(), engine: e, ctx: ctx, result: report.Check{OK: true}}
	k.add(report.Pass, "config", fmt.Sprintf("%s: %d tracker(s), %d route(s)", k.Path, len(k.Trackers), len(k.Routes)), "")
	for i, route := range k.Routes {
		if j := slices.IndexFunc(k.Routes[:i], func(earlier *config.Route) bool { return earlier.Shadows(route) }); j >= 0 {
			k.add(report.Warn, "route "+route.Name, "it is shadowed: route "+k.Routes[j].Name+" takes all its findings", "put it first, or set continue: true on the earlier route")
		}
	}
	for _, conn := range k.connections {
		k.expiry(conn, conn.TokenExpires)
	}
	if !offline {
		k.platform()
		for _, conn := range k.connections {
			k.tracker(conn)
		}
	}
	return k.result
}

func (k *checker) add(level, subject, detail, remedy string) {
	result := report.CheckResult{Level: level, Subject: subject, Detail: detail, Remedy: remedy}
	if k.result.OK = k.result.OK && level != report.Fail; !slices.Contains(k.result.Results, result) {
		k.result.Results = append(k.result.Results, result)
	}
}

// failed reports an error, if there is one.
func (k *checker) failed(subject string, err error) bool {
	if err == nil {
		return false
	}
	e := classify(err, trackers.Transient)
	remedy := e.Remedy
	if remedy == "" {
		remedy = "check the URL and the network, and try again"
	}
	k.add(report.Fail, subject, e.Op+": "+e.Detail, remedy)
	return true
}

func (k *checker) expiry(conn *connection, expires time.Time) {
	if !expires.IsZero() && time.Until(expires) < expiryWarning {
		k.add(report.Warn, conn.Name, "its credential's last day is "+expires.Format(time.DateOnly), "issue a new one; a token_file is re-read without a restart")
	}
}

func (k *checker) platform() {
	identity, err := k.client.Me(k.ctx)
	if errors.Is(err, platform.ErrAuth) {
		if header, scheme, ok := k.client.GuessAuth(k.ctx); ok {
			remedy := "set platform.auth_header: " + header + ", and leave out auth_scheme"
			if scheme != "" {
				remedy = "set platform.auth_header: " + header + " and platform.auth_scheme: " + scheme
			}
			k.add(report.Fail, report.Platform, "the API key works, but not in the configured header", remedy)
			return
		}
	}
	if k.failed(report.Platform, err) {
		return
	}
	k.add(report.Pass, report.Platform, fmt.Sprintf("%s accepts the key of %q", k.Platform.URL, identity.ClientName), "")
	if missing := identity.Missing(k.Scopes()...); len(missing) > 0 {
		k.failed(report.Platform, missingScopes(missing))
	} else {
		k.add(report.Pass, report.Platform, "no needed scope is missing: "+strings.Join(k.Scopes(), ", "), "")
	}
	projects, err := k.client.Projects(k.ctx)
	if slices.Contains(k.Scopes(), scopeProjects) && k.failed(report.Platform, err) {
		return
	}
	for _, name := range k.Platform.Projects {
		if !slices.ContainsFunc(projects, func(p model.Project) bool { return listed([]string{p.ID, p.Name}, name) }) && err == nil {
			k.add(report.Fail, report.Platform, fmt.Sprintf("platform.projects names %q, which is no project", name), "`findingsync platform projects list` shows them")
		}
	}
	sessions, err := k.client.Sessions(k.ctx, time.Time{})
	if k.failed(report.Platform, err) {
		return
	}
	k.gather(sessions, projects)
	k.add(report.Pass, report.Platform, fmt.Sprintf("%d of its %d session(s) are in scope", len(k.subjects), len(sessions)), "")
	k.survey()
	k.matches()
}

func (k *checker) gather(sessions []model.Session, projects []model.Project) {
	byID := map[string]model.Project{}
	for _, p := range projects {
		byID[p.ID] = p
	}
	k.subjects = []model.Subject{}
	for _, s := range slices.Backward(sessions) {
		p := byID[s.ProjectID]
		if p.ID = s.ProjectID; len(k.Platform.Projects) == 0 || listed(k.Platform.Projects, p.ID) || listed(k.Platform.Projects, p.Name) {
			k.subjects = append(k.subjects, model.Subject{Address: s.Address, Host: config.Host(s.Address), SessionID: s.ID, Project: p})
		}
	}
}

// survey says which members of a finding were recognised.
func (k *checker) survey() {
	for _, about := range k.subjects[:min(len(k.subjects), surveyed)] {
		survey, err := k.client.Survey(k.ctx, about.SessionID)
		if k.failed(report.Platform, err) {
			return
		}
		if survey.Findings == 0 {
			continue
		}
		var found []string
		for _, field := range slices.Sorted(maps.Keys(survey.Recognised)) {
			found = append(found, field+"="+survey.Recognised[field])
		}
		detail := "finding fields recognised: " + strings.Join(found, ", ")
		if len(survey.Unused) > 0 {
			detail += "; left unused: " + strings.Join(survey.Unused, ", ")
		}
		k.add(report.Pass, report.Platform, detail, "")
		if survey.Recognised["poc"] == "" {
			k.add(report.Warn, report.Platform, "no proof of concept was found in the newest findings", "if one of the unused members holds it, name that in platform.fields.poc")
		}
		if survey.Recognised["cvss"]+survey.Recognised["severity"] == "" {
			k.add(report.Warn, report.Platform, "the newest findings have no CVSS vector or severity, so each passes every min_severity", "if one of the unused members holds it, name that in platform.fields.cvss")
		}
		return
	}
}

// matching returns a subject for each session that a route can match, whatever its findings are called.
func (k *checker) matching(route *config.Route) []model.Subject {
	anyTitle := *route
	anyTitle.Match.Title = nil
	return slices.DeleteFunc(slices.Clone(k.subjects), func(about model.Subject) bool { return !anyTitle.Matches(about) })
}

func (k *checker) matches() {
	for _, route := range k.Routes {
		if len(k.matching(route)) == 0 && len(k.subjects) > 0 {
			k.add(report.Warn, "route "+route.Name, "it matches no session on the platform", "compare its match with `findingsync platform sessions list`")
		}
		for _, target := range route.Retest.Targets {
			if !slices.ContainsFunc(k.subjects, func(about model.Subject) bool { return config.Hosts{target}.Allow(about.Address) }) {
				k.add(report.Warn, "retest", "the target "+target+" matches no session's address", "correct it; *.example covers subdomains, but not example itself")
			}
		}
	}
}

func (k *checker) tracker(conn *connection) {
	got, err := conn.tracker.Check(k.ctx, trackers.Probe{Deep: true})
	if k.failed(conn.Name, err) {
		return
	}
	login := got.Account.Login
	k.add(report.Pass, conn.Name, fmt.Sprintf("%s accepts the credential of %s", conn.URL, login), "")
	k.problems(conn.Name, got.Problems)
	k.expiry(conn, got.Expires)
	_ = ledger.View(k.engine.store, func(tx *ledger.Tx) { // a damaged state file is reported by whoever opened it
		health, _ := ledger.Healths.Get(tx, conn.healthKey)
		for _, earlier := range health.Accounts {
			if earlier != login && !listed(conn.PreviousAccounts, earlier) {
				k.add(report.Warn, conn.Name, "it has also acted as "+earlier+", whose markers no longer count", "add "+earlier+" to previous_accounts, or a lost state file means duplicates")
			}
		}
	})
	for _, route := range k.Routes {
		if route.Tracker != conn.Tracker {
			continue
		}
		if listed(route.Approvers, login) {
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
func (k *checker) destinations(conn *connection, route *config.Route) {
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
		probe := trackers.Probe{Deep: true, Destination: &trackers.Destination{Name: into, Options: route.Options}, Sample: samples(route, about)}
		got, err := conn.tracker.Check(k.ctx, probe)
		if k.failed(name, err) {
			continue
		}
		k.problems(name, got.Problems)
		fatal := slices.ContainsFunc(got.Problems, func(p trackers.Problem) bool { return !p.Warning })
		got.Problems = nil
		if trouble := unfit(got, into, route); trouble != nil && (!fatal || got.Place.ID != "") {
			k.add(report.Fail, name, trouble.Detail, trouble.Remedy)
		} else if !fatal {
			k.add(report.Pass, name, "tickets can be filed", "")
		}
	}
}

func samples(route *config.Route, about model.Subject) (drafts []trackers.Draft) {
	for _, about.Severity = range model.Severities {
		draft := trackers.Draft{Labels: routeLabels(route, about), Assignee: fill(route.Assignee, about), Options: route.Options}
		draft.Severity, draft.Priority, draft.Due = about.Severity.String(), route.Priority[about.Severity], plan.Deadline(route.SLA, about.Severity, time.Now())
		if options, err := route.OptionsFor(about); err == nil && about.SessionID != "" {
			draft.Options = options
		}
		drafts = append(drafts, draft)
	}
	return drafts
}
