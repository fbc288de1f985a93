package deploy

import (
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"
)

const unitFile = "systemd/findingsync.service"

func TestUnitVerifies(t *testing.T) {
	need(t, "systemd-analyze")
	// verify wants the program to exist.
	unit := write(t, t.TempDir(), "findingsync.service", replace(t, read(t, unitFile), "/usr/bin/findingsync", "/bin/true"))
	// A key that it does not know is only a warning, and so may be a fault in this machine's own units.
	if out := run(t, "systemd-analyze", "verify", "--man=no", unit); strings.Contains(out, "findingsync") {
		t.Error(out)
	}
}

func TestUnitIsSandboxed(t *testing.T) {
	need(t, "systemd-analyze")
	// The threshold is in tenths.
	wantAll(t, run(t, "systemd-analyze", "security", "--offline=true", "--threshold=20", unitFile), "Overall exposure level")
}

// service is the released binary, set up as the unit and its config would, with remotes that are down.
type service struct {
	binary, config, listen, stateFolder string
	// credentials is the variable that systemd sets for LoadCredential.
	credentials string
}

func newService(t *testing.T) service {
	t.Helper()
	down := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusServiceUnavailable)
	}))
	t.Cleanup(down.Close)
	// A Unix socket's path is limited, and t.TempDir's can be long.
	folder, err := os.MkdirTemp("", "findingsync")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(folder) })

	credentials := t.TempDir()
	for _, match := range regexp.MustCompile(`(?m)^LoadCredential=(\w+):`).FindAllStringSubmatch(read(t, unitFile), -1) {
		write(t, credentials, match[1], "secret\n")
	}
	s := service{binary: released(t), listen: freeAddresses(t, 1)[0], stateFolder: folder, credentials: "CREDENTIALS_DIRECTORY=" + credentials}
	config := regexp.MustCompile(`https://[\w.]+`).ReplaceAllString(read(t, "systemd/config.yaml"), down.URL)
	config = replace(t, config, "/var/lib/findingsync", folder)
	s.config = write(t, t.TempDir(), "config.yaml", replace(t, config, "127.0.0.1:9785", s.listen))
	return s
}

// unitCommand returns the value of one of the unit's Exec keys.
func unitCommand(t *testing.T, key string) string {
	t.Helper()
	match := regexp.MustCompile(`(?m)^` + key + `=(.*)$`).FindStringSubmatch(read(t, unitFile))
	if match == nil {
		t.Fatalf("the unit has no %s", key)
	}
	return match[1]
}

func TestServiceTalksToSystemd(t *testing.T) {
	s := newService(t)
	socket := filepath.Join(s.stateFolder, "notify")
	notices, err := net.ListenPacket("unixgram", socket)
	if err != nil {
		t.Fatal(err)
	}
	defer notices.Close()
	await := func(want string) {
		t.Helper()
		_ = notices.SetReadDeadline(time.Now().Add(time.Minute))
		for buffer := make([]byte, 4096); ; {
			n, _, err := notices.ReadFrom(buffer)
			if err != nil {
				t.Fatalf("no %s: %v", want, err)
			}
			if strings.Contains(string(buffer[:n]), want) {
				return
			}
		}
	}

	args := strings.Fields(replace(t, unitCommand(t, "ExecStart"), "/etc/findingsync/config.yaml", s.config))[1:]
	daemon := exec.Command(s.binary, args...)
	daemon.Env = []string{s.credentials, "NOTIFY_SOCKET=" + socket, "WATCHDOG_USEC=1000000"}
	background(t, daemon)
	await("READY=1")
	await("WATCHDOG=1")

	for _, path := range []string{"/healthz", "/readyz", "/metrics", "/"} {
		eventually(t, path+" while the remotes are down", func() bool {
			resp, err := http.Get("http://" + s.listen + path)
			return err == nil && resp.Body.Close() == nil && resp.StatusCode == http.StatusOK
		})
	}
	// An operator's shell has none of the service's credentials.
	wantAll(t, runOutside(t, nil, s.binary, "status", "--json", "-c", s.config), `"trackers"`)

	reload := strings.ReplaceAll(unitCommand(t, "ExecReload"), "$$", "$")
	runOutside(t, []string{"MAINPID=" + strconv.Itoa(daemon.Process.Pid)}, "/bin/sh", "-c", reload)
	await("RELOADING=1")
	await("READY=1")

	if err := daemon.Process.Signal(syscall.SIGTERM); err != nil {
		t.Fatal(err)
	}
	await("STOPPING=1")
	if err := daemon.Wait(); err != nil {
		t.Errorf("stopping: %v", err)
	}
}

func TestStartTakesOverAStateFileOfRoot(t *testing.T) {
	need(t, "systemd-sysusers", "systemd-tmpfiles")
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	root := t.TempDir()
	for _, kind := range []string{"sysusers", "tmpfiles"} {
		run(t, "install", "-D", "systemd/"+kind+".conf", filepath.Join(root, "usr/lib", kind+".d/findingsync.conf"))
	}
	run(t, "mkdir", filepath.Join(root, "etc"))
	run(t, "systemd-sysusers", "--root", root, "findingsync.conf")
	command, privileged := strings.CutPrefix(unitCommand(t, "ExecStartPre"), "+")
	if !privileged {
		t.Fatal("ExecStartPre would run as the service's user")
	}
	args := append(strings.Fields(command), "--root", root)
	run(t, args[0], args[1:]...)

	folder := filepath.Join(root, "var/lib/findingsync")
	state := write(t, folder, "state.db", "made by root")
	run(t, args[0], args[1:]...)
	user := strings.TrimSpace(run(t, "stat", "--format=%u", folder))
	if got := run(t, "stat", "--format=%u %a", state); user == "0" || got != user+" 600\n" {
		t.Errorf("the folder belongs to user %s, and the state file has owner and mode %s", user, got)
	}
}
