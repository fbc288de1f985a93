package sync

// This file tests requests, approver groups, extensions and the ticket's answers through the whole engine.

import (
	"bytes"
	"context"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
)

// ourComments returns our comments on a finding's ticket in the first tracker.
func (w *world) ourComments(id string) []sandbox.Comment {
	return slices.DeleteFunc(w.ticket(id).Comments, func(c sandbox.Comment) bool { return c.Author != sandbox.Bot })
}

// wantNotified checks whom our last comment on a finding's ticket notifies.
func (w *world) wantNotified(id string, want ...string) {
	w.t.Helper()
	last := w.ourComments(id)[len(w.ourComments(id))-1]
	if got := w.remotes[0].Mentions(w.ticket(id).Key, last.ID); !slices.Equal(got, want) {
		w.t.Fatalf("it notifies %q, want %q: %s", got, want, last.Body)
	}
}

// wantAudited checks the audit trail's lines about requests and extensions, each as "event actor: detail".
func (w *world) wantAudited(id string, want ...string) {
	w.t.Helper()
	_, events := w.exported()
	var got []string
	for _, e := range events {
		if slices.Contains([]string{"requested", "approved", "denied", "request_lapsed", "extended"}, e.Event) && e.Finding == id && e.Ticket == w.ticket(id).Key {
			got = append(got, e.Event+" "+e.Actor+": "+e.Detail)
		}
	}
	if !slices.Equal(got, want) {
		w.t.Fatalf("the audit trail has\n%q, want\n%q", got, want)
	}
}

// approvedBy puts some entries in place of the config's approvers.
func (w *world) approvedBy(entries ...string) {
	w.amend = func(config string) string {
		return strings.ReplaceAll(config, "approvers: [approver]", `approvers: ["`+strings.Join(entries, `", "`)+`"]`)
	}
	w.stop()
}

func TestARequestIsDeniedAndAnotherApproved(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		id := w.reports(searchBug)
		w.says(sandbox.Engineer, id, "/false-positive test data")
		w.wantNotified(id, sandbox.Approver)
		w.wantTicket(w.ticket(id), true, "needs-decision")
		w.wantRebuilt()
		w.says(sandbox.Approver, id, "/deny it is real")
		w.says(sandbox.Approver, id, "/approve")
		w.wantTicket(w.ticket(id), true)

		w.says(sandbox.Visitor, id, "/accept-risk behind the VPN")
		w.says(sandbox.Visitor, id, "/status")
		w.wantNotified(id)
		w.wantStatus("OPEN", id)
		w.says(sandbox.Approver, id, "/approve")
		w.wantStatus("ACCEPTED_RISK", id)
		w.wantTicket(w.ticket(id), false)
		w.wantRebuilt()
		w.wantAudited(id,
			"requested engineer: /false-positive test data", "denied approver: the request by engineer (/false-positive test data): it is real",
			"requested visitor: /accept-risk behind the VPN", "approved approver: the request by visitor (/accept-risk behind the VPN)")
		if n := len(w.ourComments(id)); n != 5 {
			t.Errorf("%d replies, want 5", n)
		}
	})
}

func TestALabelThatAPersonPutBackOutlastsTheRequest(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, id := w.remotes[0], w.reports(searchBug)
		w.says(sandbox.Engineer, id, "/accept-risk fine")
		r.RemoveLabel(sandbox.Engineer, w.ticket(id).Key, "needs-decision")
		r.AddLabel(sandbox.Engineer, w.ticket(id).Key, "needs-decision")
		w.says(sandbox.Approver, id, "/deny no")
		w.wantRebuilt()
		w.wantTicket(w.ticket(id), true, "needs-decision")
	}, "cloud", "github")
}

// Our comment enters the log when it is posted, and so before an answer that was written a moment earlier.
func TestAnApprovalThatCrossesOurReplyDoesNotCount(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, id := w.remotes[0], w.reports(searchBug)
		key, crossed := w.ticket(id).Key, false
		r.gate.Inject(func(request *http.Request) sandbox.Fault {
			if sandbox.IsWrite(request) && !crossed {
				crossed = true
				r.Comment(sandbox.Approver, key, "/approve")
				time.Sleep(time.Millisecond)
			}
			return nil
		})
		w.says(sandbox.Engineer, id, "/accept-risk fine")
		w.wantRebuilt()
		w.wantStatus("OPEN", id)
		w.wantTicket(w.ticket(id), true, "needs-decision")
	})
}

func TestAGroupApprovesAsItWasWhenTheEventWasRead(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		group := r.SetGroup(r.place, "security", "lead")
		w.approvedBy(group)
		r.gate.Inject(func(request *http.Request) sandbox.Fault {
			if r.name == "dc" && strings.HasSuffix(request.URL.Path, "/group/member") {
				return sandbox.Answer(http.StatusForbidden, `{"errorMessages": ["Administrator privileges are required."]}`)
			}
			return nil
		})
		id := w.reports(searchBug)
		w.says(sandbox.Engineer, id, "/accept-risk fine")
		switch r.name {
		case "github":
			w.wantNotified(id, group)
		case "cloud":
			w.wantNotified(id, "lead")
		default: // Only an administrator may list a group.
			w.wantSaid(w.ticket(id), "Decision requested", "security")
		}
		w.says(sandbox.Engineer, id, "/approve")
		w.wantStatus("OPEN", id)
		w.says("lead", id, "/approve")
		w.wantStatus("ACCEPTED_RISK", id)
		r.Reopen("lead", w.ticket(id).Key)
		w.step()
		w.wantStatus("OPEN", id)
		w.says("lead", id, "/false-positive test data")

		// This reopening gets no comment, since the ticket is closed again before it is read.
		r.Reopen(sandbox.Engineer, w.ticket(id).Key)
		time.Sleep(2 * time.Second)
		r.Close(sandbox.Engineer, w.ticket(id).Key, sandbox.NotPlanned)
		w.step()
		r.SetGroup(r.place, "security", sandbox.Engineer)
		w.wantRebuilt()
		w.wantStatus("FALSE_POSITIVE", id)
	})
}

func asksAboutGroups(request *http.Request) bool {
	path := request.URL.Path
	return strings.Contains(path, "/teams/") || strings.Contains(path, "/group/") || strings.HasSuffix(path, "/user") && path != "/api/v3/user"
}

func TestAFailureToAskAboutAGroupDecidesNothing(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		w.approvedBy(r.SetGroup(r.place, "security", "lead"))
		for _, status := range []int{http.StatusInternalServerError, http.StatusForbidden} {
			id, asked := w.reports(w.token("Issue")), 0
			r.gate.Inject(func(request *http.Request) sandbox.Fault {
				if !asksAboutGroups(request) {
					return nil
				}
				asked++
				return sandbox.Answer(status, `{"message": "no", "errorMessages": ["no"]}`)
			})
			if w.says(sandbox.Engineer, id, "Looking at it."); asked > 0 {
				t.Fatal("the group was asked about, though nobody had acted")
			}
			w.says("lead", id, "/false-positive test data")
			w.step()
			listed := slices.ContainsFunc(w.status().Attention, func(a report.Attention) bool { return a.Reason == "approver_unknown" })
			if w.wantStatus("OPEN", id); len(w.ourComments(id)) > 0 || listed != (status == http.StatusForbidden) {
				t.Fatalf("after %d: %+v\n%+v", status, w.ourComments(id), w.status().Attention)
			}
			r.gate.Inject(nil)
			w.pass(3*time.Minute, time.Minute)
			w.wantStatus("FALSE_POSITIVE", id)
		}
		w.wantRebuilt()
	}, "cloud", "github")
}

func TestACommandOverTheCapWaitsToLearnWhetherItIsAnApprovers(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		w.approvedBy(r.SetGroup(r.place, "security", "lead"))
		id := w.reports(searchBug)
		for range 20 {
			r.Comment(sandbox.Visitor, w.ticket(id).Key, "/help")
		}
		w.step()
		r.gate.Inject(func(request *http.Request) sandbox.Fault {
			if !asksAboutGroups(request) {
				return nil
			}
			return sandbox.Answer(http.StatusForbidden, `{"message": "no", "errorMessages": ["no"]}`)
		})
		w.says("lead", id, "/false-positive test data")
		w.says(sandbox.Visitor, id, "/accept-risk mine")
		w.says(sandbox.Visitor, id, "/status")
		if w.wantStatus("OPEN", id); w.status().AttentionBy["approver_unknown"] != 1 {
			t.Errorf("status does not list the wait: %+v", w.status().Attention)
		}
		r.gate.Inject(nil)
		w.pass(3*time.Minute, time.Minute)
		w.wantStatus("FALSE_POSITIVE", id)
		w.approvedBy(sandbox.Visitor)
		w.says(sandbox.Engineer, id, "Thanks.")
		w.wantStatus("FALSE_POSITIVE", id)
		for _, comment := range w.ourComments(id)[20:] {
			if strings.Contains(comment.Body, sandbox.Visitor) {
				t.Errorf("a comment over the cap was answered: %s", comment.Body)
			}
		}
	}, "cloud", "github")
}

func TestCheckTestsEachGroup(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		good, missing, misfit := r.SetGroup(r.place, "security", "lead"), "@acme/nobody", "group:Security Team"
		if _, ok := r.Desk.(*jirasim.Server); ok {
			missing, misfit = misfit, missing
		}
		w.approvedBy(good, missing, misfit)
		var lines []string
		w.inProcess(func(ctx context.Context) {
			for _, c := range w.engine.Check(ctx, false).Results {
				lines = append(lines, c.Level+" "+c.Detail)
			}
		})
		for entry, level := range map[string]string{good: report.Pass, strings.TrimPrefix(missing, "group:"): report.Fail, misfit: report.Fail} {
			if !slices.ContainsFunc(lines, func(line string) bool { return strings.HasPrefix(line, level) && strings.Contains(line, entry) }) {
				t.Errorf("no %s for %s in %q", level, entry, lines)
			}
		}
	}, "cloud", "github")
}

func TestAnExtensionMovesEveryTicketOfTheBugAndSurvivesAMerge(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", sla: {high: 1}"
		id := w.reports(searchBug)
		w.pass(50*time.Hour, 25*time.Hour)
		w.wantTicket(w.ticket(id), true, "overdue")
		wantDue := func(due string) {
			t.Helper()
			w.step()
			for _, r := range w.remotes {
				ticket := w.ticketIn(r, id)
				if w.wantTicket(ticket, true); !strings.Contains(plain(ticket.Body), due) || r.name == "cloud" && ticket.Due != due {
					t.Fatalf("%s is not due on %s: %s\n%s", ticket.Key, due, ticket.Due, ticket.Body)
				}
			}
			if row := w.rows()[id]; row.Due != due || row.Overdue {
				t.Fatalf("export has %+v, want %s", row, due)
			}
			w.wantRebuilt()
		}
		w.says(sandbox.Engineer, id, "/extend until 2000-02-01 no patch yet")
		w.says(sandbox.Approver, id, "/approve")
		wantDue("2000-02-01")
		w.says(sandbox.Approver, id, "/extend until 2000-03-01 still none")
		w.reports(searchBug)
		wantDue("2000-03-01")
		const request = "the request by engineer (/extend until 2000-02-01 no patch yet)"
		w.wantAudited(id, "requested engineer: /extend until 2000-02-01 no patch yet", "approved approver: "+request,
			"extended approver: from 2000-01-02 to 2000-02-01, on "+request, "extended approver: from 2000-02-01 to 2000-03-01: still none")

		other := w.reports(cookieBug)
		w.says(sandbox.Approver, other, "/extend until 2000-04-01 later")
		w.step()
		w.mustMerge(id, other)
		wantDue("2000-03-01")
	}, "cloud+github")
}

func TestAFloodGetsTwentyRepliesAndNoMoreLater(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, id := w.remotes[0], w.reports(searchBug)
		key := w.ticket(id).Key
		wantReplies := func(n int) {
			t.Helper()
			if got := len(w.ourComments(id)); got != n {
				t.Fatalf("%d replies, want %d", got, n)
			}
		}
		for range 8 {
			for _, text := range []string{"/status", "/help", "/accept_risk x", "/retest", "/lgtm", "/approve"} {
				r.Comment(sandbox.Visitor, key, text)
			}
		}
		w.step()
		wantReplies(20)
		w.wantSaid(w.ticket(id), "20 such replies")
		w.says(sandbox.Visitor, id, "/false-positive mine")
		w.says(sandbox.Approver, id, "/status")
		wantReplies(21)
		_, events := w.exported()
		if n := len(slices.DeleteFunc(events, func(e report.Event) bool { return e.Event != "ticket_commented" })); n != 21 {
			t.Errorf("%d comments were stored", n)
		}
		time.Sleep(2 * time.Hour)
		w.wantRebuilt()
		w.approvedBy(sandbox.Visitor)
		w.says(sandbox.Engineer, id, "/help")
		wantReplies(22)
		w.wantStatus("OPEN", id)
	}, "dc", "github")
}

// asFirstRelease takes this release's number out of the markers that are written until the returned function is called.
func (w *world) asFirstRelease(r *remote) (end func()) {
	host := strings.TrimPrefix(r.url, "http://")
	server := w.network[host]
	w.network[host] = http.HandlerFunc(func(out http.ResponseWriter, request *http.Request) {
		if request.Body != nil {
			body, _ := io.ReadAll(request.Body)
			request.Body = io.NopCloser(bytes.NewReader(bytes.ReplaceAll(body, []byte(" v=2"), nil)))
		}
		server.ServeHTTP(out, request)
	})
	return func() { w.network[host] = server }
}

func TestOnAnOldTicketOnlyCommentsSinceTheUpgradeCount(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		end := w.asFirstRelease(r)
		id := w.reports(searchBug)
		end()
		key := w.ticket(id).Key
		for _, text := range []string{"/status", "/help", "/accept_risk x", "/extend until 2000-06-01 x", "/approve"} {
			r.Comment(sandbox.Engineer, key, text)
			r.Comment(sandbox.Approver, key, text)
		}
		time.Sleep(time.Minute)
		w.loseState()
		w.writes()
		if w.step(); w.writes() > 0 {
			t.Fatalf("old comments caused writes: %+v", w.ourComments(id))
		}
		w.says(sandbox.Engineer, id, "/accept-risk fine")
		w.loseState()
		r.Comment(sandbox.Approver, key, "/approve")
		time.Sleep(time.Minute)
		w.step()
		w.wantStatus("ACCEPTED_RISK", id)
		w.wantRebuilt()
	})
}
