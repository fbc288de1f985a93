package plan

import (
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// Two tickets have one title, and neither shows a split. A new state file may know either split without the other.
func TestQuietRepeatStraysIfAnyForgottenSplitWouldLeadItElsewhere(t *testing.T) {
	for _, c := range []struct {
		name                 string
		ownSplit, rivalSplit string
		rivalNamedLast, want bool
	}{
		{name: "no split"},
		{name: "the rival is a split's, and was named first", rivalSplit: "lead"},
		{name: "the rival is a split's, and was named last", rivalSplit: "lead", rivalNamedLast: true, want: true},
		{name: "its own ticket is a split's", ownSplit: "lead", want: true},
		{name: "both are a split's", ownSplit: "lead", rivalSplit: "lead", want: true},
	} {
		t.Run(c.name, func(t *testing.T) {
			start := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
			s := Sharing{Place: record.Link{Remote: "jira", PlaceKey: "SEC"}, Tickets: map[uint64]*record.Ticket{}}
			report := func(id, split string) *record.Finding {
				return &record.Finding{ID: id, Session: "of " + id, Repeat: "title", Status: model.Open, Found: start.Add(time.Hour), Split: split}
			}
			file := func(seq uint64, f *record.Finding, at time.Time) *record.Ticket {
				ticket := &record.Ticket{Seq: seq, Remote: "jira", FiledIn: "SEC", Members: []record.Member{{Finding: f.ID, How: marker.Ticket, Shown: at}}}
				f.Found, f.Links = start.Add(-time.Hour), []record.Link{ticket.Home()}
				s.Others, s.Tickets[seq] = append(s.Others, f), ticket
				return ticket
			}
			rivalNamed := start.Add(-time.Minute)
			if c.rivalNamedLast {
				rivalNamed = start.Add(time.Minute)
			}
			own := file(1, report("own", c.ownSplit), start)
			file(2, report("rival", c.rivalSplit), rivalNamed)
			if got := s.Strays(own, report("quiet", "")); got != c.want {
				t.Errorf("it strays: %t, want %t", got, c.want)
			}
		})
	}
}
