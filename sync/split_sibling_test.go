package sync

// These tests hold that a split's call-off is no verdict for a ticket on which the split finding stays.

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/platformsim"
)

// refiledForNewest returns three repeats whose ticket in the first tracker shows the last one, so no split takes that off it.
func (w *world) refiledForNewest() (first, standIn, lead string) {
	first, standIn = w.reports(searchBug), w.reports(searchBug)
	w.routeElsewhere()
	lead = w.reports(searchBug)
	w.refile(first, "")
	w.minutes(2)
	w.wantTickets(w.remotes[0], 2)
	return first, standIn, lead
}

func TestStandInKeepsItsRetestThoughTheSplitFindingStaysOnTheOtherTicket(t *testing.T) {
	for name, lost := range map[string]bool{"state file kept": false, "state file lost": true} {
		t.Run(name, func(t *testing.T) {
			overTime(t, func(_ *testing.T, w *world) {
				first, standIn, lead := w.refiledForNewest()
				second := w.remotes[1]
				claimed := w.ticketIn(second, first).Key
				w.setBalance(false)
				second.Close(sandbox.Engineer, claimed, sandbox.Fixed)
				w.step()
				w.wantOneRetestOf(lead)
				second.Comment(sandbox.Engineer, claimed, "/split "+lead)
				w.minutes(2)
				if lost {
					w.loseState()
					w.minutes(2)
				}
				w.wantStatus("IN_RETEST", first, standIn)
				w.wantOneRetestOf(standIn)
				w.setBalance(true)
				w.pass(80*time.Minute, 20*time.Minute)
				w.wantStarted(1)
				w.retestEnds(map[string]platformsim.Outcome{standIn: platformsim.Fixed})
				w.wantStatus("REMEDIATED", first, standIn)
				w.wantStatus("OPEN", lead)
				w.wantTicket(second.Ticket(claimed), false)
				w.wantTicket(w.ticket(lead), true)
				w.wantRebuilt()
			}, "dc+github")
		})
	}
}

func TestSplitElsewhereCallsOffTheWholeClaimOfATicketThatKeepsTheFinding(t *testing.T) {
	overTime(t, func(_ *testing.T, w *world) {
		first, standIn, lead := w.refiledForNewest()
		w.setBalance(false)
		w.claimFix(lead)
		w.wantOneRetestOf(lead)
		w.remotes[1].Comment(sandbox.Engineer, w.ticketIn(w.remotes[1], first).Key, "/split "+lead)
		w.minutes(3)
		w.wantStatus("OPEN", first, standIn, lead)
		w.wantOneRetestOf()
		w.wantTicket(w.ticket(lead), true)
		w.wantRebuilt()
	}, "dc+github")
}
