package sync

// These tests follow what takes hours or days: delays, deadlines, budgets and outages.

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
)

func TestClosesSpreadOverTheDelayShareOneSessionAndEachGetsItsFullDelay(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.retest = "mode: run, delay: 1h"
		w.file(6)
		r, closed := w.remotes[0], map[string]time.Time{}
		for _, ticket := range r.Tickets() {
			r.Close(sandbox.Engineer, ticket.Key, sandbox.Fixed)
			closed[markerIn(ticket.Body).Finding] = time.Now()
			w.pass(13*time.Minute, time.Minute) // the sixth comes after the first one's delay
		}
		w.pass(90*time.Minute, 2*time.Minute)
		var sizes []int
		for _, s := range w.bought() {
			sizes = append(sizes, len(w.platform.Retested(s.ID)))
			for _, id := range w.platform.Retested(s.ID) {
				if waited := s.Created.Sub(closed[id]); waited < time.Hour-time.Second || waited > 2*time.Hour {
					t.Errorf("a finding was retested %v after its close", waited)
				}
			}
		}
		if !slices.Equal(sizes, []int{5, 1}) {
			t.Errorf("sessions of %v findings, want 5 and 1", sizes)
		}
	})
}

func TestOverdueRetestGivesNoVerdictAndANewClaimIsAccepted(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		id := w.file(1)[0]
		r := w.remotes[0]
		key := r.Tickets()[0].Key
		r.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.pass(time.Hour, 10*time.Minute)
		r.AddLabel(sandbox.Engineer, key, "retest") // while it is live, this buys nothing
		w.pass(2*time.Hour, 10*time.Minute)
		said := r.Ticket(key).Comments
		if len(said) != 1 || !strings.Contains(said[0].Body, "overdue") || w.status().AttentionBy["retest_failed"] != 1 || len(w.bought()) != 1 {
			t.Fatalf("comments %+v, attention %v, %d sessions", said, w.status().AttentionBy, len(w.bought()))
		}
		r.Comment(sandbox.Approver, key, "/retest")
		w.pass(time.Minute, time.Minute)
		if got := w.platform.Finding(id).Status; got != "IN_RETEST" || len(w.bought()) != 2 {
			t.Errorf("the finding is %s, with %d sessions", got, len(w.bought()))
		}
	})
}

func TestAcceptedRiskIsOpenAgainAtItsDate(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		id := w.file(1)[0]
		r := w.remotes[0]
		key := r.Tickets()[0].Key
		r.Comment(sandbox.Approver, key, "/accept-risk until 2000-01-04 until the rewrite")
		w.pass(68*time.Hour, 4*time.Hour)
		if got := w.platform.Finding(id).Status; got != "ACCEPTED_RISK" || r.Ticket(key).Closed == "" {
			t.Fatalf("before the date the finding is %s", got)
		}
		w.pass(4*time.Hour, 4*time.Hour)
		if got := w.platform.Finding(id).Status; got != "OPEN" || r.Ticket(key).Closed != "" {
			t.Errorf("at the date the finding is %s, and the ticket %q", got, r.Ticket(key).Closed)
		}
	})
}

func TestClaimOverTheBudgetGoesAheadADayLater(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.maxPerDay = 1
		w.pentests("The shop.", "The till.")
		w.closeAll()
		for _, step := range []struct {
			wait     time.Duration
			sessions int
		}{{23 * time.Hour, 1}, {3 * time.Hour, 2}} {
			w.pass(step.wait, time.Hour)
			if len(w.bought()) != step.sessions {
				t.Fatalf("%d sessions, want %d", len(w.bought()), step.sessions)
			}
		}
	})
}

func TestWithJiraDownForADayGitHubStaysCurrentAndJiraCatchesUp(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		jira, hub := w.remotes[0], w.remotes[1]
		ids := w.file(2)
		jira.Close(sandbox.Engineer, jira.Tickets()[0].Key, sandbox.Fixed)
		w.claims++
		jira.gate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Answer(http.StatusServiceUnavailable, "<html>down") })
		for hour := range 24 {
			if hour%4 == 0 {
				ids = append(ids, w.file(1)...)
				w.platform.SetStatus(ids[len(ids)-2], "FALSE_POSITIVE", "tester", fmt.Sprint("reason", hour, "x"))
			}
			w.pass(time.Hour, 10*time.Minute)
			closed := slices.DeleteFunc(hub.Tickets(), func(t sandbox.Ticket) bool { return t.Closed == "" })
			if len(hub.Tickets()) != len(ids) || len(closed) != len(ids)-2 {
				t.Fatalf("in hour %d GitHub has %d tickets, %d of them closed, for %d findings", hour, len(hub.Tickets()), len(closed), len(ids))
			}
		}
		if got := w.status(); got.Healthy || got.Trackers[0].State != report.Failing || got.Trackers[1].State != report.Working {
			t.Errorf("during the outage: %+v", got.Trackers)
		}
		jira.gate.Inject(nil)
		w.pass(70*time.Minute, time.Minute)
		if got := w.status(); !got.Healthy || len(got.Attention) > 0 || got.Trackers[0].Backlog > 0 {
			t.Errorf("after the outage: %+v", got)
		}
		w.settleDown()
		w.checkPromises()
	}, "cloud+github", "dc+github")
}

func TestRetryAfterIsStoredAndOutlastsARestartAndAFullCycle(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		r.gate.Inject(func(*http.Request) sandbox.Fault {
			return sandbox.Answer(http.StatusTooManyRequests, "{}", "Retry-After", "3600")
		})
		began := time.Now()
		w.file(1)
		if time.Since(began) > time.Minute {
			t.Error("the wait was slept")
		}
		r.gate.Inject(nil)
		r.gate.Take()
		w.stop()
		if summary := w.fullCycle(); r.gate.Take().Requests > 0 || summary.Failed > 0 || summary.Deferred != 1 {
			t.Errorf("during the wait: %+v", summary)
		}
		w.pass(time.Hour, time.Hour)
		if len(r.Tickets()) != 1 {
			t.Error("no ticket after the wait")
		}
	})
}

func TestRotationFindsADeletedTicket(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.file(2)
		w.pass(time.Hour, 20*time.Minute)
		w.remotes[0].Delete(w.remotes[0].Tickets()[0].Key)
		w.pass(7*time.Hour, time.Hour)
		if got := w.status().AttentionBy; got["ticket_unreachable"] != 1 || len(w.remotes[0].Tickets()) != 1 {
			t.Errorf("attention: %v", got)
		}
	})
}
