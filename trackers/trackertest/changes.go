package trackertest

import (
	"time"

	"github.com/findingsync/findingsync/trackers"
)

func changesPages(s *suite) {
	empty, _ := s.changes(time.Time{}, "")
	drafts := make([]trackers.Draft, 105)
	for i := range drafts {
		drafts[i] = draft(i)
	}
	results := s.createAll(drafts...)
	s.fix.Close(results[0].Ticket.Key, trackers.Done)
	s.fix.Close(results[1].Ticket.Key, trackers.NotPlanned)

	recent, _ := s.changes(empty.AsOf.Add(-overlap), empty.Token)
	for _, feed := range []trackers.Feed{{}, {Since: empty.AsOf}, {Since: empty.AsOf.Add(-overlap), Token: empty.Token}} {
		_, changes := s.changes(feed.Since, feed.Token)
		if len(changes) != len(results) {
			s.Errorf("Changes since %v has %d tickets of %d", feed.Since, len(changes), len(results))
		}
		for i, result := range results {
			if got := s.wantChange(changes, result.Ticket); got.Marker != marker(i) {
				s.Errorf("result %d has the marker %q", i, got.Marker)
			}
		}
	}
	if recent.AsOf.Before(empty.AsOf) {
		s.Errorf("AsOf went back from %v to %v", empty.AsOf, recent.AsOf)
	}

	refs := make([]trackers.Ref, len(results))
	for i, result := range results {
		refs[len(refs)-1-i] = s.ref(result.Ticket)
	}
	for i, result := range s.results(refs...) {
		if result.Ticket.ID != refs[i].ID {
			s.Fatalf("Get's result %d is %s; want %s", i, result.Ticket.Key, refs[i].Key)
		}
	}
}

// changesSeesEveryChange polls as the engine does, with several changes falling into the same second.
func changesSeesEveryChange(s *suite) {
	ticket := s.create(draft(1))
	s.create(draft(2))
	last, _ := s.changes(time.Time{}, "")
	version := s.get(ticket).Version
	actions := []struct {
		name string
		do   func()
	}{
		{"a comment", func() { s.fix.Comment(ticket.Key, "Hello") }},
		{"a new label", func() { s.fix.AddLabel(ticket.Key, "retest") }},
		{"a new title", func() { s.fix.SetTitle(ticket.Key, "A better title") }},
		{"a close", func() { s.fix.Close(ticket.Key, trackers.Done) }},
		{"a reopen", func() { s.fix.Reopen(ticket.Key) }},
		{"a removed label", func() { s.fix.RemoveLabel(ticket.Key, "retest") }},
	}
	for _, action := range actions {
		last, _ = s.changes(last.AsOf.Add(-overlap), last.Token)
		if again := s.get(ticket).Version; again != version {
			s.Errorf("before %s: the version went from %q to %q by itself", action.name, version, again)
		}
		action.do()
		changed := s.get(ticket)
		if changed.Version == version {
			s.Errorf("%s left the version at %q", action.name, version)
		}
		version = changed.Version

		var changes map[string]trackers.Change
		last, changes = s.changes(last.AsOf.Add(-overlap), last.Token)
		if got := s.wantChange(changes, changed).Version; got != version {
			s.Errorf("after %s: Changes has the version %q, and Get %q", action.name, got, version)
		}
	}
}

func handFiled(s *suite) {
	start, _ := s.changes(time.Time{}, "")
	ticket := s.find(s.fix.File("Filed by hand", "Copied from the bot:\n\n"+marker(1)+"\n\nPlease fix."))
	if ticket.Marker != "" || len(ticket.Sealed) != 0 {
		s.Errorf("a marker in the middle of a text counts: %+v", ticket)
	}
	s.wantPerson("the author", ticket.Author)
	before, changes := s.changes(start.AsOf.Add(-overlap), start.Token)
	s.wantChange(changes, ticket)

	s.comment(ticket, document("Linked to a finding"), marker(2))
	s.fix.Comment(ticket.Key, "Thanks")
	s.fix.Close(ticket.Key, trackers.Done)
	for _, feed := range []trackers.Feed{{}, {Since: before.AsOf}, {Since: before.AsOf.Add(-overlap), Token: before.Token}} {
		_, changes := s.changes(feed.Since, feed.Token)
		if !s.wantChange(changes, ticket).MarkedComments {
			s.Errorf("Changes since %v (token %q) does not set MarkedComments", feed.Since, feed.Token)
		}
	}

	labelled := s.edit(ticket, trackers.Edit{AddLabels: []string{"findingsync"}})
	if labelled.Values[trackers.Body] != ticket.Values[trackers.Body] || labelled.Marker != "" {
		s.Errorf("a label changed the text of a hand-filed ticket: %+v", labelled)
	}
}

func clone(s *suite) {
	if s.fix.Clone == nil {
		s.Skip("the fixture cannot clone a ticket")
	}
	original := s.create(draft(1))
	start, _ := s.changes(time.Time{}, "")
	cloned := s.find(s.fix.Clone(original.Key))
	if cloned.ID == original.ID {
		s.Errorf("the clone has the original's id %q", cloned.ID)
	}
	s.wantPerson("the clone's author", cloned.Author)
	_, changes := s.changes(start.AsOf.Add(-overlap), start.Token)
	s.wantPerson("the clone's author in Changes", s.wantChange(changes, cloned).Author)
}
