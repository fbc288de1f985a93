package github

import (
	"fmt"
	"net/http"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/trackers"
)

func (w *world) fileMany(count int, apart time.Duration) {
	for i := range count {
		w.sim.File(person, shop, fmt.Sprint("Bug ", i), "")
		time.Sleep(apart)
	}
}

func TestIdlePollOfAFreshProcessIsOneConditionalRequest(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.fileMany(250, 0)
		time.Sleep(time.Second)
		last := w.poll(trackers.FeedResult{})
		for range 5 {
			time.Sleep(40 * time.Second)
			w.restart()
			w.gate.Take()
			w.check(trackers.Probe{})
			if last = w.poll(last); len(last.Changes) != 0 || !last.AsOf.Equal(time.Now()) {
				w.Errorf("an idle poll has %d changes as of %v", len(last.Changes), last.AsOf)
			}
			w.wantRequests("an idle run", 1)
		}
	})
}

func TestPollReadsOnlyAsFarBackAsNeeded(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.fileMany(250, time.Hour)
		last := w.poll(trackers.FeedResult{})
		w.sim.Close(person, shop+"#1", sandbox.Fixed)
		w.gate.Take()
		if got := w.poll(last).Changes; len(got) != 2 || got[0].Key != shop+"#1" {
			w.Errorf("changes = %+v; want the closed issue and the newest one known", got)
		}
		w.wantRequests("a poll with one change", 1)
	})
}

func TestTokenDoesNotHideARewoundFeedOrSurviveAnotherCredential(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.fileMany(3, time.Hour)
		recent := w.tryFeed(time.Now().Add(-time.Minute), "")
		for _, token := range []string{recent.Token, "damaged"} {
			if got := w.tryFeed(time.Time{}, token); len(recent.Changes) != 0 || len(got.Changes) != 3 {
				w.Errorf("%d recent changes, and rewound %+v; want 0 and 3", len(recent.Changes), got)
			}
		}
		w.useApp()
		w.sim.Close(person, shop+"#1", sandbox.Fixed)
		if _, ok := changed(w.poll(recent), shop+"#1"); !ok {
			w.Error("a change is lost with the ETag of another token")
		}
	})
}

func TestListLagLongerThanTheOverlapLosesNothing(t *testing.T) {
	for _, before := range []int{0, 150} {
		simulate(t, githubsim.Options{ListLag: 8 * time.Minute}, func(w *world) {
			w.fileMany(before, time.Second)
			time.Sleep(time.Hour)
			last := w.poll(trackers.FeedResult{})
			ours := w.create(1)
			theirs := trackers.Ticket{Key: w.sim.File(person, shop, "By hand", ""), Place: w.place}
			w.must(w.comment(theirs, 2))
			var sawOurs, sawLink bool
			for range 10 {
				time.Sleep(time.Minute)
				last = w.poll(last)
				a, _ := changed(last, ours.Key)
				b, _ := changed(last, theirs.Key)
				sawOurs, sawLink = sawOurs || a.Marker == marker(1), sawLink || b.MarkedComments
			}
			if !sawOurs || !sawLink {
				w.Errorf("saw our issue: %t; saw our comment: %t", sawOurs, sawLink)
			}
		})
	}
}

func TestTiesInOneSecondDoNotHideAChangeBehindTheETag(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.fileMany(150, 0)
		last := w.poll(trackers.FeedResult{})
		before, _ := changed(last, shop+"#1")
		w.sim.Close(person, shop+"#1", sandbox.Fixed)
		if after, ok := changed(w.poll(last), shop+"#1"); !ok || after.Version == before.Version {
			w.Errorf("the close on page two is not reported: %+v", after)
		}
	})
}

func TestCommentOrLabelThatKeepsUpdatedAtIsSeen(t *testing.T) {
	simulate(t, githubsim.Options{CommentsKeepUpdatedAt: true, LabelsKeepUpdatedAt: true}, func(w *world) {
		w.fileMany(5, time.Hour)
		last := w.poll(trackers.FeedResult{})
		w.must(w.comment(trackers.Ticket{Key: shop + "#1", Place: w.place}, 1))
		w.sim.AddLabel(person, shop+"#2", "retest")
		last = w.poll(last)
		linked, _ := changed(last, shop+"#1")
		if _, labelled := changed(last, shop+"#2"); !linked.MarkedComments || !labelled {
			w.Errorf("changes = %+v", last.Changes)
		}
	})
}

func TestPage100OfAList(t *testing.T) {
	const count = 10_050
	simulate(t, githubsim.Options{}, func(w *world) {
		w.fileMany(count, time.Second)
		if got := len(w.poll(trackers.FeedResult{}).Changes); got != count {
			w.Errorf("%d changes; want %d", got, count)
		}
		w.wantRequests("the walk", 101)
	})
}

func TestPullRequestsAreNotTickets(t *testing.T) {
	simulate(t, githubsim.Options{Paging: githubsim.CursorOnly, DeepPage: 2}, func(w *world) {
		ticket := w.create(1)
		var pull string
		for range 120 {
			pull = w.sim.AddPullRequest(sandbox.Bot, shop, "Fix", "<!-- "+marker(1)+" -->")
		}
		if got := w.poll(trackers.FeedResult{}).Changes; len(got) != 1 || got[0].ID != ticket.ID {
			w.Errorf("changes = %+v; want only %s", got, ticket.Key)
		}
		w.wantError(w.tryGet(trackers.Ticket{Key: pull, Place: w.place}).Err, trackers.Refused, "pull request")
	})
}

func TestIssueTouchedDuringAWalkHidesNoOther(t *testing.T) {
	simulate(t, githubsim.Options{Paging: githubsim.PageNumbers}, func(w *world) {
		w.fileMany(250, time.Second)
		w.gate.Inject(func(r *http.Request) sandbox.Fault {
			if r.URL.Query().Get("page") == "2" {
				w.sim.SetTitle(person, shop+"#5", "Touched")
			}
			return nil
		})
		first := w.poll(trackers.FeedResult{})
		if _, later := changed(w.poll(first), shop+"#5"); len(first.Changes) != 249 || !later {
			w.Errorf("%d changes, and the touched issue in the next poll: %t", len(first.Changes), later)
		}
	})
}

func TestMarkedCommentsPastTheCapOfTheCommentList(t *testing.T) {
	simulate(t, githubsim.Options{ListCap: 200, SinceExclusive: true}, func(w *world) {
		const count = 150
		w.fileMany(count, 0)
		for n := 1; n <= count; n++ {
			key := issueKey(shop, n)
			w.sim.Comment(person, key, "One")
			w.sim.Comment(person, key, "Two")
			if n%2 == 0 {
				w.must(w.comment(trackers.Ticket{Key: key, Place: w.place}, n))
			}
			time.Sleep(time.Second)
		}
		w.gate.Take()
		result := w.poll(trackers.FeedResult{})
		for n := 1; n <= count; n++ {
			if change, _ := changed(result, issueKey(shop, n)); change.MarkedComments != (n%2 == 0) {
				w.Errorf("issue %d: MarkedComments = %t", n, change.MarkedComments)
			}
		}
		w.wantRequests("150 issues with 375 comments", 2+4)
	})
}

func TestFailedOrCirclingPageFailsTheWholeFeed(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.fileMany(150, time.Second)
		w.sim.Comment(person, shop+"#1", "Hello")
		for failing := range 3 {
			n := -1
			w.gate.Inject(func(*http.Request) sandbox.Fault {
				n++
				if n == failing {
					return githubsim.HTMLError(http.StatusBadGateway)
				}
				return nil
			})
			result := w.tryFeed(time.Time{}, "")
			w.wantError(result.Err, trackers.Transient, "502")
			if result.Token != "" || result.Changes != nil {
				w.Errorf("a failed feed has results: %+v", result)
			}
		}
		w.always(sandbox.Answer(http.StatusOK, "[]", "Link", `</repositories/1/issues?after=a,b>; rel="next"`))
		w.wantError(walk(w.Context(), w.tracker.(*tracker).api, "list", "issues", func(_ []entry, next string) string { return next }), trackers.Transient, "circle")
	})
}
