package sync

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/linkfile"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// These tests hold that one thing that is slow, limited, broken or out of true holds up nothing else.

func (w *world) session() string {
	return w.platform.AddSession(platformsim.Session{ProjectID: w.project, Address: "https://www.shop.example"})
}

// minutes makes a cycle at the start of each.
func (w *world) minutes(n int) {
	for range n {
		began := time.Now()
		w.cycle()
		time.Sleep(max(time.Minute-time.Since(began), time.Second))
	}
}

func (w *world) closeFirst() (key string) {
	key = w.remotes[0].Tickets()[0].Key
	w.remotes[0].Close(sandbox.Engineer, key, sandbox.Fixed)
	return key
}

func (w *world) wantStarted(n int) {
	w.t.Helper()
	bought := w.bought()
	if len(bought) != n || bought[n-1].Starts != 1 {
		w.t.Fatalf("want %d sessions, the last one started: %+v\n%s", n, bought, &w.story)
	}
}

func (w *world) wantTickets(r *remote, n int) {
	w.t.Helper()
	if got := len(r.Tickets()); got != n {
		w.t.Fatalf("%s has %d tickets, want %d; %+v", r.name, got, n, w.status().Attention)
	}
}

// ration answers 429 to all but so many requests in each period.
func ration(gate *sandbox.Gate, requests int, period time.Duration) {
	var since time.Time
	used := 0
	gate.Inject(func(*http.Request) sandbox.Fault {
		if time.Since(since) >= period {
			since, used = time.Now(), 0
		}
		if used++; used <= requests {
			return nil
		}
		return sandbox.Answer(http.StatusTooManyRequests, "{}", "Retry-After", fmt.Sprint(int(time.Until(since.Add(period)).Seconds())+1))
	})
}

// fail answers 500 to the requests whose method and path match, and counts them.
func fail(gate *sandbox.Gate, pattern string) *int {
	match, count := regexp.MustCompile(pattern), 0
	gate.Inject(func(r *http.Request) sandbox.Fault {
		if !match.MatchString(r.Method + " " + r.URL.Path) {
			return nil
		}
		count++
		return sandbox.Answer(http.StatusInternalServerError, "{}")
	})
	return &count
}

// skew shifts the times in the platform's records, and that in its Date header.
func (w *world) skew(rows, date time.Duration) {
	const layout = "2006-01-02T15:04:05.000000Z"
	stamp := regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:]{8}\.\d{6}Z`)
	w.platformGate.Inject(func(*http.Request) sandbox.Fault {
		return func(out http.ResponseWriter, r *http.Request, next http.Handler) {
			reply := httptest.NewRecorder()
			next.ServeHTTP(reply, r)
			body := stamp.ReplaceAllStringFunc(reply.Body.String(), func(text string) string {
				at, _ := time.Parse(layout, text)
				return at.Add(rows).Format(layout)
			})
			sandbox.Answer(reply.Code, body, "Content-Type", "application/json", "Date", time.Now().Add(date).UTC().Format(http.TimeFormat))(out, r, next)
		}
	})
}

func TestRechecksDoNotStarveAClaim(t *testing.T) {
	for name, hinder := range map[string]func(*world){
		"rate limited": func(w *world) { ration(w.platformGate, 20, 59*time.Second) },
		"slow": func(w *world) {
			w.platformGate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Delay(1500 * time.Millisecond) })
		},
	} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				for range 150 {
					w.add(w.session(), w.token("Issue"))
				}
				w.minutes(4)
				hinder(w)
				w.minutes(3)
				w.closeFirst()
				w.minutes(4)
				w.wantStarted(1)
			}, "cloud")
		})
	}
}

func TestListsLongerThanARateLimitAllowsStillEnd(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.add(w.session(), "Injection")
		time.Sleep(time.Second)
		for range 500 {
			w.session()
		}
		ration(w.platformGate, 4, 5*time.Second)
		w.minutes(4)
		w.wantTickets(w.remotes[0], 1)
	}, "github")
}

func TestHangingTrackerCostsTheOtherOneRequestsWait(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		jira, hub := w.remotes[0], w.remotes[1]
		routes := ""
		for i := range 25 {
			hub.AddPlace(fmt.Sprint("acme/r", i))
			routes += fmt.Sprintf("  - {tracker: github, into: acme/r%d, match: {address: none.example}}\n", i)
		}
		w.amend = func(config string) string { return config + routes }
		w.file(1)
		time.Sleep(time.Hour)
		hub.gate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Delay(time.Hour) })
		for i := range 5 {
			began := time.Now()
			w.file(1)
			if w.wantTickets(jira, i+2); i > 0 && time.Since(began) > 40*time.Second {
				t.Errorf("cycle %d took %v", i, time.Since(began))
			}
		}
		hub.gate.Inject(nil)
		w.minutes(2)
		w.wantTickets(hub, 6)
	}, "cloud+github")
}

func TestWriteThatAlwaysFailsBacksOffAndNeedsAttention(t *testing.T) {
	for _, write := range []string{"/issues", "/comments", "/transition", "/sessions"} {
		t.Run(write[1:], func(t *testing.T) {
			overTime(t, func(t *testing.T, w *world) {
				gate := w.platformGate
				if write == "/issues" || write == "/comments" {
					gate = w.remotes[0].gate
				}
				sent := fail(gate, "POST .*"+write+"$")
				if w.file(1); write != "/issues" {
					w.remotes[0].Comment(sandbox.Approver, w.remotes[0].Tickets()[0].Key, "/retest")
				}
				w.pass(4*time.Hour, 2*time.Minute)
				if got := w.status().AttentionBy; *sent < 3 || *sent > 12 || got["request_failed"] != 1 {
					t.Errorf("sent %d times; attention %v", *sent, got)
				}
			}, "github")
		})
	}
}

func TestUnansweredCreateOnATrackerThatLeavesTheConfigLosesNoFinding(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		both := w.remotes
		w.remotes = both[:1]
		fail(both[0].gate, "POST ")
		w.file(1)
		w.stop()
		w.remotes = both[1:]
		w.minutes(1)
		w.wantTickets(both[1], 1)
	}, "github+cloud")
}

func TestRefusedRouteDoesNotBlockAnotherToTheSamePlace(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		r.Desk.(*githubsim.Server).SetVisibility(r.place, "internal")
		w.amend = func(config string) string {
			return strings.Replace(config, "routes:\n", "routes:\n  - {into: acme/shop, allow_public: true, match: {title: Allowed}}\n", 1)
		}
		session := w.session()
		w.platform.AddFinding(session, platformsim.Finding{Title: "Refused", Vector: vectors[0]})
		w.platform.AddFinding(session, platformsim.Finding{Title: "Allowed", Vector: vectors[1]})
		w.minutes(1)
		if w.wantTickets(r, 1); r.Tickets()[0].Title != "Allowed" || w.status().AttentionBy["destination_public"] != 1 {
			t.Errorf("filed %q; attention %v", r.Tickets()[0].Title, w.status().AttentionBy)
		}
	}, "github")
}

func TestUnreadableTicketsStopNeitherNewOnesNorTheRotation(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		for _, id := range w.file(7) {
			w.platform.SetStatus(id, "IN_RETEST", "tester", "so that each has a comment of ours")
		}
		w.minutes(5)
		fail(r.gate, `/issues/[1-6]\b`)
		w.stop()
		w.dir = t.TempDir()
		w.file(1)
		w.minutes(20)
		w.wantTickets(r, 8)
		r.Delete(r.Tickets()[7].Key)
		if w.pass(7*time.Hour, 30*time.Minute); w.status().AttentionBy["ticket_unreachable"] != 1 {
			t.Errorf("attention: %v", w.status().AttentionBy)
		}
	}, "github")
}

func TestUnreadableSessionFreezesNoTicket(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		first := w.add(w.session(), "Injection")
		w.minutes(1)
		w.add(w.session(), "Injection")
		w.minutes(1)
		w.platform.DeleteFinding(first)
		fail(w.platformGate, w.session())
		w.stop()
		w.dir = t.TempDir()
		w.closeFirst()
		w.minutes(15)
		w.wantStarted(1)
	}, "github")
}

func TestInRetestWithNoHistoryItemBuysOneSession(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.platform.EditFinding(w.file(1)[0], func(f *platformsim.Finding) { f.Status = "IN_RETEST" })
		w.minutes(5)
		w.closeFirst()
		w.minutes(3)
		w.wantStarted(1)
	}, "github")
}

func TestRetestInAnUnknownStatusBecomesOverdue(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.file(1)
		key := w.closeFirst()
		w.minutes(1)
		w.platform.SetSessionStatus(w.bought()[0].ID, "cancelled")
		w.pass(3*time.Hour, time.Hour)
		w.remotes[0].Comment(sandbox.Approver, key, "/retest")
		w.minutes(1)
		w.wantStarted(2)
	}, "github")
}

func TestOldReopeningDoesNotUndoAFixWhenThePlatformsClockIsBehind(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.skew(-5*time.Minute, -5*time.Minute)
		id, r := w.file(1)[0], w.remotes[0]
		key := r.Tickets()[0].Key
		r.Close(sandbox.Engineer, key, sandbox.NotPlanned)
		w.minutes(1)
		r.Reopen(sandbox.Engineer, key)
		w.minutes(3)
		w.platform.SetStatus(id, "REMEDIATED", "tester", "fixed")
		w.minutes(8)
		if got := w.platform.Finding(id).Status; got != "REMEDIATED" || r.Ticket(key).Closed != sandbox.Fixed {
			t.Errorf("the finding is %s, and the ticket %q", got, r.Ticket(key).Closed)
		}
	})
}

func TestSessionIsStartedWhenThePlatformsRowsAreAheadOfItsDateHeader(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.skew(3*time.Second, 0)
		w.file(1)
		w.closeFirst()
		w.minutes(1)
		w.wantStarted(1)
	}, "github")
}

func TestTicketSharedByTwoShardsClosesOnlyWhenBothFindingsAreSettled(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		dirs := []string{t.TempDir(), t.TempDir()}
		other := w.platform.AddProject("Other", nil)
		both := func() {
			for range 2 {
				for i, project := range []string{"Storefront", "Other"} {
					w.stop()
					w.dir, w.amend = dirs[i], strings.NewReplacer("concurrency:", "projects: ["+project+"], concurrency:").Replace
					w.cycleOf(everything)
					time.Sleep(2 * time.Minute)
				}
			}
		}
		first, moving := w.add(w.session(), "Injection"), w.session()
		both()
		second := w.add(moving, "Injection")
		both()
		w.platform.MoveSession(moving, other)
		for _, id := range []string{second, first} {
			if closed := w.remotes[0].Tickets()[0].Closed; closed != "" {
				t.Fatalf("closed as %q too early", closed)
			}
			w.platform.SetStatus(id, "REMEDIATED", "tester", "fixed")
			both()
		}
		if w.wantTickets(w.remotes[0], 1); w.remotes[0].Tickets()[0].Closed != sandbox.Fixed {
			t.Error("never closed")
		}
	}, "github")
}

func TestRegressionDoesNotJoinATicketThatWasMovedAway(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		id := w.add(w.session(), "Injection")
		w.minutes(1)
		w.platform.SetStatus(id, "REMEDIATED", "tester", "fixed")
		w.minutes(5)
		r.Move(sandbox.Engineer, r.Tickets()[0].Key, r.other)
		w.add(w.session(), "Injection")
		w.minutes(1)
		w.wantTickets(r, 2)
	})
}

func TestLinkCommentHasNoPasswordFromTheAddress(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", hold: true"
		r := w.remotes[0]
		id := w.add(w.platform.AddSession(platformsim.Session{Address: "https://admin:canary@www.shop.example"}), "Injection")
		key := r.File(sandbox.Engineer, r.place, "Mine", "")
		w.minutes(1)
		_, err := w.engine.Link(t.Context(), []linkfile.Row{{Finding: id, Ticket: key}}, false)
		if said := r.Ticket(key).Comments; err != nil || len(said) != 1 || strings.Contains(said[0].Body, "canary") {
			t.Errorf("%v: %+v", err, said)
		}
	}, "github")
}

func TestChangesWithinTheSecondOfFilingAreToldWhenThePlatformHasWholeSeconds(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.platform.Set(func(o *platformsim.Options) { o.TimeLayout = time.RFC3339 })
		time.Sleep(time.Millisecond)
		id, r := w.add(w.session(), "Injection"), w.remotes[0]
		w.instant = true
		w.cycle()
		for _, status := range []string{"REMEDIATED", "OPEN"} {
			time.Sleep(100 * time.Millisecond)
			w.platform.SetStatus(id, status, "tester", "now "+status)
			w.cycleOf(everything)
		}
		if got := r.Tickets()[0]; got.Closed != "" || len(got.Comments) != 2 {
			t.Errorf("closed as %q, with the comments %+v", got.Closed, got.Comments)
		}
	})
}

func TestStatusThatChangesBackWhileItsHistoryIsReadIsTold(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		id, r := w.file(1)[0], w.remotes[0]
		w.platform.SetStatus(id, "REMEDIATED", "tester", "first word")
		w.cycleOf(everything)
		flapped := false
		w.platformGate.Inject(func(request *http.Request) sandbox.Fault {
			if flapped || !strings.HasSuffix(request.URL.Path, "/history") {
				return nil
			}
			flapped = true
			return func(out http.ResponseWriter, request *http.Request, next http.Handler) {
				w.platform.SetStatus(id, "OPEN", "tester", "second word")
				next.ServeHTTP(out, request)
				time.Sleep(time.Millisecond)
				w.platform.SetStatus(id, "REMEDIATED", "tester", "last word")
			}
		})
		time.Sleep(time.Minute)
		r.Comment(sandbox.Approver, r.Tickets()[0].Key, "/accept-risk fine")
		w.minutes(3)
		if text := r.ours()[0].text; !flapped || !strings.Contains(text, "last word") {
			t.Errorf("flapped: %v; the ticket says %s", flapped, text)
		}
	}, "github")
}

func TestCloseInTheSecondOfAFailedVerdictIsReopened(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.platform.Set(func(o *platformsim.Options) { o.TimeLayout = time.RFC3339 })
		id, r := w.file(1)[0], w.remotes[0]
		w.platform.SetStatus(id, "IN_RETEST", "tester", "looking again")
		w.minutes(5)
		w.platform.SetStatus(id, "OPEN", "tester", "still there")
		w.closeFirst()
		w.minutes(5)
		if got := r.Tickets()[0]; got.Closed != "" || len(w.bought()) > 0 {
			t.Errorf("closed as %q, with %d sessions bought", got.Closed, len(w.bought()))
		}
	}, "github")
}

func TestStateLostBeforeARepeatWasShownBuysNoSecondSession(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r := w.remotes[0]
		w.add(w.session(), "Injection")
		w.minutes(1)
		fail(r.gate, "^POST .*/comments$")
		w.add(w.session(), "Injection")
		w.minutes(1)
		w.platform.Set(func(o *platformsim.Options) { o.CommitLag = 30 * time.Second })
		w.closeFirst()
		w.cycle()
		w.wantStarted(1)
		w.loseState()
		r.gate.Inject(nil)
		w.minutes(10)
		w.wantStarted(1)
	}, "github")
}
