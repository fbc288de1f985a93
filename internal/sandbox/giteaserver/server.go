// Package giteaserver runs a real Gitea on loopback for a test. It lives on the
// real clock and the real network, so it cannot be used inside testing/synctest.
package giteaserver

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

const startTimeout = time.Minute

// settings keep Gitea on loopback, and from contacting any other host.
const settings = `RUN_MODE = prod
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = %[1]d
ROOT_URL = http://127.0.0.1:%[1]d/
DISABLE_SSH = true
OFFLINE_MODE = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
SQLITE_TIMEOUT = 20000
[security]
INSTALL_LOCK = true
[service]
DISABLE_REGISTRATION = true
[indexer]
ISSUE_INDEXER_TYPE = db
[queue]
TYPE = channel
[picture]
DISABLE_GRAVATAR = true
ENABLE_FEDERATED_AVATAR = false
[cron.update_checker]
ENABLED = false
[actions]
ENABLED = false
[repository]
DISABLE_MIGRATIONS = true
[webhook]
ALLOWED_HOST_LIST = loopback
[log]
LEVEL = Warn
`

// Server is a running Gitea. Its methods are safe for concurrent use, and panic
// if Gitea refuses them.
type Server struct {
	// URL is the server's root, without a trailing slash.
	URL string

	client *http.Client
	admin  string // the token of Admin

	mu     sync.Mutex
	tokens map[string]string // by account
	teams  map[string]int64  // by organisation, the team that every account is in
	places []string
}

// Start runs the gitea on PATH, with an empty database, until the test ends.
// Without that program it skips the test, or fails it when CI=true.
func Start(t testing.TB) *Server {
	t.Helper()
	binary, err := exec.LookPath("gitea")
	if err != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal("gitea is not on PATH, and CI=true requires it")
		}
		t.Skip("gitea is not on PATH")
	}
	port := freePort(t)
	s := &Server{
		URL:    fmt.Sprintf("http://127.0.0.1:%d", port),
		client: &http.Client{Transport: &http.Transport{}, Timeout: time.Minute},
		tokens: map[string]string{},
		teams:  map[string]int64{},
	}
	t.Cleanup(s.client.CloseIdleConnections)

	site := install(t, binary, port)
	site.run("migrate")
	site.run("admin", "user", "create", "--admin", "--username", Admin, "--password", password(Admin),
		"--email", Admin+"@example.invalid", "--must-change-password=false")
	s.admin = site.run("admin", "user", "generate-access-token", "--username", Admin, "--token-name", "test", "--scopes", "all", "--raw")
	site.serve(s.healthy)
	return s
}

func (s *Server) healthy() bool {
	resp, err := s.client.Get(s.URL + "/api/healthz")
	if err != nil {
		return false
	}
	defer resp.Body.Close()
	return resp.StatusCode == http.StatusOK
}

func freePort(t testing.TB) int {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatalf("find a port for gitea: %v", err)
	}
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}

// installation is the gitea program and a work directory for it.
type installation struct {
	t           testing.TB
	binary, dir string
}

func install(t testing.TB, binary string, port int) installation {
	t.Helper()
	// t.TempDir will not do: Gitea may run as another user, who cannot enter its parent folder.
	dir, err := os.MkdirTemp("", "gitea")
	if err != nil {
		t.Fatalf("make a folder for gitea: %v", err)
	}
	t.Cleanup(func() { _ = os.RemoveAll(dir) })
	if err := os.WriteFile(filepath.Join(dir, "app.ini"), fmt.Appendf(nil, settings, port), 0o600); err != nil {
		t.Fatalf("configure gitea: %v", err)
	}
	if err := chownForGitea(dir, filepath.Join(dir, "app.ini")); err != nil {
		t.Fatalf("give gitea its folder: %v", err)
	}
	return installation{t, binary, dir}
}

func (i installation) command(ctx context.Context, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, i.binary, append([]string{"--config", filepath.Join(i.dir, "app.ini")}, args...)...)
	cmd.Dir = i.dir
	cmd.Env = []string{"GITEA_WORK_DIR=" + i.dir, "HOME=" + i.dir, "USER=gitea", "PATH=" + os.Getenv("PATH")}
	cmd.WaitDelay = time.Second
	setProcessAttributes(cmd)
	return cmd
}

// run runs a gitea subcommand, and returns the last line that it printed.
func (i installation) run(args ...string) string {
	i.t.Helper()
	ctx, cancel := context.WithTimeout(context.Background(), startTimeout)
	defer cancel()
	out, err := i.command(ctx, args...).CombinedOutput()
	if err != nil {
		i.t.Fatalf("gitea %s: %v\n%s", args[0], err, out)
	}
	text := strings.TrimSpace(string(out))
	return text[strings.LastIndexByte(text, '\n')+1:]
}

func (i installation) serve(healthy func() bool) {
	i.t.Helper()
	// The test's context is cancelled before its clean-up functions run, and those may still need Gitea.
	ctx, cancel := context.WithCancel(context.Background())
	var log strings.Builder
	cmd := i.command(ctx, "web")
	cmd.Stdout, cmd.Stderr = &log, &log
	ended := make(chan struct{})
	var err error
	go func() {
		defer close(ended)
		err = cmd.Run()
	}()
	stop := func() {
		cancel()
		<-ended
	}
	i.t.Cleanup(stop)

	deadline := time.After(startTimeout)
	for !healthy() {
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-ended:
		case <-deadline:
		}
		stop()
		i.t.Fatalf("gitea web did not come up: %v\n%s", err, &log)
	}
}
