package e2e

import (
	"bytes"
	"errors"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
)

const (
	everySecond = "schedule: \"@every 1s\"\n"
	seldom      = "schedule: \"@every 1h\"\n"
)

func TestRunPicksUpANewFindingOnItsScheduleAndExitsZeroOnSIGTERM(t *testing.T) {
	w := gitHubWorld(t)
	w.extra = everySecond
	run := w.daemon()
	id := w.add("Injection")
	run.until("the ticket", func() bool { return len(w.Tickets()) > 0 })
	run.terminate()
	w.ticketOf(t, id)
	if run.stdout.String() != "" {
		t.Errorf("run printed %q", &run.stdout)
	}
	if _, err := os.Stat(w.statePath() + ".sock"); !errors.Is(err, os.ErrNotExist) {
		t.Errorf("the socket is left behind: %v", err)
	}
	w.wantNoMoreWrites()
}

func TestRunNeverOverlapsCycles(t *testing.T) {
	w := gitHubWorld(t)
	w.extra = everySecond
	w.add("Injection")
	create := holdFirst(w.gate, sandbox.IsWrite)
	run := w.background("run", "--log-level", "debug")
	run.until("the create", create.holding)
	w.platformGate.Take()
	// This waits past the schedule's next time.
	w.wantRefused(1, "wait for the running cycle", "once", "--timeout", "1200ms")
	if n := w.platformGate.Take().Requests; n != 0 || len(run.records("cycle")) != 0 {
		t.Errorf("%d requests to the platform while a cycle was stuck:\n%s", n, &run.stderr)
	}
	create.release()
	run.logged("cycle", 2)
	w.wantTickets(1)
}

func TestSIGTERMLetsAWriteInFlightFinish(t *testing.T) {
	w := gitHubWorld(t)
	id := w.add("Injection")
	create := holdFirst(w.gate, isCreate)
	run := w.background("run")
	run.until("the create", create.holding)
	run.signal(syscall.SIGTERM)
	run.logged("stopping", 1)
	create.release()
	run.wantExit(0)
	if rows := decode[[]report.Finding](w, 0, "export"); len(rows[0].Tickets) != 1 || rows[0].Tickets[0].Key != w.ticketOf(t, id).Key {
		t.Errorf("the write's result was not stored: %+v", rows)
	}
	w.wantAttention()
	w.wantNoMoreWrites()
}

func TestASecondRunIsRefusedAndTheFirstGoesOn(t *testing.T) {
	w := gitHubWorld(t)
	w.extra = seldom
	first := w.daemon()
	before := readFile(t, w.statePath())
	w.wantRefused(1, "in use by another process", "run")
	if !bytes.Equal(before, readFile(t, w.statePath())) {
		t.Error("the state file has changed")
	}
	w.addAndFile("Injection")
	first.logged("create", 1)
}

func TestRunStartsAgainAfterAKill(t *testing.T) {
	w := gitHubWorld(t)
	w.daemon().kill()
	w.addAndFile("Past the dead socket")
	w.daemon().kill()
	run := w.daemon()
	if got := w.status().Tickets; got != 1 {
		t.Errorf("%d tickets", got)
	}
	run.terminate()
}

func TestSIGHUPReloadsAndABadFileLeavesTheRunningConfig(t *testing.T) {
	w := gitHubWorld(t)
	w.extra = seldom
	run := w.daemon()
	w.place = w.other
	good := readFile(t, w.writeConfig())
	run.signal(syscall.SIGHUP)
	run.logged("config reloaded", 1)

	for i, bad := range []struct{ text, said string }{
		{"routes: [", "config.yaml:"},
		{string(good) + "shedule: x\n", `did you mean "schedule"`},
		{string(good) + "state: elsewhere.db\n", "only with a restart"},
	} {
		writeFile(t, filepath.Join(w.dir, "config.yaml"), []byte(bad.text))
		run.signal(syscall.SIGHUP)
		wantContains(t, run.logged("the config was not reloaded", i+1)["error"].(string), bad.said)
	}
	w.place = "acme/shop" // in the file, but not reloaded
	if _, key := w.addAndFile("Injection"); w.Ticket(key).Place != w.other {
		t.Errorf("filed as %s, want it in %s", key, w.other)
	}
}

func TestSIGHUPTakesUpANewSchedule(t *testing.T) {
	w := gitHubWorld(t)
	w.extra = seldom
	run := w.daemon()
	w.add("Injection")
	w.extra = everySecond
	w.writeConfig()
	run.signal(syscall.SIGHUP)
	run.until("the ticket", func() bool { return len(w.Tickets()) > 0 })
}

func TestSystemdIsToldOnARealNotifySocket(t *testing.T) {
	w := gitHubWorld(t)
	folder, err := os.MkdirTemp("", "notify") // short enough for a socket's address
	if err != nil {
		t.Fatal(err)
	}
	defer os.RemoveAll(folder)
	socket, err := net.ListenPacket("unixgram", filepath.Join(folder, "s"))
	if err != nil {
		t.Fatal(err)
	}
	defer socket.Close()
	var heard output
	go func() {
		for message := make([]byte, 4096); ; {
			n, _, err := socket.ReadFrom(message)
			if err != nil {
				return
			}
			_, _ = heard.Write(append(message[:n], '\n'))
		}
	}()
	w.env = []string{"NOTIFY_SOCKET=" + socket.LocalAddr().String(), "WATCHDOG_USEC=150000"}
	run := w.background("run")
	run.until("the watchdog", func() bool { return strings.Count(heard.String(), "WATCHDOG=1") >= 2 })
	run.signal(syscall.SIGHUP)
	run.until("the reload", func() bool { return strings.Count(heard.String(), "READY=1") == 2 })
	run.signal(syscall.SIGTERM)
	(&process{t: t}).until("the stop", func() bool { return strings.Contains(heard.String(), "STOPPING=1") })
	run.wantExit(0)

	var got []string
	for _, line := range strings.Fields(heard.String()) {
		if name, _, _ := strings.Cut(line, "="); name != "WATCHDOG" {
			got = append(got, name)
		}
	}
	if want := []string{"READY", "RELOADING", "MONOTONIC_USEC", "READY", "STOPPING"}; !slices.Equal(got, want) {
		t.Errorf("systemd heard %q, want %q", got, want)
	}
}

func TestHealthzStays200WhileATrackerIsDown(t *testing.T) {
	w := gitHubWorld(t)
	w.extra = listening + seldom
	w.add("Injection")
	always(w.gate, sandbox.Answer(http.StatusServiceUnavailable, "down"))
	run := w.daemon()
	wantContains(t, run.get("/healthz")+run.get("/readyz"), "ok\nok\n")
	wantContains(t, run.get("/metrics"), `findingsync_connection_failing{connection="github"} 1`, `findingsync_connection_failing{connection="platform"} 0`)
	wantContains(t, run.get("/"), "HTTP 503")
	if status := w.status(); status.Healthy || status.Trackers[0].State != report.Failing {
		t.Errorf("%+v", status)
	}

	w.gate.Inject(nil)
	w.fullCycle()
	w.wantTickets(1)
	wantContains(t, run.get("/metrics"), `findingsync_connection_failing{connection="github"} 0`, `kind="create"`)
	wantAbsent(t, "the page", run.get("/"), "HTTP 503")
}

func TestRunSaysWhatToDoAboutATakenPort(t *testing.T) {
	w := gitHubWorld(t)
	w.extra = "listen: " + strings.TrimPrefix(w.platformURL, "http://")
	w.wantRefused(1, "set another address with `listen`", "run")
}

func TestCommandsWorkWhileRunHoldsTheStateFile(t *testing.T) {
	t.Parallel()
	for name, state := range map[string]string{
		"short path":     "state.db",
		"very long path": strings.Repeat("a-folder-with-a-long-name/", 12) + "state.db",
		"very long name": strings.Repeat("long", 40) + ".db",
	} {
		t.Run(name, func(t *testing.T) {
			w := gitHubWorld(t)
			w.extra = seldom + "state: " + state
			w.keys = strings.Replace(w.keys, sandbox.Token(sandbox.Bot), `"${TOKEN}"`, 1)
			w.env = []string{"TOKEN=" + sandbox.Token(sandbox.Bot)}
			run := w.daemon()
			sockets, _ := filepath.Glob(filepath.Join(w.dir, filepath.Dir(state), "*.sock"))
			if len(sockets) != 1 {
				t.Fatalf("sockets beside the state file: %q", sockets)
			}
			wantPrivate(t, sockets[0])
			linked, old := w.add("Known already"), w.File(sandbox.Engineer, w.place, "Old ticket", "By hand.")
			wantContains(t, w.run(0, "plan"), "Known already")
			wantContains(t, w.run(0, "check"), "tickets can be filed")

			w.env = nil // the daemon has the secrets
			wantContains(t, w.run(0, "link", linked, old), old)
			id, key := w.addAndFile("Injection")
			w.wantTickets(2)
			wantContains(t, w.run(0, "status"), "Tickets: 2")
			wantContains(t, w.run(0, "explain", key), id)
			wantContains(t, w.run(0, "export"), id, linked, key, old)
			wantContains(t, w.run(0, "export", "--events"), "new_finding")
			w.wantRefused(1, "no finding", "explain", "0000000")
			w.run(0, "state", "verify")
			w.run(0, "state", "backup", "copy.db")
			w.run(0, "state", "verify", "copy.db")
			w.wantRefused(1, "in use by another process", "state", "restore", "copy.db")
			w.wantRefused(2, "TOKEN", "check")
			run.terminate()
			w.run(0, "state", "restore", "copy.db")
			wantContains(t, w.run(0, "status")+w.run(0, "explain", key)+w.run(0, "export"), "Tickets: 2", "is in step", linked)
			w.wantRefused(2, "TOKEN", "once")
		})
	}
}

func TestStatusWatchesALongOnce(t *testing.T) {
	w := gitHubWorld(t)
	w.add("Injection")
	create := holdFirst(w.gate, sandbox.IsWrite)
	once := w.background("once")
	once.until("the create", create.holding)
	if got := w.status().Trackers[0].Backlog; got != 1 {
		t.Errorf("a backlog of %d", got)
	}
	w.wantRefused(1, "in use by another process", "once")
	create.release()
	once.wantExit(0)
}

func TestShortCommandsDoNotShutEachOtherOut(t *testing.T) {
	w := gitHubWorld(t)
	w.addAndFile("Injection")
	var commands []*process
	for _, args := range [][]string{{"status"}, {"export"}, {"once"}, {"status"}, {"plan"}, {"state", "verify"}} {
		commands = append(commands, &process{cmd: w.command(args...)})
	}
	for i, p := range commands { // started only after all are made, because making a command rewrites the config
		commands[i] = startProcess(t, p.cmd)
	}
	for _, p := range commands {
		p.wantExit(0)
	}
}
