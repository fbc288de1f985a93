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
	// ended is closed with the program's stderr, of which complaint has the last line that is not routine.
	ended     chan struct{}
	complaint string
}

var (
	// A collection's line has the heap's size at its start and at its end, and what was live.
	collection = regexp.MustCompile(`^gc .* \d+->(\d+)->\d+ MB`)
	listening  = regexp.MustCompile(`"msg":"listening","address":"([^"]+)"`)
)

func (b *bench) start(name string, args ...string) *process {
	p := &process{cmd: exec.CommandContext(b.ctx, name, args...), listening: make(chan string, 1), ended: make(chan struct{})}
	p.cmd.Env, p.cmd.Stdout = []string{"GODEBUG=gctrace=1"}, &p.stdout
	stderr, err := p.cmd.StderrPipe()
	check(err)
	p.began = time.Now()
	check(p.cmd.Start())
	go p.follow(stderr)
	return p
}

func (p *process) follow(stderr io.Reader) {
	defer close(p.ended)
	for lines := bufio.NewScanner(stderr); lines.Scan(); {
		line := lines.Text()
		if match := collection.FindStringSubmatch(line); match != nil {
			mebibytes, _ := strconv.ParseInt(match[1], 10, 64)
			p.heap.Store(max(p.heap.Load(), (mebibytes+1)<<20)) // the runtime rounds down
		} else if !strings.Contains(line, `"level":"INFO"`) {
			p.complaint = line
		} else if match := listening.FindStringSubmatch(line); match != nil {
			p.listening <- match[1]
		}
	}
}

// wait returns the time and memory that the program took, which must succeed.
func (p *process) wait() (c cost) {
	// The peak that the kernel reports at the exit starts from the parent's, and so includes the simulators.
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
		check(fmt.Errorf("%s: %w\n%.2000s", p.cmd, err, cmp.Or(p.stdout.String(), p.complaint)))
	}
	c.Wall, c.CPU, c.Heap = time.Since(p.began), p.cmd.ProcessState.UserTime()+p.cmd.ProcessState.SystemTime(), p.heap.Load()
	return c
}

func (p *process) peakRSS() int64 {
	return procBytes(fmt.Sprintf("/proc/%d/status", p.cmd.Process.Pid), "VmHWM")
}

// cpu returns the time of all threads so far, from the scheduler, which counts in nanoseconds.
func (p *process) cpu() (total time.Duration) {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", p.cmd.Process.Pid)) // the pattern is sound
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
