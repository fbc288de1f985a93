package main

import (
	"encoding/json"
	"fmt"
	"net/http/httptest"
	"os"
	"path/filepath"
	"runtime"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox/workload"
	"github.com/findingsync/findingsync/state"
)

// overlap is how long a ticket stays in the tracker's overlap window: index_lag,
// a minute, and the second to which a Date header is cut.
const overlap = time.Second + time.Minute + 2*time.Second

// world is a site on loopback, with a config and a state file.
type world struct {
	*workload.Site
	bench                  *bench
	platform, tracker      *httptest.Server
	dir, config, statePath string
	imported               time.Time
}

func (b *bench) newWorld(dialect workload.Dialect, findings int) *world {
	dir, err := os.MkdirTemp(b.dir, "world")
	check(err)
	w := &world{Site: workload.New(dialect), bench: b, dir: dir, config: filepath.Join(dir, "config.yaml"), statePath: filepath.Join(dir, "state.db")}
	// A session is due again as soon as it is read, so that even a small site can fill the cap.
	w.PlatformKeys, w.TrackerKeys = ", recheck: 1ms", ", index_lag: 1s"
	w.Fill("Storefront", findings)
	w.platform, w.tracker = httptest.NewServer(w.PlatformGate), httptest.NewServer(w.TrackerGate)
	config := w.Config(w.platform.URL, w.tracker.URL) + "schedule: \"@every 1s\"\nlisten: 127.0.0.1:0\n"
	check(os.WriteFile(w.config, []byte(config), 0o600))
	return w
}

func (w *world) close() {
	w.platform.Close()
	w.tracker.Close()
	_ = os.RemoveAll(w.dir) // the run's end removes it too
}

func (w *world) start(args ...string) *process {
	return w.bench.start(w.bench.binary, append(args, "--config", w.config)...)
}

// requests adds to a cost those made since the last call.
func (w *world) requests(c cost) cost {
	platform, tracker := w.PlatformGate.Take(), w.TrackerGate.Take()
	c.Platform, c.Tracker, c.Writes = platform.Requests, tracker.Requests, platform.Writes+tracker.Writes
	return c
}

// once makes a cycle, which must create so many tickets and leave nothing undone.
func (w *world) once(creates int) cost {
	runtime.GC() // or the simulators' collector might use a core for the garbage of an earlier row
	w.requests(cost{})
	p := w.start("once", "--json", "--timeout", "2h")
	c := w.requests(p.wait())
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

// catchUp makes the cycle in which the imported tickets come back as changes for the last time.
func (w *world) catchUp() cost {
	w.bench.sleep(time.Until(w.imported.Add(overlap)))
	w.retime("later")
	return w.once(0)
}

func (w *world) retime(when string) { w.bench.command(w.bench.retime, w.statePath, when) }

// storedText returns the bytes that the findings' texts take in the state file, without their pages' slack.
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
