// Package e2e tests the built binary as a user runs it, over HTTP on loopback.
package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/azuresim"
	"github.com/findingsync/findingsync/internal/sandbox/giteaserver"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// binary is the program under test.
var binary string

func TestMain(m *testing.M) {
	folder, err := os.MkdirTemp("", "findingsync-e2e")
	if err != nil {
		panic(err)
	}
	binary = filepath.Join(folder, "findingsync")
	code := 1
	if out, err := exec.Command("go", "build", raceFlag(), "-o", binary, "../cmd/findingsync").CombinedOutput(); err != nil {
		fmt.Fprintf(os.Stderr, "build the binary: %v\n%s", err, out)
	} else {
		code = m.Run()
	}
	_ = os.RemoveAll(folder)
	os.Exit(code)
}

// raceFlag gives the binary the race detector when the tests have it. A race then ends it with exit code 66.
func raceFlag() string {
	info, _ := debug.ReadBuildInfo()
	return fmt.Sprint("-race=", slices.Contains(info.Settings, debug.BuildSetting{Key: "-race", Value: "true"}))
}

type dialect string

const (
	jiraCloud dialect = "JiraCloud"
	jiraDC    dialect = "JiraDataCenter"
	gitHub    dialect = "GitHub"
	gitLab    dialect = "GitLab"
	azure     dialect = "Azure"
	gitea     dialect = "Gitea" // a real server
)

var simulated = []dialect{jiraCloud, jiraDC, gitHub}

// each runs a test on the given kinds of tracker, by default on all simulated ones. With -short it runs on only one.
func each(t *testing.T, test func(*testing.T, *world), dialects ...dialect) {
	t.Parallel()
	if len(dialects) == 0 {
		dialects = simulated
	}
	if testing.Short() {
		dialects = dialects[len(t.Name())%len(dialects):][:1]
	}
	for _, d := range dialects {
		t.Run(string(d), func(t *testing.T) {
			t.Parallel()
			test(t, newWorld(t, d))
		})
	}
}

// awaitNextSecond puts what follows after what came before, also for a tracker that gives times in whole seconds.
func awaitNextSecond() { time.Sleep(time.Until(time.Now().Truncate(time.Second).Add(time.Second))) }

// skipUnlessSampled keeps -short to a sample, since the race detector makes each start of the binary slow. The
// sample has a fifth of the tests, and all that are named for the daemon, the API or a reload, which have the concurrency.
func skipUnlessSampled(t *testing.T) {
	name, _, _ := strings.Cut(t.Name(), "/")
	if testing.Short() && len(name)%5 != 0 && !concurrent.MatchString(name) {
		t.Skip("it is not in the sample")
	}
}

var concurrent = regexp.MustCompile("Daemon|API|Reload")

// tracker is a tracker with one place in it, and its connection in the config.
type tracker struct {
	sandbox.Desk
	gate    *sandbox.Gate
	dialect dialect
	name    string
	place   string
	// other is a second place, which no route names.
	other string
	url   string
	// keys are the connection's keys, without braces.
	keys string
}

func (tr *tracker) jira() *jirasim.Server     { return tr.Desk.(*jirasim.Server) }
func (tr *tracker) github() *githubsim.Server { return tr.Desk.(*githubsim.Server) }

// world is a platform with one project and session, trackers, and a config that joins them.
type world struct {
	t *testing.T
	// tracker is the first of trackers.
	*tracker
	trackers     []*tracker
	platform     *platformsim.Server
	platformGate *sandbox.Gate
	platformURL  string
	project      string
	session      string
	dir          string

	// These go into the config, which is written anew for each command.
	platformKeys string // after a comma
	routeKeys    string // after a comma, for each tracker's route
	routes       string // in place of those routes
	retest       string
	extra        string // top-level lines
	env          []string
}

const (
	address = "https://www.shop.example"
	request = `retest: {mode: request, delay: 0s}`
	attack  = `retest: {mode: run, delay: 0s, targets: ["*.shop.example"]}`
)

func newWorld(t *testing.T, dialects ...dialect) *world {
	skipUnlessSampled(t)
	w := &world{t: t, platform: platformsim.New(platformsim.Options{}), dir: t.TempDir(), retest: attack}
	w.platformGate, w.platformURL = serve(t, w.platform)
	w.project = w.platform.AddProject("Storefront", map[string]any{"repo": "shop"})
	w.session = w.addSession()
	for _, d := range dialects {
		w.addTracker(d)
	}
	return w
}

func serve(t *testing.T, handler http.Handler) (*sandbox.Gate, string) {
	gate := sandbox.NewGate(handler)
	server := httptest.NewServer(gate)
	t.Cleanup(server.Close)
	return gate, server.URL
}

func (w *world) addTracker(d dialect) *tracker {
	tr := &tracker{dialect: d, name: strings.ToLower(string(d)), place: "SEC", other: "OPS"}
	token, approver := sandbox.Token(sandbox.Bot), sandbox.Approver
	var handler http.Handler
	var kind, path string
	switch d {
	case jiraCloud:
		sim := jirasim.New(jirasim.Options{})
		tr.Desk, handler, kind = sim, sim, "jira, user: "+sandbox.Bot+"@sandbox.example"
	case jiraDC:
		sim := jirasim.New(jirasim.Options{DataCenter: true, ContextPath: "/jira"})
		tr.Desk, handler, kind, path = sim, sim, "jira", "/jira"
	case gitHub:
		sim := githubsim.New(githubsim.Options{})
		tr.Desk, handler, kind, tr.place, tr.other = sim, sim, "github", "acme/shop", "acme/ops"
	case gitLab:
		sim := gitlabsim.New(gitlabsim.Options{})
		tr.Desk, handler, kind, tr.place, tr.other = sim, sim, "gitlab", "acme/web/shop", "acme/ops"
	case azure:
		sim := azuresim.New(azuresim.Agile, azuresim.Options{Root: "/acme"})
		tr.Desk, handler, kind, path, tr.place, tr.other = sim, sim, "azure", "/acme", "Web Shop", "Ops"
		approver += azuresim.Domain
	case gitea:
		server := giteaserver.Start(w.t)
		target, _ := url.Parse(server.URL)
		tr.Desk, handler, kind, tr.place, tr.other = server, httputil.NewSingleHostReverseProxy(target), "gitea", "acme/shop", "acme/ops"
		token = server.Token(sandbox.Bot)
	}
	tr.AddPlace(tr.place)
	tr.AddPlace(tr.other)
	tr.gate, tr.url = serve(w.t, handler)
	tr.url += path
	tr.keys = fmt.Sprintf("type: %s, url: %q, token: %s, approvers: [%s]", kind, tr.url, token, approver)
	w.trackers = append(w.trackers, tr)
	w.tracker = w.trackers[0]
	return tr
}

func (w *world) addSession() string {
	return w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: address, Scope: "The shop, without the payment provider."})
}

const high = "CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N"

// add reports a finding of high severity in the first session.
func (w *world) add(title string) string { return w.addTo(w.session, title) }

func (w *world) addTo(session, title string) string {
	return w.platform.AddFinding(session, platformsim.Finding{
		Title: title, Vector: high, Description: "The parameter reaches the query unescaped.",
		PoC: "GET /search?q=exploitcanary HTTP/1.1\nHost: www.shop.example", Impact: "All orders can be read.", Remediation: "Bind the parameter.",
	})
}

func (w *world) statePath() string { return filepath.Join(w.dir, "state.db") }

func (w *world) loseState() {
	w.t.Helper()
	if err := os.Remove(w.statePath()); err != nil {
		w.t.Fatal(err)
	}
}

// writeConfig writes the config as the world's fields now have it.
func (w *world) writeConfig() string {
	config := fmt.Sprintf("platform: {url: %q, auth_header: X-API-Key, api_key: %s%s}\n%s\n%s\n", w.platformURL, platformsim.Key, w.platformKeys, w.retest, w.extra)
	if !strings.Contains(w.extra, "listen:") {
		config += "listen: off\n"
	}
	config += "trackers:\n"
	routes := ""
	for _, tr := range w.trackers {
		config += fmt.Sprintf("  %s: {%s}\n", tr.name, tr.keys)
		routes += fmt.Sprintf("  - {name: to-%s, tracker: %[1]s, into: %s, continue: true%s}\n", tr.name, tr.place, w.routeKeys)
	}
	if w.routes != "" {
		routes = w.routes
	}
	path := filepath.Join(w.dir, "config.yaml")
	if err := os.WriteFile(path, []byte(config+"routes:\n"+routes), 0o600); err != nil {
		w.t.Fatal(err)
	}
	return path
}

// command returns the binary with the world's config, not yet started.
func (w *world) command(args ...string) *exec.Cmd {
	cmd := exec.Command(binary, args...)
	cmd.Dir, cmd.Env = w.dir, append([]string{"FINDINGSYNC_CONFIG=" + w.writeConfig(), "TMPDIR=" + w.dir, "GORACE=atexit_sleep_ms=0"}, w.env...)
	return cmd
}

type result struct {
	code           int
	stdout, stderr string
}

func (w *world) try(args ...string) result {
	w.t.Helper()
	var stdout, stderr bytes.Buffer
	cmd := w.command(args...)
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := cmd.Run(); err != nil && !errors.As(err, new(*exec.ExitError)) {
		w.t.Fatal(err)
	}
	return result{cmd.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// run returns the output of a command that must end with the given code.
func (w *world) run(code int, args ...string) string {
	w.t.Helper()
	r := w.try(args...)
	if r.code != code {
		w.t.Fatalf("%v: exit code %d, want %d\n%s%s", args, r.code, code, r.stdout, r.stderr)
	}
	return r.stdout
}

func decode[T any](w *world, code int, args ...string) (v T) {
	w.t.Helper()
	if err := json.Unmarshal([]byte(w.run(code, append(args, "--json")...)), &v); err != nil {
		w.t.Fatalf("%v: %v", args, err)
	}
	return v
}

// once runs a cycle that reads what is due.
func (w *world) once() {
	w.t.Helper()
	w.run(0, "once")
}

// fullCycle runs a cycle that reads everything.
func (w *world) fullCycle() {
	w.t.Helper()
	w.run(0, "once", "--full")
}

func (w *world) status() report.Status {
	w.t.Helper()
	return decode[report.Status](w, 0, "status")
}

// writes returns how many writes all remotes have had since the last call.
func (w *world) writes() int {
	n := w.platformGate.Take().Writes
	for _, tr := range w.trackers {
		n += tr.gate.Take().Writes
	}
	return n
}

// wantNoMoreWrites checks that nothing is written by one more cycle, by a full cycle, or by a cycle
// after the state file is lost.
func (w *world) wantNoMoreWrites() {
	w.t.Helper()
	w.wantNoMoreWritesWithState()
	w.loseState()
	out := w.run(0, "once")
	if w.writes() != 0 {
		w.t.Errorf("a cycle after losing the state file wrote:\n%s", out)
	}
}

func (w *world) wantNoMoreWritesWithState() {
	w.t.Helper()
	w.writes()
	for _, args := range [][]string{{"once"}, {"once", "--full"}} {
		out := w.run(0, args...)
		if w.writes() != 0 {
			w.t.Errorf("one more %v wrote:\n%s", args, out)
		}
	}
	w.run(0, "state", "verify")
}

// unescape removes the backslashes and zero-width spaces that keep finding text from being read as markup.
var unescape = strings.NewReplacer("\\", "", "\u200b", "").Replace

// ticketOf returns the one ticket that was filed for a finding.
func (tr *tracker) ticketOf(t *testing.T, finding string) sandbox.Ticket {
	t.Helper()
	tickets := slices.DeleteFunc(tr.Tickets(), func(ticket sandbox.Ticket) bool {
		// The marker of a possible duplicate names the other ticket's finding too.
		return ticket.Author != sandbox.Bot || !strings.Contains(strings.ReplaceAll(unescape(ticket.Body), "like="+finding, ""), finding)
	})
	if len(tickets) != 1 {
		t.Fatalf("finding %s has %d tickets in %s, want 1", finding, len(tickets), tr.name)
	}
	return tickets[0]
}

// addAndFile reports a finding, runs a cycle, and returns the finding's id and its ticket's key.
func (w *world) addAndFile(title string) (finding, key string) {
	w.t.Helper()
	finding = w.add(title)
	w.once()
	return finding, w.ticketOf(w.t, finding).Key
}

// botComments returns the comments that findingsync posted on a ticket.
func (tr *tracker) botComments(key string) (comments []string) {
	for _, c := range tr.Ticket(key).Comments {
		if c.Author == sandbox.Bot {
			comments = append(comments, unescape(c.Body))
		}
	}
	return comments
}

// wantComments checks that findingsync posted one comment on a ticket for each of texts, in order, containing that text.
func (w *world) wantComments(key string, texts ...string) {
	w.t.Helper()
	said := w.botComments(key)
	ok := len(said) == len(texts)
	for i := 0; ok && i < len(texts); i++ {
		ok = strings.Contains(said[i], texts[i])
	}
	if !ok {
		w.t.Fatalf("comments on %s: want %q, got:\n%s", key, texts, strings.Join(said, "\n---\n"))
	}
}

func (w *world) wantStatus(status string, findings ...string) {
	w.t.Helper()
	for _, id := range findings {
		if f := w.platform.Finding(id); f.Status != status {
			w.t.Fatalf("finding %q is %s, want %s; history: %+v", f.Title, f.Status, status, f.History)
		}
	}
}

// open stands for a ticket that is not closed.
const open sandbox.Closure = ""

func (w *world) wantClosed(key string, how sandbox.Closure) {
	w.t.Helper()
	if got := w.Ticket(key).Closed; got != how {
		w.t.Fatalf("%s is closed as %q, want %q; comments: %q", key, got, how, w.botComments(key))
	}
}

// wantWaiting checks which of the labels that say what it waits for a ticket has.
func (w *world) wantWaiting(key string, want ...string) {
	w.t.Helper()
	got := slices.DeleteFunc(w.Ticket(key).Labels, func(label string) bool {
		return !slices.Contains([]string{"awaiting-deploy", "awaiting-retest", "needs-verification", "needs-decision"}, label)
	})
	if !slices.Equal(got, want) {
		w.t.Fatalf("%s has the labels %q, want %q", key, got, want)
	}
}

func (w *world) wantAttention(reasons ...string) {
	w.t.Helper()
	var got []string
	for _, a := range w.status().Attention {
		got = append(got, a.Reason)
	}
	if !slices.Equal(got, reasons) {
		w.t.Fatalf("needs attention: %q, want %q", got, reasons)
	}
}

// retests checks how many sessions were created through the API, and returns them.
func (w *world) retests(want int) []platformsim.Session {
	w.t.Helper()
	sessions := slices.DeleteFunc(w.platform.Sessions(), func(s platformsim.Session) bool { return !s.ByAPI })
	if len(sessions) != want {
		w.t.Fatalf("%d retest sessions, want %d: %+v", len(sessions), want, sessions)
	}
	return sessions
}

// conclude finishes every open retest with the given outcome.
func (w *world) conclude(outcome platformsim.Outcome) {
	for _, s := range w.platform.Sessions() {
		if s.ByAPI && s.Status != "complete" && s.Status != "failed" {
			w.platform.Conclude(s.ID, func(string) platformsim.Outcome { return outcome })
		}
	}
}

// fileAndClaim files a ticket, closes it as fixed, and runs a cycle, which moves the finding to IN_RETEST.
func (w *world) fileAndClaim(title string) (finding, key string) {
	w.t.Helper()
	finding, key = w.addAndFile(title)
	w.Close(sandbox.Engineer, key, sandbox.Fixed)
	w.once()
	w.wantStatus("IN_RETEST", finding)
	return finding, key
}

func wantContains(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%q is missing from:\n%s", part, text)
		}
	}
}
