package main

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/workload"
	"github.com/findingsync/findingsync/state"
)

// overlap is how long polls keep listing a ticket after it changed: index_lag, plus a minute, plus a
// margin because a Date header has only whole seconds.
const overlap = time.Second + time.Minute + 2*time.Second

// world is a simulated platform and tracker served on loopback, with a config and a state file for them.
type world struct {
	*workload.Site
	bench             *bench
	platform, tracker *httptest.Server
	// chat takes notifications.
	chat                   *httptest.Server
	chatGate               *sandbox.Gate
	dir, config, statePath string
	imported               time.Time
}

func (b *bench) newWorld(dialect workload.Dialect, findings int) *world {
	dir, err := os.MkdirTemp(b.dir, "world")
	check(err)
	w := &world{Site: workload.New(dialect), bench: b, dir: dir, config: filepath.Join(dir, "config.yaml"), statePath: filepath.Join(dir, "state.db")}
	// With recheck at 1ms, a session is due again as soon as it is read, so even a small site reaches recheck_limit.
	w.PlatformKeys, w.TrackerKeys = ", recheck: 1ms", ", index_lag: 1s"
	w.Fill("Storefront", findings)
	w.platform, w.tracker = httptest.NewServer(w.PlatformGate), httptest.NewServer(w.TrackerGate)
	w.chatGate = sandbox.NewGate(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { _, _ = io.WriteString(w, "ok") }))
	w.chat = httptest.NewServer(w.chatGate)
	w.configure("1s")
	return w
}

// configure writes the config, with retests, the API and notifications turned on. Matching is on by default.
func (w *world) configure(interval string) {
	config := w.Config(w.platform.URL, w.tracker.URL) + fmt.Sprintf(`schedule: "@every %s"
listen: 127.0.0.1:0
retest: {mode: run, delay: 0s, targets: ["*.example"], max_per_day: 1000}
web: {tokens: [{name: bench, token: %s, can: read}]}
notify: [{name: chat, type: slack, url: "%s/hook"}]
`, interval, apiToken, w.chat.URL)
	check(os.WriteFile(w.config, []byte(config), 0o600))
}

// addLatency slows every request from now on.
func (w *world) addLatency() {
	for _, gate := range []*sandbox.Gate{w.PlatformGate, w.TrackerGate, w.chatGate} {
		gate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Delay(w.bench.latency) })
	}
}

func (w *world) close() {
	w.platform.Close()
	w.tracker.Close()
	w.chat.Close()
	_ = os.RemoveAll(w.dir) // if this fails, the folder goes with the run's own at the end
}

func (w *world) start(args ...string) *process {
	return w.bench.start(w.bench.binary, append(args, "--config", w.config)...)
}

// withRequests returns c with the counts of the requests made since the last call.
func (w *world) withRequests(c cost) cost {
	platform, tracker := w.PlatformGate.Take(), w.TrackerGate.Take()
	c.Platform, c.Tracker, c.Writes = platform.Requests, tracker.Requests, platform.Writes+tracker.Writes
	return c
}

// once runs `findingsync once`, which must create so many tickets and defer nothing.
func (w *world) once(creates int) cost {
	runtime.GC() // collect earlier rows' garbage now, so that it takes no core from the measured process
	w.withRequests(cost{})
	p := w.start("once", "--json", "--timeout", "2h")
	c := w.withRequests(p.wait())
	var summary report.Summary
	check(json.Unmarshal(p.stdout.Bytes(), &summary))
	created := 0
	for _, total := range summary.Totals {
		created += total.Actions["create"]
	}
	if created != creates || summary.Deferred > 0 {
		check(fmt.Errorf("%s: a cycle made %d tickets, not %d, and deferred %d", w.Dialect, created, creates, summary.Deferred))
	}
	info, err := os.Stat(w.statePath)
	check(err)
	c.State = info.Size()
	return c
}

func (w *world) importAll() cost {
	c := w.once(len(w.Findings))
	w.imported = time.Now()
	return c
}

// catchUp waits for the overlap window to pass, and runs the last cycle that sees the imported tickets as changed.
func (w *world) catchUp() cost {
	end := w.imported.Add(overlap)
	if w.Dialect == workload.GitLab { // Its polls reach back a minute more, for changes that leave updated_at as it is.
		end = end.Add(time.Minute)
	}
	w.bench.sleep(time.Until(end))
	w.retime("later")
	return w.once(0)
}

func (w *world) retime(when string) { w.bench.command(w.bench.retime, w.statePath, when) }

// storedText returns the bytes that the findings' texts take in the state file, not counting unused space in its pages.
func (w *world) storedText() (bytes int64) {
	store, err := state.Open(w.statePath)
	check(err)
	defer store.Close()
	check(store.View(func(tx *state.Tx) error {
		tx.Scan("findings.text", nil, nil, func(_, text []byte) bool {
			bytes += int64(len(text))
			return true
		})
		return nil
	}))
	return bytes
}
