package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// wantChecked runs check, and looks for one result of a level that has all the parts.
func (w *world) wantChecked(code int, level string, parts ...string) {
	w.t.Helper()
	results := decode[report.Check](w, code, "check").Results
	if !slices.ContainsFunc(results, func(r report.CheckResult) bool {
		return r.Level == level && !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(r.Subject+" "+r.Detail+" "+r.Remedy, part) })
	}) {
		w.t.Errorf("no %s has %q in:\n%s", level, parts, w.try("check").stdout)
	}
}

func TestCheckPassesAGoodSetUpAndWritesNothing(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.add("Injection")
		w.run(0, "check", "--offline")
		if n := w.gate.Take().Requests + w.platformGate.Take().Requests; n != 0 {
			t.Errorf("%d requests offline", n)
		}
		wantContains(t, w.run(0, "check"), "tickets can be filed", "0 failure(s), 0 warning(s)")
		if w.writes() != 0 || w.contentOf("state.db") != "" {
			t.Error("check wrote")
		}
	})
}

func TestCheckWarnsOfShadowedAndUnmatchedRoutes(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.routes = `
  - {name: typo, match: {project: Storfront}, into: OPS}
  - {name: all, into: SEC}
  - {name: late, match: {min_severity: high}, into: OPS}`
		w.wantChecked(0, "warning", "route late", "shadowed", "route all")
		w.wantChecked(0, "warning", "route typo", "matches no session")
	}, jiraCloud)
}

func TestCheckNamesTheHeaderThatWorksAfterA401(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.platform.Set(func(o *platformsim.Options) { o.AuthHeader, o.AuthScheme = "Authorization", "Bearer" })
		w.wantChecked(1, "failure", "auth_header: Authorization", "auth_scheme: Bearer")
		w.platform.Set(func(o *platformsim.Options) { o.APIKey = "another" })
		w.wantChecked(1, "failure", "platform", "401")
	}, gitHub)
}

func TestCheckListsTheFindingFieldsThatItRecognised(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.add("Injection")
		w.platform.Set(func(o *platformsim.Options) { o.PoCField = "how_we_got_in" })
		w.wantChecked(0, "ok", "cvss=cvss_vector", "left unused", "how_we_got_in")
		w.wantChecked(0, "warning", "platform.fields.poc")
		w.platformKeys = ", fields: {poc: how_we_got_in}"
		w.wantChecked(0, "ok", "poc=how_we_got_in")
	}, gitHub)
}

func TestCheckFindsAMissingScopePermissionStatusAndProject(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.platform.Set(func(o *platformsim.Options) { o.Scopes = []string{"sessions:read", "findings:read", "findings:write"} })
		w.jira().SetProject("SEC", func(p *jirasim.Project) { p.Denied = []string{"ADD_COMMENTS"} })
		w.routes = "  - {into: SEC, continue: true, workflow: {retest_on: [In QA]}}\n  - {into: NOPE}"
		w.wantChecked(1, "failure", "sessions:write")
		w.wantChecked(1, "failure", "Add Comments")
		w.wantChecked(1, "failure", "In QA", "Ready for Retest")
		w.wantChecked(1, "failure", "NOPE")
	}, jiraDC)
}

func TestWrongTokenFailsACycleEvenWithNoFindingYet(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.replaceKeys(botToken, "token: wrong")
		w.run(1, "check")
		w.run(1, "once")
	})
}

func TestCheckRefusesAPublicRepository(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.github().SetVisibility(w.place, "public")
		w.wantChecked(1, "failure", "allow_public")
	}, gitHub)
}
