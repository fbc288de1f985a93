package config

import (
	"encoding/pem"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/transport"
	"github.com/findingsync/findingsync/trackers"
	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/unicode"
)

type fakeSettings struct {
	Token trackers.Secret `yaml:"token"`
}

func (s *fakeSettings) Validate() []trackers.Problem {
	if s.Token == nil {
		return []trackers.Problem{{Key: "token", What: "missing", Remedy: "set it"}}
	}
	return nil
}

type boardOptions struct {
	Components []string       `yaml:"components"`
	Fields     map[string]any `yaml:"fields"`
	Workflow   struct {
		Done     []string `yaml:"done"`
		RetestOn []string `yaml:"retest_on"`
	} `yaml:"workflow"`
}

func fakeAdapter(name, defaultURL, place string, canonical func(string) string, options func() any) trackers.Adapter {
	return trackers.Adapter{
		Type: name, DefaultURL: defaultURL, NewSettings: func() any { return &fakeSettings{} }, NewOptions: options,
		Place: func(into string) (string, error) {
			if !regexp.MustCompile(place).MatchString(into) {
				return "", errors.New("is no place; name one")
			}
			return canonical(into), nil
		},
	}
}

var fakes = []trackers.Adapter{
	fakeAdapter("board", "", `^\w+$`, strings.ToUpper, func() any { return &boardOptions{} }),
	fakeAdapter("forge", "https://127.0.0.1:3", `^[\w.-]+/[\w.-]+$`, strings.ToLower, nil),
}

// What a test adds to these starts on line 5.
const (
	platformBlock = "platform: {url: 'https://127.0.0.1:1', auth_header: X-API-Key, api_key: k}\n"
	head          = platformBlock + "trackers:\n  board: {type: board, url: 'https://127.0.0.1:2', token: t, approvers: ana}\n  forge: {type: forge, token: t}\n"
	oneRoute      = "routes: [{tracker: board, into: sec}]\n"
)

func write(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "config.yaml")
	writeAt(t, path, text)
	return path
}

func writeAt(t testing.TB, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
		t.Fatal(err)
	}
}

func mustLoad(t *testing.T, text string) *Config {
	t.Helper()
	c, err := Load(write(t, text), fakes)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestBuiltInDefaults(t *testing.T) {
	t.Setenv("STATE_DIRECTORY", "")
	c := mustLoad(t, head+oneRoute)
	p, r := c.Platform, c.Routes[0]
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	equal(t, []any{p.URL, p.Recheck, p.RecheckLimit, p.Concurrency}, []any{"https://127.0.0.1:1/api/v1", 15 * time.Minute, 60, 8})
	equal(t, []any{c.State, c.Listen, c.Schedule.Next(start), c.WebPassword == nil},
		[]any{filepath.Join(filepath.Dir(c.Path), "state.db"), "127.0.0.1:9785", start.Add(time.Minute), true})
	equal(t, []any{c.Trackers[1].URL, r.Tracker.IndexLag, r.Tracker.WritesPerHour == nil}, []any{"https://127.0.0.1:3", 10 * time.Minute, true})
	equal(t, []any{r.Name, r.Line, r.Into.Source(), r.Dedupe, r.Labels[0].Source()}, []any{"#1", 5, "SEC", DedupeSimilar, "security"})
	equal(t, []any{r.Retest.Mode, r.Retest.Delay, r.Retest.MaxPerDay, r.Retest.TimeLimit}, []any{RetestRequest, time.Hour, 10, time.Hour})

	t.Setenv("STATE_DIRECTORY", "/var/lib/a:/var/lib/b")
	equal(t, mustLoad(t, head+oneRoute).State, "/var/lib/a/state.db")
	for _, off := range []string{"off", "''", "", "OFF"} {
		equal(t, mustLoad(t, head+"listen: "+off+"\n"+oneRoute).Listen, "")
	}
}

func TestRoutesOverrideDefaults(t *testing.T) {
	c := mustLoad(t, head+`
accept_risk_max: 2w
retest: {mode: Run, targets: "*.Shop.example", delay: 1d12h}
defaults:
  tracker: board
  assignee: ben
  labels: [a, b]
  priority: {High: P2, low: P4}
  sla: {critical: 7, high: 30d, low: 90, not_before: 2026-02-01}
  retest: {time_limit: 2h}
  fields: {Team: {value: red}, Gone: x, Cost: 5}
  workflow: {done: Closed}
routes:
  - into: one
    hold: yes
    assignee: null
    labels: []
    approvers: [cy]
    evidence: Summary
    accept_risk_max: 7d
    priority: {high: P1}
    sla: {critical: 1w, low: ~}
    retest: {mode: off, delay: 0, max_per_day: 0}
    fields: {Team: {id: "3"}, Gone: null, Version: 1.10, Rate: 1.5}
    workflow: {retest_on: [007, 1e3, no]}
  - {tracker: forge, into: Acme/Shop/}
`)
	first, second := c.Routes[0], c.Routes[1]
	equal(t, []any{first.Hold, first.Summary, first.Assignee == nil, len(first.Labels), first.Approvers, first.AcceptRiskMax},
		[]any{true, true, true, 0, []string{"ana", "cy"}, 7 * day})
	equal(t, first.Priority, map[model.Severity]string{model.High: "P1", model.Low: "P4"})
	equal(t, first.SLA, SLA{map[model.Severity]int{model.Critical: 7, model.High: 30}, time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC)})
	summary := func(r Retest) string {
		return fmt.Sprint(r.Mode, " ", r.Delay, r.Targets, r.MaxPerDay, r.OwnBudget, r.TimeLimit)
	}
	equal(t, summary(first.Retest), "off 0s [*.shop.example] 0 true 2h0m0s")
	equal(t, summary(second.Retest), "run 36h0m0s [*.shop.example] 10 false 2h0m0s")
	equal(t, summary(c.Defaults.Retest), "run 36h0m0s [*.shop.example] 10 false 1h0m0s")

	options := first.Options.(*boardOptions)
	equal(t, options.Fields, map[string]any{"Team": map[string]any{"id": "3"}, "Cost": 5, "Version": "1.10", "Rate": 1.5})
	equal(t, [][]string{options.Workflow.Done, options.Workflow.RetestOn}, [][]string{{"Closed"}, {"007", "1e3", "no"}})
	equal(t, []any{second.Into.Source(), second.Assignee.Source(), second.AcceptRiskMax, second.Options}, []any{"acme/shop", "ben", 14 * day, nil})
	equal(t, []any{c.Defaults.Assignee.Source(), c.Defaults.Tracker == nil, c.Defaults.Into == nil}, []any{"ben", true, true})
}

func TestAnchorsAndMerges(t *testing.T) {
	c := mustLoad(t, head+`
x-base: &base {tracker: board, into: a, hold: true}
x-more: &more {into: b, max_new_per_day: 3, labels: &labels [x, y]}
routes:
  - hold: false
    <<: [*base, *more]
  - {<<: *base, labels: *labels}
`)
	r := c.Routes[0]
	equal(t, []any{r.Into.Source(), r.Hold, r.MaxNewPerDay, len(c.Routes[1].Labels)}, []any{"A", false, 3, 2})
}

func TestDigestFollowsMeaning(t *testing.T) {
	t.Setenv("INTO", "sec")
	const tail = "routes:\n  - tracker: board\n    into: ${INTO}\n    body: |\n      Größe\n      {{.PoC}}\n"
	clean := mustLoad(t, head+tail)
	equal(t, clean.Routes[0].Body.Source(), "Größe\n{{.PoC}}")
	wide, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(head + tail)
	for _, same := range []string{
		wide, "\uFEFF" + head + tail, "\uFEFF\uFEFF" + head + tail + "\x1a", strings.ReplaceAll(head+tail, "\n", "\r\n"), "# caf\xe9\n---\n" + head + tail + "...\n",
		strings.Replace(head, "token: t", "token: other", 1) + tail,
		head + strings.NewReplacer(": ", ":\u00a0", "  ", "\u00a0 ", "- ", "-\u00a0").Replace(tail),
	} {
		equal(t, mustLoad(t, same).Digest, clean.Digest)
	}
	others := []string{mustLoad(t, head+tail+"    hold: true\n").Digest, mustLoad(t, head+tail+"    labels: []\n").Digest}
	t.Setenv("INTO", "ops")
	for _, other := range append(others, mustLoad(t, head+tail).Digest) {
		if other == clean.Digest {
			t.Error("the meaning changed and the digest did not")
		}
	}
}

func TestPlatformURLEndsInTheVersion(t *testing.T) {
	for written, want := range map[string]string{
		"https://P.example/": "https://p.example/api/v1", "https://p.example/api/v1/": "https://p.example/api/v1",
		"https://p.example/x/api": "https://p.example/x/api/v1", "https://api": "https://api/api/v1",
		"https://p.example/api/v2": "https://p.example/api/v2", "http://[::1]:80": "http://[::1]:80/api/v1",
	} {
		equal(t, mustLoad(t, strings.Replace(head, "https://127.0.0.1:1", written, 1)+oneRoute).Platform.URL, want)
	}
}

func TestVariablesCannotChangeTheStructure(t *testing.T) {
	t.Setenv("PASSWORD", "a}, listen: ${OTHER} #\n")
	got, err := mustLoad(t, head+oneRoute+"web: {password: ${PASSWORD}$$x$y$${Z}}").WebPassword()
	equal(t, []any{got, err}, []any{"a}, listen: ${OTHER} #$x$y${Z}", nil})
}

func TestSecretFileFollowsASymlinkSwap(t *testing.T) {
	path := write(t, head+oneRoute+"web: {password_file: data/password}")
	dir := filepath.Dir(path)
	mount := func(version, secret string) {
		writeAt(t, filepath.Join(dir, version, "password"), secret)
		if err := errors.Join(os.Symlink(version, dir+"/new"), os.Rename(dir+"/new", dir+"/data")); err != nil {
			t.Fatal(err)
		}
	}
	mount("v1", "\uFEFFone\r\n")
	c, err := Load(path, fakes)
	if err != nil {
		t.Fatal(err)
	}
	first, _ := c.WebPassword()
	mount("v2", "two\n")
	second, _ := c.WebPassword()
	equal(t, []string{first, second}, []string{"one", "two"})
	mount("v3", "\n")
	if _, err := c.WebPassword(); err == nil {
		t.Error("an empty file gave a password")
	}
	if _, err := Load(path, fakes); err == nil || !strings.Contains(err.Error(), "it is empty") {
		t.Errorf("got %v", err)
	}
}

func TestPartialLoadsIgnoreOtherBlocks(t *testing.T) {
	const rest = "state: /s.db\ntrackers: {a: {token: ${NEVER_SET}, x: 1, x: 2}}\nroutes: *none\nweb: {password: ${NEVER_SET}}\n"
	c, err := LoadPlatform(write(t, platformBlock+rest))
	if err != nil {
		t.Fatal(err)
	}
	equal(t, []string{c.Platform.AuthHeader, c.State}, []string{"X-API-Key", "/s.db"})
	state, err := LoadState(write(t, "platform: {api_key: ${NEVER_SET}}\n"+rest))
	equal(t, []any{state, err}, []any{"/s.db", nil})
	if _, err := LoadState(write(t, "stat: /s.db")); err == nil {
		t.Error("a misspelt state key gave the default path")
	}
}

func TestFindOrder(t *testing.T) {
	t.Chdir(filepath.Dir(write(t, "")))
	for _, c := range [][3]string{{"flag", "env", "flag"}, {"", "env", "env"}, {"", "", "config.yaml"}} {
		t.Setenv("FINDINGSYNC_CONFIG", c[1])
		got, err := Find(c[0])
		equal(t, []any{got, err}, []any{c[2], nil})
	}
}

func TestScopes(t *testing.T) {
	const quiet = platformBlock + "trackers: {b: {type: forge, token: t}}\nretest: {mode: off}\nroutes:\n  - into: a/b\n    "
	for extra, want := range map[string]string{
		"hold: true": "",
		"match: {project: " + sampleProject.ID + "}": "",
		"title: '{{.Project.ID}}'":                   "",
		"approvers: ana":                             "findings:write",
		"retest: {mode: request}":                    "findings:write sessions:write",
		"match: {project: Shop}":                     "projects:read",
		"match: {metadata: {a: b}}":                  "projects:read",
		"labels: '{{$.Project.Name}}'":               "projects:read",
	} {
		got := strings.NewReplacer("findings:read", "", "sessions:read", "").Replace(strings.Join(mustLoad(t, quiet+extra).Scopes(), " "))
		equal(t, strings.Join(strings.Fields(got), " "), want)
	}
	equal(t, mustLoad(t, strings.Replace(quiet, "api_key", "notes: on, api_key", 1)).Scopes(),
		[]string{"documents:read", "documents:write", "findings:read", "projects:read", "sessions:read"})
}

func TestScheduleForms(t *testing.T) {
	start := time.Date(2026, 1, 1, 0, 0, 0, 0, time.UTC)
	for text, wait := range map[string]time.Duration{
		"@every 1d": day, "TZ=UTC  */5 * * * *": 5 * time.Minute, "TZ=Europe/Berlin 0 9 * * MON-FRI": 8 * time.Hour, "CRON_TZ=UTC @Hourly": time.Hour,
	} {
		equal(t, mustLoad(t, head+oneRoute+"schedule: '"+text+"'").Schedule.Next(start).Sub(start), wait)
	}
}

func TestCAFileInAnyEncodingIsTrusted(t *testing.T) {
	server := httptest.NewTLSServer(http.NotFoundHandler())
	defer server.Close()
	authority := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}))
	for name, saved := range map[string]encoding.Encoding{
		"UTF-8":             unicode.UTF8,
		"UTF-8 with a mark": unicode.UTF8BOM,
		"UTF-16 LE":         unicode.UTF16(unicode.LittleEndian, unicode.UseBOM),
		"UTF-16 BE":         unicode.UTF16(unicode.BigEndian, unicode.UseBOM),
	} {
		t.Run(name, func(t *testing.T) {
			content, err := saved.NewEncoder().String(strings.ReplaceAll(authority, "\n", "\r\n"))
			if err != nil {
				t.Fatal(err)
			}
			c := mustLoad(t, strings.Replace(head, "api_key: k", "api_key: k, ca_file: '"+write(t, content)+"'", 1)+oneRoute)
			client, err := transport.New(transport.Options{Root: server.URL, CACerts: c.Platform.CACerts})
			if err != nil {
				t.Fatal(err)
			}
			resp, err := client.Get(server.URL)
			if err != nil {
				t.Fatal(err)
			}
			defer resp.Body.Close()
			equal(t, resp.StatusCode, http.StatusNotFound)
		})
	}
}

func TestEveryDateLayoutIsRead(t *testing.T) {
	for _, text := range []string{"2026-2-1", "2026/02/01", "2026-02-01T01:00:00+01:00", "2026-02-01 00:00:00Z", "2026-02-01T00:00:00", "2026-02-01 00:00:00"} {
		got, err := parseDate(text)
		equal(t, []any{got, err}, []any{time.Date(2026, 2, 1, 0, 0, 0, 0, time.UTC), nil})
	}
}
