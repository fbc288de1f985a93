package e2e

import (
	"bytes"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"os/exec"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// waitLimit is the longest that a test waits for something. Only a failing test reaches it.
const waitLimit = time.Minute

// listening is config for a daemon that serves HTTP on a free port.
const listening = "listen: 127.0.0.1:0\n"

// output is what a process has written so far.
type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// process is the binary, running beside the test.
type process struct {
	t              *testing.T
	cmd            *exec.Cmd
	stdout, stderr output
	ended          chan struct{}
}

func (w *world) background(args ...string) *process { return startProcess(w.t, w.command(args...)) }

func startProcess(t *testing.T, cmd *exec.Cmd) *process {
	t.Helper()
	p := &process{t: t, cmd: cmd, ended: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = &p.stdout, &p.stderr
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	go func() {
		_ = cmd.Wait() // the exit code is read from ProcessState
		close(p.ended)
	}()
	t.Cleanup(p.kill)
	return p
}

// daemon starts `run`, and waits for the end of its first cycle.
func (w *world) daemon() *process {
	w.t.Helper()
	p := w.background("run", "--log-level", "debug")
	p.logged("cycle", 1)
	return p
}

func (p *process) kill() {
	_ = p.cmd.Process.Kill() // it may have ended
	<-p.ended
}

func (p *process) signal(s os.Signal) {
	p.t.Helper()
	if err := p.cmd.Process.Signal(s); err != nil {
		p.t.Fatalf("%v: %v\n%s", s, err, &p.stderr)
	}
}

// wait returns the exit code, which is -1 after a kill.
func (p *process) wait() int {
	p.t.Helper()
	select {
	case <-p.ended:
	case <-time.After(waitLimit):
		p.t.Fatalf("%v does not end:\n%s", p.cmd.Args, &p.stderr)
	}
	return p.cmd.ProcessState.ExitCode()
}

func (p *process) wantExit(code int) {
	p.t.Helper()
	if got := p.wait(); got != code {
		p.t.Fatalf("%v: exit code %d, want %d\n%s%s", p.cmd.Args, got, code, &p.stdout, &p.stderr)
	}
}

func (p *process) terminate() {
	p.t.Helper()
	p.signal(syscall.SIGTERM)
	p.wantExit(0)
}

// until waits for a condition while the process runs.
func (p *process) until(what string, holds func() bool) {
	p.t.Helper()
	for limit := time.After(waitLimit); !holds(); {
		select {
		case <-time.After(5 * time.Millisecond):
			continue
		case <-limit:
		case <-p.ended:
		}
		if !holds() {
			p.t.Fatalf("waited in vain for %s:\n%s%s", what, &p.stdout, &p.stderr)
		}
	}
}

// records returns the log lines whose message starts with the given text.
func (p *process) records(message string) (records []map[string]any) {
	for line := range strings.Lines(p.stderr.String()) {
		var record map[string]any
		if strings.Contains(line, `"msg":"`+message) && json.Unmarshal([]byte(line), &record) == nil {
			records = append(records, record)
		}
	}
	return records
}

// logged waits for the nth line with a message, and returns it.
func (p *process) logged(message string, n int) map[string]any {
	p.t.Helper()
	p.until("the log to say "+message, func() bool { return len(p.records(message)) >= n })
	return p.records(message)[n-1]
}

// get returns the body of one of the daemon's routes, which must answer 200.
func (p *process) get(path string) string {
	p.t.Helper()
	reply, err := http.Get("http://" + p.logged("listening", 1)["address"].(string) + path)
	if err != nil {
		p.t.Fatal(err)
	}
	defer reply.Body.Close()
	body, err := io.ReadAll(reply.Body)
	if err != nil || reply.StatusCode != http.StatusOK {
		p.t.Fatalf("GET %s: %s, %v\n%s", path, reply.Status, err, body)
	}
	return string(body)
}

// barrier holds one request back.
type barrier struct {
	reached, released chan struct{}
}

// holdFirst holds back the first request that matches, until release is called.
func holdFirst(gate *sandbox.Gate, fits func(*http.Request) bool) *barrier {
	b := &barrier{make(chan struct{}), make(chan struct{})}
	gate.Inject(func(r *http.Request) sandbox.Fault {
		if b.holding() || !fits(r) {
			return nil
		}
		close(b.reached)
		return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			select {
			case <-b.released:
				next.ServeHTTP(w, r)
			case <-time.After(waitLimit):
			}
		}
	})
	return b
}

func (b *barrier) holding() bool {
	select {
	case <-b.reached:
		return true
	default:
		return false
	}
}

func (b *barrier) release() { close(b.released) }

// isCreate matches the request that files a GitHub issue.
func isCreate(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/issues")
}

// always makes a gate answer every request with one fault.
func always(gate *sandbox.Gate, fault sandbox.Fault) {
	gate.Inject(func(*http.Request) sandbox.Fault { return fault })
}

// needProgram finds an external program. If it is missing, the test is skipped, or fails in CI.
func needProgram(t *testing.T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil && os.Getenv("CI") == "true" {
		t.Fatal(err)
	} else if err != nil {
		t.Skip(err)
	}
	return path
}

// gitHubWorld makes a world with GitHub, for a test in which the kind of tracker does not matter.
func gitHubWorld(t *testing.T) *world {
	t.Parallel()
	return newWorld(t, gitHub)
}

func readFile(t *testing.T, path string) []byte {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func writeFile(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantPrivate(t *testing.T, path string) {
	t.Helper()
	if info, err := os.Stat(path); err != nil {
		t.Fatal(err)
	} else if info.Mode().Perm() != 0o600 {
		t.Errorf("%s has the mode %v, want 0600", path, info.Mode())
	}
}

func wantAbsent(t *testing.T, where, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if i := strings.Index(text, part); i >= 0 {
			t.Errorf("%q is in %s: %q", part, where, text[max(i-200, 0):min(i+200, len(text))])
		}
	}
}

// wantRefused checks that a command fails with a code, prints no result, and says why.
func (w *world) wantRefused(code int, why string, args ...string) {
	w.t.Helper()
	if r := w.try(args...); r.code != code || r.stdout != "" || !strings.Contains(r.stderr, why) {
		w.t.Errorf("%v: want exit code %d and %q, got %d:\n%s%s", args, code, why, r.code, r.stdout, r.stderr)
	}
}
