package sync

// These tests are about findings that have, or have had, a further ticket in one tracker.

import (
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func TestClaimOnAFindingsNextTicketIsNotTakenForThatOnItsFirst(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		id := w.reports(searchBug)
		w.claimFix(id)
		w.retestEnds(map[string]platformsim.Outcome{id: platformsim.StillOpen})
		w.unlink(id, "")
		w.minutes(5)
		w.wantTickets(w.remotes[0], 2)
		w.claimFix(id)
		w.minutes(2)
		w.wantStarted(2)
		w.checkHistories()
	}, "azure", "gitlab", "dc", "github")
}

func TestRepeatJoinsNoCoveringTicketUntilThePreviousPlaceHasBeenSearched(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r := w.remotes[0]
		first := w.reports(searchBug)
		w.reports(searchBug)
		r.AddPlace(r.second)
		r.former, r.into = r.into, r.second
		w.reload()
		id := w.reports(searchBug)
		key := w.ticket(id).Key
		r.former, r.into = r.into, r.former
		w.reload()
		quiet := w.reports(searchBug)
		time.Sleep(10 * time.Minute)
		r.Comment(sandbox.Approver, w.ticket(first).Key, "/accept-risk fine")
		w.loseState()
		r.gate.Inject(when(func(request *http.Request) bool { return strings.Contains(request.URL.Path, r.second) }, badGateway))
		w.minutes(2)
		if got := w.rows()[id].Tickets; len(got) > 0 {
			t.Errorf("the finding has joined %s, though it is on %s", got[0].Key, key)
		}
		r.gate.Inject(nil)
		w.minutes(15)
		w.wantOn(id, key)
		w.wantStatus("OPEN", id)
		w.wantStatus("ACCEPTED_RISK", first, quiet)
		w.wantTickets(r, 2)
	}, "github")
}

func TestUnlinkOfAllTicketsIncludesOneThatAMergeDoesNotShowYet(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, from, into := w.remotes[0], w.reports(loginBug), w.reports(searchBug)
		repeat, key := w.reports(loginBug), w.ticket(into).Key
		fail(r.gate, "^POST .*/comments?$")
		w.corrections = append(w.corrections, correction{ticket: w.ticketsOf(from)[0].id, by: anOperator, at: time.Now()})
		w.mustMerge(from, into)
		w.unlink(repeat, "")
		r.gate.Inject(nil)
		w.pass(20*time.Minute, 2*time.Minute)
		w.wantBugs([]string{into, from}, []string{repeat})
		w.wantSaid(r.Ticket(key), "no longer tracks pentest finding")
		w.checkPromises()
		w.wantRebuilt()
	}, "dc", "github")
}

func TestFindingThatIsUnlinkedDuringItsMergeIsFiledAgainAfterIt(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		r, from, into := w.remotes[0], w.reports(loginBug), w.reports(searchBug)
		fail(r.gate, "^POST .*/comments?$")
		w.corrections = append(w.corrections, correction{ticket: w.ticketsOf(from)[0].id, by: anOperator, at: time.Now()})
		w.mustMerge(from, into)
		w.unlink(from, "")
		r.gate.Inject(nil)
		w.pass(20*time.Minute, 2*time.Minute)
		w.wantBugs([]string{into}, []string{from})
		w.wantTickets(r, 3)
		w.checkPromises()
		w.wantRebuilt()
	}, "dc", "github")
}
