package github

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/trackers"
)

func TestRateLimitsAreWaitsAndBlockNothingLater(t *testing.T) {
	const forbidden, tooMany = http.StatusForbidden, http.StatusTooManyRequests
	tests := []struct {
		name  string
		fault sandbox.Fault
		wait  time.Duration
	}{
		{"primary as 403", githubsim.PrimaryLimit(forbidden, time.Hour), time.Hour + time.Second},
		{"primary as 429", githubsim.PrimaryLimit(tooMany, time.Hour), time.Hour + time.Second},
		{"secondary as 403", githubsim.SecondaryLimit(forbidden, time.Minute), time.Minute},
		{"secondary as 429", githubsim.SecondaryLimit(tooMany, time.Minute), time.Minute},
		{"only Retry-After", githubsim.RetryAfterOnly(time.Minute), time.Minute},
		{"Retry-After as a date on a clock that is off", sandbox.Answer(tooMany, "",
			"Date", "Mon, 01 Jan 2001 00:00:00 GMT", "Retry-After", "Mon, 01 Jan 2001 00:02:00 GMT"), 2 * time.Minute},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			simulate(t, githubsim.Options{}, func(w *world) {
				w.once(test.fault)
				if got := time.Until(w.wantError(w.tryCreate(draft(1)).Err, trackers.Wait, "").Until); got != test.wait {
					w.Errorf("wait = %v; want %v", got, test.wait)
				}
				time.Sleep(test.wait)
				w.create(1)
			})
		})
	}
}

func TestSecondaryLimitWithNoRetryAfter(t *testing.T) {
	for _, fault := range []sandbox.Fault{githubsim.SecondaryLimitBare(), githubsim.SecondaryLimitWithQuota(50 * time.Minute), githubsim.SubmittedTooQuickly()} {
		simulate(t, githubsim.Options{}, func(w *world) {
			w.once(fault)
			if until := w.wantError(w.tryCreate(draft(1)).Err, trackers.Wait, "secondary").Until; !until.IsZero() {
				w.Errorf("Until = %v; want the engine's own back-off", until)
			}
			w.create(1)
		})
	}
}

func TestQuotaRunsDownWithoutARefusal(t *testing.T) {
	simulate(t, githubsim.Options{EnforceLimits: true}, func(w *world) {
		var err error
		for err == nil {
			time.Sleep(100 * time.Millisecond)
			_, err = w.tracker.Check(w.Context(), trackers.Probe{Destination: &w.into})
		}
		until := w.wantError(err, trackers.Wait, "nearly spent").Until
		if sent := w.gate.Take().Requests; w.sim.Limited() != 0 || sent < 4900 {
			w.Errorf("%d requests, %d of them refused", sent, w.sim.Limited())
		}
		time.Sleep(time.Until(until))
		w.create(1)
	})
}

func TestLastRequestOfTheQuotaCountsAndEndsTheBatch(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.once(githubsim.LastOfQuota(time.Hour))
		results, err := w.tracker.Create(w.Context(), w.into, []trackers.Draft{draft(1), draft(2), draft(3)})
		w.must(err)
		w.must(results[0].Err)
		w.wantError(results[2].Err, trackers.Wait, "quota")
		w.wantRequests("the batch", 1)
	})
}

func TestWriteAppliedButAnswered502OrDropped(t *testing.T) {
	faults := []sandbox.Fault{
		sandbox.Drop, githubsim.HTMLError(http.StatusBadGateway), githubsim.HTMLError(http.StatusOK),
		sandbox.Answer(http.StatusCreated, ""), sandbox.Answer(http.StatusServiceUnavailable, "", "Retry-After", "5"),
		sandbox.Answer(http.StatusSeeOther, "", "Location", "/"),
	}
	for _, fault := range faults {
		simulate(t, githubsim.Options{}, func(w *world) {
			w.once(sandbox.AfterEffect(fault))
			w.wantError(w.tryCreate(draft(1)).Err, trackers.Unknown, "create an issue in acme/shop")
			w.wantRequests("the create", 1)
			made, _ := changed(w.poll(trackers.FeedResult{}), shop+"#1")
			if made.Marker != marker(1) {
				w.Fatalf("the lost issue reads %+v", made)
			}

			ticket := trackers.Ticket{Key: made.Key, Place: made.Place}
			w.once(sandbox.AfterEffect(fault))
			w.wantError(w.comment(ticket, 2), trackers.Unknown, "comment on acme/shop#1")
			if events := w.get(ticket).Events; events[len(events)-1].Marker != marker(2) || len(w.sim.Ticket(made.Key).Comments) != 1 {
				w.Errorf("events = %+v; want the lost comment, once", events)
			}
		})
	}
}

func TestReadThatFailsJustAfterASuccessfulCreate(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.gate.Inject(func(r *http.Request) sandbox.Fault {
			if r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/issues/") {
				return sandbox.Answer(http.StatusNotFound, `{"message":"Not Found"}`)
			}
			return nil
		})
		ticket := w.create(1)
		w.wantRequests("a create", 1)
		w.wantError(w.tryGet(ticket).Err, trackers.Transient, "not show the new issue yet")
		w.gate.Inject(nil)
		w.get(ticket)
	})
}

func TestPageThatIsNotTheAPIIsNeverAResult(t *testing.T) {
	faults := []sandbox.Fault{
		githubsim.HTMLError(http.StatusOK), githubsim.HTMLError(http.StatusNotFound), githubsim.HTMLError(http.StatusInternalServerError),
		sandbox.Answer(http.StatusFound, "", "Location", "/login"), sandbox.Answer(http.StatusNotModified, ""),
		sandbox.Answer(http.StatusOK, ""), sandbox.Answer(http.StatusOK, "null"), sandbox.Answer(http.StatusOK, "{}"), sandbox.Answer(http.StatusOK, "[null]"),
	}
	for i, fault := range faults {
		simulate(t, githubsim.Options{}, func(w *world) {
			ticket := w.create(1)
			time.Sleep(time.Hour)
			w.always(fault)
			_, err := w.tracker.Check(w.Context(), trackers.Probe{Deep: true})
			if got := w.tryGet(ticket); err == nil || got.Err == nil || got.Gone || w.tryFeed(time.Time{}, "").Err == nil {
				w.Errorf("reply %d passes: Check %v, Get %+v", i, err, got)
			}
		})
	}
}

func Test301DoesNotTurnACloseIntoAGet(t *testing.T) {
	for _, use307 := range []bool{false, true} {
		simulate(t, githubsim.Options{TransferWrites307: use307}, func(w *world) {
			ticket := w.create(1)
			key := w.sim.Move(person, ticket.Key, vault)
			stored, err := w.tracker.SetState(w.Context(), ref(ticket), trackers.Done)
			w.must(err)
			if stored.Key != key || stored.Place.ID == w.place.ID || w.sim.Ticket(key).Closed != sandbox.Fixed {
				w.Errorf("stored = %+v; want %s closed", stored, key)
			}
		})
	}
	simulate(t, githubsim.Options{}, func(w *world) {
		ticket := w.create(1)
		w.once(func(rw http.ResponseWriter, r *http.Request, next http.Handler) { // a proxy that follows redirects
			r.Method = http.MethodGet
			next.ServeHTTP(rw, r)
		})
		_, err := w.tracker.SetState(w.Context(), ref(ticket), trackers.Done)
		w.wantError(err, trackers.Refused, "is not closed")
	})
}

func TestTextDoesNotFollowATransfer(t *testing.T) {
	for _, emptyLocation := range []bool{false, true} {
		simulate(t, githubsim.Options{TransferEmptyLocation: emptyLocation}, func(w *world) {
			ticket := w.create(1)
			key := w.sim.Move(person, ticket.Key, vault)
			edit := trackers.Edit{Content: draft(2).Content, Fields: []trackers.Field{trackers.Title}}
			_, err := w.tracker.Edit(w.Context(), ref(ticket), edit)
			w.wantError(err, trackers.Transient, "moved to "+key)
			if err := w.comment(ticket, 2); err == nil || w.sim.Ticket(key).Title != "Finding 1" || len(w.sim.Ticket(key).Comments) != 0 {
				w.Errorf("Comment: %v; the moved issue is %+v", err, w.sim.Ticket(key))
			}
			w.must(w.comment(w.get(ticket), 2))
		})
	}
}

func TestRenamedRepositoryIsFoundByIDOrThroughRedirects(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		ticket := w.create(1)
		w.sim.Rename(shop, "acme/store")
		byName := trackers.Ticket{Key: ticket.Key, Place: trackers.Place{Name: shop}}
		w.must(w.comment(byName, 2))
		if got := w.get(byName); got.Key != "acme/store#1" || got.Place.ID != w.place.ID || len(w.sim.Ticket(got.Key).Comments) != 1 {
			w.Errorf("by the old name: %+v", got)
		}
		w.sim.AddPlace(shop)
		if key := w.create(2).Key; key != "acme/store#2" || w.get(ticket).ID != ticket.ID {
			w.Errorf("with the old name taken, the issue went to %s", key)
		}
	})
}

func TestThreeMeaningsOf410(t *testing.T) {
	t.Run("deleted", func(t *testing.T) {
		simulate(t, githubsim.Options{}, func(w *world) {
			ticket := w.create(1)
			w.sim.Delete(ticket.Key)
			if got := w.tryGet(ticket); !got.Gone || got.Err != nil {
				w.Errorf("Get = %+v", got)
			}
			w.wantError(w.comment(ticket, 2), trackers.Refused, "deleted")
		})
	})
	everything := func(w *world, ticket trackers.Ticket, words string) {
		got := w.tryGet(ticket)
		for _, err := range []error{got.Err, w.tryCreate(draft(2)).Err, w.tryFeed(time.Time{}, "").Err} {
			w.wantError(err, trackers.Refused, words)
			if got.Gone {
				w.Error("the ticket counts as gone")
			}
		}
	}
	t.Run("issues turned off", func(t *testing.T) {
		for _, listGone := range []bool{false, true} {
			simulate(t, githubsim.Options{IssuesOffListGone: listGone}, func(w *world) {
				ticket := w.create(1)
				w.sim.DisableIssues(shop, true)
				everything(w, ticket, "issues are turned off")
			})
		}
	})
	t.Run("API version ended", func(t *testing.T) {
		simulate(t, githubsim.Options{Sunset: time.Date(2000, time.January, 2, 0, 0, 0, 0, time.UTC)}, func(w *world) {
			ticket := w.create(1)
			w.wantProblem(w.check(trackers.Probe{Deep: true}), "2000-01-02", true)
			time.Sleep(48 * time.Hour)
			everything(w, ticket, "upgrade findingsync")
		})
	})
}

func TestRepositoryOutOfReachIsGoneOnceTheTokenIsSeenToWork(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		refs := []trackers.Ref{ref(w.create(1)), ref(w.create(2))}
		time.Sleep(time.Hour)
		w.sim.SetPermission(shop, sandbox.Bot, githubsim.None)
		w.gate.Take()
		results, err := w.tracker.Get(w.Context(), refs)
		w.must(err)
		if !results[0].Gone || !results[1].Gone {
			w.Errorf("Get = %+v", results)
		}
		w.wantRequests("two issues, the repository and the account", 4)
	})
}

func TestEach403NamesItsCause(t *testing.T) {
	causes := map[string]func(w *world, key string){
		"archived":       func(w *world, _ string) { w.sim.Archive(shop, true) },
		"read and write": func(w *world, _ string) { w.sim.Set(func(o *githubsim.Options) { o.ReadOnlyTokens = true }) },
		"single sign-on": func(w *world, _ string) { w.once(githubsim.SSORequired()) },
		"locked": func(w *world, key string) {
			w.sim.Lock(person, key)
			w.sim.SetPermission(shop, sandbox.Bot, githubsim.Read)
		},
		"most comments": func(w *world, key string) {
			for range 2500 {
				w.sim.Comment(person, key, "+1")
			}
		},
	}
	for words, cause := range causes {
		simulate(t, githubsim.Options{}, func(w *world) {
			ticket := w.create(1)
			cause(w, ticket.Key)
			if w.wantError(w.comment(ticket, 2), trackers.Refused, words).Credential {
				w.Errorf("%s stops the whole connection", words)
			}
		})
	}
}

func TestNoRedirectOrPagingLinkTakesTheCredentialElsewhere(t *testing.T) {
	const other = "127.0.0.1:2"
	for _, target := range []string{"http://" + other + "/x", "//" + other + "/x", "https://" + host + "/x", "http://" + host + "@" + other + "/x"} {
		simulate(t, githubsim.Options{}, func(w *world) {
			ticket := w.create(1)
			elsewhere := sandbox.NewGate(http.NotFoundHandler())
			w.network[other] = elsewhere
			// The adapter must refuse by itself, even with a client that is not limited to one origin.
			w.tracker.(*tracker).client.Transport = w.network
			w.gate.Take()

			w.once(sandbox.Answer(http.StatusOK, "[]", "Link", "<"+target+`>; rel="next"`))
			w.wantError(w.tryFeed(time.Time{}, "").Err, trackers.Refused, "points away")
			w.once(sandbox.Answer(http.StatusMovedPermanently, "", "Location", target))
			w.wantError(w.tryGet(ticket).Err, trackers.Refused, "points away")
			w.once(sandbox.Answer(http.StatusTemporaryRedirect, "", "Location", target))
			_, err := w.tracker.SetState(w.Context(), ref(ticket), trackers.Done)
			w.wantError(err, trackers.Refused, "points away")
			w.wantRequests("three refusals", 3)
			if elsewhere.Take().Requests != 0 {
				w.Errorf("%s was reached", target)
			}
		})
	}
}

func TestRedirectLoopEnds(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.always(sandbox.Answer(http.StatusMovedPermanently, "", "Location", "/again"))
		w.wantError(w.tryFeed(time.Time{}, "").Err, trackers.Transient, "moved")
		w.wantRequests("the loop", 1+maxRedirects)
	})
}

func TestErrorsRepeatNothingOfAReply(t *testing.T) {
	const echo = `{"message":"CANARY","errors":[{"resource":"CANARY","field":"CANARY text","code":"custom","message":"CANARY","value":"CANARY"}]}`
	for _, status := range []int{200, 400, 401, 403, 404, 410, 422, 429, 500} {
		simulate(t, githubsim.Options{}, func(w *world) {
			w.always(sandbox.Answer(status, echo))
			if err := w.tryCreate(draft(1)).Err; err == nil || strings.Contains(err.Error(), "CANARY") || strings.Contains(err.Error(), sandbox.Token("")) {
				w.Errorf("status %d: %v", status, err)
			}
		})
	}
}
