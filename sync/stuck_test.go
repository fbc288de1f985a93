package sync

import (
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// These tests hold that a connection is healthy exactly while its work is getting done.

var (
	forbidden   = sandbox.Answer(http.StatusForbidden, `{"message": "no"}`, "Content-Type", "application/json")
	unavailable = sandbox.Answer(http.StatusServiceUnavailable, "{}")
	tooMany     = sandbox.Answer(http.StatusTooManyRequests, "{}", "Retry-After", "90")
)

// spoil answers the requests whose method and path match with a fault. The pattern "write" stands for every write.
func spoil(gate *sandbox.Gate, pattern string, fault sandbox.Fault) {
	match := regexp.MustCompile(pattern)
	gate.Inject(func(r *http.Request) sandbox.Fault {
		if pattern == "write" && sandbox.IsWrite(r) || match.MatchString(r.Method+" "+r.URL.Path) {
			return fault
		}
		return nil
	})
}

// restarts makes a cycle every five minutes for a while, each in a new process, as cron does with `once`.
func (w *world) restarts(d time.Duration) {
	for end := time.Now().Add(d); time.Now().Before(end); {
		w.stop()
		w.pass(5*time.Minute, 5*time.Minute)
	}
}

func (w *world) wantHealthy(when string) {
	w.t.Helper()
	if got := w.status(); !got.Healthy {
		w.t.Fatalf("%s: platform %+v, trackers %+v", when, got.Platform, got.Trackers)
	}
}

// wantStuck checks that a kind of work is stuck on one connection, and that the other is well.
func (w *world) wantStuck(onPlatform bool, work string) report.Connection {
	w.t.Helper()
	got := w.status()
	stuck, other := got.Trackers[0], got.Platform
	if onPlatform {
		stuck, other = other, stuck
	}
	named := slices.ContainsFunc(stuck.Stuck, func(s report.Stuck) bool { return s.Work == work })
	if got.Healthy || stuck.State != report.Failing || !named || stuck.Error == "" || stuck.Remedy == "" || other.State != report.Working {
		w.t.Fatalf("want %s stuck: %+v\nand this well: %+v", work, stuck, other)
	}
	return stuck
}

func TestWorkThatIsNotGettingDoneFailsItsConnectionUntilTheRemedyIsFollowed(t *testing.T) {
	newFinding := func(w *world) { w.add(w.session(), "Another") }
	claim := func(w *world) { w.closeFirst() }
	settle := func(w *world) { w.platform.SetStatus(w.platform.Findings()[0].ID, "FALSE_POSITIVE", "tester", "no") }
	for _, c := range []struct {
		work, pattern string
		onPlatform    bool
		cause         func(*world)
		// final says that a refusal ends the work, or hands it to a person.
		final bool
		// amend changes the config.
		amend *strings.Replacer
	}{
		{work: "list_tickets", pattern: "/search|GET .*/issues$", cause: func(*world) {}},
		{work: "read_tickets", pattern: `/bulkfetch|GET .*/issues?/\d+`, cause: claim, final: true},
		{work: "create", pattern: "write", cause: newFinding},
		{work: "comment", pattern: "POST .*/comments?$", cause: settle},
		{work: "close", pattern: "POST .*/transitions$|PATCH ", cause: settle, final: true},
		{work: "edit", pattern: "PUT |PATCH ", cause: func(w *world) {
			w.platform.EditFinding(w.platform.Findings()[0].ID, func(f *platformsim.Finding) { f.Description = "Worse." })
		}},
		{work: "list_sessions", onPlatform: true, pattern: "GET .*/sessions$", cause: func(*world) {}},
		{work: "read_findings", onPlatform: true, pattern: "GET .*/findings$", cause: newFinding},
		{work: "read_histories", onPlatform: true, pattern: "/history$", cause: settle},
		{work: "transition", onPlatform: true, pattern: "/transition$", cause: claim, final: true},
		{work: "create_session", onPlatform: true, pattern: "POST .*/sessions$", cause: claim},
		{work: "start_session", onPlatform: true, pattern: "(PATCH|POST|PUT) .*/sessions/", cause: claim, final: true},
		{work: "reopen", pattern: "POST .*/transitions$|PATCH ", final: true, cause: func(w *world) {
			claim(w)
			w.minutes(1)
			w.platform.Conclude(w.bought()[0].ID, func(string) platformsim.Outcome { return platformsim.StillOpen })
		}},
		{
			work: "trim_session", onPlatform: true, pattern: "(PATCH|PUT) .*/sessions/", final: true,
			amend: strings.NewReplacer("mode: run", "mode: request"), cause: func(w *world) {
				key := w.closeFirst()
				w.minutes(1)
				w.remotes[0].Reopen(sandbox.Engineer, key)
			},
		},
		{
			work: "write_note", onPlatform: true, pattern: "(PATCH|PUT|POST) .*/documents", cause: newFinding,
			amend: strings.NewReplacer("concurrency:", "notes: true, concurrency:"),
		},
	} {
		for name, fault := range map[string]sandbox.Fault{"403": forbidden, "429": tooMany, "503": unavailable} {
			if c.final && name == "403" {
				continue
			}
			dialects := []string{"cloud", "github"}
			if c.onPlatform {
				dialects = dialects[1:]
			}
			t.Run(c.work+"/"+name, func(t *testing.T) {
				overTime(t, func(_ *testing.T, w *world) {
					if c.amend != nil {
						w.amend = c.amend.Replace
					}
					w.file(1)
					w.pass(10*time.Minute, 5*time.Minute)
					gate := w.remotes[0].gate
					if c.onPlatform {
						gate = w.platformGate
					}
					spoil(gate, c.pattern, fault)
					c.cause(w)
					// A list that fails is an outage, which shows at once.
					if w.restarts(25 * time.Minute); !strings.HasPrefix(c.work, "list") && name != "503" {
						w.wantHealthy("before stuck_after")
					}
					w.restarts(20 * time.Minute)
					for range 6 { // It does not flap while the back-off grows.
						w.restarts(5 * time.Minute)
						w.wantStuck(c.onPlatform, c.work)
					}
					gate.Inject(nil)
					for range 2 { // A write that may have worked is looked for first.
						time.Sleep(4 * time.Minute)
						w.cycleOf(everything)
					}
					w.wantHealthy("after the remedy")
				}, dialects...)
			})
		}
	}
}

func TestFilingThatIsNeverTriedIsStuckToo(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.amend = func(config string) string {
			return strings.Replace(config, "into: "+w.remotes[0].place, "into: "+w.remotes[0].place+"X", 1) + "stuck_after: 5m\n"
		}
		w.file(1)
		w.pass(6*time.Minute, time.Minute)
		if got := w.wantStuck(false, "create"); !strings.Contains(got.Remedy, "once --full") {
			t.Errorf("the remedy is %q", got.Remedy)
		}
		w.amend = nil
		w.must(w.engine.Reload(w.config()))
		w.cycleOf(everything)
		w.wantTickets(w.remotes[0], 1)
		w.wantHealthy("with the route mended")
	})
}

func TestStuckWorkThatIsNoLongerDueEndsTheFailure(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		spoil(w.remotes[0].gate, "write", forbidden)
		id := w.file(1)[0]
		w.pass(2*time.Hour, 5*time.Minute)
		w.wantStuck(false, "create")
		w.platform.SetStatus(id, "FALSE_POSITIVE", "tester", "no")
		w.pass(5*time.Minute, 5*time.Minute)
		w.wantHealthy("with nothing to file")
	}, "github")
}

func TestWaitingForOurPaceABudgetOrAPersonIsHealthy(t *testing.T) {
	for name, arrange := range map[string]func(*world){
		"pace": func(w *world) {
			w.amend = func(config string) string {
				return strings.Replace(config, "approvers:", "writes_per_hour: 1, approvers:", 1)
			}
		},
		"daily limit":   func(w *world) { w.routeKeys = ", max_new_per_day: 2" },
		"retest budget": func(w *world) { w.maxPerDay = 1 },
		"delay":         func(w *world) { w.retest = "mode: run, delay: 1d" },
		"window":        func(w *world) { w.retest += `, window: "22:00-23:00 UTC"` },
		"request":       func(w *world) { w.retest = "mode: request, delay: 0s" },
		"balance":       func(w *world) { w.platform.Set(func(o *platformsim.Options) { o.NoBalanceOnCreate = 402 }) },
		"balance later": func(w *world) { w.platform.Set(func(o *platformsim.Options) { o.NoBalanceOnStart = 402 }) },
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				arrange(w)
				w.file(1)
				w.file(4)
				for _, ticket := range w.remotes[0].Tickets() {
					w.remotes[0].Close(sandbox.Engineer, ticket.Key, sandbox.Fixed)
				}
				for range 30 {
					w.pass(5*time.Minute, 5*time.Minute)
					w.wantHealthy("while waiting")
				}
				time.Sleep(day)
				w.wantHealthy("between two cycles")
			}, "github")
		})
	}
}

func TestOneOddTicketDoesNotFailItsConnectionForEver(t *testing.T) {
	for name, ending := range map[string]func(*world, string){
		"another is commented on": func(w *world, other string) { w.platform.SetStatus(other, "FALSE_POSITIVE", "tester", "no") },
		"a day passes":            func(w *world, _ string) { w.pass(day, time.Hour) },
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				w.file(2)
				tickets := w.remotes[0].Tickets()
				spoil(w.remotes[0].gate, "POST .*/issues/1/comments$", forbidden)
				w.platform.SetStatus(markerIn(tickets[0].Body).Finding, "FALSE_POSITIVE", "tester", "no")
				w.pass(time.Hour, 5*time.Minute)
				w.wantStuck(false, "comment")
				ending(w, markerIn(tickets[1].Body).Finding)
				for range 12 {
					w.pass(15*time.Minute, 15*time.Minute)
					w.wantHealthy("with one odd ticket")
				}
				if got := w.status().AttentionBy; got["request_refused"] != 1 {
					t.Errorf("attention: %v", got)
				}
			}, "github")
		})
	}
}

func TestRetryAfterOfADayIsHonouredForAnHour(t *testing.T) {
	for name, onPlatform := range map[string]bool{"platform": true, "tracker": false} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				gate, work := w.remotes[0].gate, "list_tickets"
				if w.file(1); onPlatform {
					gate, work = w.platformGate, "list_sessions"
				}
				spoil(gate, ".", sandbox.Answer(http.StatusTooManyRequests, "{}", "Retry-After", "86400"))
				w.file(1)
				gate.Inject(nil)
				gate.Take()
				w.pass(55*time.Minute, 5*time.Minute)
				if got := w.wantStuck(onPlatform, work); !strings.Contains(got.Remedy, "within an hour") || gate.Take().Requests > 0 {
					t.Errorf("during the pause: %+v", got)
				}
				w.pass(5*time.Minute, 5*time.Minute)
				w.wantTickets(w.remotes[0], 2)
				w.wantHealthy("after an hour")
			})
		})
	}
}

func TestArchivedRepositoryIsStuckUntilItIsRestored(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		hub := r.Desk.(*githubsim.Server)
		w.file(1)
		hub.Archive(r.place, true)
		w.file(1)
		w.pass(35*time.Minute, 5*time.Minute)
		w.wantStuck(false, "create")
		hub.Archive(r.place, false)
		w.fullCycle()
		w.wantTickets(r, 2)
		w.wantHealthy("once it is restored")
	}, "github")
}

func TestVerdictThatWaitsForItsEvidenceIsThePlatformsFault(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.file(1)
		w.closeFirst()
		w.minutes(1)
		spoil(w.platformGate, "/events$", tooMany)
		w.platform.Conclude(w.bought()[0].ID, func(string) platformsim.Outcome { return platformsim.StillOpen })
		w.pass(40*time.Minute, 5*time.Minute)
		w.wantStuck(true, "read_evidence")
		w.platformGate.Inject(nil)
		w.pass(5*time.Minute, 5*time.Minute)
		w.wantHealthy("without the rate limit")
	}, "github")
}

func TestLongCycleIsHealthyFromItsFirstSuccess(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		spoil(r.gate, "write", forbidden)
		w.file(5)
		w.pass(time.Hour, 10*time.Minute)
		w.wantStuck(false, "create")
		var healthy []bool
		r.gate.Inject(func(request *http.Request) sandbox.Fault {
			if sandbox.IsWrite(request) {
				healthy = append(healthy, w.status().Healthy)
			}
			return nil
		})
		if w.fullCycle(); !slices.Equal(healthy, []bool{false, true, true, true, true}) {
			t.Errorf("healthy at each create: %v", healthy)
		}
	}, "github")
}
