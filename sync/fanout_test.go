package sync

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
)

// These tests follow one finding that has tickets in two trackers, one of which is behind.

func TestSecondTicketInOneTrackerDoesNotStandInForAnotherTrackers(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		hub, jira := w.remotes[0], w.remotes[1]
		fail(hub.gate, "^POST .*/issues$")
		w.file(1)
		w.backUp()
		jira.Delete(jira.Tickets()[0].Key)
		w.loseState()
		w.minutes(1)
		w.wantTickets(jira, 1)
		w.restoreState()
		w.minutes(1)
		hub.gate.Inject(nil)
		w.pass(2*time.Hour, 10*time.Minute)
		w.wantTickets(hub, 1)
	}, "github+dc")
}

func TestDecisionThatATesterTookBackIsNotInheritedAgainFromTheOtherTracker(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.routeKeys = ", inherit_decisions: true"
		first := w.add(w.session(), "Injection")
		w.minutes(1)
		w.platform.SetStatus(first, "ACCEPTED_RISK", "tester", "harmless")
		w.minutes(5)
		behind := w.remotes[1].gate
		fail(behind, "")
		repeat := w.add(w.session(), "Injection")
		w.minutes(2)
		if got := w.platform.Finding(repeat).Status; got != "ACCEPTED_RISK" {
			t.Fatalf("the repeat is %s", got)
		}
		w.platform.SetStatus(repeat, "OPEN", "tester", "not this one")
		w.fullCycle()
		behind.Inject(nil)
		w.pass(2*time.Hour, 10*time.Minute)
		if got, ticket := w.platform.Finding(repeat).Status, w.remotes[1].tracked()[0]; got != "OPEN" || !strings.Contains(ticket.text, "needs one of its own") {
			t.Errorf("the repeat is %s, and the ticket says %s", got, ticket.text)
		}
	}, "github+dc")
}

func TestTicketWaitsForTheRetestThatTheOtherTrackersTicketRequested(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		w.retest = "mode: request, delay: 0s"
		w.file(1)
		w.closeFirst()
		w.minutes(3)
		key := w.remotes[1].Tickets()[0].Key
		x, err := w.engine.Explain(key)
		w.must(err)
		if want := key + " waits for the start of retest session " + w.bought()[0].ID; !slices.Contains(x.Next, want) {
			t.Errorf("want %q in %q", want, x.Next)
		}
	}, "github+dc")
}

func TestTicketInAFormerPlaceDoesNotStandInForAnotherTrackers(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		hub, jira := w.remotes[0], w.remotes[1]
		jira.AddPlace(jira.second)
		jira.Desk.(*jirasim.Server).Set(func(o *jirasim.Options) { o.IndexLag = maxLag })
		fail(hub.gate, "^POST .*/issues$")
		w.add(w.session(), "Injection")
		w.cycle()
		jira.former, jira.into = jira.into, jira.second
		w.loseState()
		w.loseMemo() // Search does not show the first ticket yet, so the new place gets a second.
		w.minutes(5)
		w.wantTickets(jira, 2)
		w.loseState()
		hub.gate.Inject(nil)
		w.pass(2*time.Hour, 10*time.Minute)
		w.wantTickets(hub, 1)
		w.wantTickets(jira, 2)
	}, "github+dc")
}
