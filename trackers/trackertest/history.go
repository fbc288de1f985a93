package trackertest

import (
	"fmt"
	"slices"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// only returns the events of the given kinds.
func only(events []trackers.Event, kinds ...trackers.EventKind) []trackers.Event {
	return slices.DeleteFunc(slices.Clone(events), func(e trackers.Event) bool { return !slices.Contains(kinds, e.Kind) })
}

func stateEvents(events []trackers.Event) []trackers.Event {
	return only(events, trackers.ClosedFixed, trackers.ClosedNotPlanned, trackers.Reopened)
}

func (s *suite) wantKinds(events []trackers.Event, kinds ...trackers.EventKind) {
	s.Helper()
	if !slices.EqualFunc(events, kinds, func(e trackers.Event, kind trackers.EventKind) bool { return e.Kind == kind }) {
		s.Fatalf("events = %+v; want %v", events, kinds)
	}
}

// history returns a ticket's events, which must be in order and have ids of their own.
func (s *suite) history(ticket trackers.Ticket) []trackers.Event {
	s.Helper()
	events := s.get(ticket).Events
	seen := map[string]bool{}
	for i, event := range events {
		if event.ID == "" || seen[event.ID] || event.At.IsZero() || (i > 0 && event.At.Before(events[i-1].At)) {
			s.Errorf("event %d has no id of its own, or is out of order: %+v", i, events)
		}
		seen[event.ID] = true
	}
	return events
}

func sameEvent(a, b trackers.Event) bool {
	return a.ID == b.ID && a.Kind == b.Kind && a.At.Equal(b.At) && a.Actor.ID == b.Actor.ID &&
		a.Text == b.Text && a.Marker == b.Marker && a.Edited == b.Edited
}

func setState(s *suite) {
	ticket := s.create(draft(1))
	steps := []struct{ ask, want trackers.State }{
		{trackers.Open, trackers.Open},
		{trackers.Done, trackers.Done},
		{trackers.Done, trackers.Done},
		{trackers.Open, trackers.Open},
		{trackers.NotPlanned, trackers.NotPlanned},
		{trackers.Open, trackers.Open},
		{trackers.Duplicate, trackers.NotPlanned},
		{trackers.Open, trackers.Open},
		{trackers.Done, trackers.Done},
	}
	for i, step := range steps {
		got, err := s.fix.Tracker.SetState(s.Context(), s.ref(ticket), step.ask)
		s.must(fmt.Sprintf("step %d: SetState(%s)", i, step.ask), err)
		if got.State != step.want {
			s.Errorf("step %d: SetState(%s) left the ticket %s", i, step.ask, got.State)
		}
		s.wantSame("SetState and Get", got, s.get(ticket))
		s.wantSealed(got, true, true)
	}
	events := stateEvents(s.history(ticket))
	s.wantKinds(events, trackers.ClosedFixed, trackers.Reopened, trackers.ClosedNotPlanned, trackers.Reopened,
		trackers.ClosedNotPlanned, trackers.Reopened, trackers.ClosedFixed)
	for _, event := range events {
		s.wantOurs("who changed the state", event.Actor)
	}
}

func closeReopenClose(s *suite) {
	ticket := s.create(draft(1))
	s.fix.Close(ticket.Key, trackers.Done)
	first := stateEvents(s.history(ticket))
	s.wantKinds(first, trackers.ClosedFixed)

	s.fix.Reopen(ticket.Key)
	s.fix.Close(ticket.Key, trackers.Done)
	s.wantKinds(stateEvents(s.history(ticket)), trackers.ClosedFixed, trackers.Reopened, trackers.ClosedFixed)
	if got := s.get(ticket).State; got != trackers.Done {
		s.Errorf("state = %s; want done", got)
	}

	s.fix.Reopen(ticket.Key)
	s.fix.Close(ticket.Key, trackers.NotPlanned)
	events := stateEvents(s.history(ticket))
	s.wantKinds(events, trackers.ClosedFixed, trackers.Reopened, trackers.ClosedFixed, trackers.Reopened, trackers.ClosedNotPlanned)
	if got := s.get(ticket).State; got != trackers.NotPlanned {
		s.Errorf("state = %s; want not planned", got)
	}
	if !sameEvent(events[0], first[0]) {
		s.Errorf("the first close was %+v, and is now %+v", first[0], events[0])
	}
	for _, event := range events {
		s.wantPerson("who changed the state", event.Actor)
	}
}

func comments(s *suite) {
	ticket := s.create(draft(1))
	ours := []struct {
		body trackers.Document
		text string
	}{
		{trackers.Document{{paragraph("First line"), paragraph("Second line")}}, "First line"},
		{trackers.Document{{{Kind: trackers.Quote, Blocks: []trackers.Block{paragraph("/retest")}}, paragraph("/verified")}}, ""},
		{trackers.Document{{{Kind: trackers.Code, Text: "/retest"}, paragraph("/verified")}}, ""},
	}
	var posted []trackers.Event
	for i, c := range ours {
		event := s.comment(ticket, c.body, marker(10+i))
		if event.Kind != trackers.Commented || event.Marker != marker(10+i) || event.Text != c.text || event.Edited {
			s.Errorf("Comment returned %+v; want the text %q and the marker %q", event, c.text, marker(10+i))
		}
		s.wantOurs("the comment's author", event.Actor)
		posted = append(posted, event)
	}
	s.fix.Comment(ticket.Key, "\n/accept-risk until 2031-03-09 behind the VPN\nThanks")
	s.fix.Comment(ticket.Key, "The bot wrote\n"+marker(10)+"\nin its comment")

	events := only(s.history(ticket), trackers.Commented)
	if len(events) != 5 || !slices.EqualFunc(events[:3], posted, sameEvent) {
		s.Fatalf("comments = %+v; want %+v and two more", events, posted)
	}
	for i, text := range []string{"/accept-risk until 2031-03-09 behind the VPN", "The bot wrote"} {
		event := events[3+i]
		if event.Text != text || event.Marker != "" || event.Edited {
			s.Errorf("a person's comment = %+v; want the text %q, unedited and unmarked", event, text)
		}
		s.wantPerson("the comment's author", event.Actor)
	}
}

func editedComment(s *suite) {
	ticket := s.create(draft(1))
	id := s.fix.Comment(ticket.Key, "Looking into it")
	before := only(s.history(ticket), trackers.Commented)
	s.wantKinds(before, trackers.Commented)
	time.Sleep(time.Second) // with whole-second times, an earlier edit leaves no trace
	s.fix.EditComment(ticket.Key, id, "/verified")

	want := before[0]
	want.Text, want.Edited = "/verified", true
	if got := only(s.history(ticket), trackers.Commented); len(got) != 1 || !sameEvent(got[0], want) {
		s.Errorf("comments = %+v; want %+v", got, want)
	}
}

func longHistory(s *suite) {
	const count = 105
	ticket := s.create(draft(1))
	for i := range count {
		s.fix.Comment(ticket.Key, fmt.Sprintf("Comment %d", i))
	}
	s.fix.Close(ticket.Key, trackers.Done)
	events := s.history(ticket)
	s.wantKinds(stateEvents(events), trackers.ClosedFixed)
	got := only(events, trackers.Commented)
	if len(got) != count {
		s.Fatalf("Get returned %d comments of %d", len(got), count)
	}
	for i, event := range got {
		if event.Text != fmt.Sprintf("Comment %d", i) {
			s.Fatalf("comment %d is %q", i, event.Text)
		}
	}
	if closed := slices.IndexFunc(events, func(e trackers.Event) bool { return e.Kind == trackers.ClosedFixed }); len(only(events[closed:], trackers.Commented)) > 0 {
		s.Error("a comment that was written before the close comes after it")
	}
}
