package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// These tests hold that a ticket's waits do not end while people's events wait for a comment of ours.

// awaitsLostComment plans the ticket while a comment that got no answer holds up the others, and returns the writes.
func (s *scene) awaitsLostComment() []Action {
	s.Ticket.Commenting = &record.Intent{Sent: s.Now}
	defer func() { s.Ticket.Commenting = nil }()
	return Keep(s.Ticket, Ticket(s.Case), time.Minute, s.Now)
}

func TestMergeTakesNoLabelOffBeforeItsComment(t *testing.T) {
	s := newScene(t)
	s.event(developer, trackers.ClosedNotPlanned, "")
	s.sync()
	s.merged("f2")
	equal(t, len(s.awaitsLostComment()), 0)
	equal(t, s.sync(), []string{"comment with the text of f2 (merged)"})
}

func TestMergePutsNoLabelBackThatAPersonTookOff(t *testing.T) {
	s := newScene(t)
	s.event(developer, trackers.ClosedNotPlanned, "")
	s.sync()
	s.Ticket.Labels = s.Ticket.Labels[:1]
	s.merged("f2")
	equal(t, s.sync(), []string{"comment with the text of f2 (merged)"})
}

func TestClaimStaysPendingUntilAMergesCommentTakesItBack(t *testing.T) {
	s := newScene(t)
	claim := s.close(developer).Key
	s.sync()
	s.merged("f2")
	s.awaitsLostComment()
	equal(t, s.Ticket.PendingRetest, &record.PendingRetest{Claim: claim})
	s.sync()
	equal(t, s.Ticket.PendingRetest, nil)
}
