package plan

import (
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
	"github.com/findingsync/findingsync/trackers"
)

// bugOn returns a ticket that was filed for the first of some findings.
func bugOn(seq uint64, key string, ids ...string) Bug {
	bug := Bug{Ticket: &record.Ticket{Seq: seq, Key: key}}
	for _, id := range ids {
		bug.Ticket.Members = append(bug.Ticket.Members, record.Member{Finding: id, Shown: noon})
		bug.Findings = append(bug.Findings, &record.Finding{ID: id, Session: "pentest-" + id, Status: model.Open})
	}
	return bug
}

// merged puts a finding on the ticket as a merge does.
func (s *scene) merged(id string) {
	s.reworded(id)
	s.Ticket.Member(id).Merged = true
}

// saysDuplicate has a team member, or a passer-by, ask for a merge into SEC-2.
func (s *scene) saysDuplicate(team bool) {
	e, into := s.comment(developer, "/duplicate SEC-2"), bugOn(2, "SEC-2", "g1")
	e.Team = team
	s.Mergings = map[string]Merging{e.Key: {From: Bug{s.Ticket, []*record.Finding{s.Findings["f1"]}}, Name: "SEC-2", Named: into.Ticket, Into: into}}
}

func TestWhyAMergeIsRefused(t *testing.T) {
	for want, change := range map[string]func(*Merging){
		"":                  func(*Merging) {},
		"not a ticket":      func(m *Merging) { m.Named = nil },
		"into itself":       func(m *Merging) { m.Named = m.From.Ticket },
		"loop":              func(m *Merging) { m.Into = m.From },
		"one bug already":   func(m *Merging) { m.Into = bugOn(2, "SEC-2", "g1", "f1") },
		"out of reach":      func(m *Merging) { m.Into.Ticket.Gone = true },
		"no route names":    func(m *Merging) { m.MovedAway = true },
		"platform.projects": func(m *Merging) { m.Into.Findings[0].Outside = true },
		"only an approver":  func(m *Merging) { m.Into.Findings[0].Target = "another" },
	} {
		m := Merging{From: bugOn(1, "SEC-1", "f1"), Into: bugOn(2, "SEC-2", "g1")}
		m.Named = m.Into.Ticket
		change(&m)
		if got := m.WhyNot(false); !strings.Contains(got, want) || want == "" && got != "" {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestMergeKeepsWordingsApartThoughTheFirstFindingHasLeft(t *testing.T) {
	from := bugOn(1, "SEC-1", "guess", "f2", "f3")
	from.Ticket.Members[0].Wording = "guess"
	var wordings []string
	for _, on := range MergedMembers(from, bugOn(2, "SEC-2", "g1").Ticket, "someone") {
		wordings = append(wordings, on.Wording)
	}
	equal(t, wordings, []string{"guess", "f2", "f2"})
}

func TestTheTicketThatOthersAreMergedInto(t *testing.T) {
	const announced = "comment with the text of f2 (merged)"
	runTicketCases(t, []ticketCase{
		{name: "is reopened if it was fixed", want: []string{announced, "reopen (merged)"}, given: func(s *scene) {
			s.settled(model.Remediated)
			s.merged("f2")
		}},
		{name: "needs a decision if it was waived", want: []string{announced, "edit +needs-decision (labels_changed)"}, says: "does not cover it", given: func(s *scene) {
			s.settled(model.FalsePositive)
			s.merged("f2")
		}},
		{name: "loses a claim that waits for the delay", want: []string{announced, "reopen (merged)"}, says: "does not count", given: func(s *scene) {
			s.close(developer)
			s.merged("f2")
		}},
	})
}

func TestClaimRetestsNoMergedFindingWhoseCommentHasFailed(t *testing.T) {
	s := newScene(t)
	s.close(developer)
	s.wait(time.Hour)
	s.merged("f2")
	s.Ticket.CommentRetry = &record.Retry{}
	var claimed []string
	for _, a := range Ticket(s.Case).Transitions {
		claimed = append(claimed, a.Finding)
	}
	equal(t, claimed, []string{"f1"})
}

func TestDuplicateCommandNeedsATeamMember(t *testing.T) {
	s := newScene(t)
	s.saysDuplicate(false)
	equal(t, s.sync(), []string{"comment (command_refused)"})
	equal(t, len(MergeRequests(s.Ticket)), 0)
	s.saysDuplicate(true)
	equal(t, len(MergeRequests(s.Ticket)), 1)
	equal(t, Ticket(s.Case).Merge, &MergeOrder{Into: 2, By: developer})
}

func TestMergedTicketIsRetiredOnlyOnceTheOtherShowsItsFindings(t *testing.T) {
	s := newScene(t)
	s.saysDuplicate(true)
	into := bugOn(2, "SEC-2", "g1").Ticket
	s.MergedInto = into
	equal(t, Ticket(s.Case).Merge, &MergeOrder{Into: 2})
	into.Members = append(into.Members, record.Member{Finding: "f1", Merged: true})
	equal(t, MergedInto(into, s.Ticket, "f1"), true)
	equal(t, s.sync(), nil)
	into.Member("f1").Shown = s.Now
	equal(t, s.sync(), []string{"comment (merged)", "close as " + string(trackers.Duplicate) + " (merged)"})
	_, away := MergedAway(s.Ticket)
	equal(t, away, true)
	equal(t, len(MergeRequests(s.Ticket)), 0)
}

func TestNewCommandCountsOnATicketFromWhenItWasLinked(t *testing.T) {
	s := newScene(t)
	before := s.Now
	s.add("f2", marker.Link)
	s.sync()
	s.wait(1)
	equal(t, commandCounts(Command{Verb: VerbSplit}, s.Ticket, before, nil), false)
	equal(t, commandCounts(Command{Verb: VerbSplit}, s.Ticket, s.Now, nil), true)
}

func TestChangeOfSeverityByAMergeRepeatsNoCommentWithANewStateFile(t *testing.T) {
	s := newScene(t)
	inBody := s.Ticket.Agreed
	s.Ticket.PeopleEdited, s.Findings["f1"].Rev = []trackers.Field{trackers.Body}, "v2"
	s.sync()
	s.merged("f2")
	s.Findings["f2"].Severity = model.Critical
	s.sync()
	s.Ticket.Agreed, s.Ticket.PeopleEdited = inBody, []trackers.Field{trackers.Body, trackers.Priority}
	equal(t, s.sync(), nil)
}
