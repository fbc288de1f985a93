package jira

import (
	"testing"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
)

func TestOnlyARealEditMarksACommentAsEdited(t *testing.T) {
	eachDialect(t, jirasim.Options{LateCommentStamps: true}, func(s *site) {
		ticket := s.create(draft(1))
		for _, editor := range []string{"", sandbox.Approver, sandbox.Engineer} {
			id := s.sim.Comment(sandbox.Approver, ticket.Key, "/retest")
			if editor != "" {
				s.sim.EditComment(editor, ticket.Key, id, "/verified")
			}
		}
		var edited []bool
		for _, event := range s.get(ticket).Events {
			edited = append(edited, event.Edited)
		}
		s.want("untouched, edited by its author and by another", edited, []bool{false, true, true})
	})
}
