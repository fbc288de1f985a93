package plan

import (
	"testing"

	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// matching compares a new finding with the bug on SEC-1, an SQL injection in the product search.
func matching(title string) (Matching, Bug) {
	bug := bugOn(1, "SEC-1", "f1", "f2")
	first := bug.Findings[0]
	first.Title = "SQL injection in the product search"
	return Matching{
		Finding: &record.Finding{ID: "new", Session: "latest", Title: title}, Candidates: []*record.Finding{first},
		TraitsOf: func(f *record.Finding) match.Traits { return match.Describe(match.Text{Title: f.Title}) },
		BugOf:    func(*record.Finding) (Bug, bool) { return bug, true },
	}, bug
}

func TestLikeliestBug(t *testing.T) {
	const reworded = "UNION-based SQLi via q on /api/products/search"
	for _, c := range []struct {
		name, title string
		change      func(Bug)
		want        match.Sameness
	}{
		{"other words", reworded, func(Bug) {}, match.Same},
		{"another bug", "Session cookie lacks the Secure flag", func(Bug) {}, match.Different},
		{"an equal title that is not unique in its session", "SQL injection in the product search", func(Bug) {}, match.Possibly},
		{"its own session started the bug", reworded, func(b Bug) { b.Findings[0].Session = "latest" }, match.Different},
		{"it was taken off that ticket", reworded, func(b Bug) { unlinkedFrom(b.Ticket, "new") }, match.Different},
	} {
		m, bug := matching(c.title)
		c.change(bug)
		got := m.Likeliest()
		if got.Sameness != c.want || (got.Filing(false).Shared != nil) != (c.want == match.Same) {
			t.Errorf("%s: got %+v", c.name, got)
		}
		if got.Sameness == match.Same {
			equal(t, got.Member(m.Finding, record.Spread{}).Wording, "new")
		}
	}
}

func TestPairIsListedUntilAPersonSaysThatItIsNoDuplicate(t *testing.T) {
	s := newScene(t)
	s.Ticket.Like, s.Ticket.Unsettled = "f1", 1
	s.Ticket.Labels, s.Ticket.OurLabels = append(s.Ticket.Labels, LabelDuplicate), append([]string{LabelDuplicate}, s.Ticket.OurLabels...)
	m, _ := matching("UNION-based SQLi via q on /api/products/search")
	equal(t, m.Duplicate(s.Ticket).Sameness, match.Same)
	s.comment(developer, "/not-duplicate").Team = true
	equal(t, s.sync(), []string{"comment (command_reply)", "edit -possible-duplicate (labels_changed)"})
	equal(t, m.Duplicate(s.Ticket).Sameness, match.Different)
	equal(t, noDuplicate(s.Ticket, "another"), false)
}
