package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func (w *world) put(name, text string) string {
	w.t.Helper()
	path := filepath.Join(w.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		w.t.Fatal(err)
	}
	return path
}

func (w *world) contentOf(name string) string {
	text, _ := os.ReadFile(filepath.Join(w.dir, name)) // a missing file reads as empty
	return string(text)
}

func (w *world) initArgs(more ...string) []string {
	args := []string{"init", "-c", "etc/new.yaml", "--platform-url", w.platformURL, "--tracker-url", w.url, "--into", w.place}
	kind := map[dialect][]string{
		jiraCloud: {"--tracker", "jira", "--user", sandbox.Bot + "@sandbox.example"}, jiraDC: {"--tracker", "jira"}, gitHub: {"--tracker", "GitHub"},
		gitLab: {"--tracker", "gitlab"}, azure: {"--tracker", "azure"},
	}
	return slices.Concat(args, kind[w.dialect], more)
}

func TestInitLeadsToAFirstImportWithNoSecretInTheConfig(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id := w.add("Injection")
		out := w.run(0, w.initArgs("--token-file", "token", "--approver", sandbox.Approver)...)
		wantContains(t, out, "export PLATFORM_API_KEY=", w.put("token", sandbox.Token(sandbox.Bot)+"\n"), "findingsync check -c etc/new.yaml")
		w.env = []string{"PLATFORM_API_KEY=" + platformsim.Key}
		w.run(0, w.initArgs("--token-file", "token", "--force")...)
		if text := w.contentOf("etc/new.yaml"); strings.Contains(text, "sandbox-") {
			t.Errorf("a secret is in:\n%s", text)
		}
		for _, command := range []string{"check", "plan", "once"} {
			w.run(0, command, "-c", "etc/new.yaml")
		}
		w.ticketOf(t, id)
	})
}

func TestInitOverwritesOnlyWithForce(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.run(0, w.initArgs("--hold")...)
		if r := w.try(w.initArgs()...); r.code != 2 || !strings.Contains(r.stderr, "--force") {
			t.Errorf("%+v", r)
		}
		w.run(2, w.initArgs("--force", "--into", "no repository")...)
		wantContains(t, w.contentOf("etc/new.yaml"), "hold: true", "token: ${GITHUB_TOKEN}")
		w.run(0, w.initArgs("--force", "--set", "app_id=1", "--set", "installation_id=2", "--set", "private_key_file=app.pem")...)
		if text := w.contentOf("etc/new.yaml"); strings.Contains(text, "hold") || strings.Contains(text, "token") || !strings.Contains(text, "/app.pem") {
			t.Errorf("wrote:\n%s", text)
		}
	}, gitHub)
}

func TestInitRefusesWhatTheLoaderWouldAndAnySecret(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		for want, args := range map[string][]string{
			"--into, --platform-url, --tracker-url": {"init", "-c", "etc/new.yaml", "--tracker", "jira"},
			"jira, github, gitea":                   w.initArgs("--tracker", "trello"),
			"token is a secret":                     w.initArgs("--set", "token=hunter2"),
			"has credentials in it":                 w.initArgs("--tracker-url", "https://bot:hunter2@jira.test"),
			`did you mean "cloud_id"`:               w.initArgs("--set", "cloudid=1"),
			"into":                                  w.initArgs("--into", "SEC\n    allow_public: true"),
		} {
			if r := w.try(args...); r.code != 2 || !strings.Contains(r.stderr, want) || strings.Contains(r.stderr, "hunter2") || w.contentOf("etc/new.yaml") != "" {
				t.Errorf("want %q, got %+v", want, r)
			}
		}
	}, jiraCloud)
}
