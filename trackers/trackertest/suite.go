package trackertest

import (
	"fmt"
	"maps"
	"slices"
	"testing"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// overlap is how far before the last poll the suite starts a feed, as the engine does.
const overlap = 2 * time.Minute

// suite is one subtest. Its methods call the tracker and stop the test on an error.
type suite struct {
	*testing.T
	fix     Fixture
	account trackers.Actor
	place   trackers.Place
	into    trackers.Destination
}

func newSuite(t *testing.T, fix Fixture) *suite {
	t.Helper()
	s := &suite{T: t, fix: fix, into: fix.Destination}
	if fix.Traits.Batch < 1 || fix.Traits.Locate == nil {
		t.Fatalf("Traits need a Batch of at least 1 and a Locate: %+v", fix.Traits)
	}
	report := s.check(trackers.Probe{Destination: &fix.Destination})
	if report.Place.ID == "" {
		t.Fatalf("Check did not find %q: %+v", fix.Destination.Name, report.Problems)
	}
	s.account, s.place, s.into.ID = report.Account, report.Place, report.Place.ID
	return s
}

func (s *suite) must(op string, err error) {
	s.Helper()
	if err != nil {
		s.Fatalf("%s: %v", op, err)
	}
}

func (s *suite) check(probe trackers.Probe) trackers.Report {
	s.Helper()
	report, err := s.fix.Tracker.Check(s.Context(), probe)
	s.must("Check", err)
	return report
}

// createAll creates drafts in batches of the adapter's size.
func (s *suite) createAll(drafts ...trackers.Draft) []trackers.Result {
	s.Helper()
	var all []trackers.Result
	for batch := range slices.Chunk(drafts, s.fix.Traits.Batch) {
		for i := range batch {
			batch[i].Options = s.into.Options
		}
		results, err := s.fix.Tracker.Create(s.Context(), s.into, batch)
		s.must("Create", err)
		if len(results) != len(batch) {
			s.Fatalf("Create returned %d results for %d drafts", len(results), len(batch))
		}
		for _, result := range results {
			s.must("Create", result.Err)
		}
		all = append(all, results...)
	}
	return all
}

func (s *suite) create(d trackers.Draft) trackers.Ticket {
	s.Helper()
	return s.createAll(d)[0].Ticket
}

func (s *suite) ref(ticket trackers.Ticket) trackers.Ref {
	return trackers.Ref{ID: ticket.ID, Key: ticket.Key, Place: ticket.Place, Options: s.into.Options}
}

func (s *suite) results(refs ...trackers.Ref) []trackers.Result {
	s.Helper()
	results, err := s.fix.Tracker.Get(s.Context(), refs)
	s.must("Get", err)
	if len(results) != len(refs) {
		s.Fatalf("Get returned %d results for %d refs", len(results), len(refs))
	}
	for _, result := range results {
		s.must("Get", result.Err)
	}
	return results
}

func (s *suite) getRef(ref trackers.Ref) trackers.Ticket {
	s.Helper()
	result := s.results(ref)[0]
	if result.Gone {
		s.Fatalf("Get says that %s is gone", ref.Key)
	}
	return result.Ticket
}

func (s *suite) get(ticket trackers.Ticket) trackers.Ticket {
	s.Helper()
	return s.getRef(s.ref(ticket))
}

// find reads a ticket as the link command does, from what a person pasted.
func (s *suite) find(keyOrURL string) trackers.Ticket {
	s.Helper()
	ref, ok := s.fix.Traits.Locate(keyOrURL)
	if !ok || ref.Key == "" || ref.Place.Name == "" {
		s.Fatalf("Locate(%q) = %+v, %t; want a key and a place's name", keyOrURL, ref, ok)
	}
	ref.Options = s.into.Options
	return s.getRef(ref)
}

func (s *suite) edit(ticket trackers.Ticket, edit trackers.Edit) trackers.Ticket {
	s.Helper()
	stored, err := s.fix.Tracker.Edit(s.Context(), s.ref(ticket), edit)
	s.must("Edit", err)
	s.wantSame("Edit and Get", stored, s.get(ticket))
	return stored
}

func (s *suite) comment(ticket trackers.Ticket, body trackers.Document, marker string) trackers.Event {
	s.Helper()
	event, err := s.fix.Tracker.Comment(s.Context(), s.ref(ticket), body, marker)
	s.must("Comment", err)
	return event
}

// changes reads the destination's feed, and returns it with its changes by ticket id.
func (s *suite) changes(since time.Time, token string) (trackers.FeedResult, map[string]trackers.Change) {
	s.Helper()
	if s.fix.Settle != nil {
		s.fix.Settle()
	}
	results, err := s.fix.Tracker.Changes(s.Context(), []trackers.Feed{{Place: s.place, Since: since, Token: token}})
	s.must("Changes", err)
	if len(results) != 1 {
		s.Fatalf("Changes returned %d results for one feed", len(results))
	}
	s.must("Changes", results[0].Err)
	if results[0].AsOf.IsZero() {
		s.Fatal("Changes returned no AsOf")
	}
	byID := map[string]trackers.Change{}
	for _, change := range results[0].Changes {
		byID[change.ID] = change
	}
	return results[0], byID
}

// wantSame compares two readings of one ticket, apart from version and events.
func (s *suite) wantSame(what string, a, b trackers.Ticket) {
	s.Helper()
	same := a.ID == b.ID && a.Key == b.Key && a.URL == b.URL && a.Place == b.Place &&
		a.Author.ID == b.Author.ID && a.Marker == b.Marker && a.State == b.State &&
		sameSet(a.Labels, b.Labels) && sameSet(a.Sealed, b.Sealed) && maps.Equal(a.Values, b.Values)
	if !same {
		a.Events, b.Events = nil, nil
		s.Errorf("%s disagree:\n%.2000s\n%.2000s", what, fmt.Sprintf("%+v", a), fmt.Sprintf("%+v", b))
	}
}

func (s *suite) wantChange(changes map[string]trackers.Change, ticket trackers.Ticket) trackers.Change {
	s.Helper()
	got, ok := changes[ticket.ID]
	if !ok {
		s.Fatalf("Changes left out %s", ticket.Key)
	}
	if got.Key != ticket.Key || got.Place != ticket.Place || got.Marker != ticket.Marker || got.Author.ID != ticket.Author.ID {
		s.Errorf("Changes has %+v; want %s in %+v by %+v with marker %q", got, ticket.Key, ticket.Place, ticket.Author, ticket.Marker)
	}
	return got
}

func (s *suite) wantSealed(ticket trackers.Ticket, title, body bool) {
	s.Helper()
	if slices.Contains(ticket.Sealed, trackers.Title) != title || slices.Contains(ticket.Sealed, trackers.Body) != body {
		s.Errorf("Sealed = %v; want title %t and body %t", ticket.Sealed, title, body)
	}
}

func (s *suite) wantOurs(what string, actor trackers.Actor) {
	s.Helper()
	if actor.Login != s.account.Login || (s.account.ID != "" && actor.ID != s.account.ID) {
		s.Errorf("%s is %+v; want the connection's account %+v", what, actor, s.account)
	}
}

func (s *suite) wantPerson(what string, actor trackers.Actor) {
	s.Helper()
	if actor.Login != s.fix.Person || actor.ID == "" || actor.ID == s.account.ID {
		s.Errorf("%s is %+v; want %s, with an id of their own", what, actor, s.fix.Person)
	}
}

func sameSet[T ~string](a, b []T) bool {
	return slices.Equal(slices.Sorted(slices.Values(a)), slices.Sorted(slices.Values(b)))
}

func marker(n int) string { return fmt.Sprintf("findingsync/1 test n=%d", n) }

func paragraph(text string) trackers.Block {
	return trackers.Block{Spans: []trackers.Span{{Text: text}}}
}

func document(text string) trackers.Document { return trackers.Document{{paragraph(text)}} }

func draft(n int) trackers.Draft {
	return trackers.Draft{
		Content: trackers.Content{
			Title:    fmt.Sprintf("Finding %d", n),
			Body:     document(fmt.Sprintf("Description %d", n)),
			Marker:   marker(n),
			Severity: "high",
		},
		Labels: []string{"findingsync", "severity:high"},
	}
}
