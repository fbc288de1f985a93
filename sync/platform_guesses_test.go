package sync

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// inPositions runs a test on each position of the platform whose name has one of the words.
func inPositions(t *testing.T, words []string, test func(*testing.T, *world)) {
	for _, word := range words {
		positions := slices.DeleteFunc(platformsim.Positions(), func(p platformsim.Position) bool { return !strings.Contains(p.Name, word) })
		if len(positions) == 0 {
			t.Fatalf("no position has %q in its name", word)
		}
		for _, position := range positions {
			t.Run(position.Name, func(t *testing.T) {
				overTime(t, func(t *testing.T, w *world) {
					w.platform.Set(position.Apply)
					test(t, w)
				}, "github")
			})
		}
	}
}

// onPlatform sends a request as another user of the platform's API would.
func (w *world) onPlatform(method, path, body string) {
	request, err := http.NewRequestWithContext(w.t.Context(), method, "http://127.0.0.1:1/api/v1"+path, strings.NewReader(body))
	w.must(err)
	request.Header = http.Header{"X-Api-Key": {platformsim.Key}, "Content-Type": {"application/json"}}
	reply, err := w.network.RoundTrip(request)
	w.must(err)
	if w.must(reply.Body.Close()); reply.StatusCode != http.StatusOK {
		w.t.Fatalf("%s %s gave %d", method, path, reply.StatusCode)
	}
}

func (w *world) setBalance(enough bool) {
	w.platform.Set(func(o *platformsim.Options) {
		if o.NoBalanceOnStart = http.StatusPaymentRequired; enough {
			o.NoBalanceOnStart = 0
		}
	})
}

func (w *world) closeAll() {
	for _, ticket := range w.remotes[0].Tickets() {
		w.remotes[0].Close(sandbox.Engineer, ticket.Key, sandbox.Fixed)
	}
}

var platformsOwnDoings = []string{"default", "new session has", "updated_at moves"}

func TestWhatThePlatformDoesToANewSessionIsNoPersonsDoing(t *testing.T) {
	inPositions(t, platformsOwnDoings, func(_ *testing.T, w *world) {
		w.file(1)
		w.closeFirst()
		w.minutes(1)
		w.wantStarted(1)
	})
}

func TestSessionThatWaitedAndWasTrimmedIsStillStarted(t *testing.T) {
	inPositions(t, platformsOwnDoings, func(t *testing.T, w *world) {
		w.file(2)
		w.setBalance(false)
		w.closeAll()
		w.minutes(5)
		w.remotes[0].Reopen(sandbox.Engineer, w.remotes[0].Tickets()[0].Key)
		w.minutes(5)
		w.setBalance(true)
		w.pass(time.Hour, 20*time.Minute)
		if w.wantStarted(1); len(w.platform.Retested(w.bought()[0].ID)) != 1 {
			t.Errorf("the scope is %q", w.bought()[0].Scope)
		}
	})
}

func TestSessionThatAPersonTouchedIsNotStarted(t *testing.T) {
	for name, touch := range map[string]func(w *world, path string){
		"its time limit at once": func(w *world, path string) { w.onPlatform("PATCH", path, `{"session_time_limit_seconds":60}`) },
		"its scope at once":      func(w *world, path string) { w.onPlatform("PATCH", path, `{"scope":"Not today."}`) },
		"started and halted at once": func(w *world, path string) {
			w.onPlatform("PATCH", path+"/status", `{"status":"active"}`)
			w.onPlatform("PATCH", path+"/status", `{"status":"halted"}`)
		},
		"halted later": func(w *world, path string) {
			w.minutes(3)
			w.onPlatform("PATCH", path+"/status", `{"status":"halted"}`)
		},
	} {
		t.Run(name, func(t *testing.T) {
			inPositions(t, platformsOwnDoings, func(t *testing.T, w *world) {
				w.file(1)
				w.setBalance(false)
				w.closeFirst()
				w.cycle()
				w.setBalance(true)
				touch(w, "/sessions/"+w.bought()[0].ID)
				starts := w.bought()[0].Starts
				w.pass(2*time.Hour, 30*time.Minute)
				if got := w.bought(); len(got) != 1 || got[0].Starts != starts {
					t.Errorf("sessions %+v", got)
				}
			})
		})
	}
}

func TestLostStateFindsTheRetestAndItsCostWhateverTheRowsLack(t *testing.T) {
	inPositions(t, []string{"session rows"}, func(t *testing.T, w *world) {
		w.file(1)
		w.closeFirst()
		w.minutes(2)
		w.loseState()
		w.intercept("GET .*/sessions/"+w.bought()[0].ID+"$", 3, sandbox.Answer(500, "{}"))
		w.minutes(10)
		if w.wantStarted(1); w.status().Retests.Spent != 1 {
			t.Errorf("retests: %+v", w.status().Retests)
		}
		w.platform.Conclude(w.bought()[0].ID, func(string) platformsim.Outcome { return platformsim.ReportedAgain })
		w.minutes(2)
		if w.wantTickets(w.remotes[0], 1); !strings.Contains(w.comments(), "Retest result: not fixed") {
			t.Errorf("comments %q", w.comments())
		}
	})
}

func TestRetestOfAnotherShardCountsWhateverTheRowsLack(t *testing.T) {
	inPositions(t, []string{"session rows"}, func(t *testing.T, w *world) {
		w.file(1)
		w.closeFirst()
		w.minutes(2)
		w.loseState()
		w.platform.AddProject("Other", nil)
		w.amend = strings.NewReplacer("concurrency:", "projects: [Other], concurrency:").Replace
		if w.minutes(1); w.status().Retests.Spent != 1 {
			t.Errorf("retests: %+v", w.status().Retests)
		}
	})
}

func TestTicketHasTheWholeFindingAndKeepsItWhateverTheRowsLack(t *testing.T) {
	inPositions(t, []string{"finding rows"}, func(t *testing.T, w *world) {
		id, r := w.file(2)[0], w.remotes[0]
		check := func(when, text string, edits int) {
			t.Helper()
			for _, ticket := range r.tracked() {
				if markerIn(ticket.Body).Finding == id && (!strings.Contains(ticket.text, exploit) || !strings.Contains(ticket.text, text)) {
					t.Fatalf("%s the ticket says %s", when, ticket.text)
				}
			}
			if got := strings.Count(w.story.String(), "finding_edited"); len(r.Tickets()) != 2 || got != edits {
				t.Fatalf("%s there are %d tickets, with %d edits", when, len(r.Tickets()), got)
			}
		}
		check("at first", "It is broken.", 0)
		w.closeAll()
		w.minutes(5)
		w.stop()
		w.platform.Conclude(w.bought()[0].ID, func(string) platformsim.Outcome { return platformsim.StillOpen })
		w.minutes(5)
		check("after a retest", "It is broken.", 0)
		w.platform.EditFinding(id, func(f *platformsim.Finding) { f.Description = "It is broken, and worse than thought." })
		w.minutes(5)
		check("after an edit", "worse than thought", 1)
		w.loseState()
		w.minutes(5)
		check("after a lost state file", "worse than thought", 1)
	})
}

func TestEditThatNoSummaryShowsIsFoundWithinADay(t *testing.T) {
	inPositions(t, []string{"finding rows lack"}, func(t *testing.T, w *world) {
		w.platform.Set(func(o *platformsim.Options) { o.FindingUpdatedAt = platformsim.Absent })
		w.platform.EditFinding(w.file(1)[0], func(f *platformsim.Finding) { f.Impact = "Worse than thought." })
		if w.pass(25*time.Hour, 5*time.Hour); !strings.Contains(w.remotes[0].tracked()[0].text, "Worse than thought") {
			t.Error("the edit was missed")
		}
	})
}

func TestSummariesCostNothingWhileNothingChanges(t *testing.T) {
	inPositions(t, []string{"rows"}, func(t *testing.T, w *world) {
		for range 3 {
			w.file(5)
		}
		w.minutes(10)
		w.intercept("GET .*/(findings|sessions)/[^/]+$", -1, func(out http.ResponseWriter, r *http.Request, next http.Handler) {
			t.Errorf("a quiet cycle read %s", r.URL.Path)
			next.ServeHTTP(out, r)
		})
		w.minutes(10)
	})
}

func TestTimeInTheQueueDoesNotCountAgainstTheTimeLimit(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.platform.Set(func(o *platformsim.Options) { o.QueueTime = 4 * time.Hour })
		w.file(1)
		key, r := w.closeFirst(), w.remotes[0]
		for range 2 { // once in the queue, and once soon after it
			w.pass(150*time.Minute, 10*time.Minute)
			r.Reopen(sandbox.Engineer, key)
			w.minutes(1)
			w.closeFirst()
			w.minutes(1)
			if w.wantStarted(1); strings.Contains(w.comments(), "overdue") || len(w.status().Attention) > 0 {
				t.Fatalf("comments %q; attention %+v", w.comments(), w.status().Attention)
			}
		}
		if w.pass(2*time.Hour, 10*time.Minute); !strings.Contains(w.comments(), "overdue") {
			t.Error("it never became overdue")
		}
	}, "github")
}

func TestRetestThatStaysQueuedNeedsAttention(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.platform.Set(func(o *platformsim.Options) { o.QueueTime = 100 * day })
		w.file(1)
		key := w.closeFirst()
		if w.pass(14*time.Hour, time.Hour); w.status().AttentionBy["retest_queued"] != 1 {
			t.Fatalf("attention %+v", w.status().Attention)
		}
		w.platform.SetSessionStatus(w.bought()[0].ID, "halted")
		time.Sleep(5 * time.Second)
		w.remotes[0].Comment(sandbox.Approver, key, "/retest")
		w.minutes(2)
		if w.wantStarted(2); len(w.status().Attention) > 0 {
			t.Errorf("attention %+v", w.status().Attention)
		}
	}, "github")
}

func TestVerdictHasItsOwnEvidenceWhicheverEventHoldsIt(t *testing.T) {
	inPositions(t, []string{"evidence in"}, func(t *testing.T, w *world) {
		ids := w.file(2)
		w.closeAll()
		w.minutes(1)
		w.platform.Conclude(w.bought()[0].ID, func(string) platformsim.Outcome { return platformsim.StillOpen })
		w.minutes(1)
		for _, ticket := range w.remotes[0].tracked() {
			for _, id := range ids {
				if own := markerIn(ticket.Body).Finding == id; strings.Contains(ticket.text, "poc-"+id[:8]) != own || !strings.Contains(ticket.text, "still holds") {
					t.Errorf("about %.8s, %s says %s", id, ticket.Key, ticket.text)
				}
			}
		}
	})
}

func TestBatchThatIsTooLongForAScopeIsSplitWithinTheBudget(t *testing.T) {
	inPositions(t, []string{"scope of 1,000"}, func(t *testing.T, w *world) {
		w.maxPerDay = 2
		w.amend = strings.NewReplacer("index_lag:", "writes_per_hour: 0, index_lag:").Replace
		ids := w.file(20)
		w.closeAll()
		w.minutes(3)
		if w.wantStarts(1, 0); len(w.status().Attention) > 0 || w.status().Retests.OverBudget != 4 {
			t.Errorf("status %+v", w.status())
		}
		w.pass(25*time.Hour, 25*time.Hour)
		w.wantStarts(1, 1, 0)
		var retested []string
		for _, s := range w.bought() {
			retested = append(retested, w.platform.Retested(s.ID)...)
		}
		if !slices.Equal(slices.Sorted(slices.Values(retested)), slices.Sorted(slices.Values(ids))) {
			t.Errorf("retested %q", retested)
		}
	})
}

func TestOriginalScopeThatLeavesNoRoomIsListedAndNeverCut(t *testing.T) {
	inPositions(t, []string{"scope of 1,000"}, func(t *testing.T, w *world) {
		origin := w.platform.AddSession(platformsim.Session{Address: "https://www.shop.example", Scope: strings.Repeat("Not the bank. ", 65)})
		w.add(origin, "Injection")
		w.minutes(1)
		w.closeFirst()
		w.minutes(2)
		if got := w.status().Attention; len(w.bought()) > 0 || len(got) != 1 || !strings.Contains(got[0].Remedy, "shorten that of session "+origin) {
			t.Fatalf("attention %+v", got)
		}
		w.onPlatform("PATCH", "/sessions/"+origin, `{"scope":"`+strings.Repeat("x", 1000-190)+`"}`)
		w.pass(time.Hour, 20*time.Minute)
		w.wantStarted(1)
	})
}

func TestScopeThatThePlatformCutsInSilenceIsMendedOrLeftToAPerson(t *testing.T) {
	begin := func(w *world) {
		w.platform.Set(func(o *platformsim.Options) { o.MaxScope, o.CutScope = 360, true })
		w.file(5)
		w.closeAll()
	}
	t.Run("mended", func(t *testing.T) {
		overTime(t, func(t *testing.T, w *world) {
			begin(w)
			w.minutes(3)
			var sizes []int
			for i := range w.bought() {
				s := w.bought()[i]
				if sizes = append(sizes, len(w.platform.Retested(s.ID))); s.Starts != 1 || !markerIn(s.Scope).Run {
					t.Errorf("session %+v", s)
				}
				w.platform.Conclude(s.ID, func(string) platformsim.Outcome { return platformsim.Fixed })
				w.minutes(1)
			}
			if !slices.Equal(sizes, []int{2, 2, 1}) || len(w.status().Attention) > 0 {
				t.Errorf("sessions of %v findings; attention %+v", sizes, w.status().Attention)
			}
		}, "github")
	})
	t.Run("still cut after the repair", func(t *testing.T) {
		overTime(t, func(t *testing.T, w *world) {
			w.intercept("^PATCH ", 1, func(out http.ResponseWriter, r *http.Request, next http.Handler) {
				r.Method = http.MethodGet // The platform answers with the session, and has changed nothing.
				next.ServeHTTP(out, r)
			})
			begin(w)
			w.minutes(5)
			if got := w.bought(); len(got) != 1 || got[0].Starts > 0 || !strings.Contains(w.attentionFor("retest_refused").Remedy, "start the session") {
				t.Fatalf("sessions %+v", got)
			}
		}, "github")
	})
	t.Run("left", func(t *testing.T) {
		overTime(t, func(t *testing.T, w *world) {
			w.intercept("^PATCH ", 1, sandbox.Answer(http.StatusConflict, `{"detail":"No"}`))
			begin(w)
			w.minutes(5)
			if got := w.bought(); len(got) != 1 || got[0].Starts > 0 || !strings.Contains(w.attentionFor("retest_refused").Remedy, "start the session") {
				t.Fatalf("sessions %+v", got)
			}
			w.onPlatform("PATCH", "/sessions/"+w.bought()[0].ID+"/status", `{"status":"active"}`)
			if w.minutes(1); len(w.status().Attention) > 0 {
				t.Errorf("attention %+v", w.status().Attention)
			}
		}, "github")
	})
}

func TestUnansweredStartOfASessionThatHasChangedSinceIsLeftToAPerson(t *testing.T) {
	for name, fault := range map[string]sandbox.Fault{"it never arrives": sandbox.Drop, "a person halts the session": sandbox.AfterEffect(sandbox.Drop)} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				w.platform.Set(func(o *platformsim.Options) { o.LateTouch = 20 * time.Second })
				w.file(1)
				w.closeFirst()
				w.platformGate.Inject(when(carries("active_auto"), fault))
				w.cycle()
				w.platformGate.Inject(nil)
				if s := w.bought()[0]; s.Status != "halted" {
					w.platform.SetSessionStatus(s.ID, "halted")
				}
				starts := w.bought()[0].Starts
				w.minutes(5)
				if got := w.bought()[0].Starts; got != starts {
					w.t.Fatalf("it was started again, %d times in all", got)
				}
				w.loseState()
				w.minutes(5)
				if got := w.bought()[0].Starts; got != starts {
					w.t.Fatalf("a new state file started it again, %d times in all", got)
				}
				if starts == 0 {
					w.wantSaid(w.remotes[0].Tickets()[0], "waiting", w.bought()[0].ID)
					w.remotes[0].Comment(sandbox.Approver, w.remotes[0].Tickets()[0].Key, "/retest")
					w.minutes(1)
				}
				w.wantStarted(1)
			}, "github")
		})
	}
}
