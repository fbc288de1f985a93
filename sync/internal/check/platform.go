package check

import (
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
	"github.com/findingsync/findingsync/sync/internal/setup"
)

func (k *checker) platform() {
	identity, err := k.Client.Me(k.ctx)
	if errors.Is(err, platform.ErrAuth) {
		if header, scheme, ok := k.Client.GuessAuth(k.ctx); ok {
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
	k.add(report.Pass, report.Platform, fmt.Sprintf("%s accepts the key of %q", k.Config.Platform.URL, identity.ClientName), "")
	k.questions()
	if missing := identity.Missing(k.Config.Scopes()...); len(missing) > 0 {
		k.failed(report.Platform, setup.MissingScopes(missing))
	} else {
		k.add(report.Pass, report.Platform, "no needed scope is missing: "+strings.Join(k.Config.Scopes(), ", "), "")
	}
	projects, err := k.Client.Projects(k.ctx)
	if slices.Contains(k.Config.Scopes(), setup.ScopeProjects) && k.failed(report.Platform, err) {
		return
	}
	if err == nil {
		k.projects(projects)
	}
	sessions, err := k.Client.Sessions(k.ctx, time.Time{})
	if k.failed(report.Platform, err) {
		return
	}
	k.gather(sessions, projects)
	k.add(report.Pass, report.Platform, fmt.Sprintf("%d of its %d session(s) are in scope", len(k.subjects), len(sessions)), "")
	k.survey()
	k.matches()
}

// questions fails if a cycle would write nothing until a person has answered.
func (k *checker) questions() {
	question, err := k.AccountQuestion(k.ctx, k.store)
	if err == nil && question == nil {
		err = ledger.View(k.store, func(tx *ledger.Tx) {
			if trust := tx.Trust(); trust.Asks(string(plan.FindingsVanished)) {
				question = trust.Question
			}
		})
	}
	if !k.failed(report.Platform, err) && question != nil {
		k.add(report.Fail, report.Platform, question.Detail, question.Remedy)
	}
}

// projects gives the projects their former names, and compares them with the config.
func (k *checker) projects(projects []model.Project) {
	k.failed("state", ledger.View(k.store, func(tx *ledger.Tx) {
		for i, p := range projects {
			stored, _ := ledger.Projects.Get(tx, p.ID)
			projects[i].FormerNames = plan.FormerNames(k.Config, stored, p)
			if trouble := plan.Renamed(k.Config, projects[i]); trouble != nil {
				k.add(report.Warn, report.Platform, trouble.Detail, trouble.Remedy)
			}
		}
	}))
	for _, name := range plan.UnknownProjects(k.Config, projects) {
		trouble := plan.UnknownProject(name)
		k.add(report.Fail, report.Platform, trouble.Detail, trouble.Remedy)
	}
}

// gather fills k.subjects, newest session first.
func (k *checker) gather(sessions []model.Session, projects []model.Project) {
	byID := map[string]model.Project{}
	for _, p := range projects {
		byID[p.ID] = p
	}
	k.subjects = []model.Subject{}
	for _, s := range slices.Backward(sessions) {
		p := byID[s.ProjectID]
		p.ID = s.ProjectID
		if k.Config.Platform.Serves(p) {
			k.subjects = append(k.subjects, model.Subject{Address: s.Address, Host: config.Host(s.Address), SessionID: s.ID, Project: p})
		}
	}
}

// survey says which members of a finding were recognised.
func (k *checker) survey() {
	for _, about := range k.subjects[:min(len(k.subjects), surveyed)] {
		survey, err := k.Client.Survey(k.ctx, about.SessionID)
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

// matches warns of routes and retest targets that match no session.
func (k *checker) matches() {
	for _, route := range k.Config.Routes {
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
