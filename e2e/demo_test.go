package e2e

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func (w *world) wantNoDemoFolder() {
	w.t.Helper()
	if entries, _ := os.ReadDir(w.dir); len(entries) != 1 { // the world's own config
		w.t.Errorf("left behind: %v", entries)
	}
}

func TestDemoTellsTheStoryInOneScreenAndLeavesNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	w.extra = "a config that the demo must not read"
	r := w.try("demo")
	out := r.stdout
	if r.code != 0 || r.stderr != "" {
		t.Fatalf("%+v", r)
	}
	wantContains(t, out, "12 findings", "GitHub has 6 tickets", "Jira has 6", `reads "X-Api-Key: [REDACTED]"`, " 0 writes", "is IN_RETEST",
		"stays OPEN, labelled awaiting-deploy", "pay.shop.example is deployed", "retest of https://pay.shop.example is active",
		"closed as fixed, and its finding is REMEDIATED", "reopened, and its finding is OPEN", "/v0/invoices", "ACCEPTED_RISK",
		`reports "Persistent cross-site`, `#2, "Stored XSS in product reviews".`, "taken for the same bug")
	lines := strings.Split(strings.TrimSpace(out), "\n")
	for _, line := range lines {
		if utf8.RuneCountInString(line) > 100 || len(lines) > 40 || strings.HasSuffix(line, "| ") {
			t.Errorf("of %d lines: %q", len(lines), line)
		}
	}
	w.wantNoDemoFolder()
}

// eventuallyHolds polls until a condition that another process brings about is true.
func eventuallyHolds(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

func TestDemoKeepServesTheStatusPageAndTheUsersOwnCommands(t *testing.T) {
	if testing.Short() {
		t.Skip("it waits for the demo's retest")
	}
	t.Parallel()
	w := newWorld(t)
	demo := w.command("demo", "--keep", "--json")
	stdout, _ := demo.StdoutPipe()
	if err := demo.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = demo.Process.Kill() })
	var kept struct {
		Config string
		Page   string `json:"status_page"`
		Close  string `json:"close_ticket"`
	}
	if err := json.NewDecoder(stdout).Decode(&kept); err != nil {
		t.Fatal(err)
	}
	fetch := func(method, url, token, body string) string {
		req, _ := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader(body))
		req.Header.Set("Authorization", token)
		reply, err := http.DefaultClient.Do(req)
		if err != nil || reply.StatusCode != http.StatusOK {
			t.Fatalf("%s: %v, %v", url, reply, err)
		}
		defer reply.Body.Close()
		text, _ := io.ReadAll(reply.Body)
		return string(text)
	}
	wantContains(t, fetch("GET", kept.Page, "", ""), "github", "jira")
	wantContains(t, w.run(0, "once", "-c", kept.Config), "Nothing needed writing")
	if page, command := fetch("GET", kept.Page+"bugs.csv?all=true&severity=high", "", ""), w.run(0, "list", "--csv", "--all", "--severity", "high", "-c", kept.Config); page != command {
		t.Errorf("the download is\n%s\nand the command prints\n%s", page, command)
	}

	curl := strings.Split(kept.Close, "'") // a header and a body in quotes, then the URL
	fetch("PATCH", strings.TrimSpace(curl[4]), strings.TrimPrefix(curl[1], "Authorization: "), curl[3])
	run := w.command("run", "-c", kept.Config)
	if err := run.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = run.Process.Kill() })
	eventuallyHolds(t, "run has the state file", func() bool {
		sockets, _ := filepath.Glob(filepath.Join(filepath.Dir(kept.Config), "*.sock"))
		return len(sockets) > 0
	})
	eventuallyHolds(t, "the close is retested", func() bool {
		w.run(0, "once", "-c", kept.Config)
		return strings.Contains(w.run(0, "explain", "acme/storefront#2", "-c", kept.Config), "REMEDIATED")
	})
	// The pages now ask the daemon, and must still tell its errors apart.
	wantContains(t, fetch("GET", kept.Page+"report?severity=high", "", ""), "Logistics", "high or worse")
	for path, want := range map[string]int{"bugs?project=Mobil": http.StatusBadRequest, "bugs/absent": http.StatusNotFound} {
		if reply, err := http.Get(kept.Page + path); err != nil || reply.Body.Close() != nil || reply.StatusCode != want {
			t.Errorf("%s: %v, %v", path, reply, err)
		}
	}
	open := strings.Count(w.run(0, "list", "--csv", "-c", kept.Config), "\n") - 1
	if err := errors.Join(run.Process.Signal(os.Interrupt), run.Wait()); err != nil {
		t.Fatal(err)
	}

	// Follow the config's first line, which tells how to use a tracker of the user's own.
	own := w.addTracker(gitHub)
	text, _ := os.ReadFile(kept.Config)
	platform, _, _ := strings.Cut(string(text), "trackers:")
	changed := fmt.Sprintf("%strackers: {own: {%s}}\nroutes: [{into: %s}]\n", platform, own.keys, own.place)
	if err := errors.Join(os.WriteFile(kept.Config, []byte(changed), 0o600), os.Remove(filepath.Join(filepath.Dir(kept.Config), "state.db"))); err != nil {
		t.Fatal(err)
	}
	w.run(0, "once", "-c", kept.Config)
	w.wantTickets(open)
	if err := errors.Join(demo.Process.Signal(os.Interrupt), demo.Wait()); err != nil {
		t.Fatal(err)
	}
	w.wantNoDemoFolder()
}
