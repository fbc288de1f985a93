package github

import (
	"net/http"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/trackers"
)

func (w *world) wantProblem(report trackers.Report, words string, warning bool) {
	w.Helper()
	for _, problem := range report.Problems {
		if strings.Contains(problem.What, words) && problem.Warning == warning && problem.Remedy != "" {
			return
		}
	}
	w.Errorf("problems = %+v; want %q (a warning: %t)", report.Problems, words, warning)
}

func TestCheckReportsExposure(t *testing.T) {
	for _, notPrivate := range []bool{false, true} {
		simulate(t, githubsim.Options{InternalNotPrivate: notPrivate}, func(w *world) {
			for visibility, want := range map[string]string{"public": "public", "internal": "internal", "private": ""} {
				w.sim.SetVisibility(shop, visibility)
				if got := w.check(trackers.Probe{Destination: &w.into}).Exposure; got != want {
					w.Errorf("%s: exposure = %q", visibility, got)
				}
			}
		})
	}
}

func TestShallowCheckFindsAnUnusableRepository(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		probe := trackers.Probe{Destination: &w.into}
		w.once(githubsim.SSORequired())
		w.wantProblem(w.check(probe), "single sign-on", false)
		w.sim.DisableIssues(shop, true)
		w.wantProblem(w.check(probe), "turned off", false)
		w.sim.Archive(shop, true)
		w.wantProblem(w.check(probe), "archived", false)
		w.once(githubsim.SecondaryLimitBare())
		_, err := w.tracker.Check(w.Context(), probe)
		w.wantError(err, trackers.Wait, "rate limit")
	})
}

func TestDeepCheckFindsWhatWouldBeLeftOutAndWritesNothing(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.sim.SetPermission(shop, sandbox.Bot, githubsim.Triage)
		w.into.Options = &options{Milestone: "Q9"}
		bad := trackers.Draft{Assignee: "gone", Labels: []string{"a,b", "fine"}}
		templated := trackers.Draft{Assignee: "{{.Owner}}", Options: &options{Milestone: "{{.Quarter}}"}}
		report := w.check(trackers.Probe{Destination: &w.into, Deep: true, Sample: []trackers.Draft{bad, bad, templated, {Assignee: person}}})
		for _, words := range []string{"will drop labels", `"gone" cannot be assigned`, `no milestone "Q9"`, `becomes "a b"`} {
			w.wantProblem(report, words, true)
		}
		if writes := w.gate.Take().Writes; len(report.Problems) != 4 || writes != 0 {
			w.Errorf("%d writes; problems: %+v", writes, report.Problems)
		}
	})
}

func TestDeepCheckFindsAnAppThatMayNotWrite(t *testing.T) {
	simulate(t, githubsim.Options{ReadOnlyTokens: true}, func(w *world) {
		w.useApp()
		w.wantProblem(w.check(trackers.Probe{Destination: &w.into, Deep: true}), "may not write issues", false)
	})
}

func TestURLIsUsedAsGiven(t *testing.T) {
	simulate(t, githubsim.Options{Prefix: "/api/v3"}, func(w *world) {
		w.root = "http://" + host
		w.restart()
		_, err := w.tracker.Check(w.Context(), trackers.Probe{Deep: true})
		w.wantError(err, trackers.Refused, "https://HOST/api/v3")
	})
}

func TestSettingsWantOneWholeCredential(t *testing.T) {
	key := secret("key")
	tests := []struct {
		settings settings
		keys     string
	}{
		{settings{Token: key}, ""},
		{settings{AppID: 1, InstallationID: 2, PrivateKey: key}, ""},
		{settings{}, "token"},
		{settings{Token: key, AppID: 1}, "token"},
		{settings{AppID: 1}, "installation_id private_key"},
		{settings{AppID: -1, InstallationID: 2, PrivateKey: key}, "app_id"},
	}
	for i, test := range tests {
		var keys []string
		for _, problem := range test.settings.Validate() {
			keys = append(keys, problem.Key)
		}
		if got := strings.Join(keys, " "); got != test.keys {
			t.Errorf("case %d: problems with %q; want %q", i, got, test.keys)
		}
	}
}

func TestIntoIsReadAsPeoplePasteIt(t *testing.T) {
	for _, into := range []string{
		"acme/shop.js", " Acme/Shop.js/ ", "github.com/acme/shop.js", "https://github.com/acme/shop.js.git", "git@github.com:acme/shop.js.git",
		"https://git.corp.example/acme/shop.js/issues?q=open", "https://github.com/acme/shop.js#readme", "https://api.github.com/repos/acme/shop.js",
	} {
		if got, err := Adapter().Place(into); got != "acme/shop.js" || err != nil {
			t.Errorf("Place(%q) = %q, %v", into, got, err)
		}
	}
	for _, into := range []string{"", "shop", "acme/", "acme/..", "acme/a/b", "acme/my shop", "acme/shop#7", "https://github.com/acme", "../acme/shop", "acme/../other/shop"} {
		if got, err := Adapter().Place(into); err == nil {
			t.Errorf("Place(%q) = %q", into, got)
		}
	}
}

func TestTraitsDependOnTheHost(t *testing.T) {
	tests := []struct {
		root, page string
		pace       int
	}{
		{Adapter().DefaultURL, "https://github.com", 480},
		{"https://api.acme.ghe.com", "https://acme.ghe.com", 480},
		{"https://notgithub.com/api/v3", "https://notgithub.com", 0},
	}
	for _, test := range tests {
		_, traits, err := Adapter().Open(trackers.Connection{
			URL: test.root, Settings: &settings{Token: secret("unused")},
			Client: func(string) (*http.Client, error) { return &http.Client{Transport: sandbox.Network{}}, nil },
		})
		if err != nil || traits.WritesPerHour != test.pace {
			t.Fatalf("%s: %d writes an hour, %v", test.root, traits.WritesPerHour, err)
		}
		for _, other := range tests {
			ref, ok := traits.Locate(other.page + "/Acme/Shop/issues/7#issuecomment-1")
			if ok != (other == test) || ok && (ref.Key != "acme/shop#7" || ref.Place.Name != shop) {
				t.Errorf("%s locates a page of %s as %+v, %t", test.root, other.page, ref, ok)
			}
		}
		for _, text := range []string{"SEC-7", "#7", "acme/shop#0", "acme/shop#+7", test.page + "/acme/shop/pull/7"} {
			if ref, ok := traits.Locate(text); ok {
				t.Errorf("Locate(%q) = %+v", text, ref)
			}
		}
	}
}
