package gitlab

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
	"github.com/findingsync/findingsync/trackers"
)

func TestAChangeThatLeavesUpdatedAtIsListed(t *testing.T) {
	for name, change := range map[string]func(*world, string){
		"a note":  func(w *world, key string) { w.sim.Comment(person, key, "/retest") },
		"a label": func(w *world, key string) { w.sim.AddLabel(person, key, "retest") },
	} {
		t.Run(name, func(t *testing.T) {
			simulate(t, gitlabsim.Options{ThrottleLabels: true, ExclusiveAfter: true}, func(w *world) {
				ticket := w.create(draft(1))
				w.sim.Comment(person, ticket.Key, "Hello")
				before := w.get(ticket).Version
				time.Sleep(59 * time.Second)
				change(w, ticket.Key)
				if got, listed := w.changes(time.Now())[ticket.Key]; !listed || got.Version == before {
					w.Errorf("listed: %t, with the version %q after %q", listed, got.Version, before)
				}
			})
		})
	}
}

func TestACommandThatTakesThePlaceOfADeletedNoteIsSeen(t *testing.T) {
	simulate(t, gitlabsim.Options{}, func(w *world) {
		ticket := w.create(draft(1))
		typo := w.sim.Comment(person, ticket.Key, "/retset")
		read, readAt := w.get(ticket).Version, time.Now()
		time.Sleep(10 * time.Second)
		w.sim.DeleteComment(ticket.Key, typo)
		w.sim.Comment(person, ticket.Key, "/retest")
		time.Sleep(time.Minute)
		if got, listed := w.changes(readAt)[ticket.Key]; !listed || got.Version == read || got.Version != w.get(ticket).Version {
			w.Errorf("listed: %t, with the version %q after %q", listed, got.Version, read)
		}
	})
}

func TestAShortOrEmptyPageIsNotTheEnd(t *testing.T) {
	simulate(t, gitlabsim.Options{SparsePages: true}, func(w *world) {
		ticket := w.create(draft(1))
		var want []string
		for n := range 160 {
			w.sim.File(person, shop, "Filed by hand", "")
			want = append(want, fmt.Sprint("/retest ", n))
			w.sim.Comment(person, ticket.Key, want[n])
		}
		w.wantHistory(ticket, trackers.Open, want...)
		if got := len(w.changes(time.Time{})); got != 161 {
			w.Errorf("the feed has %d issues of 161", got)
		}
	})
}

func TestEditsAndDeletionsDuringAScanHideNoIssue(t *testing.T) {
	simulate(t, gitlabsim.Options{MaxOffset: 100, ExclusiveAfter: true}, func(w *world) {
		var keys []string
		for n := range 250 {
			keys = append(keys, w.sim.File(person, shop, "Filed by hand", ""))
			time.Sleep(time.Duration(n%2) * time.Second)
		}
		pages := 0
		w.gate.Inject(func(*http.Request) sandbox.Fault {
			if pages++; pages > 1 {
				w.sim.Delete(keys[pages])
				w.sim.SetTitle(person, keys[10+pages], "Edited")
				w.sim.SetTitle(person, keys[240+pages], "Edited")
			}
			return nil
		})
		if got := len(w.changes(time.Time{})); got != 250 || pages != 3 {
			w.Errorf("%d issues of 250, in %d requests", got, pages)
		}
	})
}

func TestAPageThatIsTooLargeIsReadInSmallerOnes(t *testing.T) {
	simulate(t, gitlabsim.Options{}, func(w *world) {
		for range 130 {
			w.sim.File(person, shop, "Filed by hand", "")
		}
		w.gate.Inject(func(r *http.Request) sandbox.Fault {
			if query := r.URL.Query(); query.Get("per_page") == "100" && query.Get("page") == "2" {
				return sandbox.Answer(http.StatusOK, "", "Content-Length", strconv.Itoa(1<<30))
			}
			return nil
		})
		if got := len(w.changes(time.Time{})); got != 130 {
			w.Errorf("%d issues of 130", got)
		}
	})
}

func TestAListWithoutItsLinkHeaderIsRefused(t *testing.T) {
	simulate(t, gitlabsim.Options{}, func(w *world) {
		w.gate.Inject(func(*http.Request) sandbox.Fault {
			return func(out http.ResponseWriter, r *http.Request, next http.Handler) {
				reply := httptest.NewRecorder()
				next.ServeHTTP(reply, r)
				_, _ = reply.Body.WriteTo(out)
			}
		})
		if failure := w.failure(w.tryChanges(time.Time{}).Err); !strings.Contains(failure.Detail, "Link") {
			w.Errorf("got %v", failure)
		}
	})
}

func TestPeoplesNotesAreReadOnceForEachVersion(t *testing.T) {
	simulate(t, gitlabsim.Options{}, func(w *world) {
		linked, other := w.sim.File(person, shop, "Linked", ""), w.sim.File(person, shop, "Not ours", "")
		w.sim.Comment(person, other, "Hello")
		w.comment(trackers.Ticket{Key: linked}, words("Linked"))
		w.comment(w.create(draft(1)), words("Hello"))
		for _, want := range []int{3, 1} {
			w.gate.Take()
			changes := w.changes(time.Time{})
			if got := w.gate.Take().Requests; got != want || !changes[linked].MarkedComments || changes[other].MarkedComments {
				w.Errorf("%d requests, want %d, for %+v", got, want, changes)
			}
		}
	})
}

func TestAReplyToACommandIsNoEditOfIt(t *testing.T) {
	for name, c := range map[string]struct {
		opts    gitlabsim.Options
		replied bool
	}{"GraphQL tells": {}, "the times decide": {gitlabsim.Options{NoEditors: true}, true}} {
		t.Run(name, func(t *testing.T) {
			simulate(t, c.opts, func(w *world) {
				ticket := w.create(draft(1))
				replied, edited := w.sim.Comment(person, ticket.Key, "/accept-risk fine"), w.sim.Comment(person, ticket.Key, "Hello")
				time.Sleep(time.Hour)
				w.sim.Reply(sandbox.Approver, ticket.Key, replied, "Why?")
				w.sim.EditComment(person, ticket.Key, edited, "/verified")
				if events := w.get(ticket).Events[1:]; events[0].Edited != c.replied || !events[1].Edited {
					w.Errorf("got %+v", events)
				}
			})
		})
	}
}
