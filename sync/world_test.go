package sync

// This file builds the world of most tests in this package: a simulated platform
// and trackers, on a network without sockets. It needs the clock of testing/synctest.

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
	"github.com/findingsync/findingsync/state"
)

const (
	// Search lags by less than the config's index_lag, which is what that key promises.
	maxLag   = 2 * time.Minute
	indexLag = "3m"
	// staleBot is an automation that closes tickets. The config lists it in ignore_actors.
	staleBot = "stalebot"
)

// remote is a simulated tracker.
type remote struct {
	sandbox.Desk
	name, url string
	// keys are its connection's settings in the config.
	keys string
	gate *sandbox.Gate
	// group is one of its approvers, or empty.
	group string

	// place is the project or repository that the route leads to at first, and
	// second the one to which an operator may change it. No route leads to other.
	place, second, other string
	// into is where the route leads now.
	into string
	// former is where it led before, if it has been changed.
	former string

	// shutOut is set while new tickets are hidden from findingsync.
	shutOut bool
	// shutOuts has the times at which it was set. The last has no end while it is.
	shutOuts []period
	// refusesLabels is set once the tracker has had a spell of refusing the label awaiting-retest.
	refusesLabels bool

	// deleted has the tickets as they were when people deleted them.
	deleted []sandbox.Ticket
	// departures has the tickets that people moved or deleted, by their last key.
	departures map[string]departure
	// final is the result of tracked while the promises are checked, when nothing changes any more.
	final []trackedTicket
}

// departure says when a ticket left the routes' places, and which key and place it had.
type departure struct {
	key, place string
	at         time.Time
}

// world is the simulators, and one findingsync process that comes and goes.
type world struct {
	t       *testing.T
	rand    *rand.Rand
	drawing sync.Mutex
	tokens  int
	story   bytes.Buffer
	logs    bytes.Buffer

	network      sandbox.Network
	platform     *platformsim.Server
	platformGate *sandbox.Gate
	remotes      []*remote
	project      string
	// instant takes away the network's latency.
	instant bool
	// lag is how long the trackers' search takes to show a change.
	lag time.Duration
	// rewords is set when pentests reword their findings, and people merge and split them.
	rewords bool
	// shortScopes is set when the platform limits the length of a scope.
	shortScopes bool
	// undatedFindings is set when the platform's findings have no updated_at.
	undatedFindings bool

	// The config is made of these.
	retest    string
	routeKeys string
	maxPerDay int
	onHold    bool
	// amend, if set, changes the config's text.
	amend func(string) string

	// The process. Its engine is nil while none is running.
	dir    string
	store  *state.Store
	engine *Engine
	kill   context.CancelFunc
	dead   bool
	// commitsLeft, if set, counts down to a commit at which the process dies.
	commitsLeft int

	backup     []byte
	backedUpAt time.Time

	// faults and deaths scale the chances of a failed request and of a crash.
	faults, deaths float64
	// interruptions is the chance, per request, that someone acts just before it arrives.
	interruptions float64
	// endSpell is set while a spell lasts.
	endSpell func()
	// hung is the remote that accepts requests and never answers, or nil.
	hung atomic.Pointer[sandbox.Gate]
	// faultsMade counts the failed requests and crashes so far.
	faultsMade int
	// platformPause is when the platform's last Retry-After ends.
	platformPause time.Time
	// writesSent counts the writes that the process has sent, whether or not they arrived.
	writesSent atomic.Int64

	// The rest is what the checker needs to know and the simulators do not keep.

	// corrections has the merges and splits that anyone asked for.
	corrections []correction
	// formerTitles has, by finding, the titles that testers have replaced.
	formerTitles map[string][]string
	// post is set where the trackers' deliveries can be lost.
	post *post
	// hosts is set only in the seeded simulation.
	hosts *hosts
	// receiver is set where the config has channels.
	receiver *receiver
	// asks says that people ask for decisions, and wishes has what they have asked for.
	asks   bool
	wishes []*wish
	// claims counts what people did that may buy a retest.
	claims int
	// startedByHand has the retest sessions that people started on the platform.
	startedByHand []string
	// linked and released have what an operator asked to be put on tickets, and taken off.
	linked, released []operatorRequest
	losses           []stateLoss
	// answered has the writes whose answers reached the engine.
	answered []answeredWrite
	// joinsSent has, by finding, when a comment that joins it to a ticket was first sent, whether or not that arrived.
	joinsSent map[string]time.Time
	// refusals has the changes of status that the platform turned down.
	refusals []refusedChange
	// reloads has the routes of each config that an operator put in force.
	reloads []routing
	// cleanCycles has the cycles in which nothing failed and nothing was put off.
	cleanCycles []period
	// polls has, by path, when a repository's changed issues or the platform's sessions were asked for.
	polls map[string][]time.Time
}

// newWorld makes a world without faults, with the trackers named, or with some that the seed picks.
func newWorld(t *testing.T, seed uint64, dialects ...string) *world {
	w := &world{
		t: t, rand: rand.New(rand.NewPCG(seed, 0)), dir: t.TempDir(), network: sandbox.Network{},
		platform: platformsim.New(platformsim.Options{}), maxPerDay: 10, retest: "mode: run, delay: 0s", polls: map[string][]time.Time{},
		formerTitles: map[string][]string{}, joinsSent: map[string]time.Time{},
	}
	w.platformGate = w.serve("127.0.0.1:1", http.HandlerFunc(w.servePlatform))
	w.project = w.platform.AddProject("Storefront", nil)
	if len(dialects) == 0 {
		dialects = pick(w, []string{"cloud"}, []string{"dc"}, []string{"github"}, []string{"cloud", "github"}, []string{"github", "dc"})
	}
	for i, dialect := range dialects {
		host := fmt.Sprintf("127.0.0.1:%d", i+2)
		r := &remote{name: dialect, place: "SEC", second: "APP", other: "OPS", keys: "type: jira", departures: map[string]departure{}}
		switch dialect {
		case "github":
			r.Desk, r.keys = githubsim.New(githubsim.Options{}), "type: github"
			r.place, r.second, r.other = "acme/shop", "acme/app", "acme/ops"
		case "gitlab":
			r.becomeGitLab()
		case "azure":
			r.becomeAzure(seed)
		case "cloud":
			r.Desk, r.keys = jirasim.New(jirasim.Options{}), "type: jira, user: secbot@sandbox.example"
		default:
			r.Desk = jirasim.New(jirasim.Options{DataCenter: true})
		}
		r.url = "http://" + host
		r.keys += ", url: " + r.url
		r.into = r.place
		r.AddPlace(r.place)
		r.AddPlace(r.other)
		r.gate = w.serve(host, r.Desk.(http.Handler))
		w.remotes = append(w.remotes, r)
	}
	return w
}

// serve puts a simulator on the network, behind the latency, interruptions and faults that the seed draws.
func (w *world) serve(host string, handler http.Handler) *sandbox.Gate {
	gate := sandbox.NewGate(handler)
	w.network[host] = http.HandlerFunc(func(out http.ResponseWriter, r *http.Request) {
		// A read that hangs goes on in the background, so it must touch nothing else in the world.
		if w.hung.Load() == gate {
			<-r.Context().Done()
			return
		}
		w.noteJoin(r)
		if w.dead {
			sandbox.Drop(out, r, gate)
		}
		if sandbox.IsWrite(r) {
			w.writesSent.Add(1)
		}
		w.notePoll(r)
		if !w.instant {
			time.Sleep(w.latency())
		}
		if w.chance(w.interruptions) {
			w.tell("  during the cycle:")
			pick(w, w.workOnTicket, w.workOnTicket, w.setStatus, w.runRetest)()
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

// refusedChange is a change of a finding's status that the platform answered with 409.
type refusedChange struct {
	finding string
	at      time.Time
}

// servePlatform passes a request to the platform, and notes a refused change of status.
func (w *world) servePlatform(out http.ResponseWriter, r *http.Request) {
	if w.hosts != nil && sandbox.IsWrite(r) {
		defer w.checkTurns()
	}
	finding, isTransition := strings.CutSuffix(r.URL.Path, "/transition")
	if !isTransition {
		w.platform.ServeHTTP(out, r)
		return
	}
	reply := httptest.NewRecorder()
	w.platform.ServeHTTP(reply, r)
	if reply.Code == http.StatusConflict {
		w.refusals = append(w.refusals, refusedChange{path.Base(finding), time.Now()})
		w.tell("  the platform refuses a change of %.8s: %s", path.Base(finding), bytes.TrimSpace(reply.Body.Bytes()))
	}
	maps.Copy(out.Header(), reply.Header())
	out.WriteHeader(reply.Code)
	_, _ = reply.Body.WriteTo(out)
}

// latency takes a lock because the Jira adapter sends requests concurrently.
// A world without faults draws nothing else during a request.
func (w *world) latency() time.Duration {
	w.drawing.Lock()
	defer w.drawing.Unlock()
	return time.Duration(1+w.rand.IntN(200)) * time.Millisecond
}

// writes returns how many writes have reached the simulators since it was last called.
func (w *world) writes() (n int) {
	for _, r := range w.remotes {
		n += r.gate.Take().Writes
	}
	return n + w.platformGate.Take().Writes
}

func pick[T any](w *world, choices ...T) T { return choices[w.rand.IntN(len(choices))] }

func (w *world) chance(p float64) bool { return p > 0 && w.rand.Float64() < p }

// token returns a word that occurs nowhere else.
func (w *world) token(kind string) string {
	w.tokens++
	return fmt.Sprintf("%s%dx", kind, w.tokens)
}

// tell adds a line to the story, which a failing test prints.
func (w *world) tell(format string, args ...any) {
	fmt.Fprintf(&w.story, "%s %s\n", time.Now().UTC().Format("02 15:04:05.000"), fmt.Sprintf(format, args...))
}

func (w *world) must(err error) {
	if err != nil {
		w.t.Helper()
		w.t.Fatalf("%v\n%s", err, &w.story)
	}
}
