package trackertest

import (
	"slices"

	"github.com/findingsync/findingsync/trackers"
)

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
	if s.fix.RunsDuplicate {
		original := s.create(draft(2))
		for _, name := range []string{original.Key, original.URL} {
			copied := s.create(draft(3))
			s.fix.Comment(copied.Key, "/duplicate "+name)
			s.wantKinds(s.withoutLabels(copied), trackers.Commented, trackers.ClosedNotPlanned)
			if got := s.lastComment(copied); got.Text != "/duplicate "+original.Key || got.Actor.Login != s.fix.Person {
				s.Errorf("a /duplicate of %s reads %+v", name, got)
			}
		}
		return
	}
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
	if s.fix.RunsDuplicate {
		s.wantKinds(s.withoutLabels(copied), trackers.Commented, trackers.ClosedNotPlanned)
	} else {
		s.wantKinds(s.withoutLabels(copied), trackers.ClosedNotPlanned)
	}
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

func groups(s *suite) {
	directory := optional[trackers.Groups](s)
	if s.fix.SetGroup == nil {
		s.Skip("the fixture has no SetGroup")
	}
	ticket := s.create(draft(1))
	s.fix.Comment(ticket.Key, "Hello")
	person := s.lastComment(ticket).Actor
	group, other := s.fix.SetGroup("security", person.Login, s.account.Login), s.fix.SetGroup("security-leads", s.account.Login)
	missing := group + "-x"
	if isGroup := s.fix.Traits.IsGroup; isGroup == nil || !isGroup(group) || isGroup(person.Login) {
		s.Fatalf("Traits.IsGroup must tell %q from %q", group, person.Login)
	}
	for entry, size := range map[string]int{group: 2, other: 1, missing: 0} {
		in, err := directory.InGroup(s.Context(), entry, person)
		s.must("InGroup", err)
		members, err := directory.Members(s.Context(), entry, 10)
		s.must("Members", err)
		listed := slices.ContainsFunc(members, func(a trackers.Actor) bool { return a.ID == person.ID && a.Login == person.Login })
		if want := entry == group; in != want || listed != want || len(members) != size {
			s.Errorf("%s has %+v, and InGroup(%s) = %t", entry, members, person.Login, in)
		}
		problems, err := directory.CheckGroup(s.Context(), entry)
		s.must("CheckGroup", err)
		if blocks := len(problems) > 0 && !problems[0].Warning && problems[0].Remedy != ""; blocks != (entry == missing) {
			s.Errorf("CheckGroup(%s) = %+v", entry, problems)
		}
	}
	if members, err := directory.Members(s.Context(), group, 1); len(members) != 1 || err != nil {
		s.Errorf("Members with a limit of one = %+v, %v", members, err)
	}
	if in, err := directory.InGroup(s.Context(), group, trackers.Actor{}); in || err != nil {
		s.Errorf("InGroup of an anonymous author = %t, %v", in, err)
	}
	if wrong, ok := s.fix.WrongCredential.(trackers.Groups); ok {
		if _, err := wrong.InGroup(s.Context(), group, person); err == nil {
			s.Error("with a wrong credential, InGroup gave an answer")
		}
	}
}

func mentions(s *suite) {
	if s.fix.Mentions == nil {
		s.Skip("the fixture has no Mentions")
	}
	us, want := s.account.Login, []string{s.fix.Person}
	spans := []trackers.Span{
		{Text: "@" + us + " [~" + us + "] \\`x"}, {Mention: s.fix.Person, Text: "A former name", Code: true}, {Text: "-x/y` "},
		{Mention: "x] [~" + us + "] @" + us}, {Text: " "},
	}
	if s.fix.SetGroup != nil {
		group := s.fix.SetGroup("security", s.fix.Person)
		spans = append(spans, trackers.Span{Mention: group}, trackers.Span{Text: "."})
		if s.fix.Traits.MentionsGroups {
			want = append(want, group)
		}
	}
	withMentions := draft(1)
	withMentions.Body = trackers.Document{{{Spans: spans}}}
	ticket := s.create(withMentions)
	s.wantSealed(s.get(ticket), true, true)
	s.comment(ticket, withMentions.Body, marker(2))
	if got := s.fix.Mentions(ticket.Key); !slices.Equal(got, want) {
		s.Errorf("the comment notifies %q; want %q", got, want)
	}
}
