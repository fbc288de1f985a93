package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

func TestSplitCommandIsRefused(t *testing.T) {
	var cases []ticketCase
	for command, why := range map[string]string{"/split f1": "split the other findings", "/split f9": "has no finding", "/split finding": "several findings"} {
		cases = append(cases, ticketCase{name: command, want: []string{"comment (command_refused)"}, says: why, given: func(s *scene) {
			s.reworded("finding-2")
			s.reworded("finding-3")
			s.sync()
			s.comment(approver, command)
		}})
	}
	runTicketCases(t, cases)
}

func TestSplitTakesAWordingOffWithOneCommentOnceAMergeHasEnded(t *testing.T) {
	s := newScene(t)
	s.merged("f2")
	s.add("f3", marker.Join)
	s.Ticket.Member("f3").Wording = "f2"
	s.sync()
	s.comment(approver, "/split f2")
	equal(t, Ticket(s.Case).Split, &SplitOrder{Finding: "f2", By: approver})
	s.Ticket.Member("f2").Leaving, s.Absorbing = marker.Split, true
	equal(t, MergedInto(s.Ticket, bugOn(2, "SEC-2", "f2").Ticket, "f2"), true)
	equal(t, s.sync(), nil)
	equal(t, s.out.Split, nil)
	s.Absorbing = false
	equal(t, s.sync(), []string{"comment (split)"})
	equal(t, len(s.Ticket.Members), 1)
}

func TestSplitOfAnEqualTitleKeepsOffThatFindingAndLaterOnes(t *testing.T) {
	s := newScene(t)
	s.repeats("f2", "f3", "f4")
	s.sync()
	s.Ticket.Member("f3").Leaving = marker.Split
	s.sync()
	s.Findings["f5"] = &record.Finding{ID: "f5", Repeat: "title", Found: s.Now.Add(time.Hour)}
	for id, want := range map[string]bool{"f2": false, "f3": true, "f4": false, "f5": true} {
		if got := keptOff(s.Ticket, s.Findings[id]); got != want {
			t.Errorf("%s is kept off: %t", id, got)
		}
	}
}

func TestSettledQuietRepeatForgetsThatItWasSplitOff(t *testing.T) {
	open, fixed := &record.Finding{Status: model.Open}, &record.Finding{Status: model.Remediated}
	equal(t, RemembersSplit(record.Member{Quiet: true}, fixed), false)
	equal(t, RemembersSplit(record.Member{Quiet: true}, open), true)
	equal(t, RemembersSplit(record.Member{}, fixed), true)
}
