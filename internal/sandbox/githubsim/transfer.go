package githubsim

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// Move transfers an issue with its comments, events and assignees. Labels and the milestone are kept
// only where the target has matching ones. GitHub's own conditions (an open issue, the same owner,
// never private to public) are not checked.
func (s *Server) Move(actor, key, place string) string {
	defer s.lock()()
	old, target := s.mustIssue(key), s.mustRepo(place)
	if target == old.repo {
		panic("githubsim: " + key + " is already in " + place)
	}
	i := *old
	i.repo, i.number = target, len(target.issues)+1
	if !s.opts.TransferKeepsID {
		i.id = next(&s.last.issue)
	}
	i.revise(true)
	i.previous, i.labels = nil, nil
	for _, l := range old.labels {
		if match := target.labelsByName[strings.ToLower(l.name)]; match != nil {
			i.labels = append(i.labels, match)
		}
	}
	if old.milestone != 0 {
		i.milestone = slices.Index(target.milestones, old.repo.milestones[old.milestone-1]) + 1
	}
	old.repo.removeHistory(old)
	s.addHistory(&i)
	target.issues = append(target.issues, &i)
	old.movedTo, s.tickets[i.ticketIndex] = &i, &i
	s.addEvent(&i, s.account(actor), "transferred", nil)
	s.hook.announce(notice{action: "transferred", issue: old, sender: s.account(actor)})
	return i.key()
}

// addHistory adds a transferred issue's comments and events to its new repository's lists.
func (s *Server) addHistory(i *issue) {
	r := i.repo
	for _, e := range i.timeline {
		e.issue = i
		switch m := e.comment; {
		case m != nil:
			m.issue = i
			if s.opts.TransferRenumbersHistory {
				m.id = next(&s.last.comment)
			}
			r.comments = insert(r.comments, m, commentsByID)
			r.commentsByUpdate = insert(r.commentsByUpdate, m, func(a, b *comment) int { return a.updated.Compare(b.updated) })
		case e.id != 0:
			if s.opts.TransferRenumbersHistory {
				e.id = next(&s.last.event)
			}
			r.events = insert(r.events, e, func(a, b *event) int { return cmp.Compare(a.id, b.id) })
		}
	}
}

func commentsByID(a, b *comment) int { return cmp.Compare(a.id, b.id) }

func insert[T any](sorted []T, v T, compare func(a, b T) int) []T {
	at, _ := slices.BinarySearchFunc(sorted, v, compare)
	return slices.Insert(sorted, at, v)
}

// removeHistory takes an issue's comments and events out of the repository's lists.
func (r *repo) removeHistory(i *issue) {
	onIssue := func(m *comment) bool { return m.issue == i }
	r.comments = slices.DeleteFunc(r.comments, onIssue)
	r.commentsByUpdate = slices.DeleteFunc(r.commentsByUpdate, onIssue)
	r.events = slices.DeleteFunc(r.events, func(e *event) bool { return e.issue == i })
}

// Delete deletes an issue. Its number is not used again.
func (s *Server) Delete(key string) {
	defer s.lock()()
	i := s.mustIssue(key)
	i.deleted = true
	s.hook.announce(notice{action: "deleted", issue: i, sender: s.account(sandbox.Engineer)})
	i.repo.removeHistory(i)
}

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
