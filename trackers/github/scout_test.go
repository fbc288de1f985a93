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
	quiet     = trackers.Quiet
	hasNews   = trackers.HasNews
	noOutlook = trackers.NoOutlook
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

func (w *world) wantOutlooks(when string, feeds []trackers.Feed, want ...trackers.Outlook) {
	w.Helper()
	got, err := w.tracker.(trackers.Scout).Scout(w.Context(), feeds)
	w.must(err)
	if len(want) == 1 {
		want = slices.Repeat(want, len(feeds))
	}
	if !slices.Equal(got, want) {
		w.Errorf("%s: outlooks = %v; want %v", when, got, want)
	}
}

func TestScoutSeesEachKindOfChangeUntilItIsPolled(t *testing.T) {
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
				w.wantOutlooks("before a change", feeds, quiet)
				w.wantRequests("the scout", 1)
				change()
				time.Sleep(time.Minute)
				w.wantOutlooks("after it", feeds, hasNews, quiet)
				w.pollAll(feeds)
			}
		})
	}
}

func TestScoutIsQuietBehindPullRequestsAndTies(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.sim.File(person, vault, "Old", "")
		w.fileMany(50, 0)
		time.Sleep(time.Second)
		for range 120 {
			w.sim.AddPullRequest(person, vault, "Fix", "")
		}
		feeds := w.watch(shop, vault)
		w.sim.AddPullRequest(person, shop, "Fix", "")
		w.wantOutlooks("with no issue changed", feeds, quiet)
		w.sim.Close(person, vault+"#1", sandbox.Fixed)
		w.wantOutlooks("after a close", feeds, quiet, hasNews)

		w.fileMany(120, 0)
		time.Sleep(time.Minute)
		w.pollAll(feeds)
		w.wantOutlooks("with more than a page in one second", feeds, noOutlook, quiet)
	})
}

func TestScoutMissesNothingInTheSecondOfAPoll(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		feeds := w.watch(shop, vault)
		ticket := w.create(1)
		w.pollAll(feeds)
		w.sim.Comment(person, ticket.Key, "/retest")
		time.Sleep(time.Minute)
		w.wantOutlooks("after a comment that left updated_at as it was", feeds, hasNews, quiet)
		w.pollAll(feeds)
		w.wantOutlooks("after the next poll", feeds, quiet)
	})
}

func TestScoutHasNewsWhileEitherAPILags(t *testing.T) {
	for _, opts := range []githubsim.Options{{ListLag: 90 * time.Second}, {GraphQLLag: 90 * time.Second}} {
		simulate(t, opts, func(w *world) {
			ticket := w.create(1)
			time.Sleep(time.Hour)
			feeds := w.watch(shop, vault)
			w.sim.Close(person, ticket.Key, sandbox.Fixed)
			time.Sleep(time.Minute)
			w.pollAll(feeds)
			w.wantOutlooks("while one lags", feeds, hasNews, quiet)
			time.Sleep(time.Minute)
			w.pollAll(feeds)
			w.wantOutlooks("when both show the close", feeds, quiet)
		})
	}
}

func TestScoutFollowsARenameAndHasTheLostPolled(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		feeds := w.watchMany(5)
		w.sim.Rename("acme/repo0", "acme/renamed")
		w.sim.Rename("acme/repo1", "acme/replaced")
		w.sim.AddPlace("acme/repo1")
		w.sim.SetPermission("acme/repo2", sandbox.Bot, githubsim.None)
		w.sim.DisableIssues("acme/repo3", true)
		w.wantOutlooks("renamed, replaced, lost, issues off, unchanged", feeds, quiet, hasNews, hasNews, hasNews, quiet)
		w.sim.File(person, "acme/renamed", "New", "")
		w.wantOutlooks("after a change under the new name", feeds[:1], hasNews)
	})
}

func TestScoutHasAnOlderBookmarkRenewed(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.create(1)
		feeds := w.watch(shop, vault)
		var old bookmark
		w.must(json.Unmarshal([]byte(feeds[0].Token), &old))
		old.Recent = nil
		feeds[0].Token = old.String()
		w.wantOutlooks("after an upgrade", feeds, hasNews, quiet)
		w.pollAll(feeds)
		w.wantOutlooks("after one poll", feeds, quiet)
	})
}

func TestScoutRemembersARefusal(t *testing.T) {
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
				w.wantOutlooks("when refused", feeds, noOutlook)
				w.pollAll(feeds)
				w.always(nil)
				time.Sleep(45 * time.Minute)
				w.restart()
				w.wantOutlooks("in a later process", feeds, noOutlook)
				w.wantRequests("a paused scout", 0)
				time.Sleep(15 * time.Minute)
				w.wantOutlooks("after an hour", feeds, quiet)
			})
		})
	}
}

func TestScoutTrustsOnlyWhatIsAnsweredInFull(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		feeds := w.watchMany(4)
		repository := func(i int, nodes string) string {
			return fmt.Sprintf(`"r%d":{"databaseId":%s,"hasIssuesEnabled":true,"issues":{"nodes":%s}}`, i, feeds[i].Place.ID, nodes)
		}
		data := `{"data":{` + repository(0, "[]") + "," + repository(1, "[null]") + "," + repository(2, "[]") + "," + repository(3, `"odd"`) + `},"errors":`
		w.once(sandbox.Answer(http.StatusOK, data+`[{"type":"FORBIDDEN","path":["r2","issues","nodes",0]}]}`))
		w.wantOutlooks("with errors in parts", feeds, quiet, noOutlook, noOutlook, noOutlook)
		w.once(sandbox.Answer(http.StatusOK, data+`[{"message":"Something went wrong"}]}`))
		w.wantOutlooks("with an error in the whole", feeds, noOutlook)
	})
}

func TestScoutKeepsToGraphQLsOwnQuota(t *testing.T) {
	simulate(t, githubsim.Options{EnforceLimits: true, GraphQLPoints: 2}, func(w *world) {
		feeds := w.watch(shop, vault)
		w.wantOutlooks("first", feeds, quiet)
		w.wantOutlooks("with the last point", feeds, quiet)
		w.wantOutlooks("after it", feeds, noOutlook)
		w.wantRequests("three scouts", 2)
		clear(w.memory)
		w.wantOutlooks("when others have spent it", feeds, noOutlook)
		w.wantOutlooks("after that", feeds, noOutlook)
		w.wantRequests("two more", 1)
		w.pollAll(feeds)
		time.Sleep(time.Hour + time.Second)
		w.wantOutlooks("in the next hour", feeds, quiet)

		w.once(githubsim.SecondaryLimit(http.StatusForbidden, time.Minute))
		_, err := w.tracker.(trackers.Scout).Scout(w.Context(), feeds)
		w.wantError(err, trackers.Wait, "secondary")
	})
}

func TestScoutAsksAboutFewerAfterAHeavyQuery(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		feeds := w.watchMany(126)
		w.sim.SetPermission("acme/repo125", sandbox.Bot, githubsim.None)
		want := append(slices.Repeat([]trackers.Outlook{quiet}, 125), hasNews)
		w.wantOutlooks("in full", feeds, want...)
		w.wantRequests("126 repositories", 2)
		w.sim.Set(func(o *githubsim.Options) { o.GraphQLPatience = 70 })
		w.wantOutlooks("over the limits", feeds, want...)
		w.wantRequests("a failed query and three halves", 4)
		w.wantOutlooks("again", feeds, want...)
		w.wantRequests("three halves", 3)

		w.always(githubsim.HTMLError(http.StatusBadGateway))
		time.Sleep(time.Minute)
		for range 5 {
			w.wantOutlooks("while it fails", feeds, noOutlook)
		}
		w.wantRequests("queries about 62, 31 and 15", 3)
	})
}
