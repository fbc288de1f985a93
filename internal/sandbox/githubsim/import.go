package githubsim

import (
	"cmp"
	"maps"
	"slices"
	"strconv"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// Import implements sandbox.Importer, as a migration to a new server with the old address does.
func (s *Server) Import(how sandbox.Import) {
	defer s.lock()()
	repos := slices.SortedFunc(maps.Values(s.reposByID), func(a, b *repo) int { return cmp.Compare(a.id, b.id) })
	var repoIDs, issueIDs, commentIDs, eventIDs []*int64
	for _, r := range repos {
		repoIDs = append(repoIDs, &r.id)
		for _, m := range r.comments {
			commentIDs = append(commentIDs, &m.id)
		}
		for _, e := range r.events {
			eventIDs = append(eventIDs, &e.id)
		}
	}
	for _, i := range s.tickets {
		issueIDs = append(issueIDs, &i.id)
	}
	sandbox.Renumber(how.Places, repoIDs, func() int64 { return next(&s.last.repo) })
	sandbox.Renumber(how.Tickets, issueIDs, func() int64 { return next(&s.last.issue) })
	sandbox.Renumber(how.Events, commentIDs, func() int64 { return next(&s.last.comment) })
	sandbox.Renumber(how.Events, eventIDs, func() int64 { return next(&s.last.event) })
	clear(s.reposByID)
	for _, r := range repos {
		s.reposByID[strconv.FormatInt(r.id, 10)] = r
		slices.SortFunc(r.comments, commentsByID)
		slices.SortFunc(r.events, func(a, b *event) int { return cmp.Compare(a.id, b.id) })
	}
}

// RemoveMarker replaces an issue's text, and so takes away any marker.
func (s *Server) RemoveMarker(actor, key string) {
	defer s.lock()()
	s.setBody(s.mustIssue(key), s.account(actor), "Rewritten.")
}
