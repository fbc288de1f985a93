package cmd

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/trackers"
)

// platformRig runs the platform commands against a simulator on loopback.
type platformRig struct {
	*platformsim.Server
	t      *testing.T
	gate   *sandbox.Gate
	config string
	stdin  string
}

func newPlatformRig(t *testing.T, opts platformsim.Options) *platformRig {
	rig := &platformRig{Server: platformsim.New(opts), t: t, config: filepath.Join(t.TempDir(), "config.yaml")}
	rig.gate = sandbox.NewGate(rig.Server)
	server := httptest.NewServer(rig.gate)
	t.Cleanup(server.Close)
	text := fmt.Sprintf(`platform: {url: %q, auth_header: X-API-Key, api_key: %s}
trackers: {idle: {type: idle, url: %[1]q}}
routes: [{tracker: idle, into: nowhere}]
`, server.URL, platformsim.Key)
	if err := os.WriteFile(rig.config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return rig
}

// exits runs a command, and returns its standard output and then its standard error.
func (r *platformRig) exits(want int, args ...string) string {
	r.t.Helper()
	// These commands open no tracker, so the adapter has no Open.
	idle := trackers.Adapter{Type: "idle", NewSettings: func() any { return &struct{}{} }, Place: func(into string) (string, error) { return into, nil }}
	var stdout, stderr strings.Builder
	args = append([]string{"-c", r.config, "platform"}, args...)
	if got := execute(r.t.Context(), args, strings.NewReader(r.stdin), &stdout, &stderr, []trackers.Adapter{idle}); got != want {
		r.t.Fatalf("%q exited %d, want %d\n%s%s", args, got, want, &stdout, &stderr)
	}
	return stdout.String() + stderr.String()
}

func (r *platformRig) prints(want string, args ...string) {
	r.t.Helper()
	r.contains(r.exits(0, args...), want)
}

// contains compares words, whatever the spaces between them.
func (r *platformRig) contains(output, want string) {
	r.t.Helper()
	if !strings.Contains(strings.Join(strings.Fields(output), " "), want) {
		r.t.Errorf("no %q in:\n%s", want, output)
	}
}

func platformJSON[T any](r *platformRig, args ...string) (value T) {
	r.t.Helper()
	if err := json.Unmarshal([]byte(r.exits(0, append(args, "--json")...)), &value); err != nil {
		r.t.Fatalf("%q: %v", args, err)
	}
	return value
}

func (r *platformRig) id(args ...string) string {
	r.t.Helper()
	return platformJSON[struct{ ID string }](r, args...).ID
}

func TestPlatformProjects(t *testing.T) {
	rig := newPlatformRig(t, platformsim.Options{MaxLimit: 2, UnknownMembers: true})
	rig.prints("sessions:write", "me")
	rig.prints("[]", "projects", "list", "--json")
	id := rig.id("projects", "create", "Shop", "--metadata", "repo=acme/shop", "--metadata", "owner=a=b")
	rig.prints(`{"owner":"a=b","repo":"acme/shop"}`, "projects", "show", id)
	rig.prints(`{"repo":"acme/shop","team":"pay"}`, "projects", "update", id, "--name", "Store", "--metadata", "team=pay", "--remove-metadata", "owner")
	rig.AddProject("Zoo", nil)
	rig.AddProject("Attic", nil)
	type project struct {
		Name string
		ETag float64
	}
	got := platformJSON[[]project](rig, "projects", "list", "--sort-by", "name")
	if len(got) != 3 || !slices.Contains(got, project{"Store", 1.5}) {
		t.Errorf("got %v, want every page of the platform's own records", got)
	}
}

func TestPlatformSessions(t *testing.T) {
	rig := newPlatformRig(t, platformsim.Options{})
	first, second := rig.AddProject("First", nil), rig.AddProject("Second", nil)
	rig.AddSession(platformsim.Session{Address: "https://old.example"})
	id := rig.id("sessions", "create", "https://shop.example", "--project", first, "--type", "Retest", "--time-limit", "1h", "--automatic-tasks")
	rig.prints("scope Checkout", "sessions", "update", id, "--scope", "Checkout", "--time-limit", "2h")
	rig.prints(second, "sessions", "move", id, second)
	rig.prints("allow_automatic_task_creation true", "sessions", "show", id)

	rig.stdin = "y\n"
	rig.contains(rig.exits(2, "sessions", "start", id), "--yes")
	rig.Set(func(o *platformsim.Options) { o.LifecycleOff = http.StatusOK })
	rig.contains(rig.exits(1, "sessions", "start", id, "--yes"), "lifecycle control")
	rig.Set(func(o *platformsim.Options) { o.LifecycleOff = 0 })
	rig.prints("status active_auto", "sessions", "start", id, "--yes")
	if s := rig.Session(id); s.Starts != 1 || s.TimeLimit != 7200 || s.Type != "retest" || s.ProjectID != second {
		t.Errorf("the platform has %+v", s)
	}

	for filter, want := range map[string]int{"--status=queued,active_auto": 1, "--project=" + second: 1, "--since=2001-01-01": 2, "--since=2999-01-01": 0} {
		if got := platformJSON[[]any](rig, "sessions", "list", filter); len(got) != want {
			t.Errorf("%s lists %d, want %d", filter, len(got), want)
		}
	}
	rig.prints("status halted", "sessions", "halt", id)
	rig.prints(id+" halted retest", "sessions", "list")
	rig.SetSessionStatus(id, "complete")
	rig.contains(rig.exits(1, "sessions", "start", id, "--yes"), "create a new session")
}

func TestPlatformConfirmNeedsAYes(t *testing.T) {
	for answer, want := range map[string]bool{"y\n": true, " YES\r\n": true, "\n": false, "": false, "yes, but no\n": false} {
		var question strings.Builder
		got := platformConfirm(t.Context(), strings.NewReader(answer), &question, model.Session{Address: "https://shop.example\x1b[2K"})
		if got != want || !strings.Contains(question.String(), `https://shop.example\x1b[2K`) {
			t.Errorf("%q to %q: got %v", answer, &question, got)
		}
	}
}

func TestPlatformFollow(t *testing.T) {
	rig := newPlatformRig(t, platformsim.Options{})
	id := rig.AddSession(platformsim.Session{Address: "https://shop.example", Status: "active_auto"})
	rig.AddEvent(id, platformsim.Event{Task: "First", Command: "curl\x1b[2J"})
	requests := 0
	rig.gate.Inject(func(*http.Request) sandbox.Fault {
		switch requests++; requests {
		case 5:
			return sandbox.Answer(http.StatusBadGateway, "")
		case 8:
			rig.AddEvent(id, platformsim.Event{Task: "Last"})
			rig.SetSessionStatus(id, "complete")
		}
		return nil
	})
	output := rig.exits(0, "sessions", "events", id, "--follow", "--interval", "1ms")
	for _, once := range []string{"First", `$ curl\x1b[2J`, "Last", "trying again"} {
		if strings.Count(output, once) != 1 {
			t.Errorf("%q is not once in:\n%s", once, output)
		}
	}
	rig.prints("Last", "sessions", "events", id)
	if lines := strings.Split(strings.TrimSpace(rig.exits(0, "sessions", "events", id, "-f", "--json")), "\n"); len(lines) != 2 || !json.Valid([]byte(lines[1])) {
		t.Errorf("got %q, want a record a line", lines)
	}
	rig.SetSessionStatus(id, "failed")
	rig.contains(rig.exits(1, "sessions", "events", id, "-f"), "its status is failed")
}

func TestPlatformFindings(t *testing.T) {
	rig := newPlatformRig(t, platformsim.Options{PoCField: "poc"})
	session := rig.AddSession(platformsim.Session{Address: "https://shop.example"})
	id := rig.AddFinding(session, platformsim.Finding{Title: "XSS\x1b[31m", Description: "one\n\x1b]0;two\a"})
	rig.prints(`OPEN unknown XSS\x1b[31m`, "findings", "list", session)
	rig.prints(`description: one \x1b]0;two\a`, "findings", "show", id)
	rig.exits(0, "findings", "update", id, "--title", "SQLi", "--poc", "' OR 1=1", "--description", "", "--set", "cvss_vector=CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:N/A:N")
	if f := rig.Finding(id); f.PoC != "' OR 1=1" || f.Description != "" {
		t.Errorf("the platform has %+v", f)
	}
	rig.contains(rig.exits(1, "findings", "transition", id, "remediated", "--reason", "Done"), "409")
	rig.prints("status ACCEPTED_RISK", "findings", "transition", id, "accepted-risk", "--reason", "Retired in March")
	rig.prints("ACCEPTED_RISK high 7.5 SQLi", "findings", "list", session)
	rig.prints("Retired in March", "findings", "history", id)
}

func TestPlatformDocuments(t *testing.T) {
	rig := newPlatformRig(t, platformsim.Options{})
	report := rig.AddDocument(platformsim.Document{Title: "Q1", Type: "report"})
	id := rig.id("documents", "create", "Release")
	rig.stdin = "\ufeff{\"text\": \"Shipped\"}\r\n"
	rig.exits(0, "documents", "update", id, "--title", "Release 2", "--content", "-")
	rig.prints(`content {"text":"Shipped"}`, "documents", "show", id)
	if got := platformJSON[[]struct{ Title string }](rig, "documents", "list", "--type", "note"); len(got) != 1 || got[0].Title != "Release 2" {
		t.Errorf("got %v", got)
	}
	file := filepath.Join(t.TempDir(), "q1.pdf")
	rig.prints("Saved", "documents", "pdf", report, "-o", file)
	if saved, err := os.ReadFile(file); err != nil || string(saved) != rig.exits(0, "documents", "pdf", report) || !strings.HasPrefix(string(saved), "%PDF-") {
		t.Errorf("saved %q, %v", saved, err)
	}
}

func TestPlatformWrongUsageSendsNothing(t *testing.T) {
	rig := newPlatformRig(t, platformsim.Options{})
	rig.stdin = "[]"
	for line, want := range map[string]string{
		"sesions":                            "unknown command",
		"projects show":                      "show PROJECT",
		"projects update p":                  "nothing to change",
		"projects create p --metadata repo":  "KEY=VALUE",
		"sessions list --since yesterday":    "2026-01-31",
		"sessions create a --type scan":      "pentest retest",
		"sessions create a --time-limit 0":   "at least a second",
		"sessions events s -f --interval 0":  "positive",
		"findings transition f fixed":        "REMEDIATED",
		"findings transition f open":         "--reason",
		"documents create title --content -": "JSON object",
		"documents pdf d --json":             "--output",
	} {
		rig.contains(rig.exits(2, strings.Fields(line)...), want)
	}
	if sent := rig.gate.Take().Requests; sent != 0 {
		t.Errorf("%d requests were sent", sent)
	}
}
