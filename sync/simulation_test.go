package sync

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/state"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/github"
	"github.com/findingsync/findingsync/trackers/jira"
)

var (
	seedCount = flag.Int("seeds", 300, "how many seeds TestSimulation runs")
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
	for i := range uint64(*seedCount) {
		seed := *firstSeed + i
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			synctest.Test(t, func(t *testing.T) {
				if story := simulate(t, seed); t.Failed() || *seedCount == 1 {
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

func simulate(t *testing.T, seed uint64) (story string) {
	w := newWorld(t, seed)
	defer w.stop()
	w.shake()
	for range 2 {
		w.report()
	}
	for range 16 {
		for range w.rand.IntN(4) {
			w.act()
		}
		w.mishap()
		w.cycle()
		time.Sleep(pick(w, 2*time.Second, 10*time.Second, 10*time.Second, time.Minute, time.Minute, 4*time.Minute, 20*time.Minute))
	}
	w.faults, w.deaths, w.meanwhile = 0, 0, 0
	w.platform.Set(func(o *platformsim.Options) { o.NoBalanceOnCreate, o.NoBalanceOnStart = 0, 0 })
	w.settleDown()
	w.checkPromises()
	if *storyDir != "" {
		w.saveStory(filepath.Join(*storyDir, fmt.Sprintf("%d.txt", seed)))
	}
	return w.story.String()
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

const (
	// Search lags by less than the config's index_lag, which is what that key promises.
	maxLag   = 2 * time.Minute
	indexLag = "3m"
)

// remote is a simulated tracker.
type remote struct {
	sandbox.Desk
	name, place, other string
	keys               string
	gate               *sandbox.Gate
	// deleted has the tickets as they were when people deleted them.
	deleted []sandbox.Ticket
}

// world is the simulators, and one process that comes and goes.
type world struct {
	t       *testing.T
	rand    *rand.Rand
	drawing sync.Mutex
	story   bytes.Buffer
	logs    bytes.Buffer

	network      sandbox.Network
	platform     *platformsim.Server
	platformGate *sandbox.Gate
	remotes      []*remote
	project      string
	retest       string
	routeKeys    string
	maxPerDay    int

	dir    string
	store  *state.Store
	engine *Engine
	kill   context.CancelFunc
	dead   bool
	backup []byte

	// faults and deaths scale the chances of each, per request and per commit.
	faults, deaths float64
	// meanwhile is the chance, per request, that someone acts just before it arrives.
	meanwhile float64
	lag       time.Duration
	// losses has the times at which the state was lost or put back.
	losses []time.Time
	// claims counts what people did that may buy a retest.
	claims int
	serial int
	// confirmed has the creates and joins that the engine saw succeed.
	confirmed []confirmation
	// undated is set when the platform's findings have no updated_at.
	undated bool
	// instant takes away the network's latency.
	instant bool
	// amend, if set, changes the config's text.
	amend func(string) string
}

type confirmation struct {
	tracker, finding string
	at               time.Time
}

func pick[T any](w *world, choices ...T) T { return choices[w.rand.IntN(len(choices))] }

func (w *world) chance(p float64) bool { return p > 0 && w.rand.Float64() < p }

func (w *world) tell(format string, args ...any) {
	fmt.Fprintf(&w.story, "%s %s\n", time.Now().UTC().Format("02 15:04:05.000"), fmt.Sprintf(format, args...))
}

// newWorld makes a world without faults, with the trackers named, or with some that the seed picks.
func newWorld(t *testing.T, seed uint64, dialects ...string) *world {
	w := &world{
		t: t, rand: rand.New(rand.NewPCG(seed, 0)), dir: t.TempDir(), network: sandbox.Network{},
		platform: platformsim.New(platformsim.Options{}), maxPerDay: 10, retest: "mode: run, delay: 0s",
	}
	w.platformGate = w.serve("127.0.0.1:1", w.platform)
	w.project = w.platform.AddProject("Storefront", nil)
	if len(dialects) == 0 {
		dialects = pick(w, []string{"cloud"}, []string{"dc"}, []string{"github"}, []string{"cloud", "github"}, []string{"github", "dc"})
	}
	for i, dialect := range dialects {
		host := fmt.Sprintf("127.0.0.1:%d", i+2)
		r := &remote{name: dialect, place: "SEC", other: "OPS", keys: "type: jira"}
		switch dialect {
		case "github":
			r.Desk, r.place, r.other, r.keys = githubsim.New(githubsim.Options{}), "acme/shop", "acme/ops", "type: github"
		case "cloud":
			r.Desk, r.keys = jirasim.New(jirasim.Options{}), "type: jira, user: secbot@sandbox.example"
		default:
			r.Desk = jirasim.New(jirasim.Options{DataCenter: true})
		}
		r.keys += ", url: http://" + host
		r.AddPlace(r.place)
		r.AddPlace(r.other)
		r.gate = w.serve(host, r.Desk.(http.Handler))
		w.remotes = append(w.remotes, r)
	}
	return w
}

// shake lets the seed choose the config, the remotes' habits and how often things fail.
func (w *world) shake() {
	w.faults, w.deaths = pick(w, 0, 0.02, 0.06, 0.15), pick(w, 0, 0.005, 0.02)
	w.meanwhile = pick(w, 0, 0.03)
	w.lag, w.maxPerDay = pick(w, 0, 2*time.Second, 50*time.Second, maxLag, maxLag), pick(w, 2, 10, 10)
	w.retest = fmt.Sprintf("mode: %s, delay: %s", pick(w, "run", "run", "request"), pick(w, "0s", "3m"))
	w.routeKeys = pick(w, "", "", ", inherit_decisions: true", ", dedupe: false", ", sla: {high: 1}")
	position := pick(w, platformsim.Positions()...)
	w.platform.Set(position.Apply)
	w.platform.Set(func(o *platformsim.Options) {
		o.CommitLag, w.undated = min(w.lag, 5*time.Second), o.FindingUpdatedAt != platformsim.Present
	})
	for _, r := range w.remotes {
		switch sim := r.Desk.(type) {
		case *githubsim.Server:
			sim.Set(func(o *githubsim.Options) {
				o.ListLag, o.TrimBodies, o.TransferRenumbersHistory = w.lag, w.chance(0.5), w.chance(0.5)
			})
		case *jirasim.Server:
			sim.Set(func(o *jirasim.Options) {
				o.IndexLag, o.NormalizeText, o.ReverseBulk = w.lag, w.chance(0.5), w.chance(0.5)
			})
		}
		w.tell("tracker %s", r.name)
	}
	w.tell("faults %v, deaths %v, lag %v, %s%s, max_per_day %d, platform: %s", w.faults, w.deaths, w.lag, w.retest, w.routeKeys, w.maxPerDay, position.Name)
}

func (w *world) serve(host string, handler http.Handler) *sandbox.Gate {
	gate := sandbox.NewGate(handler)
	w.network[host] = http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		if w.dead {
			sandbox.Drop(out, r, gate)
		}
		if !w.instant {
			time.Sleep(w.latency())
		}
		if w.chance(w.meanwhile) {
			w.tell("  during the cycle:")
			pick(w, w.work, w.work, w.judge, w.runRetest)()
			time.Sleep(time.Millisecond)
		}
		if fault := w.fault(r); fault != nil {
			fault(out, r, gate)
		} else {
			gate.ServeHTTP(out, r)
		}
	})
	return gate
}

// latency is the one draw that a world without faults makes per request, and Jira's bulk creates come side by side.
func (w *world) latency() time.Duration {
	w.drawing.Lock()
	defer w.drawing.Unlock()
	return time.Duration(1+w.rand.IntN(200)) * time.Millisecond
}

// fault picks what goes wrong with a request. Writes are few, so they fail more often.
func (w *world) fault(r *http.Request) sandbox.Fault {
	deaths, faults := w.deaths/2, w.faults/4
	if sandbox.IsWrite(r) {
		deaths, faults = w.deaths*10, w.faults*2
	}
	var name string
	var fault sandbox.Fault
	switch {
	case w.chance(deaths):
		name, fault = "the process dies at", func(out http.ResponseWriter, r *http.Request, next http.Handler) {
			w.die()
			sandbox.Drop(out, r, next)
		}
	case w.chance(faults):
		name, fault = "429 for", sandbox.Answer(http.StatusTooManyRequests, "{}", "Retry-After", pick(w, "1", "90"))
		if w.chance(0.8) {
			name, fault = "failure of", pick(w, sandbox.Drop, sandbox.Answer(http.StatusBadGateway, "<html>"), sandbox.Answer(http.StatusInternalServerError, "{}"))
		}
	default:
		return nil
	}
	if !strings.HasPrefix(name, "429") && w.chance(0.5) {
		name, fault = "after its effect, "+name, sandbox.AfterEffect(fault)
	}
	w.tell("  %s %s %s", name, r.Method, r.URL.Path)
	return fault
}

func (w *world) die() {
	w.dead = true
	w.kill()
}

func (w *world) statePath() string { return filepath.Join(w.dir, "state.db") }

func (w *world) must(err error) {
	if err != nil {
		w.t.Helper()
		w.t.Fatalf("%v\n%s", err, &w.story)
	}
}

func (w *world) config() *config.Config {
	text := fmt.Sprintf(`platform: {url: "http://127.0.0.1:1", auth_header: X-API-Key, api_key: %s, recheck: 3m, concurrency: 1}
retest: {%s, targets: ["*.shop.example"], max_per_day: %d}
`, platformsim.Key, w.retest, w.maxPerDay)
	connections, routes := "trackers:\n", "routes:\n"
	for _, r := range w.remotes {
		connections += fmt.Sprintf("  %s: {%s, token: %s, approvers: [approver], index_lag: %s}\n", r.name, r.keys, sandbox.Token(sandbox.Bot), indexLag)
		routes += fmt.Sprintf("  - {tracker: %s, into: %s, continue: true%s}\n", r.name, r.place, w.routeKeys)
	}
	path := filepath.Join(w.dir, "config.yaml")
	if text += connections + routes; w.amend != nil {
		text = w.amend(text)
	}
	w.must(os.WriteFile(path, []byte(text), 0o600))
	cfg, err := config.Load(path, []trackers.Adapter{jira.Adapter(), github.Adapter()})
	w.must(err)
	return cfg
}

func (w *world) start() {
	var err error
	w.store, err = state.Open(w.statePath(), state.WithCommitHook(func() error {
		if !w.dead && w.chance(w.deaths/2) {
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
			if a.Kind == "create" || a.Kind == "comment" && (a.Reason == "repeat" || a.Reason == "regression") {
				w.confirmed = append(w.confirmed, confirmation{a.Tracker, a.Finding, time.Now()})
			}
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
	w.engine, w.dead = nil, false
}

// cycle makes a scheduled cycle, in a new process if the last one has ended.
func (w *world) cycle() report.Summary { return w.cycleOf(scheduled) }

func (w *world) cycleOf(reach reach) report.Summary {
	var ctx context.Context
	ctx, w.kill = context.WithCancel(context.Background())
	defer w.kill()
	deaths := w.deaths
	if w.deaths = 0; w.engine == nil {
		w.start()
	}
	w.deaths = deaths
	summary, _ := w.engine.cycle(ctx, reach, 54*time.Second)
	if w.dead {
		w.stop()
	}
	return summary
}

// mishap now and then loses the state file, or puts an older copy in its place.
func (w *world) mishap() {
	switch {
	case w.chance(0.1) && w.engine != nil:
		w.backUp()
	case w.chance(0.025):
		w.loseState()
	case w.chance(0.04) && w.backup != nil:
		w.restoreState()
	}
}

func (w *world) backUp() {
	var copied bytes.Buffer
	w.must(w.store.Backup(&copied))
	w.backup = copied.Bytes()
}

func (w *world) loseState() {
	w.tell("the state file is lost")
	w.stop()
	w.must(os.RemoveAll(w.statePath()))
	w.losses = append(w.losses, time.Now())
}

func (w *world) restoreState() {
	w.tell("an older state file is restored")
	w.stop()
	w.must(os.WriteFile(w.statePath(), w.backup, 0o600))
	w.losses = append(w.losses, time.Now())
}

func (w *world) writes() (n int) {
	for _, r := range w.remotes {
		n += r.gate.Take().Writes
	}
	return n + w.platformGate.Take().Writes
}

// settleDown runs scheduled cycles until two days' worth of them, with the
// daily rechecks and every back-off, have nothing to write.
func (w *world) settleDown() {
	w.tell("the faults stop")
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
		if silent++; w.writes() > 0 || summary.Failed > 0 {
			silent = 0
		}
	}
}
