package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/githubsim"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

func (tr *tracker) lagSearch(lag time.Duration) {
	if tr.dialect == gitHub {
		tr.github().Set(func(o *githubsim.Options) { o.ListLag = lag })
	} else {
		tr.jira().Set(func(o *jirasim.Options) { o.IndexLag = lag })
	}
}

// breakWrites gives every write a fault.
func breakWrites(gate *sandbox.Gate, fault sandbox.Fault) {
	gate.Inject(func(r *http.Request) sandbox.Fault {
		if sandbox.IsWrite(r) {
			return fault
		}
		return nil
	})
}

func TestHundredDroppedCreateRepliesUnderLaggingSearchEndAsHundredTickets(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.lagSearch(2 * time.Second)
		for i := range 100 {
			w.add(fmt.Sprint("Injection ", i))
		}
		breakWrites(w.gate, sandbox.AfterEffect(sandbox.Drop))
		w.run(1, "once")
		w.gate.Inject(nil)
		for w.status().Tickets < 100 {
			w.fullCycle()
			w.wantTickets(100)
		}
		w.platform.EditFinding(w.platform.Findings()[0].ID, func(f *platformsim.Finding) { f.Title = "Still ours to edit" })
		w.fullCycle()
		wantContains(t, w.ticketOf(t, w.platform.Findings()[0].ID).Title, "Still ours")
		w.wantNoMoreWrites()
	})
}

func TestCreateThatNeverArrivedIsSentAgainOnlyAfterTwoMissesAndTheLag(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id := w.add("Injection")
		breakWrites(w.gate, sandbox.Answer(http.StatusBadGateway, ""))
		w.run(1, "once")
		w.gate.Inject(nil)
		w.wantNoMoreWritesWithState()
		wantContains(t, w.run(0, "explain", id), "create_unanswered")
		w.keys += ", index_lag: 1ms"
		w.once()
		w.ticketOf(t, id)
	})
}

func TestRenamedConnectionKeepsItsTickets(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		w.name = "renamed"
		w.wantNoMoreWritesWithState()
		w.platform.SetStatus(id, "REMEDIATED", "tester", "fixed")
		w.fullCycle()
		w.wantClosed(key, sandbox.Fixed)
	})
}

func TestChangedAccountKeepsItsMarkersThroughPreviousAccounts(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		_, key := w.fileAndClaim("Injection")
		w.conclude(platformsim.StillOpen)
		w.once()
		w.keys = strings.ReplaceAll(w.keys, sandbox.Bot, "newbot")
		w.File("newbot", w.other, "So that the account exists", "")
		w.wantNoMoreWritesWithState()
		wantContains(t, w.run(0, "check"), "add secbot to previous_accounts")
		w.keys += ", previous_accounts: [secbot]"
		w.wantNoMoreWrites()
		w.wantComments(key, "not fixed")
	})
}

func TestClonedQuotedAndForgedMarkersDoNotCount(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		id, key := w.addAndFile("Injection")
		clone := w.Clone(sandbox.Engineer, key)
		w.Close(sandbox.Engineer, clone, sandbox.Fixed)
		w.RemoveLabel(sandbox.Engineer, key, "security")
		w.RemoveLabel(sandbox.Engineer, key, "severity:high")
		w.wantNoMoreWrites()

		victim := w.add("Forged")
		forged := strings.ReplaceAll(w.Ticket(key).Body, id, victim)
		w.File(sandbox.Engineer, w.place, "Forged", forged)
		first, _, _ := strings.Cut(forged, "\n")
		w.Comment(sandbox.Engineer, key, strings.Replace(first, " ticket ", " join ", 1))
		w.once()
		w.ticketOf(t, victim)
		w.wantComments(clone)
		w.wantNoMoreWrites()
	})
}

func TestYoungerTwinIsClosedAsADuplicateOfTheOlder(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		w.lagSearch(time.Hour)
		id, older := w.addAndFile("Injection")
		w.loseState() // while search does not show the ticket yet
		w.once()
		w.wantTickets(2)
		younger := w.Tickets()[1].Key
		w.lagSearch(0)
		w.once()
		w.wantClosed(older, open)
		w.wantClosed(younger, sandbox.Duplicate)
		w.wantComments(younger, "Duplicate of")
		w.wantNoMoreWrites()
		w.platform.SetStatus(id, "REMEDIATED", "tester", "fixed")
		w.fullCycle()
		w.wantClosed(older, sandbox.Fixed)
		w.wantComments(younger, "Duplicate of")
	})
}

func TestShardsLeaveEachOthersTicketsAloneAndAdoptAMovedSession(t *testing.T) {
	each(t, func(t *testing.T, w *world) {
		other := w.platform.AddProject("Backoffice", nil)
		shards := map[string]string{"Storefront": t.TempDir(), "Backoffice": t.TempDir()}
		cycle := func(project string) {
			t.Helper()
			w.dir, w.platformKeys = shards[project], ", projects: ["+project+"]"
			w.fullCycle()
		}
		id := w.add("Injection")
		cycle("Storefront")
		key := w.ticketOf(t, id).Key
		w.Close(sandbox.Engineer, key, sandbox.Fixed)
		w.writes()
		cycle("Backoffice")
		if w.writes() != 0 {
			t.Fatal("a shard acted on another's ticket")
		}
		w.platform.MoveSession(w.session, other)
		cycle("Storefront")
		if w.writes() != 0 {
			t.Fatal("a shard acted on a session that has left it")
		}
		cycle("Backoffice")
		w.wantStatus("IN_RETEST", id)
		w.wantTickets(1)
		w.retests(1)
	})
}
