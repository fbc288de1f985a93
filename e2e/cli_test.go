package e2e

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/google/go-cmp/cmp"
	"github.com/rogpeppe/go-internal/testscript"
)

// TestCommandLine runs each script in a world with one finding, $FINDING, and a config for it, $CONFIG.
func TestCommandLine(t *testing.T) {
	t.Parallel()
	testscript.Run(t, testscript.Params{
		Dir: "testdata/cli",
		Setup: func(env *testscript.Env) error {
			w := newWorld(t, gitHub)
			w.dir = env.WorkDir
			config := filepath.Join(w.dir, "world.yaml")
			env.Setenv("FINDING", w.add("Injection"))
			env.Setenv("CONFIG", config)
			env.Setenv("FINDINGSYNC_CONFIG", config)
			env.Setenv("PLATFORM", w.platformURL)
			env.Setenv("TRACKER", w.url)
			return os.Rename(w.writeConfig(), config)
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "isjson": isJSON},
	})
}

// exits CODE ARGS... runs the binary, which must end with that code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if err := ts.Exec(binary, args[1:]...); err != nil {
		exit, ok := errors.AsType[*exec.ExitError](err)
		if !ok {
			ts.Fatalf("%v", err)
		}
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d", code)
	}
}

// isjson checks that the last command's stdout is one JSON value, and each line of its stderr is one.
func isJSON(ts *testscript.TestScript, _ bool, _ []string) {
	for _, text := range append(slices.Collect(strings.Lines(ts.ReadFile("stderr"))), ts.ReadFile("stdout")) {
		if !json.Valid([]byte(text)) {
			ts.Fatalf("not JSON: %s", text)
		}
	}
}

func TestAWrongTokenOrALoginPageIsAnErrorAndNeverAnEmptyResult(t *testing.T) {
	loginPage := sandbox.Answer(http.StatusOK, "<!doctype html><title>Sign in</title><form></form>", "Content-Type", "text/html")
	each(t, func(t *testing.T, w *world) {
		w.add("Injection")
		fails := func(subject, said string) {
			t.Helper()
			for _, args := range [][]string{{"check"}, {"plan"}, {"once", "--full"}} {
				out := w.run(1, args...)
				wantContains(t, out, subject, said, "→")
				wantAbsent(t, args[0], out, "Nothing needed", "Nothing would")
			}
			if w.status().Healthy {
				t.Error("status says healthy")
			}
		}
		w.platform.Set(func(o *platformsim.Options) { o.APIKey = "another" })
		fails("platform", "401")
		w.platform.Set(func(o *platformsim.Options) { o.APIKey = platformsim.Key })
		always(w.platformGate, loginPage)
		fails("platform", "a web page")
		w.platformGate.Inject(nil)

		good := w.keys
		w.keys = strings.Replace(good, sandbox.Token(sandbox.Bot), "revoked", 1)
		fails(w.name, "token")
		w.keys = good
		always(w.gate, loginPage)
		fails(w.name, "")
		w.gate.Inject(nil)
		w.fullCycle()
		w.wantTickets(1)
	})
}

func TestAMissingScopeIsNamed(t *testing.T) {
	w := gitHubWorld(t)
	w.add("Injection")
	w.platform.Set(func(o *platformsim.Options) { o.Scopes = []string{"sessions:read", "findings:read", "findings:write"} })
	for _, command := range []string{"check", "plan", "once"} {
		wantContains(t, w.run(1, command), "sessions:write")
	}
	w.retest = "retest: {mode: off}"
	w.fullCycle()
	w.wantTickets(1)
}

func TestPlanListsWhatAFullCycleThenDoesAndChangesNothing(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		agrees := func(kinds ...string) {
			t.Helper()
			w.writes()
			before, absent := os.ReadFile(w.statePath())
			plan := decode[report.Plan](w, 0, "plan")
			after, err := os.ReadFile(w.statePath())
			if w.writes() != 0 || !bytes.Equal(before, after) || (absent == nil) != (err == nil) {
				t.Fatal("plan wrote to a remote or to the state file")
			}
			once := w.background("once", "--full", "--json")
			once.wantExit(0)
			var summary report.Summary
			if err := json.Unmarshal([]byte(once.stdout.String()), &summary); err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff(plan.Totals, summary.Totals); diff != "" {
				t.Errorf("totals, -planned +done:\n%s", diff)
			}
			var planned, done []string
			for _, a := range plan.Actions {
				planned = append(planned, a.Kind+" "+a.Reason+" "+a.Finding)
			}
			for _, record := range once.records("") {
				finding, _ := record["finding"].(string)
				done = append(done, fmt.Sprint(record["msg"], " ", record["reason"], " ", finding))
			}
			if diff := cmp.Diff(slices.Sorted(slices.Values(planned)), slices.Sorted(slices.Values(done))); diff != "" {
				t.Errorf("actions, -planned +done:\n%s", diff)
			}
			wantContains(t, strings.Join(planned, "\n"), kinds...)
		}
		edited, claimed, fixed, accepted := w.add("Edited"), w.add("Claimed"), w.add("Fixed"), w.add("Accepted")
		agrees("create new_finding " + fixed)

		w.platform.EditFinding(edited, func(f *platformsim.Finding) { f.Vector = critical })
		w.Close(sandbox.Engineer, w.ticketOf(t, claimed).Key, sandbox.Fixed)
		w.platform.SetStatus(fixed, "REMEDIATED", "tester", "patched")
		w.Comment(sandbox.Approver, w.ticketOf(t, accepted).Key, "/accept-risk internal only")
		w.addTo(w.addSession(), "Edited")
		agrees("edit finding_edited", "transition claim", "create_session", "start_session", "close remediated", "transition decision", "close waived", "comment repeat")

		w.conclude(platformsim.StillOpen)
		agrees("reopen")
		wantContains(t, w.run(0, "plan"), "Nothing would be written")
	})
}

func TestOnceDefersWhatPacingLeavesOverAndExitsZero(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		const findings = 120
		for i := range findings {
			w.add(fmt.Sprint("Injection ", i))
		}
		unpaced := w.keys
		w.keys += ", writes_per_hour: 2"
		summary := decode[report.Summary](w, 0, "once", "--timeout", "20s")
		if left := findings - len(w.Tickets()); left == 0 || summary.Deferred != left {
			t.Errorf("%d deferred, and %d findings have no ticket", summary.Deferred, left)
		}
		if tracker := w.status().Trackers[0]; tracker.Backlog != summary.Deferred || tracker.BacklogSeconds == 0 {
			t.Errorf("%+v", tracker)
		}
		w.keys = unpaced
		w.once()
		w.wantTickets(findings)
	})
}

func TestOnceShowsProgressOnATerminalOnly(t *testing.T) {
	w := gitHubWorld(t)
	w.add("Injection")
	cmd := w.command()
	terminal := exec.Command(needProgram(t, "script"), "--quiet", "--return", "--command", binary+" once", os.DevNull)
	terminal.Dir, terminal.Env = cmd.Dir, cmd.Env
	p := startProcess(t, terminal)
	p.wantExit(0)
	const erase = "\r\x1b[K"
	progress, result, _ := strings.Cut(p.stdout.String(), "Read 1 session")
	if !strings.Contains(progress, "filing tickets in github") || !strings.HasSuffix(progress, erase) || !strings.Contains(result, "1 create") || strings.Contains(result, erase) {
		t.Errorf("the terminal got %q", &p.stdout)
	}
	w.add("Another")
	piped := w.try("once")
	wantAbsent(t, "a pipe", piped.stdout+piped.stderr, "\x1b", "\r")
}
