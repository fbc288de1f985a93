package sync

// This file is findingsync as a process in the world: its config, its start and
// end, its cycles and its state file.

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/azure"
	"github.com/findingsync/findingsync/trackers/github"
	"github.com/findingsync/findingsync/trackers/gitlab"
	"github.com/findingsync/findingsync/trackers/jira"
)

// config writes the config file and loads it.
func (w *world) config() *config.Config {
	text := fmt.Sprintf(`platform: {url: "http://127.0.0.1:1", auth_header: X-API-Key, api_key: %s, recheck: 3m, concurrency: 1}
retest: {%s, targets: ["*.shop.example"], max_per_day: %d}
`, platformsim.Key, w.retest, w.maxPerDay)
	keys := w.routeKeys
	if w.onHold {
		keys += ", hold: true"
	}
	connections, routes := "trackers:\n", "routes:\n"
	for _, r := range w.remotes {
		settings := r.keys
		if r.former != "" {
			settings += ", previous_places: [" + r.former + "]"
		}
		approvers := sandbox.Approver
		if r.group != "" {
			approvers += `, "` + r.group + `"`
		}
		connections += fmt.Sprintf("  %s: {%s, token: %s, approvers: [%s], index_lag: %s, ignore_actors: [%s]}\n",
			r.name, settings, sandbox.Token(sandbox.Bot), approvers, indexLag, staleBot)
		routes += fmt.Sprintf("  - {tracker: %s, into: %s, continue: true%s}\n", r.name, r.into, keys)
	}
	path := filepath.Join(w.dir, "config.yaml")
	text += connections + routes
	if w.amend != nil {
		text = w.amend(text)
	}
	w.must(os.WriteFile(path, []byte(text), 0o600))
	cfg, err := config.Load(path, []trackers.Adapter{jira.Adapter(), github.Adapter(), gitlab.Adapter(), azure.Adapter()})
	w.must(err)
	return cfg
}

// start opens the state file and makes an engine, as a new process does.
func (w *world) start() {
	var err error
	w.store, err = state.Open(w.statePath(), state.WithCommitHook(func() error {
		w.commitsLeft--
		if !w.dead && (w.commitsLeft == 0 || w.chance(w.deaths/2)) {
			w.tell("  the process dies at a commit")
			w.die()
		}
		if w.dead {
			return errors.New("dead")
		}
		return nil
	}))
	w.must(err)
	w.must(Upgrade(w.store))
	w.engine, err = New(w.config(), w.store, Options{
		Log: slog.New(slog.NewTextHandler(&w.logs, &slog.HandlerOptions{Level: slog.LevelDebug})), Transport: w.network,
		OnAction: func(a report.Action) {
			w.answered = append(w.answered, answeredWrite{a, time.Now()})
			w.tell("  %s (%s) %s %.8s %s %.8s", a.Kind, a.Reason, a.Ticket, a.Finding, a.Status, a.Session)
		},
	})
	w.must(err)
	w.engine.serial = true
}

func (w *world) stop() {
	if w.engine != nil {
		w.must(w.store.Close())
	}
	w.engine = nil
	if w.dead { // A read that hangs in the background has looked at it, so it is written only in a world with crashes.
		w.dead = false
	}
}

// die crashes the process: from here on no request and no commit of its gets through.
func (w *world) die() {
	w.dead = true
	w.faultsMade++
	w.kill()
}

// inProcess runs work in the current process, or in a new one if the last has ended.
func (w *world) inProcess(work func(context.Context)) {
	var ctx context.Context
	ctx, w.kill = context.WithCancel(context.Background())
	defer w.kill()
	switch deaths := w.deaths; {
	case w.engine != nil:
	case deaths == 0: // As in stop, it is not written without need.
		w.start()
	default:
		w.deaths = 0 // a crash while the file is opened would fail the test
		w.start()
		w.deaths = deaths
	}
	work(ctx)
	if w.dead {
		w.stop()
	}
}

// cycle makes a cycle as the schedule would.
func (w *world) cycle() report.Summary { return w.cycleOf(scheduled) }

// fullCycle makes a cycle that reads everything again.
func (w *world) fullCycle() report.Summary { return w.cycleOf(everything) }

func (w *world) cycleOf(reach reach) (summary report.Summary) {
	began, faults := time.Now(), w.faultsMade
	w.inProcess(func(ctx context.Context) {
		defer w.post.deliverDuringCycle(ctx)()
		summary, _ = w.engine.cycle(ctx, reach, 54*time.Second)
	})
	if w.faultsMade == faults && w.hung.Load() == nil && summary.Failed+summary.Deferred == 0 {
		w.cleanCycles = append(w.cleanCycles, period{began, time.Now()})
	}
	return summary
}

func (w *world) status() report.Status {
	status, err := w.engine.Status()
	w.must(err)
	return status
}

func (w *world) statePath() string { return filepath.Join(w.dir, "state.db") }

// stateBytes returns a consistent copy of the open state file.
func (w *world) stateBytes() []byte {
	copied := bytes.NewBuffer(make([]byte, 0, 256<<10)) // Most fit, and growing costs more than the copy.
	w.must(w.store.Backup(copied))
	return copied.Bytes()
}

func (w *world) backUp() { w.backup, w.backedUpAt = w.stateBytes(), time.Now() }

func (w *world) loseState() {
	w.tell("the state file is lost")
	w.stop()
	w.must(os.RemoveAll(w.statePath()))
	w.losses = append(w.losses, stateLoss{at: time.Now()})
}

// loseMemo follows loseState or restoreState if the whole folder is lost.
func (w *world) loseMemo() { w.must(os.RemoveAll(w.statePath() + ".memo")) }

func (w *world) restoreState() {
	w.tell("an older state file is restored")
	w.stop()
	w.must(os.WriteFile(w.statePath(), w.backup, 0o600))
	w.losses = append(w.losses, stateLoss{at: time.Now(), backedUpAt: w.backedUpAt})
}
