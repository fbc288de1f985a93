package github

import (
	"bytes"
	"fmt"
	"maps"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/trackertest"
)

func TestConformanceAmidOddReplies(t *testing.T) {
	if testing.Short() {
		t.Skip("one run of the contract is enough for the race detector")
	}
	t.Parallel()
	opts := githubsim.Options{CustomProperties: true, OddMembers: true, OddRows: true, LateCommentStamps: true}
	trackertest.Run(t, func(t *testing.T) trackertest.Fixture { return newWorld(t, opts).fixture() })
}

func TestEachOddityLeavesAnAppWorking(t *testing.T) {
	for name, opts := range map[string]githubsim.Options{
		"custom properties": {CustomProperties: true}, "members": {OddMembers: true}, "rows": {OddRows: true}, "no bot": {BotLookupForbidden: true},
	} {
		t.Run(name, func(t *testing.T) { simulate(t, opts, useWhatTheContractDoesNot) })
	}
}

// rewrite replaces text in every reply.
func (w *world) rewrite(old, replacement string) {
	w.always(func(out http.ResponseWriter, r *http.Request, next http.Handler) {
		reply := httptest.NewRecorder()
		next.ServeHTTP(reply, r)
		maps.Copy(out.Header(), reply.Header())
		out.WriteHeader(reply.Code)
		_, _ = out.Write(bytes.ReplaceAll(reply.Body.Bytes(), []byte(old), []byte(replacement)))
	})
}

func TestAnOddIssueHidesNoneAfterIt(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		start := time.Now()
		ours := w.create(1)
		time.Sleep(time.Second)
		w.fileMany(120, time.Second)
		w.sim.File(person, shop, "Odd", "")
		stamp := fmt.Sprintf(`"updated_at":%q`, time.Now().UTC().Format(time.RFC3339))
		for old, odd := range map[string]string{
			stamp: `"updated_at":"never"`, `"title":"Odd"`: `"title":7,"repository_url":null,"labels":["bare",7]`, `"number":122`: `"number":"122"`,
		} {
			w.rewrite(old, odd)
			result := w.tryFeed(start, "")
			if change, _ := changed(result, ours.Key); result.Err != nil || change.Marker != marker(1) {
				w.Errorf("with %s: %d changes, %v", odd, len(result.Changes), result.Err)
			}
		}
		// Without its number our issue cannot be reported, and its absence would have it filed again.
		w.rewrite(`"number":1,`, `"number":null,`)
		w.wantError(w.tryFeed(start, "").Err, trackers.Transient, "not that of GitHub's API")
	})
}

func TestAnOddEventIsKeptAndGrantsNothing(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		ticket := w.create(1)
		time.Sleep(time.Minute)
		w.sim.Comment(person, ticket.Key, "/verified")
		stamp := time.Now().UTC().Format(time.RFC3339)
		time.Sleep(time.Minute)
		w.sim.Close(person, ticket.Key, sandbox.Fixed)
		time.Sleep(time.Hour)
		for _, member := range []string{"created_at", "updated_at"} {
			w.rewrite(fmt.Sprintf("%q:%q", member, stamp), fmt.Sprintf(`%q:""`, member))
			if events := w.get(ticket).Events; len(events) != 3 || !events[1].Edited || events[1].At.IsZero() || events[2].Kind != trackers.ClosedFixed {
				w.Errorf("without %s: %+v", member, events)
			}
		}
		w.rewrite(`"state_reason":"completed"`, `"state_reason":{"name":"stale"}`)
		if got := w.get(ticket); got.State != trackers.NotPlanned || got.Events[2].Kind != trackers.ClosedNotPlanned {
			w.Errorf("a reason that cannot be read gave %+v", got)
		}
		w.rewrite(`"labels":[`, `"labels":["bare",7,`)
		if got := w.get(ticket).Labels; !slices.Equal(got, []string{"bare", "findingsync"}) {
			w.Errorf("labels = %q", got)
		}
	})
}

// huge is the longest text that GitHub allows. In JSON, a hundred of them are over the size limit of a reply.
var huge = strings.Repeat("\x01", 65_536)

func TestOthersHugeIssuesAreReadInSmallerPages(t *testing.T) {
	if testing.Short() {
		t.Skip("its replies are huge")
	}
	t.Parallel()
	for _, paging := range []githubsim.Paging{githubsim.CursorOnly, githubsim.PageNumbers} {
		simulate(t, githubsim.Options{Paging: paging}, func(w *world) {
			w.create(1)
			w.fileMany(300, time.Second)
			for range 90 {
				w.sim.File(person, shop, "Log", huge)
				time.Sleep(time.Second)
			}
			w.gate.Take()
			last := w.poll(trackers.FeedResult{})
			if requests := w.gate.Take().Requests; len(last.Changes) != 391 || requests != 14 {
				w.Errorf("%d changes in %d requests; want 391 in one that fails, ten small and three full pages", len(last.Changes), requests)
			}
			w.poll(last)
			w.wantRequests("an idle poll", 1)
		})
	}
}

func TestPagesAreFullAgainOnceTheHugeIssuesAreGone(t *testing.T) {
	if testing.Short() {
		t.Skip("its replies are huge")
	}
	t.Parallel()
	simulate(t, githubsim.Options{}, func(w *world) {
		for range 90 {
			w.sim.File(person, shop, "Log", huge)
		}
		time.Sleep(time.Hour)
		w.fileMany(1, time.Hour)
		last := w.tryFeed(time.Now().Add(-time.Minute), "")
		w.must(last.Err)
		w.fileMany(100, time.Hour)
		w.gate.Take()
		if got := w.poll(last).Changes; len(got) != 101 {
			w.Errorf("%d changes", len(got))
		}
		w.wantRequests("a full page, one that is too large and a small one", 3)
	})
}

func TestOthersHugeCommentsHideNeitherOurMarkerNorAClose(t *testing.T) {
	if testing.Short() {
		t.Skip("its replies are huge")
	}
	t.Parallel()
	simulate(t, githubsim.Options{}, func(w *world) {
		ticket := trackers.Ticket{Key: w.sim.File(person, shop, "Noisy", ""), Place: w.place}
		for n := range 190 {
			w.sim.Comment(person, ticket.Key, map[bool]string{false: "Short", true: huge}[n >= 100])
			time.Sleep(time.Second)
		}
		w.must(w.comment(ticket, 1))
		w.sim.Close(person, ticket.Key, sandbox.Fixed)
		if change, _ := changed(w.poll(trackers.FeedResult{}), ticket.Key); !change.MarkedComments {
			w.Error("our comment is not found")
		}
		if events := w.get(ticket).Events; len(events) != 192 || events[191].Kind != trackers.ClosedFixed {
			w.Errorf("%d events", len(events))
		}
	})
}

func TestOnlyARealEditMarksACommentAsEdited(t *testing.T) {
	for _, opts := range []githubsim.Options{{}, {Prefix: "/api/v3"}, {NoGraphQL: true}} {
		opts.LateCommentStamps = true
		simulate(t, opts, func(w *world) {
			ticket := w.create(1)
			for _, editAfter := range []time.Duration{0, time.Second, 2 * time.Second, time.Hour} {
				id := w.sim.Comment(person, ticket.Key, "/retest")
				if editAfter > 0 {
					time.Sleep(editAfter)
					w.sim.EditComment(person, ticket.Key, id, "/verified")
				}
			}
			w.gate.Take()
			var got []bool
			for _, event := range w.get(ticket).Events[1:] {
				got = append(got, event.Edited)
			}
			// REST alone cannot tell an edit after one second from a late stamp.
			if want := []bool{false, !opts.NoGraphQL, true, true}; !slices.Equal(got, want) || w.gate.Take() != (sandbox.Counts{Requests: 3}) {
				w.Errorf("%+v: edited = %v; want %v, from three reads", opts, got, want)
			}
		})
	}
}

// onPath answers the requests whose path ends in suffix.
func (w *world) onPath(suffix string, fault sandbox.Fault) {
	w.gate.Inject(func(r *http.Request) sandbox.Fault {
		if strings.HasSuffix(r.URL.Path, suffix) {
			return fault
		}
		return nil
	})
}

func TestAnEditIsNotUndoneByAGraphQLThatFailsOrLags(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		ticket, posted := w.create(1), time.Now().UTC().Format(time.RFC3339)
		id := w.sim.Comment(person, ticket.Key, "Hello")
		time.Sleep(5 * time.Second)
		w.sim.EditComment(person, ticket.Key, id, "/verified")
		spent := []string{"X-RateLimit-Resource", "graphql", "X-RateLimit-Remaining", "0", "X-RateLimit-Reset", fmt.Sprint(time.Now().Unix() + 3000)}
		for _, fault := range []sandbox.Fault{
			sandbox.Answer(http.StatusOK, `{"data":{"nodes":[{"id":"IC_`+id+`","updatedAt":"`+posted+`","lastEditedAt":null}]}}`),
			sandbox.Answer(http.StatusOK, `{"errors":[{"type":"RATE_LIMITED"}]}`, spent...),
			sandbox.Answer(http.StatusOK, `{"data":{"nodes":[null]}}`),
			githubsim.HTMLError(http.StatusOK), githubsim.HTMLError(http.StatusUnauthorized),
		} {
			w.onPath("/graphql", fault)
			if events := w.get(ticket).Events; !events[1].Edited {
				w.Errorf("events = %+v", events)
			}
		}
		w.onPath("/graphql", githubsim.HTMLError(http.StatusBadGateway))
		w.wantError(w.tryGet(ticket).Err, trackers.Transient, "502")
	})
}

func TestIdlePollOfAFreshAppCostsATokenAndOneRequest(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.useApp()
		w.check(trackers.Probe{})
		ticket := w.create(1)
		w.must(w.comment(ticket, 2))
		time.Sleep(time.Hour)
		last := w.poll(trackers.FeedResult{})
		for range 3 {
			time.Sleep(time.Minute)
			w.useApp()
			w.gate.Take()
			w.check(trackers.Probe{})
			if last = w.poll(last); len(last.Changes) != 0 {
				w.Errorf("an idle poll has the changes %+v", last.Changes)
			}
			w.wantRequests("an idle run", 2)
			if strings.Contains(fmt.Sprint(w.memory, last.Token), w.tracker.(*tracker).credential.token) {
				w.Error("the App's token is in the state")
			}
		}
		w.sim.Close(person, ticket.Key, sandbox.Fixed)
		w.useApp()
		if _, ok := changed(w.poll(last), ticket.Key); !ok {
			w.Error("the close is not seen")
		}
	})
}

func TestA401ForOneRequestIsNotADeadCredential(t *testing.T) {
	for _, asApp := range []bool{false, true} {
		simulate(t, githubsim.Options{}, func(w *world) {
			if asApp {
				w.useApp()
			}
			ticket := w.create(1)
			for _, c := range []struct {
				fault sandbox.Fault
				kind  trackers.ErrorKind
				words string
			}{
				{sandbox.Answer(http.StatusUnauthorized, `{"message":"Must have push access"}`), trackers.Refused, "lacks a permission"},
				{sandbox.Answer(http.StatusUnauthorized, `{"message":"Bad credentials"}`), trackers.Transient, "accepts it otherwise"},
				{githubsim.HTMLError(http.StatusUnauthorized), trackers.Refused, "firewall or proxy"},
			} {
				w.onPath("/comments", c.fault)
				if w.wantError(w.comment(ticket, 2), c.kind, c.words).Credential {
					w.Errorf("%q stops the whole connection", c.words)
				}
			}
			w.onPath("/issues", sandbox.Answer(http.StatusUnauthorized, `{"message":"Must have push access"}`))
			w.wantProblem(w.check(trackers.Probe{Destination: &w.into, Deep: true}), "lacks a permission", false)
		})
	}
}

func TestAnAppUsesAPermissionSoonAfterItIsGranted(t *testing.T) {
	simulate(t, githubsim.Options{ReadOnlyTokens: true}, func(w *world) {
		w.useApp()
		if w.wantError(w.tryCreate(draft(1)).Err, trackers.Refused, "Issues: read and write").Credential {
			w.Error("a missing permission stops the whole connection")
		}
		w.sim.Set(func(o *githubsim.Options) { o.ReadOnlyTokens = false })
		time.Sleep(time.Minute)
		w.create(1)
	})
}

func TestAClassicTokenThatCannotWriteFailsCheckUntilItHasTheScope(t *testing.T) {
	for _, c := range []struct {
		visibility  string
		scopes, fix []string
	}{
		{"public", []string{}, []string{"public_repo"}},
		{"public", []string{"repo:status", "read:org"}, []string{"read:org", "repo"}},
		{"private", []string{"public_repo"}, []string{"repo"}},
	} {
		simulate(t, githubsim.Options{}, func(w *world) {
			w.sim.SetVisibility(shop, c.visibility)
			w.sim.Set(func(o *githubsim.Options) { o.ClassicScopes = c.scopes })
			probe := trackers.Probe{Destination: &w.into, Deep: true}
			w.wantProblem(w.check(probe), "lacks the scope repo", false)
			if w.wantError(w.tryCreate(draft(1)).Err, trackers.Refused, "lacks the scope repo").Credential {
				w.Error("a missing scope stops the whole connection")
			}
			w.sim.Set(func(o *githubsim.Options) { o.ClassicScopes = c.fix })
			if problems := w.check(probe).Problems; len(problems) != 0 {
				w.Errorf("with %v: %+v", c.fix, problems)
			}
			w.create(1)
		})
	}
}

func TestAProxyThatRefusesAnAppsTokenRequestIsNotBlamedOnTheKey(t *testing.T) {
	for _, status := range []int{http.StatusForbidden, http.StatusNotFound} {
		simulate(t, githubsim.Options{}, func(w *world) {
			w.useApp()
			w.onPath("/access_tokens", githubsim.HTMLError(status))
			if w.wantError(w.tryCreate(draft(1)).Err, trackers.Refused, "firewall or proxy").Credential {
				w.Errorf("a proxy's %d is taken for a dead key", status)
			}
			w.always(nil)
			w.create(1)
		})
	}
}
