package github

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/trackers"
)

func TestRequestsToCloseATicketWithAComment(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		ticket := w.create(1)
		w.wantRequests("Create", 1)
		w.restart()
		w.check(trackers.Probe{Destination: &w.into})
		w.wantRequests("Check", 1)
		w.get(ticket)
		w.wantRequests("Get", 2)
		w.must(w.comment(ticket, 2))
		_, err := w.tracker.SetState(w.Context(), ref(ticket), trackers.Done)
		w.must(err)
		w.wantRequests("Comment and SetState", 2)
	})
}

func TestMarkerIsAnHTMLCommentOnTheFirstLine(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		ticket := w.create(1)
		w.must(w.comment(ticket, 2))
		stored := w.sim.Ticket(ticket.Key)
		if want := "<!-- " + trackers.Seal(marker(1), ticket.Values) + " -->\n\nEvidence"; stored.Body != want {
			w.Errorf("body = %q; want %q", stored.Body, want)
		}
		if want := "<!-- " + marker(2) + " -->\n\nUpdate"; stored.Comments[0].Body != want {
			w.Errorf("comment = %q; want %q", stored.Comments[0].Body, want)
		}
		d := draft(3)
		d.Marker += " a--b"
		w.wantError(w.tryCreate(d).Err, trackers.Refused, "marker")
	})
}

func TestLongestTitleBodyAndMarkerFit(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		d := draft(1)
		d.Title, d.Body, d.Marker = strings.Repeat("🔥", 256), text(strings.Repeat("a", 70_000)), "findingsync/1 "+strings.Repeat("m", 1940)
		w.must(w.tryCreate(d).Err)
		got := w.sim.Ticket(shop + "#1")
		if got.Title != d.Title || len(got.Body) > maxStored || len(got.Body) < maxStored-200 || !strings.Contains(got.Body, "Cut to fit") {
			w.Errorf("the title has %d characters, and the body %d bytes", utf8.RuneCountInString(got.Title), len(got.Body))
		}
		d.Title = " \n"
		w.must(w.tryCreate(d).Err)
	})
}

func TestOptionalValuesNeverCostTheTicket(t *testing.T) {
	tests := []struct {
		name                string
		opts                githubsim.Options
		role                githubsim.Role
		assignee, milestone string
		warned              []string
	}{
		{"all accepted", githubsim.Options{}, githubsim.Write, "@Engineer", "q3 hardening", nil},
		{"silent drops without push", githubsim.Options{}, githubsim.Read, person, "1", []string{"label", "assignee", "milestone"}},
		{"assignee who has left", githubsim.Options{}, githubsim.Write, "gone", "", []string{"assignee"}},
		{"unknown milestone", githubsim.Options{}, githubsim.Write, "", "99", []string{"milestone"}},
		{"labels not created on use", githubsim.Options{DropUnknownLabels: true}, githubsim.Write, "", "", []string{"label"}},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) {
			simulate(t, test.opts, func(w *world) {
				w.sim.AddMilestone(shop, "Q3 hardening")
				w.sim.SetPermission(shop, sandbox.Bot, test.role)
				d := draft(1)
				d.Assignee, d.Options = test.assignee, &options{Milestone: test.milestone}
				result := w.tryCreate(d)
				w.must(result.Err)
				names := func(warning, what string) bool { return strings.HasPrefix(warning, "the "+what) }
				if !slices.EqualFunc(result.Warnings, test.warned, names) || len(w.sim.Tickets()) != 1 {
					w.Errorf("%d tickets, warnings %q; want one, and %q", len(w.sim.Tickets()), result.Warnings, test.warned)
				}
			})
		})
	}
}

func TestRefusedLabelIsTriedAgainAndThenLeftOut(t *testing.T) {
	named := sandbox.Answer(http.StatusUnprocessableEntity, `{"message":"Validation Failed","errors":[{"resource":"Label","field":"name","code":"invalid","value":"odd"}]}`)
	tests := []struct {
		fault sandbox.Fault
		times int
		want  []string
	}{{githubsim.LabelRace(), 1, []string{"good", "odd"}}, {named, 2, []string{"good"}}, {githubsim.LabelRace(), 2, nil}}
	for _, test := range tests {
		simulate(t, githubsim.Options{}, func(w *world) {
			w.gate.Inject(func(*http.Request) sandbox.Fault {
				if test.times--; test.times >= 0 {
					return test.fault
				}
				return nil
			})
			d := draft(1)
			d.Labels = []string{"odd", "good"}
			if got := w.tryCreate(d); got.Err != nil || !slices.Equal(got.Ticket.Labels, test.want) || len(got.Warnings) != 2-len(test.want) {
				w.Errorf("Create = %+v; want the labels %q", got, test.want)
			}
		})
	}
}

func TestMilestoneTitleWinsOverNumberAndIsLookedUpOnce(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		w.sim.AddMilestone(shop, "Backlog")
		titledOne := w.sim.AddMilestone(shop, "1")
		for name, want := range map[string]int{"1": titledOne, "2": titledOne, "backlog": 1} {
			if got, err := w.tracker.(*tracker).milestone(w.Context(), w.place, name); err != nil || got != want {
				w.Errorf("milestone %q = %d, %v; want %d", name, got, err, want)
			}
		}
		w.wantRequests("three look-ups", 1)

		w.once(sandbox.Answer(http.StatusUnprocessableEntity, `{"message":"Validation Failed","errors":[{"resource":"Issue","field":"milestone","code":"invalid"}]}`))
		d := draft(1)
		d.Options = &options{Milestone: "Backlog"}
		if got := w.tryCreate(d); got.Err != nil || len(got.Warnings) != 1 {
			w.Errorf("with a milestone deleted since: %+v", got)
		}
	})
}

func TestEditKeepsPeoplesLabelsAndAssigneeAndFoldsCase(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		ticket := w.create(1)
		w.sim.Assign(person, ticket.Key, person)
		for _, label := range []string{"Retest", "Severity:High", "a"} {
			w.sim.AddLabel(person, ticket.Key, label)
		}
		edit := trackers.Edit{
			Content: draft(2).Content, Fields: []trackers.Field{trackers.Title, trackers.Body},
			AddLabels: []string{"severity:high"}, RemoveLabels: []string{"retest", "a#b"},
		}
		for _, writes := range []int{2, 0} {
			w.gate.Take()
			stored, err := w.tracker.Edit(w.Context(), ref(ticket), edit)
			w.must(err)
			if got := w.gate.Take().Writes; got != writes || !slices.Equal(stored.Labels, []string{"Severity:High", "a", "findingsync"}) || w.sim.Ticket(ticket.Key).Assignee != person {
				w.Errorf("%d writes, want %d; the issue is %+v", got, writes, w.sim.Ticket(ticket.Key))
			}
		}
	})
}

func TestRefusedLabelDoesNotHoldUpTheText(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		ticket := w.create(1)
		w.sim.SetPermission(shop, sandbox.Bot, githubsim.Read)
		_, err := w.tracker.Edit(w.Context(), ref(ticket), trackers.Edit{Content: draft(2).Content, Fields: []trackers.Field{trackers.Title}, AddLabels: []string{"overdue"}})
		w.wantError(err, trackers.Refused, "Write role")
		if w.sim.Ticket(ticket.Key).Title != "Finding 2" {
			w.Error("the title was not written")
		}
	})
}

func TestSilentOversizePatch(t *testing.T) {
	simulate(t, githubsim.Options{SilentOversizePatch: true}, func(w *world) {
		ticket := w.create(1)
		w.sim.AppendBody(person, ticket.Key, strings.Repeat("log ", 20_000))
		edit := trackers.Edit{Content: draft(2).Content, Fields: []trackers.Field{trackers.Title}}
		stored, err := w.tracker.Edit(w.Context(), ref(ticket), edit)
		w.must(err)
		if stored.Values[trackers.Title] != "Finding 2" || stored.Marker != marker(1) {
			w.Errorf("beside a person's long text, the title is %q and the marker %q", stored.Values[trackers.Title], stored.Marker)
		}

		w.always(func(rw http.ResponseWriter, r *http.Request, next http.Handler) { // 200, and the old body
			r.Method = http.MethodGet
			next.ServeHTTP(rw, r)
		})
		edit.Fields = []trackers.Field{trackers.Body}
		_, err = w.tracker.Edit(w.Context(), ref(ticket), edit)
		w.wantError(err, trackers.Refused, "kept the old text")
	})
}

func TestCloseReasons(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		set := func(ticket trackers.Ticket, state trackers.State, want sandbox.Closure) trackers.State {
			stored, err := w.tracker.SetState(w.Context(), ref(ticket), state)
			w.must(err)
			if w.sim.Ticket(ticket.Key).Closed != want {
				w.Errorf("SetState(%s) gave %q; want %q", state, w.sim.Ticket(ticket.Key).Closed, want)
			}
			return stored.State
		}
		twin, old := w.create(1), w.create(2)
		set(twin, trackers.Duplicate, sandbox.Duplicate)
		if got := set(twin, trackers.Done, sandbox.Duplicate); got != trackers.NotPlanned {
			w.Errorf("a reason that GitHub ignored reads back as %s", got)
		}
		w.once(sandbox.Answer(http.StatusUnprocessableEntity, `{"message":"Validation Failed"}`))
		set(old, trackers.Duplicate, sandbox.NotPlanned)
	})
}

func (w *world) wantStateEvents(ticket trackers.Ticket, want ...trackers.EventKind) []trackers.Event {
	w.Helper()
	events := slices.DeleteFunc(w.get(ticket).Events, func(e trackers.Event) bool { return e.Kind == trackers.Labeled })
	if !slices.EqualFunc(events, want, func(e trackers.Event, kind trackers.EventKind) bool { return e.Kind == kind }) {
		w.Fatalf("events = %+v; want %v", events, want)
	}
	return events
}

func TestChangedCloseReasonIsAFurtherEvent(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		ticket := w.create(1)
		w.sim.Close(person, ticket.Key, sandbox.NotPlanned)
		w.sim.ChangeClosure(person, ticket.Key, sandbox.Duplicate)
		w.wantStateEvents(ticket, trackers.ClosedNotPlanned)
		w.sim.ChangeClosure(person, ticket.Key, sandbox.Fixed)
		w.wantStateEvents(ticket, trackers.ClosedNotPlanned, trackers.ClosedFixed)

		w.gate.Inject(func(r *http.Request) sandbox.Fault { // a change that left no event
			if strings.HasSuffix(r.URL.Path, "/timeline") {
				return sandbox.Answer(http.StatusOK, `[{"event":"closed","state_reason":"not_planned","created_at":"2000-01-01T00:00:00Z"}]`)
			}
			return nil
		})
		if events := w.wantStateEvents(ticket, trackers.ClosedNotPlanned, trackers.ClosedFixed); events[0].ID == events[1].ID {
			w.Errorf("both events have the id %s", events[0].ID)
		}
	})
}

func TestCloserComesFromTheEventNotFromClosedBy(t *testing.T) {
	simulate(t, githubsim.Options{}, func(w *world) {
		ticket := w.create(1)
		w.sim.CloseByCommit("leaver", ticket.Key)
		w.sim.CrossReference(person, ticket.Key)
		w.sim.Reopen(sandbox.Approver, ticket.Key)
		w.sim.DeleteAccount("leaver")
		events := w.wantStateEvents(ticket, trackers.ClosedFixed, trackers.Reopened)
		if events[0].Actor != (trackers.Actor{}) || events[1].Actor.Login != sandbox.Approver || w.get(ticket).State != trackers.Open {
			w.Errorf("events = %+v", events)
		}
	})
}

func TestEventIDsSurviveATransferAndAreUnique(t *testing.T) {
	simulate(t, githubsim.Options{TransferRenumbersHistory: true}, func(w *world) {
		ticket := w.create(1)
		for range 2 {
			w.must(w.comment(ticket, 2))
			w.sim.Comment(person, ticket.Key, "/retest")
			w.sim.Close(person, ticket.Key, sandbox.Fixed)
			w.sim.Reopen(person, ticket.Key)
		}
		before := w.get(ticket).Events
		w.sim.Move(person, ticket.Key, vault)
		ids := map[string]bool{}
		for _, event := range before {
			ids[event.ID] = true
		}
		if after := w.get(ticket).Events; len(ids) != 9 || !slices.Equal(before, after) {
			w.Errorf("before: %+v\nafter: %+v", before, after)
		}
	})
}

func TestLaggingTimelineIsAnErrorNotAShortHistory(t *testing.T) {
	const lag = 30 * time.Second
	simulate(t, githubsim.Options{HistoryLag: lag}, func(w *world) {
		ticket := w.create(1)
		w.get(ticket)
		for _, move := range []func(){
			func() { w.sim.Comment(person, ticket.Key, "/retest") },
			func() { w.sim.AddLabel(person, ticket.Key, "retest") },
			func() { w.sim.Close(person, ticket.Key, sandbox.Fixed) },
			func() { w.sim.Reopen(person, ticket.Key); w.sim.Close(person, ticket.Key, sandbox.Fixed) },
		} {
			time.Sleep(time.Hour)
			move()
			w.wantError(w.tryGet(ticket).Err, trackers.Transient, "latest change")
			time.Sleep(lag)
			w.get(ticket)
		}

		w.sim.Set(func(o *githubsim.Options) { o.HistoryLag = 1000 * time.Hour }) // a timeline that never agrees
		time.Sleep(timelineLag)
		w.get(ticket)
	})
}
