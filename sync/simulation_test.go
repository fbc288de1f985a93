package sync

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"runtime/debug"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox/azuresim"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// This file runs the seeded simulation. The others that make it up:
//   - world_test.go and process_test.go: the simulators, and findingsync running against them
//   - simulation_faults_test.go, _oddities_test.go, _people_test.go, _operator_test.go and _bugs_test.go: what happens
//   - promises_*_test.go: what must hold at the end

var (
	seedCount = flag.Int("seeds", 200, "how many seeds TestSimulation runs")
	firstSeed = flag.Uint64("seed", 1, "the first of them; with -seeds 1 and -v, its story is printed")
	storyDir  = flag.String("stories", "", "a folder in which to save each seed's story and final tickets, to compare two versions of the engine")
)

// TestSimulation runs the real engine, adapters and state file against the
// simulators on a virtual clock. From one seed people work, requests fail, the
// process dies and the state file is lost. Then the faults stop, and the
// promises are checked from the simulators' side.
func TestSimulation(t *testing.T) {
	if testing.Short() {
		*seedCount = min(*seedCount, 5)
	}
	// A seed keeps little memory and makes much garbage, so collecting less often saves a fifth of its time.
	before := debug.SetGCPercent(800)
	t.Cleanup(func() { debug.SetGCPercent(before) })
	for i := range uint64(*seedCount) {
		seed := *firstSeed + i
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				story := simulate(t, seed)
				if t.Failed() || *seedCount == 1 {
					t.Logf("replay with: go test ./sync -run TestSimulation -v -seeds 1 -seed %d\n%s", seed, story)
				}
			})
		})
	}
}

func TestSimulationReplaysExactly(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs ten simulations")
	}
	for seed := range uint64(5) {
		var stories [2]string
		for i := range stories {
			synctest.Test(t, func(t *testing.T) { stories[i] = simulate(t, seed) })
		}
		if stories[0] != stories[1] {
			t.Fatalf("seed %d told two stories:\n%s\n\n%s", seed, stories[0], stories[1])
		}
	}
}

// ownSeeds has the trackers that get every tenth seed to themselves, by its last digit.
var ownSeeds = map[uint64][]string{3: {"gitlab"}, 7: {"azure"}}

// simulate plays one seed, checks the promises, and returns the story of what happened.
func simulate(t *testing.T, seed uint64) (story string) {
	w := newWorld(t, seed, ownSeeds[seed%10]...)
	defer w.stop()
	// A panic fails this seed, with its story, and lets the others run.
	defer func() {
		if cause := recover(); cause != nil {
			t.Errorf("panic: %v\n%s", cause, debug.Stack())
			story = w.story.String()
		}
	}()
	w.drawSettings()
	w.drawHosts(seed)
	w.drawApprovers(seed)
	w.drawReceiver(seed)
	w.drawHabits()
	w.drawWebhooks(seed)
	for range 2 {
		w.report()
	}
	for range 16 {
		for range w.rand.IntN(4) {
			w.act()
			w.post.deliver()
		}
		if w.chance(0.3) {
			w.operate()
		}
		w.endSprint()
		w.deploy()
		w.regroup()
		w.oddity()
		w.negotiate()
		w.mishap()
		w.post.deliver()
		w.cycle()
		w.deliver(false)
		time.Sleep(pick(w, 2*time.Second, 10*time.Second, 10*time.Second, time.Minute, time.Minute, 4*time.Minute, 20*time.Minute))
	}
	w.stopFaults()
	w.settleDown()
	w.checkPromises()
	if w.rewords && !t.Failed() {
		w.checkRebuilt()
	}
	if *storyDir != "" {
		w.saveStory(filepath.Join(*storyDir, fmt.Sprintf("%d.txt", seed)))
	}
	return w.story.String()
}

// drawSettings lets the seed choose the config, the remotes' habits and how often things fail.
func (w *world) drawSettings() {
	w.faults, w.deaths = pick(w, 0, 0.02, 0.06, 0.15), pick(w, 0, 0.005, 0.02)
	w.interruptions = pick(w, 0, 0.03)
	w.lag, w.maxPerDay = pick(w, 0, 2*time.Second, 50*time.Second, maxLag, maxLag), pick(w, 2, 10, 10)
	w.retest = fmt.Sprintf("mode: %s, delay: %s", pick(w, "run", "run", "request"), pick(w, "0s", "3m"))
	w.routeKeys = pick(w, "", "", ", inherit_decisions: true", ", sla: {high: 1}") + pick(w, "", ", assignee: approver")
	w.routeKeys += pick(w, "", "", "", "", ", dedupe: exact", ", dedupe: false")
	w.rewords = w.chance(0.5)
	position := pick(w, platformsim.Positions()...)
	w.platform.Set(position.Apply)
	w.platform.Set(func(o *platformsim.Options) {
		o.CommitLag, w.undatedFindings = min(w.lag, 5*time.Second), o.FindingUpdatedAt != platformsim.Present
		w.shortScopes = o.MaxScope > 0
	})
	for _, r := range w.remotes {
		switch sim := r.Desk.(type) {
		case *githubsim.Server:
			sim.Set(func(o *githubsim.Options) {
				o.ListLag, o.TrimBodies, o.TransferRenumbersHistory = w.lag, w.chance(0.5), w.chance(0.5)
			})
		case *gitlabsim.Server:
			drawSome(w, r.name, gitLabHabits, sim.Set)
		case *azuresim.Server:
			w.drawAzure(sim)
		case *jirasim.Server:
			sim.Set(func(o *jirasim.Options) {
				o.IndexLag, o.NormalizeText, o.ReverseBulk = w.lag, w.chance(0.5), w.chance(0.5)
			})
		}
		r.AddPlace(r.second)
		w.tell("tracker %s", r.name)
	}
	w.tell("faults %v, deaths %v, lag %v, %s%s, max_per_day %d, platform: %s", w.faults, w.deaths, w.lag, w.retest, w.routeKeys, w.maxPerDay, position.Name)
}

// stopFaults ends all that keeps the engine from catching up.
func (w *world) stopFaults() {
	w.tell("the faults stop")
	w.stopSpell()
	w.faults, w.deaths, w.interruptions = 0, 0, 0
	w.platform.Set(func(o *platformsim.Options) { o.NoBalanceOnCreate, o.NoBalanceOnStart = 0, 0 })
	if w.onHold {
		w.onHold = false
		w.reload()
	}
}

// settleDown runs scheduled cycles until they have written nothing for two days,
// which is long enough for the daily rechecks and for every back-off.
func (w *world) settleDown() {
	pauses := []time.Duration{time.Minute, 4 * time.Minute, 25 * time.Hour, 25 * time.Hour}
	for cycles, silent := 0, 0; silent < len(pauses); cycles++ {
		if cycles == 60 {
			w.t.Error("it does not converge")
			return
		}
		for _, s := range w.platform.Sessions() {
			if s.Status == "active_auto" {
				w.conclude(s)
				silent = 0
			}
		}
		time.Sleep(pauses[silent])
		w.writes()
		summary := w.cycle()
		silent++
		if w.writes() > 0 || summary.Failed > 0 {
			silent = 0
		}
		if summary.Failed > 0 {
			w.unlinkDeletedTrial()
		}
	}
}

// saveStory writes what happened, followed by every ticket as the tracker has it at the end.
func (w *world) saveStory(path string) {
	text := bytes.Clone(w.story.Bytes())
	for _, r := range w.remotes {
		tickets, err := json.MarshalIndent(r.Tickets(), "", " ")
		w.must(err)
		text = append(text, tickets...)
	}
	w.must(os.MkdirAll(filepath.Dir(path), 0o755))
	w.must(os.WriteFile(path, text, 0o644))
}
