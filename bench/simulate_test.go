package main

import (
	"cmp"
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/internal/sandbox/workload"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/sync"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/github"
)

var (
	repositories = flag.Int("repositories", 30, "repositories in TestManyRepositories")
	hours        = flag.Int("hours", 3, "simulated hours in TestManyRepositories")
	backlog      = flag.Int("backlog", 200, "findings in TestBacklog")
	rowFile      = flag.String("row", "", "write the test's row to this file, and pass even if it misses its target")
)

// simulation is the daemon's engine on a virtual clock, with GitHub's rate limits and its default pace.
type simulation struct {
	*workload.Site
	t   *testing.T
	hub *githubsim.Server
	// keys has the ticket of each finding that has one.
	keys map[string]string
	// moved has when each finding's status was first changed.
	moved     map[string]time.Time
	statePath string
}

func newSimulation(t *testing.T) *simulation {
	s := &simulation{Site: workload.New(workload.GitHub), t: t, keys: map[string]string{}, moved: map[string]time.Time{}}
	s.hub = s.Desk.(*githubsim.Server)
	s.hub.Set(func(o *githubsim.Options) { o.EnforceLimits, o.EditsCreateContent = true, true })
	s.TrackerKeys = ", writes_per_hour: 480" // the default only on GitHub's own hosts
	return s
}

func (s *simulation) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// run runs the engine on its default schedule. It calls between after each cycle, and stops when that returns false.
func (s *simulation) run(between func(report.Summary) bool) {
	network, text := s.Network()
	path := filepath.Join(s.t.TempDir(), "config.yaml")
	s.must(os.WriteFile(path, []byte(text+"retest: {mode: request, delay: 0s, max_per_day: 1000}\n"), 0o600))
	cfg, err := config.Load(path, []trackers.Adapter{github.Adapter()})
	s.must(err)
	store, err := state.Open(cfg.State, state.WithCommitHook(func() error { return nil }))
	s.must(err)
	defer store.Close()
	s.must(sync.Upgrade(store))
	ctx, stop := context.WithCancel(s.t.Context())
	defer stop()
	engine, err := sync.New(cfg, store, sync.Options{
		Log: slog.New(slog.DiscardHandler), Transport: network,
		OnAction: func(a report.Action) {
			if a.Kind == "create" {
				s.keys[a.Finding] = a.Ticket
			} else if a.Kind == "transition" && s.moved[a.Finding].IsZero() {
				s.moved[a.Finding] = time.Now()
			}
		},
		OnCycle: func(summary report.Summary) {
			if summary.Failed > 0 {
				s.t.Fatalf("a cycle failed: %+v", summary.Failures)
			}
			if !between(summary) {
				stop()
			}
			s.concludeRetests()
		},
	})
	s.must(err)
	s.statePath = cfg.State
	engine.Run(ctx)
}

// concludeRetests finishes every retest with the verdict that its findings are fixed.
func (s *simulation) concludeRetests() {
	for _, session := range s.Platform.Sessions() {
		if session.ByAPI && session.Status == "halted" {
			s.Platform.Conclude(session.ID, func(string) platformsim.Outcome { return platformsim.Fixed })
		}
	}
}

// claimed reports whether the close of a finding's ticket has reached the platform.
func (s *simulation) claimed(finding string) bool {
	return s.Platform.Finding(finding).Status != "OPEN"
}

// conclude reports a row, which also misses its target if the tracker got more than mostRequests.
func (s *simulation) conclude(r row, mostRequests int) {
	platform, tracker := s.PlatformGate.Take(), s.TrackerGate.Take()
	r.Met = r.Met && tracker.Requests <= mostRequests
	info, err := os.Stat(s.statePath)
	s.must(err)
	r.Platform, r.Tracker, r.Writes, r.State = platform.Requests, tracker.Requests, tracker.Writes, info.Size()
	if *rowFile != "" {
		data, err := json.Marshal(r)
		s.must(err)
		s.must(os.WriteFile(*rowFile, data, 0o600))
	} else if !r.Met {
		s.t.Errorf("%s: want %s, got %d requests; %s", r.Work, r.Target, r.Tracker, r.Result)
	}
}

// closing is a closed ticket whose finding has not moved yet.
type closing struct {
	finding string
	active  bool
	at      time.Time
}

// The day begins with the import. From then on a ticket is closed every seven
// minutes, and its neighbour as soon as that close has made the repository active.
func TestManyRepositories(t *testing.T) {
	if testing.Short() {
		t.Skip("it simulates hours of polling")
	}
	synctest.Test(t, func(t *testing.T) {
		s := newSimulation(t)
		s.Into = "acme/{{.Project.Name}}"
		for n := range *repositories {
			s.hub.AddPlace(fmt.Sprint("acme/repo", n))
			s.Fill(fmt.Sprint("repo", n), 2)
		}
		untouched := rand.New(rand.NewPCG(1, 1)).Perm(*repositories)
		end := time.Now().Add(time.Duration(*hours) * time.Hour)
		var waiting []closing
		var lastClose time.Time
		var closes int
		var longest time.Duration
		closeTicket := func(finding string, active bool) {
			s.hub.Close(sandbox.Engineer, s.keys[finding], sandbox.Fixed)
			waiting, closes = append(waiting, closing{finding: finding, active: active, at: time.Now()}), closes+1
		}
		s.run(func(report.Summary) bool {
			before := waiting
			waiting = nil
			for _, c := range before {
				longest = max(longest, cmp.Or(s.moved[c.finding], time.Now()).Sub(c.at))
				if !s.claimed(c.finding) {
					waiting = append(waiting, c)
				} else if !c.active {
					closeTicket(s.Findings[slices.Index(s.Findings, c.finding)+1], true)
				}
			}
			filed := func(n int) bool { return s.keys[s.Findings[2*n]] != "" && s.keys[s.Findings[2*n+1]] != "" }
			if i := slices.IndexFunc(untouched, filed); i >= 0 && time.Since(lastClose) >= 7*time.Minute && time.Now().Before(end) {
				closeTicket(s.Findings[2*untouched[i]], false)
				untouched, lastClose = slices.Delete(untouched, i, i+1), time.Now()
			}
			return time.Now().Before(end) || len(waiting) > 0 && time.Since(end) < time.Hour
		})
		if len(s.keys) != len(s.Findings) || closes < 2 {
			t.Fatalf("%d of %d findings have a ticket, and %d were closed; simulate more hours", len(s.keys), len(s.Findings), closes)
		}
		mostRequests := max(50**repositories, 700**hours) // A small run is mostly its closes.
		s.conclude(row{
			Work:   fmt.Sprintf("%s repositories on one token, for %d simulated hours", count(*repositories), *hours),
			Target: "at most " + count(mostRequests) + " tracker requests, never over GitHub's limits; a close seen within 2 minutes in any repository",
			Result: fmt.Sprintf("%d requests refused; of %d closes the slowest took %.0f seconds", s.hub.Limited(), closes, longest.Seconds()),
			Met:    s.hub.Limited() == 0 && longest <= 2*time.Minute,
		}, mostRequests)
	})
}

// Every seventh cycle, until the backlog is gone, a critical finding comes and a ticket is closed.
func TestBacklog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSimulation(t)
		s.Fill("Storefront", *backlog)
		began := time.Now()
		open := slices.Clone(s.Findings)
		var critical, closed string
		var cycles, trials, late int
		s.run(func(summary report.Summary) bool {
			if critical != "" && (s.keys[critical] == "" || !s.claimed(closed)) {
				late++
			}
			critical = ""
			if cycles++; cycles%7 == 0 && summary.Deferred > 0 {
				finding := workload.Finding(*backlog + trials)
				finding.Vector = workload.Critical
				critical = s.Platform.AddFinding(s.Sessions[trials%len(s.Sessions)], finding)
				i := slices.IndexFunc(open, func(id string) bool { return s.keys[id] != "" })
				closed, trials = open[i], trials+1
				open = slices.Delete(open, i, i+1)
				s.hub.Close(sandbox.Engineer, s.keys[closed], sandbox.Fixed)
			}
			return summary.Deferred > 0 && cycles < *backlog
		})
		if len(s.keys) != *backlog+trials || trials == 0 {
			t.Fatalf("%d tickets for %d findings, after %d trials", len(s.keys), *backlog+trials, trials)
		}
		s.conclude(row{
			Work:   fmt.Sprintf("A backlog of %s paced creates", count(*backlog)),
			Target: "a new critical finding, or a close, is handled in the next cycle",
			Result: fmt.Sprintf("%d of %d times; %d requests refused; all filed in %.1f simulated hours", trials-late, trials, s.hub.Limited(), time.Since(began).Hours()),
			Met:    late == 0 && s.hub.Limited() == 0,
		}, math.MaxInt)
	})
}
