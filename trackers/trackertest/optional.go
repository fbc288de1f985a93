package trackertest

import "github.com/findingsync/findingsync/trackers"

// optional returns the tracker as one of the optional interfaces, or skips the test.
func optional[T any](s *suite) T {
	s.Helper()
	able, ok := s.fix.Tracker.(T)
	if !ok {
		s.Skip("the tracker does not have this optional interface")
	}
	return able
}

// lastComment returns the newest comment on a ticket.
func (s *suite) lastComment(ticket trackers.Ticket) trackers.Event {
	s.Helper()
	comments := only(s.history(ticket), trackers.Commented)
	if len(comments) == 0 {
		s.Fatalf("%s has no comment", ticket.Key)
	}
	return comments[len(comments)-1]
}

func commandArguments(s *suite) {
	ticket := s.create(draft(1))
	for _, text := range []string{"/duplicate " + ticket.Key, "/duplicate #7", "/duplicate " + ticket.URL, "/split 3fa9c1d2-0b1e-4c57-9a10-5d2f6e7a8b90"} {
		s.fix.Comment(ticket.Key, text)
		if got := s.lastComment(ticket).Text; got != text {
			s.Errorf("the comment %q reads %q", text, got)
		}
	}
}

func closeAsDuplicate(s *suite) {
	closer := optional[trackers.DuplicateCloser](s)
	original, copied, orphan := s.create(draft(1)), s.create(draft(2)), s.create(draft(3))
	for _, pasted := range []string{original.URL + "#comment-3", original.URL + "?focus=3#top"} {
		s.wantSame("Create and Get of "+pasted, original, s.find(pasted))
	}
	for range 2 {
		got, err := closer.CloseAsDuplicate(s.Context(), s.ref(copied), s.ref(original))
		s.must("CloseAsDuplicate", err)
		s.wantSame("CloseAsDuplicate and Get", got, s.get(copied))
	}
	s.wantKinds(s.withoutLabels(copied), trackers.ClosedNotPlanned)
	s.wantKinds(s.withoutLabels(original))
	if tie := s.fix.DuplicateOf; tie != nil && (tie(copied.Key) != original.Key || tie(original.Key) != "") {
		s.Errorf("%s duplicates %q, and %s %q; want the first tied to the second", copied.Key, tie(copied.Key), original.Key, tie(original.Key))
	}

	s.fix.Delete(original.Key)
	got, err := closer.CloseAsDuplicate(s.Context(), s.ref(orphan), s.ref(original))
	if err != nil || got.State != trackers.NotPlanned {
		s.Errorf("as a duplicate of a deleted ticket it is %q, %v; want it closed", got.State, err)
	}
}

// withoutLabels returns a ticket's comments, closes and reopenings.
func (s *suite) withoutLabels(ticket trackers.Ticket) []trackers.Event {
	s.Helper()
	return only(s.history(ticket), trackers.Commented, trackers.ClosedFixed, trackers.ClosedNotPlanned, trackers.Reopened)
}

func teamMembers(s *suite) {
	directory := optional[trackers.Directory](s)
	ticket := s.create(draft(1))
	want := func(actor trackers.Actor, member bool) {
		s.Helper()
		if got, err := directory.IsTeamMember(s.Context(), s.place, actor); got != member || err != nil {
			s.Errorf("IsTeamMember(%+v) = %t, %v; want %t", actor, got, err, member)
		}
	}
	want(trackers.Actor{}, false)
	s.fix.Comment(ticket.Key, "Hello")
	want(s.lastComment(ticket).Actor, true)
	if s.fix.CommentAsVisitor != nil {
		s.fix.CommentAsVisitor(ticket.Key, "Hello")
		want(s.lastComment(ticket).Actor, false)
	}
}
