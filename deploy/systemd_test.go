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
	// systemd-analyze only warns of an unknown key, and may also warn about this machine's own units.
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

func TestRootLeavesTheStateToTheService(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("only root can give a file away")
	}
	const user = 65532
	s := newService(t)
	if err := os.Chown(s.stateFolder, user, user); err != nil {
		t.Fatal(err)
	}
	state, backup := filepath.Join(s.stateFolder, "state.db"), filepath.Join(t.TempDir(), "backup.db")
	wantOwner := func(after string) {
		t.Helper()
		if info, err := os.Stat(state); err != nil || info.Sys().(*syscall.Stat_t).Uid != user {
			t.Fatalf("the service has no state file of its own (%v) after %s", err, after)
		}
	}

	once := exec.Command(s.binary, "once", "--timeout", "2s", "-c", s.config)
	once.Env = []string{s.credentials}
	out, _ := once.CombinedOutput() // it fails, since the remotes are down
	wantOwner("once:\n" + string(out))

	runOutside(t, nil, s.binary, "state", "backup", backup, "-c", s.config)
	if err := os.Remove(state); err != nil {
		t.Fatal(err)
	}
	runOutside(t, nil, s.binary, "state", "restore", backup, "-c", s.config)
	wantOwner("state restore")
}
