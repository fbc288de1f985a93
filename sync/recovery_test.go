package sync

import (
	"strings"
	"testing"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// These tests hold that nothing happens twice when the state file is lost or restored at a bad moment.

func TestTicketKeepsItsMarkerAfterTheFindingThatItWasFiledForLeaves(t *testing.T) {
	overTime(t, func(t *testing.T, w *world) {
		r, session := w.remotes[0], w.session()
		first := w.platform.AddFinding(session, platformsim.Finding{Title: "Injection", Vector: vectors[0]})
		w.minutes(1)
		key := r.Tickets()[0].Key
		w.linkTo(w.platform.AddFinding(session, platformsim.Finding{Title: "Traversal", Vector: vectors[2]}), key)
		r.Comment(sandbox.Engineer, key, "/verified")
		w.minutes(1)
		w.unlink(first, key)
		w.minutes(2)
		w.loseState()
		w.minutes(2)
		got := r.tracked()[0]
		if m := markerIn(got.Body); m.Kind != marker.Ticket || m.Finding != first {
			t.Errorf("the ticket's marker is now %s", m)
		}
		if replies := strings.Count(got.text, "Not done"); replies != 1 {
			t.Errorf("the command has %d replies", replies)
		}
	})
}
