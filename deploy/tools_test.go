package deploy

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const version = "1.2.3-rc1"

// dist is where the release that the tests share is built.
var dist string

func TestMain(m *testing.M) {
	var err error
	if dist, err = os.MkdirTemp("", "findingsync-dist"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(dist)
	m.Run()
}

var buildRelease = sync.OnceValue(func() error {
	cmd := exec.Command("./release.sh", "v"+version, "linux/amd64")
	cmd.Env = append(os.Environ(), "DIST="+dist)
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("release.sh: %w\n%s", err, out)
	}
	return nil
})

// released returns the path of the released binary. Its packages add ".deb" and ".rpm" to it.
func released(t *testing.T) string {
	t.Helper()
	need(t, "nfpm", "bash", "uname")
	if machine := strings.TrimSpace(run(t, "uname", "-sm")); machine != "Linux x86_64" {
		unavailable(t, "the release under test does not run on "+machine)
	}
	if err := buildRelease(); err != nil {
		t.Fatal(err)
	}
	return filepath.Join(dist, "findingsync_"+version+"_linux_amd64")
}

func inCI() bool { return os.Getenv("CI") == "true" }

func unavailable(t *testing.T, why string) {
	t.Helper()
	if inCI() {
		t.Fatal(why)
	}
	t.Skip(why)
}

func need(t *testing.T, programs ...string) {
	t.Helper()
	if testing.Short() {
		t.Skip("takes long, and runs only other programs")
	}
	for _, program := range programs {
		if _, err := exec.LookPath(program); err != nil {
			unavailable(t, program+" is not installed")
		}
	}
}

// run returns all that a program printed, and ends the test if it fails.
func run(t *testing.T, program string, args ...string) string {
	t.Helper()
	return output(t, exec.Command(program, args...))
}

// runOutside is run in an empty folder, with no environment but env.
func runOutside(t *testing.T, env []string, program string, args ...string) string {
	t.Helper()
	cmd := exec.Command(program, args...)
	cmd.Dir, cmd.Env = t.TempDir(), append([]string{}, env...)
	return output(t, cmd)
}

func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	out, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", cmd, err, out)
	}
	return string(out)
}

// background starts a program that is killed when the test ends. If the test failed, the end of its output is shown.
func background(t *testing.T, cmd *exec.Cmd) {
	t.Helper()
	var log strings.Builder
	cmd.Stdout, cmd.Stderr = &log, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
		if t.Failed() {
			t.Logf("%s:\n%s", cmd.Path, log.String()[max(0, log.Len()-3000):])
		}
	})
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(2 * time.Minute); !done(); time.Sleep(200 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting for %s", what)
		}
	}
}

// freeAddresses returns loopback addresses that differ, and that nothing listens on.
func freeAddresses(t *testing.T, n int) []string {
	t.Helper()
	var addresses []string
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			t.Fatal(err)
		}
		defer listener.Close()
		addresses = append(addresses, listener.Addr().String())
	}
	return addresses
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

// write makes a file in a folder, and returns its path.
func write(t *testing.T, folder, name, text string) string {
	t.Helper()
	path := filepath.Join(folder, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// replace replaces text, and fails the test if old is absent, so that no edit is silently skipped.
func replace(t *testing.T, text, old, with string) string {
	t.Helper()
	if !strings.Contains(text, old) {
		t.Fatalf("no %q to replace", old)
	}
	return strings.ReplaceAll(text, old, with)
}

func wantAll(t *testing.T, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("missing %q in:\n%.2000s", part, text)
		}
	}
}
