package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// process is a program that is being measured.
type process struct {
	cmd    *exec.Cmd
	began  time.Time
	stdout bytes.Buffer
	heap   atomic.Int64
	// listening gets the address that a daemon serves on.
	listening chan string
	// ended is closed when the program closes its stderr.
	ended     chan struct{}
	lastError string // the last line of stderr that is neither an INFO log nor a GC trace
}

var (
	// A line of GODEBUG=gctrace=1 gives the heap size at the start of a collection, at its end, and the live part.
	gcTrace   = regexp.MustCompile(`^gc .* \d+->(\d+)->\d+ MB`)
	listening = regexp.MustCompile(`"msg":"listening","address":"([^"]+)"`)
)

func (b *bench) start(name string, args ...string) *process {
	p := &process{cmd: exec.CommandContext(b.ctx, name, args...), listening: make(chan string, 1), ended: make(chan struct{})}
	p.cmd.Env, p.cmd.Stdout = []string{"GODEBUG=gctrace=1"}, &p.stdout
	stderr, err := p.cmd.StderrPipe()
	check(err)
	p.began = time.Now()
	check(p.cmd.Start())
	go p.readStderr(stderr)
	return p
}

func (p *process) readStderr(stderr io.Reader) {
	defer close(p.ended)
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		line := lines.Text()
		if match := gcTrace.FindStringSubmatch(line); match != nil {
			mebibytes, _ := strconv.ParseInt(match[1], 10, 64)
			p.heap.Store(max(p.heap.Load(), (mebibytes+1)<<20)) // the runtime rounds down
		} else if !strings.Contains(line, `"level":"INFO"`) {
			p.lastError = line
		} else if match := listening.FindStringSubmatch(line); match != nil {
			p.listening <- match[1]
		}
	}
}

// wait waits for the program to exit successfully, and returns the time and memory that it took.
func (p *process) wait() (c cost) {
	// The peak RSS is sampled, because the one that the kernel reports at exit starts from this process's,
	// which holds the simulators.
	tick := time.Tick(10 * time.Millisecond)
	for running := true; running; {
		select {
		case <-tick:
			c.RSS = max(c.RSS, p.peakRSS())
		case <-p.ended:
			running = false
		}
	}
	if err := p.cmd.Wait(); err != nil {
		check(fmt.Errorf("%s: %w\n%.2000s", p.cmd, err, cmp.Or(p.stdout.String(), p.lastError)))
	}
	c.Wall, c.CPU, c.Heap = time.Since(p.began), p.cmd.ProcessState.UserTime()+p.cmd.ProcessState.SystemTime(), p.heap.Load()
	return c
}

func (p *process) peakRSS() int64 {
	return procBytes(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid), "VmHWM")
}

// cpu returns the time of all threads so far, from the scheduler, which counts in nanoseconds.
func (p *process) cpu() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.cmd.Process.Pid)) // Glob fails only on a malformed pattern
	for _, path := range threads {
		var used time.Duration
		if text, err := os.ReadFile(path); err == nil {
			_, _ = fmt.Sscan(string(text), &used)
		}
		total += used
	}
	return total
}

// procBytes reads a line like "VmHWM: 12 kB". It returns 0 once a process is gone.
func procBytes(path, name string) (bytes int64) {
	text, _ := os.ReadFile(path)
	if _, rest, found := strings.Cut(string(text), name+":"); found {
		_, _ = fmt.Sscan(rest, &bytes)
	}
	return bytes << 10
}
