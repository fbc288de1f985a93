package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"
	"syscall"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// daemon is a running `findingsync run`. The benchmark holds back the first request of each cycle, so
// that it can measure one cycle at a time.
type daemon struct {
	*process
	world *world
	url   string
	// A cycle begins by listing the sessions. That request sends a channel on starts, and waits until the channel is closed.
	starts chan chan struct{}
	// held is the channel of the cycle that is waiting. Closing it lets the cycle go on.
	held chan struct{}
}

// startDaemon returns once the first cycles, which make connections and learn about the remotes, are over.
func (w *world) startDaemon() *daemon {
	d := &daemon{world: w, starts: make(chan chan struct{})}
	w.PlatformGate.Inject(func(r *http.Request) sandbox.Fault {
		if !strings.HasSuffix(r.URL.Path, "/sessions") || r.URL.Query().Has("skip") {
			return nil
		}
		return d.hold
	})
	d.process = w.start("run")
	select {
	case address := <-d.listening:
		d.url = "http://" + address
	case <-d.ended:
		d.wait()
		check(errors.New("the daemon ended before it listened"))
	}
	d.awaitNextCycle()
	d.cycle()
	d.cycle()
	return d
}

func (d *daemon) hold(w http.ResponseWriter, r *http.Request, next http.Handler) {
	release := make(chan struct{})
	select {
	case d.starts <- release:
	case <-r.Context().Done():
		return
	}
	select {
	case <-release:
		next.ServeHTTP(w, r)
	case <-r.Context().Done():
	}
}

func (d *daemon) awaitNextCycle() {
	select {
	case d.held = <-d.starts:
	case <-d.ended:
		d.wait()
		check(errors.New("the daemon ended by itself"))
	}
}

// cycle measures from the start of one cycle to that of the next, the sleep between them included.
func (d *daemon) cycle() cost {
	before := d.cpu()
	close(d.held)
	d.awaitNextCycle()
	return d.world.withRequests(cost{CPU: d.cpu() - before})
}

// cycles runs n cycles. It returns their mean time, and the highest request counts and memory among them.
func (d *daemon) cycles(n int) (c cost) {
	const seconds = "findingsync_cycle_duration_seconds_sum"
	d.cycle() // not measured: its duration includes the time that it was held back
	before := d.metric(seconds)
	for range n {
		one := d.cycle()
		c.CPU += one.CPU / time.Duration(n)
		c.Platform, c.Tracker, c.Writes = max(c.Platform, one.Platform), max(c.Tracker, one.Tracker), max(c.Writes, one.Writes)
	}
	c.Wall = time.Duration((d.metric(seconds) - before) / float64(n) * float64(time.Second))
	c.Heap, c.RSS = max(d.heap.Load(), int64(d.metric("go_memstats_heap_alloc_bytes"))), d.peakRSS()
	if failed := d.metric("findingsync_cycle_failures_total"); failed > 0 {
		check(fmt.Errorf("%s: %.0f things failed in the daemon's cycles", d.world.Dialect, failed))
	}
	return c
}

func (d *daemon) get(path string) string {
	request, err := http.NewRequest(http.MethodGet, d.url+path, nil)
	check(err)
	request.Header.Set("Authorization", "Bearer "+apiToken)
	resp, err := http.DefaultClient.Do(request)
	check(err)
	defer resp.Body.Close()
	body, err := io.ReadAll(resp.Body)
	check(err)
	if resp.StatusCode != http.StatusOK {
		check(fmt.Errorf("GET %s: %s", path, resp.Status))
	}
	return string(body)
}

func (d *daemon) metric(name string) (value float64) {
	_, rest, _ := strings.Cut(d.get("/metrics"), "\n"+name+" ")
	if _, err := fmt.Sscan(rest, &value); err != nil {
		check(fmt.Errorf("read the metric %s: %w", name, err))
	}
	return value
}

func (d *daemon) stop() {
	check(d.cmd.Process.Signal(syscall.SIGTERM))
	d.wait()
	d.world.PlatformGate.Inject(nil)
}
