package github

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/trackers"
)

const (
	feedUnchanged = trackers.FeedUnchanged
	feedChanged   = trackers.FeedChanged
	feedUnknown   = trackers.FeedUnknown
)

// watch returns the repositories' feeds after a first poll.
func (w *world) watch(names ...string) (feeds []trackers.Feed) {
	w.Helper()
	for _, name := range names {
		feeds = append(feeds, trackers.Feed{Place: w.check(trackers.Probe{Destination: &trackers.Destination{Name: name}}).Place})
	}
	time.Sleep(time.Minute)
	w.pollAll(feeds)
	return feeds
}

func (w *world) watchMany(count int) []trackers.Feed {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("acme/repo", i)
		w.sim.AddPlace(names[i])
	}
	return w.watch(names...)
}

func (w *world) pollAll(feeds []trackers.Feed) {
	w.Helper()
	results, err := w.tracker.Changes(w.Context(), feeds)
	w.must(err)
	for i, result := range results {
		w.must(result.Err)
		feeds[i].Since, feeds[i].Token = result.AsOf.Add(-time.Minute), result.Token
	}
	w.gate.Take()
}

func (w *world) wantStates(when string, feeds []trackers.Feed, want ...trackers.FeedState) {
	w.Helper()
	got, err := w.tracker.(trackers.ChangeDetector).DetectChanges(w.Context(), feeds)
	w.must(err)
	if len(want) == 1 {
		want = slices.Repeat(want, len(feeds))
	}
	if !slices.Equal(got, want) {
		w.Errorf("%s: states = %v; want %v", when, got, want)
	}
}

func TestDetectChangesSeesEachKindOfChangeUntilItIsPolled(t *testing.T) {
	for _, opts := range []githubsim.Options{{}, {Prefix: "/api/v3"}} {
		simulate(t, opts, func(w *world) {
			w.useApp()
			w.fileMany(130, time.Second)
			const oldest = shop + "#1"
			feeds := w.watch(shop, vault)
			for _, change := range []func(){
				func() { w.sim.Close(person, oldest, sandbox.Fixed) },
				func() { w.sim.Comment(person, oldest, "/retest") },
				func() { w.sim.AddLabel(person, shop+"#2", "retest") },
				func() { w.sim.File(person, shop, "New", "") },
			} {
				w.wantStates("before a change", feeds, feedUnchanged)
				w.wantRequests("DetectChanges", 1)
				change()
				time.Sleep(time.Minute)
				w.wantStates("after it", feeds, feedChanged, feedUnchanged)
				w.pollAll(feeds)
			}
		})
	}
}

func TestDetectChangesIsQuietBehindPullRequestsAndTies(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.sim.File(person, vault, "Old", "")
		w.fileMany(50, 0)
		time.Sleep(time.Second)
		for range 120 {
			w.sim.AddPullRequest(person, vault, "Fix", "")
		}
		feeds := w.watch(shop, vault)
		w.sim.AddPullRequest(person, shop, "Fix", "")
		w.wantStates("with no issue changed", feeds, feedUnchanged)
		w.sim.Close(person, vault+"#1", sandbox.Fixed)
		w.wantStates("after a close", feeds, feedUnchanged, feedChanged)

		w.fileMany(120, 0)
		time.Sleep(time.Minute)
		w.pollAll(feeds)
		w.wantStates("with more than a page in one second", feeds, feedUnknown, feedUnchanged)
	})
}

func TestDetectChangesMissesNothingInTheSecondOfAPoll(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		feeds := w.watch(shop, vault)
		ticket := w.create(1)
		w.pollAll(feeds)
		w.sim.Comment(person, ticket.Key, "/retest")
		time.Sleep(time.Minute)
		w.wantStates("after a comment that left updated_at as it was", feeds, feedChanged, feedUnchanged)
		w.pollAll(feeds)
		w.wantStates("after the next poll", feeds, feedUnchanged)
	})
}

func TestDetectChangesReportsAChangeWhileEitherAPILags(t *testing.T) {
	for _, opts := range []githubsim.Options{{ListLag: 90 * time.Second}, {GraphQLLag: 90 * time.Second}} {
		simulate(t, opts, func(w *world) {
			ticket := w.create(1)
			time.Sleep(time.Hour)
			feeds := w.watch(shop, vault)
			w.sim.Close(person, ticket.Key, sandbox.Fixed)
			time.Sleep(time.Minute)
			w.pollAll(feeds)
			w.wantStates("while one lags", feeds, feedChanged, feedUnchanged)
			time.Sleep(time.Minute)
			w.pollAll(feeds)
			w.wantStates("when both show the close", feeds, feedUnchanged)
		})
	}
}

func TestDetectChangesFollowsARenameAndHasTheLostPolled(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		feeds := w.watchMany(5)
		w.sim.Rename("acme/repo0", "acme/renamed")
		w.sim.Rename("acme/repo1", "acme/replaced")
		w.sim.AddPlace("acme/repo1")
		w.sim.SetPermission("acme/repo2", sandbox.Bot, githubsim.None)
		w.sim.DisableIssues("acme/repo3", true)
		w.wantStates("renamed, replaced, lost, issues off, unchanged", feeds, feedUnchanged, feedChanged, feedChanged, feedChanged, feedUnchanged)
		w.sim.File(person, "acme/renamed", "New", "")
		w.wantStates("after a change under the new name", feeds[:1], feedChanged)
	})
}

func TestDetectChangesHasAnOlderBookmarkRenewed(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.create(1)
		feeds := w.watch(shop, vault)
		var old bookmark
		w.must(json.Unmarshal([]byte(feeds[0].Token), &old))
		old.Recent = nil
		feeds[0].Token = old.String()
		w.wantStates("after an upgrade", feeds, feedChanged, feedUnchanged)
		w.pollAll(feeds)
		w.wantStates("after one poll", feeds, feedUnchanged)
	})
}

func TestDetectChangesRemembersARefusal(t *testing.T) {
	answer := func(body string) sandbox.Fault { return sandbox.Answer(http.StatusOK, body) }
	for name, fault := range map[string]sandbox.Fault{
		"not served":    sandbox.Answer(http.StatusNotFound, `{"message":"Not Found"}`),
		"a firewall":    githubsim.HTMLError(http.StatusForbidden),
		"unauthorised":  sandbox.Answer(http.StatusUnauthorized, `{"message":"No"}`),
		"older schema":  answer(`{"errors":[{"path":["fragment recent","x"],"extensions":{"code":"undefinedField"}}]}`),
		"no permission": answer(`{"data":{"r0":null,"r1":null},"errors":[{"type":"FORBIDDEN","path":["r0","issues"]},{"type":"NOT_FOUND","path":["r1"]}]}`),
		"empty":         answer(`{}`),
		"quota":         githubsim.PrimaryLimit(http.StatusForbidden, 50*time.Minute),
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, githubsim.Options{}, func(w *world) {
				feeds := w.watch(shop, vault)
				w.onPath("/graphql", fault)
				w.wantStates("when refused", feeds, feedUnknown)
				w.pollAll(feeds)
				w.always(nil)
				time.Sleep(45 * time.Minute)
				w.restart()
				w.wantStates("in a later process", feeds, feedUnknown)
				w.wantRequests("a paused query", 0)
				time.Sleep(15 * time.Minute)
				w.wantStates("after an hour", feeds, feedUnchanged)
			})
		})
	}
}

func TestDetectChangesTrustsOnlyWhatIsAnsweredInFull(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		feeds := w.watchMany(4)
		repository := func(i int, nodes string) string {
			return fmt.Sprintf(`"r%d":{"databaseId":%s,"hasIssuesEnabled":true,"issues":{"nodes":%s}}`, i, feeds[i].Place.ID, nodes)
		}
		data := `{"data":{` + repository(0, "[]") + "," + repository(1, "[null]") + "," + repository(2, "[]") + "," + repository(3, `"odd"`) + `},"errors":`
		w.once(sandbox.Answer(http.StatusOK, data+`[{"type":"FORBIDDEN","path":["r2","issues","nodes",0]}]}`))
		w.wantStates("with errors in parts", feeds, feedUnchanged, feedUnknown, feedUnknown, feedUnknown)
		w.once(sandbox.Answer(http.StatusOK, data+`[{"message":"Something went wrong"}]}`))
		w.wantStates("with an error in the whole", feeds, feedUnknown)
	})
}

func TestDetectChangesKeepsToGraphQLsOwnQuota(t *testing.T) {
	simulate(t, githubsim.Options{EnforceLimits: true, GraphQLPoints: 2}, func(w *world) {
		feeds := w.watch(shop, vault)
		w.wantStates("first", feeds, feedUnchanged)
		w.wantStates("with the last point", feeds, feedUnchanged)
		w.wantStates("after it", feeds, feedUnknown)
		w.wantRequests("three detects", 2)
		clear(w.memory)
		w.wantStates("when others have spent it", feeds, feedUnknown)
		w.wantStates("after that", feeds, feedUnknown)
		w.wantRequests("two more", 1)
		w.pollAll(feeds)
		time.Sleep(time.Hour + time.Second)
		w.wantStates("in the next hour", feeds, feedUnchanged)

		w.once(githubsim.SecondaryLimit(http.StatusForbidden, time.Minute))
		_, err := w.tracker.(trackers.ChangeDetector).DetectChanges(w.Context(), feeds)
		w.wantError(err, trackers.Wait, "secondary")
	})
}

func TestDetectChangesAsksAboutFewerAfterAHeavyQuery(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		feeds := w.watchMany(126)
		w.sim.SetPermission("acme/repo125", sandbox.Bot, githubsim.None)
		want := append(slices.Repeat([]trackers.FeedState{feedUnchanged}, 125), feedChanged)
		w.wantStates("in full", feeds, want...)
		w.wantRequests("126 repositories", 2)
		w.sim.Set(func(o *githubsim.Options) { o.GraphQLPatience = 70 })
		w.wantStates("over the limits", feeds, want...)
		w.wantRequests("a failed query and three halves", 4)
		w.wantStates("again", feeds, want...)
		w.wantRequests("three halves", 3)

		w.always(githubsim.HTMLError(http.StatusBadGateway))
		time.Sleep(time.Minute)
		for range 5 {
			w.wantStates("while it fails", feeds, feedUnknown)
		}
		w.wantRequests("queries about 62, 31 and 15", 3)
	})
}
