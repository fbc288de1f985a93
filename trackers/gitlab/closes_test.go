package gitlab

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/gitlabsim"
	"github.com/findingsync/findingsync/trackers"
)

const (
	fixed      = string(trackers.ClosedFixed)
	notPlanned = string(trackers.ClosedNotPlanned)
	reopened   = string(trackers.Reopened)
)

var movePositions = map[string]gitlabsim.Options{
	"as known": {}, "no GraphQL": {NoGraphQL: true}, "no note": {NoMoveNote: true, MoveCleansUp: true}, "late copy": {MoveCopiesClose: true},
}

func TestAMoveIsFollowedAndIsNoClaim(t *testing.T) {
	simulateEach(t, movePositions, func(w *world) {
		ticket := w.create(draft(1))
		w.sim.Comment(person, ticket.Key, "/retest")
		before := w.get(ticket)
		key := w.sim.Move(person, w.sim.Move(person, ticket.Key, sibling), vault)
		w.wantHistory(ticket, trackers.Open, "/retest")
		moved := w.get(ticket)
		if moved.Key != key || !slices.Equal(moved.Events, before.Events) {
			w.Errorf("after the move, %s has\n%+v; want %s with\n%+v", moved.Key, moved.Events, key, before.Events)
		}

		// The feed wakes a record of the original, and leads a new state file to the copy.
		changes := w.changes(time.Time{})
		if old := changes[ticket.Key]; old.ID != ticket.ID || old.Version == before.Version || old.Marker != "" || old.MarkedComments {
			w.Errorf("the original is listed as %+v", old)
		}
		if copied := changes[key]; copied.ID != moved.ID || copied.Place != moved.Place || copied.Marker != marker(1) {
			w.Errorf("the copy is listed as %+v", copied)
		}
		if listed, err := w.tracker.(trackers.VersionLister).ListVersions(w.Context(), []trackers.Ref{w.ref(ticket)}); len(listed) > 0 || err != nil {
			w.Errorf("ListVersions = %+v, %v", listed, err)
		}

		w.comment(ticket, words("Hello"))
		w.sim.Close(person, key, sandbox.Fixed)
		w.wantHistory(moved, trackers.Done, "/retest", "Hello", fixed)
	})
}

func TestALabelThatAMoveDroppedIsNoReasonForALaterClose(t *testing.T) {
	simulate(t, gitlabsim.Options{}, func(w *world) {
		ticket := w.create(draft(1))
		w.sim.Close(person, ticket.Key, sandbox.NotPlanned)
		key := w.sim.Move(person, ticket.Key, vault)
		w.wantHistory(ticket, trackers.NotPlanned, notPlanned)
		w.sim.Reopen(person, key)
		w.sim.Close(person, key, sandbox.Fixed)
		w.wantHistory(ticket, trackers.Done, notPlanned, reopened, fixed)
	})
}

func TestAMoveOutOfReachIsGoneAndNoClaim(t *testing.T) {
	simulateEach(t, movePositions, func(w *world) {
		ticket := w.create(draft(1))
		w.sim.SetRole(vault, sandbox.Bot, gitlabsim.NoRole)
		w.sim.Move(person, ticket.Key, vault)
		if result := w.tryGet(ticket); !result.Gone || result.Err != nil || len(w.changes(time.Time{})) != 1 {
			w.Errorf("Get = %+v", result)
		}
		if _, err := w.tracker.SetState(w.Context(), w.ref(ticket), trackers.Open); err == nil || w.sim.Ticket(ticket.Key).Closed == "" {
			w.Error("the original was reopened")
		}
	})
}

func TestAMoveDuringAReadIsNoClaim(t *testing.T) {
	simulate(t, gitlabsim.Options{NoMoveNote: true}, func(w *world) {
		ticket := w.create(draft(1))
		w.gate.Inject(func(r *http.Request) sandbox.Fault {
			if strings.HasSuffix(r.URL.Path, "/resource_state_events") {
				w.sim.Move(person, ticket.Key, vault)
			}
			return nil
		})
		w.wantHistory(ticket, trackers.Open)
	})
}

func TestTheReopenedOriginalOfAMoveHasNoClaim(t *testing.T) {
	simulate(t, gitlabsim.Options{}, func(w *world) {
		ticket := w.create(draft(1))
		w.sim.Move(person, ticket.Key, vault)
		w.sim.Reopen(person, ticket.Key)
		time.Sleep(time.Hour)
		w.sim.Close(person, ticket.Key, sandbox.Fixed)
		w.wantHistory(ticket, trackers.Done, notPlanned, reopened, fixed)
	})
}

func TestACloseAsADuplicateIsTheCommandAndNoClaim(t *testing.T) {
	simulate(t, gitlabsim.Options{}, func(w *world) {
		for _, place := range []string{shop, sibling, vault} {
			original, ticket := w.sim.File(person, place, "The original", ""), w.create(draft(1))
			command := "/duplicate " + original
			w.sim.Comment(person, ticket.Key, command)
			w.wantHistory(ticket, trackers.NotPlanned, command, notPlanned)

			w.sim.Reopen(person, ticket.Key)
			w.sim.Close(person, ticket.Key, sandbox.Fixed)
			w.wantHistory(ticket, trackers.Done, command, notPlanned, reopened, fixed)

			version := w.get(ticket).Version
			w.sim.Comment(person, ticket.Key, command)
			w.wantHistory(ticket, trackers.NotPlanned, command, notPlanned, reopened, fixed, command, notPlanned)
			if w.changes(time.Time{})[ticket.Key].Version == version {
				w.Error("a closed issue was marked as a duplicate, and its version stayed")
			}
		}
	})
}

func TestTheLinkAloneShowsADuplicate(t *testing.T) {
	closed := issue{State: "closed"}
	closed.Links.DuplicateOf = "https://gitlab.example/api/v4/projects/1/issues/1"
	if got := stateEntries(closed, []resourceEvent{{State: "closed"}}, nil); got[0].Dismisses != "duplicate" || closed.ticket(options{}).State != trackers.NotPlanned {
		t.Errorf("got %+v", got)
	}
}

func TestAPersonCannotForgeASystemNote(t *testing.T) {
	simulate(t, gitlabsim.Options{}, func(w *world) {
		ticket := w.create(draft(1))
		w.sim.Comment(person, ticket.Key, "marked this issue as a duplicate of #1")
		w.sim.Comment(person, ticket.Key, "moved to vault#1")
		w.sim.Close(person, ticket.Key, sandbox.Fixed)
		w.wantHistory(ticket, trackers.Done, "marked this issue as a duplicate of #1", "moved to vault#1", fixed)
	})
}

func TestLabelsGiveTheReasonForAClose(t *testing.T) {
	simulate(t, gitlabsim.Options{}, func(w *world) {
		theirs := w.create(draft(1))
		w.sim.Comment(person, theirs.Key, "/label ~closed::wontfix\n/close")
		w.wantHistory(theirs, trackers.NotPlanned, notPlanned)
		w.sim.RemoveLabel(person, theirs.Key, "closed::wontfix")
		w.wantHistory(theirs, trackers.NotPlanned, notPlanned)

		// Our own label stays on through a person's reopening, and says nothing about their next close.
		w.into.Options = &options{Confidential: true, NotPlannedLabels: []string{"risk accepted"}}
		ours := w.create(draft(2))
		w.comment(ours, words("Accepted"))
		closed, err := w.tracker.SetState(w.Context(), w.ref(ours), trackers.NotPlanned)
		if w.must(err); !slices.Contains(closed.Labels, "risk accepted") {
			w.Errorf("labels: %q", closed.Labels)
		}
		w.sim.Reopen(person, ours.Key)
		w.sim.Close(person, ours.Key, sandbox.Fixed)
		w.wantHistory(ours, trackers.Done, "Accepted", notPlanned, reopened, fixed)
	})
}
