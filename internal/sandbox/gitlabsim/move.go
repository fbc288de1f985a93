package gitlabsim

import (
	"cmp"
	"maps"
	"slices"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// move copies an issue to another project, and closes the original. The copy keeps only the labels that
// the target has too. The references in its system notes are rewritten, since each names an issue and not a text.
func (s *Server) move(old *issue, by *user, target *project) *issue {
	i := *old
	i.project, i.labels, i.changes = target, nil, slices.Clone(old.changes)
	s.addIssue(&i)
	for _, l := range old.labels {
		if same := s.findLabel(target, l.name); same != nil {
			i.labels = append(i.labels, same)
		}
	}
	i.notes, i.stateEvents, i.labelEvents = slices.Clone(old.notes), slices.Clone(old.stateEvents), slices.Clone(old.labelEvents)

	s.setClosed(old, by, true)
	if s.opts.MoveCopiesClose {
		i.stateEvents, i.stamped = slices.Clone(old.stateEvents), old.stamped
	}
	if s.opts.MoveCleansUp {
		old.notes, old.labels = nil, nil
	}
	if !s.opts.NoMoveNote {
		s.addNote(old, note{author: by, system: true, body: "moved to ", about: &i})
	}
	old.movedTo, s.tickets[i.ticketIndex] = &i, &i
	s.edited(old, by)

	for _, id := range i.historyIDs() {
		*id = s.unusedID()
	}
	s.addNote(&i, note{author: by, system: true, body: "moved from ", about: old})
	s.edited(&i, by)
	return &i
}

// unusedID returns an id that no note or event has, or will get.
func (s *Server) unusedID() int64 {
	id := max(s.last.note, s.last.stateEvent, s.last.labelEvent) + 1
	s.last.note, s.last.stateEvent, s.last.labelEvent = id, id, id
	return id
}

func (i *issue) historyIDs() (ids []*int64) {
	for n := range i.notes {
		ids = append(ids, &i.notes[n].id)
	}
	for _, events := range [][]event{i.stateEvents, i.labelEvents} {
		for n := range events {
			ids = append(ids, &events[n].id)
		}
	}
	return ids
}

func (s *Server) clone(original *issue, by *user) *issue {
	return s.open(&issue{
		project: original.project, author: by, title: original.title, description: original.description, confidential: original.confidential,
	}, original.labelNames())
}

// Import implements sandbox.Importer, as a migration to a new server with the old address does.
func (s *Server) Import(how sandbox.Import) {
	defer s.lock()()
	var projectIDs, issueIDs, historyIDs []*int64
	for _, p := range slices.Compact(slices.SortedFunc(maps.Values(s.projects), func(a, b *project) int { return cmp.Compare(a.id, b.id) })) {
		projectIDs = append(projectIDs, &p.id)
	}
	for _, i := range s.issues {
		issueIDs, historyIDs = append(issueIDs, &i.id), append(historyIDs, i.historyIDs()...)
	}
	sandbox.Renumber(how.Places, projectIDs, func() int64 { return next(&s.last.project) })
	sandbox.Renumber(how.Tickets, issueIDs, func() int64 { return next(&s.last.issue) })
	sandbox.Renumber(how.Events, historyIDs, s.unusedID)
}
