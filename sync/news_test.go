package sync

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/report"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// listeningTo runs a test in a world whose channels have seen their first cycle.
func listeningTo(t *testing.T, test func(*testing.T, *world), channels ...string) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", sla: {critical: 10, high: 10, medium: 10, low: 10}"
		w.notify(channels...)
		w.wantEvents()
		test(t, w)
	}, "github")
}

// wantEvents makes two cycles, and checks the types of what the webhook has got since the last call.
func (w *world) wantEvents(want ...string) []heard {
	w.t.Helper()
	for range 2 {
		time.Sleep(time.Minute)
		w.cycle()
		w.deliver(false)
	}
	got, types := w.receiver.take("siem"), []string{}
	for _, h := range got {
		types = append(types, h.Type)
	}
	if !slices.Equal(types, want) {
		w.t.Fatalf("the webhook got %q, want %q", types, want)
	}
	return got
}

// wantChat checks that the chat has got one message for each text, and that it has the text's parts between bars.
func (w *world) wantChat(texts ...string) {
	w.t.Helper()
	got := w.receiver.take("chat")
	if len(got) != len(texts) {
		w.t.Fatalf("the chat got %d messages, want %q: %+v", len(got), texts, got)
	}
	for i, text := range texts {
		for part := range strings.SplitSeq(text, "|") {
			if !strings.Contains(got[i].body, part) {
				w.t.Errorf("%q is missing from %s", part, got[i].body)
			}
		}
	}
}

func (w *world) endRetest(outcome platformsim.Outcome) {
	bought := w.bought()
	w.platform.Conclude(bought[len(bought)-1].ID, func(string) platformsim.Outcome { return outcome })
}

func TestEachTurnInABugsLifeIsOneEvent(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		id := w.add(w.session(), "Injection in search")
		w.wantEvents("new_bug")
		w.add(w.session(), "Injection in search")
		w.wantEvents()

		key := w.closeFirst()
		w.wantEvents()
		w.endRetest(platformsim.StillOpen)
		w.wantEvents("retest_failed")
		w.closeFirst()
		w.wantEvents()
		w.endRetest(platformsim.Silent)
		w.wantEvents("needs_verification")
		r.Comment(sandbox.Approver, key, "/verified")
		w.wantEvents("fixed")
		w.add(w.session(), "Injection in search")
		if got := w.wantEvents("regression"); got[0].Data.ID != id || got[0].Data.Findings != 3 {
			t.Errorf("the regression is of %+v", got[0].Data)
		}

		time.Sleep(6 * 24 * time.Hour)
		w.wantEvents()
		time.Sleep(24 * time.Hour)
		w.wantEvents("due_soon")
		time.Sleep(3 * 24 * time.Hour)
		w.wantEvents()
		time.Sleep(24 * time.Hour)
		w.wantEvents("overdue")

		until := time.Now().AddDate(0, 0, 9).Format(time.DateOnly)
		r.Comment(sandbox.Engineer, key, "/accept-risk until "+until+" it is behind the VPN")
		w.wantEvents("needs_decision")
		r.Comment(sandbox.Approver, key, "/approve")
		w.wantEvents()
		time.Sleep(2 * 24 * time.Hour)
		w.wantEvents("risk_expiring")
		w.wantChat("New bug|Storefront|"+key, "still there", "/verified", "is back", "due soon", "overdue", "decision is needed", "accepted until "+until)

		w.loseState()
		w.wantEvents()
		w.wantEvents()
		w.wantChat()
	}, siem, chat)
}

func TestARetestThatAPersonMustStartIsToldOfOnceAndNotAgainAfterALostState(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		w.retest = "mode: request, delay: 0s"
		w.reload()
		w.file(1)
		w.closeFirst()
		w.wantEvents("new_bug", "retest_waiting")
		w.loseState()
		w.wantEvents()
	}, siem)
}

func TestMatchAndEventsChooseWhoHears(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		other := w.platform.AddSession(platformsim.Session{ProjectID: w.platform.AddProject("Payments", nil), Address: "https://pay.shop.example"})
		w.platform.AddFinding(other, platformsim.Finding{Title: "Open redirect", Severity: "low"})
		w.platform.AddFinding(w.session(), platformsim.Finding{Title: "Injection", Severity: "critical"})
		id := w.platform.AddFinding(other, platformsim.Finding{Title: "Path traversal", Severity: "high"})
		w.wantEvents()
		w.wantChat("Payments|high|Path traversal")
		w.platform.SetStatus(id, "REMEDIATED", "tester", "")
		w.wantEvents("fixed")
		w.wantChat()
	}, siem+", events: fixed", chat+", titles: true, match: {project: Pay*, min_severity: high}")
}

func TestABugThatIsDueSoonFromTheStartIsOneMessageForPeople(t *testing.T) {
	for events, want := range map[string]string{"": "New bug|, due ", ", events: due_soon": "due soon"} {
		overTime(t, func(t *testing.T, w *world) {
			w.routeKeys = ", sla: {critical: 2}"
			w.notify(siem, chat+events)
			w.wantEvents()
			time.Sleep(time.Second / 2) // A bug's history keeps whole seconds, and its finding does not.
			w.platform.AddFinding(w.session(), platformsim.Finding{Title: "Injection", Severity: "critical"})
			w.wantEvents("new_bug", "due_soon")
			w.wantChat(want)
		}, "github")
	}
}

func TestFiveEventsAreFiveMessagesAndSixAreOne(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		w.file(5)
		w.wantEvents(slices.Repeat([]string{"new_bug"}, 5)...)
		w.wantChat(slices.Repeat([]string{"New bug ("}, 5)...)
		w.file(6)
		w.wantEvents(slices.Repeat([]string{"new_bug"}, 6)...)
		w.wantChat("6 new|New bugs: 6")
	}, siem, chat)
}

func TestAnImportOverManyDaysIsOneMessageAndNewBugsAreStillTold(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", max_new_per_day: 4, sla: {high: 1}"
		session := w.session()
		for i := range 10 { // Some are from just now, and some are overdue.
			w.platform.AddFinding(session, platformsim.Finding{Title: w.token("Issue"), Severity: "high", Created: time.Now().AddDate(0, 0, -3*i)})
		}
		w.notify(siem+", events: [new_bug]", chat)
		w.wantEvents("import")
		w.wantChat("Import|Bugs filed: 4|still to be filed: 6")
		w.platform.AddFinding(session, platformsim.Finding{Title: "Injection", Severity: "critical"})
		time.Sleep(25 * time.Hour)
		w.wantEvents("new_bug")
		w.wantChat("New bug (critical)")
		time.Sleep(25 * time.Hour)
		w.wantEvents()
		w.wantTickets(w.remotes[0], 11)
	}, "github")
}

func TestANewChannelHearsNoOldNewsAndMissesNothingNew(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", sla: {critical: 1, high: 1, medium: 1, low: 1}"
		ids := w.file(3)
		time.Sleep(3 * 24 * time.Hour)
		w.platform.SetStatus(ids[0], "REMEDIATED", "tester", "")
		w.fullCycle()
		for range 2 { // The second time, the channel comes back after a spell without any.
			id := w.platform.AddFinding(w.session(), platformsim.Finding{Title: w.token("Issue"), Severity: "info"})
			w.notify(siem)
			if got := w.wantEvents("new_bug"); got[0].Data.ID != id {
				t.Errorf("the event is of %+v", got[0].Data)
			}
			w.notify(siem, chat)
			w.wantEvents()
			w.wantChat()
			w.notify()
			w.file(1)
		}
	}, "github")
}

func TestBugsFoundJustBeforeThePlatformIsFirstReadAreToldAsAnImport(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		w.notify(siem)
		w.platformGate.Inject(func(*http.Request) sandbox.Fault {
			return sandbox.Answer(http.StatusTooManyRequests, "{}", "Retry-After", "90")
		})
		w.step()
		w.platformGate.Inject(nil)
		w.step()
		w.reports(searchBug)
		w.reports(cookieBug)
		time.Sleep(2 * time.Minute)
		w.wantEvents("import")
		w.checkEvents()
	}, "github")
}

func TestARestoredBackupSendsTheSameIDs(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		w.backUp()
		w.file(1)
		w.closeFirst()
		w.minutes(2)
		w.endRetest(platformsim.Fixed)
		before := w.wantEvents("new_bug", "fixed")
		w.restoreState()
		w.fullCycle()
		if after := w.wantEvents("new_bug", "fixed"); after[0].id != before[0].id || after[1].id != before[1].id {
			t.Errorf("the ids were %+v, and are %+v", before, after)
		}
	}, siem)
}

// refuse has the webhook answer with a fault, and returns the ids of the requests that get it.
func (w *world) refuse(fault sandbox.Fault) *[]string {
	var ids []string
	w.receiver.gate.Inject(func(r *http.Request) sandbox.Fault {
		if r.URL.Path != "/siem" {
			return nil
		}
		ids = append(ids, r.Header.Get("Webhook-Id"))
		return fault
	})
	return &ids
}

func TestAChannelThatIsDownForADayGetsItsMessagesAfterwards(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		tried := w.refuse(sandbox.Answer(http.StatusBadGateway, ""))
		w.file(2)
		for range 24 * 3 {
			time.Sleep(18 * time.Minute)
			w.wantEvents()
		}
		w.wantTickets(w.remotes[0], 2)
		w.wantChat("New bug", "New bug", "needs attention|channel_failing|channel siem")
		status := w.status()
		if c := status.Channels[0]; c.State != report.Failing || c.Pending != 2 || !status.Healthy || status.AttentionBy["channel_failing"] != 1 || len(*tried) > 32 {
			t.Errorf("after %d attempts, the status is %+v", len(*tried), status)
		}
		w.receiver.gate.Inject(nil)
		time.Sleep(time.Hour)
		if got := w.wantEvents("new_bug", "new_bug"); slices.ContainsFunc(*tried, func(id string) bool { return id != got[0].id }) {
			t.Errorf("%s came after attempts with %q", got[0].id, *tried)
		}
		if c := w.status().Channels[0]; c.State != report.Working || c.Sent != 2 || c.Pending != 0 {
			t.Errorf("the channel is %+v", c)
		}
	}, siem, chat)
}

func TestAMessageIsGivenUpAfterThreeDays(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		w.refuse(sandbox.Drop)
		w.file(2)
		time.Sleep(71 * time.Hour)
		w.file(1)
		w.wantEvents()
		time.Sleep(time.Hour)
		w.wantEvents()
		if c := w.status().Channels[0]; c.Dropped != 2 || c.Pending != 1 {
			t.Errorf("the channel is %+v", c)
		}
		w.receiver.gate.Inject(nil)
		w.deliver(true)
		w.wantEvents("new_bug")
	}, siem)
}

func TestRetryAfterIsHonouredAndARefusedMessageHoldsUpNoOther(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		tried := w.refuse(sandbox.Answer(http.StatusTooManyRequests, "", "Retry-After", "600"))
		w.file(2)
		w.wantEvents()
		w.wantEvents()
		if len(*tried) != 1 {
			t.Fatalf("%d attempts within Retry-After", len(*tried))
		}
		w.receiver.gate.Inject(func(r *http.Request) sandbox.Fault {
			if r.Header.Get("Webhook-Id") == (*tried)[0] {
				return sandbox.Answer(http.StatusUnprocessableEntity, "")
			}
			return nil
		})
		time.Sleep(10 * time.Minute)
		w.wantEvents("new_bug")
		w.file(1)
		w.wantEvents("new_bug")
		if c := w.status().Channels[0]; c.State != report.Failing || c.Pending != 1 {
			t.Errorf("the channel is %+v", c)
		}
		w.receiver.gate.Inject(nil)
		time.Sleep(15 * time.Minute)
		if got := w.wantEvents("new_bug"); got[0].id != (*tried)[0] || w.status().Channels[0].State != report.Working {
			t.Errorf("%+v came last, and the channel is %+v", got, w.status().Channels)
		}
	}, siem)
}

func TestUnderRunAHungChannelHoldsUpNeitherTheSyncNorAnotherChannel(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		w.refuse(sandbox.Delay(time.Hour))
		amend := w.amend
		w.instant, w.amend = true, func(text string) string { return amend(text) + "schedule: \"@every 2s\"\n" }
		w.reload()
		ctx, stop := context.WithCancel(context.Background())
		var running sync.WaitGroup
		running.Go(func() { w.engine.Run(ctx) })
		defer running.Wait()
		defer stop()
		for i := range 2 { // Both rounds end within the webhook's first attempt.
			w.platform.AddFinding(w.session(), platformsim.Finding{Title: fmt.Sprint("Issue ", i), Severity: "high"})
			time.Sleep(6 * time.Second)
			w.wantTickets(w.remotes[0], i+1)
			w.wantChat("New bug")
		}
	}, siem, chat)
}

func TestWhatAWakeUpFindsIsToldWithoutWaitingForACycle(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		h := hookUp(w)
		w.notify(chat + ", events: needs_decision")
		w.file(1)
		w.pass(10*time.Minute, 5*time.Minute)
		defer h.run()()
		h.Comment(sandbox.Engineer, h.Tickets()[0].Key, "/false-positive it is a test page")
		h.wait(10 * time.Second)
		w.wantChat("A decision is needed")
	}, "github")
}

func TestNothingIsSentWhileTheStateFileCannotBeWritten(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		w.file(1)
		w.commitsLeft = 1
		w.deliver(false)
		w.wantEvents("new_bug")
	}, siem)
}

func TestADigestIsSentOnceAndOnlyWithSomethingToSay(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		afterDays := func(n int, want ...string) {
			t.Helper()
			time.Sleep(time.Duration(n) * 24 * time.Hour)
			w.wantEvents()
			w.wantChat(want...)
		}
		ids := w.file(3)
		afterDays(1)
		w.platform.SetStatus(ids[0], "REMEDIATED", "tester", "")
		w.fullCycle()
		afterDays(0)
		afterDays(1, "digest: 1 fixed|Fixed: 1")
		afterDays(1)
		w.remotes[0].Comment(sandbox.Engineer, w.ticketIn(w.remotes[0], ids[1]).Key, "/false-positive it is a test page")
		afterDays(5, "Waiting for a decision: 1|Due soon: 2")
		afterDays(0)
		afterDays(5, "Waiting for a decision: 1|Overdue: 2")
	}, chat+`, events: [], digest: "TZ=UTC 0 9 * * *"`)
}

func TestAStuckConnectionIsToldOfOnce(t *testing.T) {
	listeningTo(t, func(t *testing.T, w *world) {
		fail(w.platformGate, ".")
		w.wantEvents()
		for range 4 {
			time.Sleep(10 * time.Minute)
			w.cycle()
		}
		if got := w.wantEvents("attention"); !strings.Contains(got[0].body, `"reason":"connection_stuck","subject":"platform"`) {
			t.Error(got[0].body)
		}
		time.Sleep(48 * time.Hour)
		w.wantEvents()
	}, siem)
}
