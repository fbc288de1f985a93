package plan

import (
	"testing"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/trackers"
)

func TestEditsNeverOverwriteWhatPeopleChanged(t *testing.T) {
	runTicketCases(t, []ticketCase{
		{
			name:  "new text",
			given: func(s *scene) { s.Findings["f1"].Rev = "v2" },
			want:  []string{"edit body (finding_edited)"},
		},
		{
			name: "a new title",
			given: func(s *scene) {
				s.Findings["f1"].Rev = "v2"
				s.Title = "Blind SQL injection"
			},
			want: []string{"edit title body (finding_edited)"},
		},
		{
			name:  "a new severity",
			given: func(s *scene) { s.Findings["f1"].Severity = model.Critical },
			want:  []string{"edit body priority +severity:critical -severity:high (finding_edited)"},
		},
		{
			name:  "a new deadline",
			given: func(s *scene) { s.Route.SLA.Days = map[model.Severity]int{model.High: 90} },
			want:  []string{"edit body due (finding_edited)"},
		},
		{
			name:  "the severity is that of the worst unsettled finding",
			given: func(s *scene) { s.add("f2", marker.Join).Severity = model.Critical },
			want:  []string{"comment (repeat)", "edit body priority +severity:critical -severity:high (finding_edited)"},
		},
		{
			name: "text that a person changed",
			given: func(s *scene) {
				s.Findings["f1"].Rev = "v2"
				s.Ticket.PeopleEdited = []trackers.Field{trackers.Body}
			},
			want: []string{"comment with the text of f1 (finding_edited)"},
		},
		{
			name: "a title that a person changed",
			given: func(s *scene) {
				s.Findings["f1"].Rev = "v2"
				s.Title = "Blind SQL injection"
				s.Ticket.PeopleEdited = []trackers.Field{trackers.Title}
			},
			want: []string{"comment (finding_edited)", "edit body (finding_edited)"},
			says: "Its title is now: Blind SQL injection",
		},
		{
			name: "a severity label that a person removed",
			given: func(s *scene) {
				s.Findings["f1"].Severity = model.Critical
				s.Ticket.Labels = nil
			},
			want: []string{"comment (finding_edited)", "edit body priority (finding_edited)"},
			says: "Its severity is now critical",
		},
		{
			name: "a waiting label that a person removed is not put back",
			given: func(s *scene) {
				s.retestRunning()
				s.Ticket.Labels = []string{"severity:high"}
			},
		},
		{
			name:  "a label that a person put on is not taken off",
			given: func(s *scene) { s.Ticket.Labels = append(s.Ticket.Labels, LabelDecision) },
		},
	})
}
