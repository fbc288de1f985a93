package trackertest

import (
	"errors"
	"slices"
	"time"

	"github.com/findingsync/findingsync/trackers"
)

func blocking(problem trackers.Problem) bool { return !problem.Warning }

func checkReportsAccountAndPlace(s *suite) {
	alone := s.check(trackers.Probe{})
	if alone.Account.Login == "" || alone.Account.Login != s.account.Login || alone.Place.ID != "" {
		s.Errorf("Check of the account alone = %+v; want %+v and no place", alone, s.account)
	}

	sample := trackers.Draft{Content: trackers.Content{Severity: "high"}, Labels: draft(1).Labels, Options: s.into.Options}
	deep := s.check(trackers.Probe{Destination: &s.into, Deep: true, Sample: []trackers.Draft{sample}})
	if deep.Place != s.place || deep.Place.Name == "" || deep.Exposure != "" || slices.ContainsFunc(deep.Problems, blocking) {
		s.Errorf("deep Check = %+v; want %+v, private and usable", deep, s.place)
	}

	renamed := s.into
	renamed.Name = s.fix.Missing
	if got := s.check(trackers.Probe{Destination: &renamed}).Place; got != s.place {
		s.Errorf("Check by id under an old name found %+v; want %+v", got, s.place)
	}

	if _, changes := s.changes(time.Time{}, ""); len(changes) != 0 {
		s.Errorf("the destination has %d tickets after Check", len(changes))
	}
}

func missingDestination(s *suite) {
	missing := trackers.Destination{Name: s.fix.Missing, Options: s.into.Options}
	for _, deep := range []bool{false, true} {
		report := s.check(trackers.Probe{Destination: &missing, Deep: deep})
		i := slices.IndexFunc(report.Problems, blocking)
		if report.Place.ID != "" || i < 0 || report.Problems[i].What == "" || report.Problems[i].Remedy == "" {
			s.Errorf("Check (deep: %t) = %+v; want no place id, and a problem with a remedy", deep, report)
		}
	}

	if failure := s.createFailure(s.fix.Tracker, missing); failure.Kind != trackers.Refused || failure.Remedy == "" || failure.Credential {
		s.Errorf("Create failed with %#v; want a refusal with a remedy", failure)
	}

	ticket := s.create(draft(1))
	s.changes(time.Time{}, "")
	feeds := []trackers.Feed{{Place: trackers.Place{ID: "987654321", Name: s.fix.Missing}}, {Place: s.place}}
	results, err := s.fix.Tracker.Changes(s.Context(), feeds)
	s.must("Changes", err)
	if len(results) != 2 || results[0].Err == nil {
		s.Fatalf("Changes = %+v; want two results, the first with an error", results)
	}
	if good := results[1]; good.Err != nil || len(good.Changes) != 1 || good.Changes[0].ID != ticket.ID {
		s.Errorf("the feed after a broken one = %+v; want %s", good, ticket.Key)
	}
}

// createFailure returns the classified error of a create that has to fail.
func (s *suite) createFailure(tracker trackers.Tracker, into trackers.Destination) *trackers.Error {
	s.Helper()
	d := draft(99)
	d.Options = into.Options
	results, err := tracker.Create(s.Context(), into, []trackers.Draft{d})
	if err == nil && len(results) == 1 {
		err = results[0].Err
	}
	return s.classified("Create", err)
}

func (s *suite) classified(op string, err error) *trackers.Error {
	s.Helper()
	failure, ok := errors.AsType[*trackers.Error](err)
	if !ok {
		s.Fatalf("%s returned %v; want a *trackers.Error", op, err)
	}
	return failure
}

func wrongCredential(s *suite) {
	ticket := s.create(draft(1))
	wrong, ctx := s.fix.WrongCredential, s.Context()

	for _, probe := range []trackers.Probe{{}, {Destination: &s.into}} {
		_, err := wrong.Check(ctx, probe)
		if failure := s.classified("Check", err); !failure.Credential || failure.Remedy == "" {
			s.Errorf("Check failed with %#v; want Credential and a remedy", failure)
		}
	}

	feeds, err := wrong.Changes(ctx, []trackers.Feed{{Place: s.place}})
	if err == nil && (len(feeds) != 1 || feeds[0].Err == nil) {
		s.Errorf("Changes = %+v; want an error", feeds)
	}

	results, err := wrong.Get(ctx, []trackers.Ref{s.ref(ticket)})
	if err == nil && (len(results) != 1 || results[0].Err == nil || results[0].Gone) {
		s.Errorf("Get = %+v; want an error, and not Gone", results)
	}

	if failure := s.createFailure(wrong, s.into); failure.Kind == trackers.Unknown {
		s.Errorf("a rejected Create has an unknown outcome: %v", failure)
	}
	_, err = wrong.Comment(ctx, s.ref(ticket), document("Hello"), marker(2))
	if failure := s.classified("Comment", err); failure.Kind == trackers.Unknown {
		s.Errorf("a rejected Comment has an unknown outcome: %v", failure)
	}
	if _, err := wrong.SetState(ctx, s.ref(ticket), trackers.Done); err == nil {
		s.Error("SetState succeeded")
	}
}

func locate(s *suite) {
	ticket := s.create(draft(1))
	for _, text := range []string{ticket.Key, ticket.URL} {
		s.wantSame("Create and Get of "+text, ticket, s.find(text))
	}
	for _, text := range []string{"", "not a ticket", "https://elsewhere.invalid/"} {
		if ref, ok := s.fix.Traits.Locate(text); ok {
			s.Errorf("Locate(%q) = %+v", text, ref)
		}
	}
}

func deletedTicket(s *suite) {
	first, deleted, last := s.create(draft(1)), s.create(draft(2)), s.create(draft(3))
	s.fix.Delete(deleted.Key)
	results := s.results(s.ref(last), s.ref(deleted), s.ref(first))
	if results[0].Ticket.ID != last.ID || results[0].Gone || !results[1].Gone || results[2].Ticket.ID != first.ID || results[2].Gone {
		s.Errorf("Get = %+v; want %s, gone, %s", results, last.Key, first.Key)
	}
	if _, err := s.fix.Tracker.Comment(s.Context(), s.ref(deleted), document("Hello"), marker(4)); err == nil {
		s.Error("Comment on a deleted ticket succeeded")
	}
	if _, err := s.fix.Tracker.SetState(s.Context(), s.ref(deleted), trackers.Done); err == nil {
		s.Error("SetState on a deleted ticket succeeded")
	}
}

func movedTicket(s *suite) {
	if s.fix.Move == nil {
		s.Skip("the fixture cannot move a ticket")
	}
	ticket := s.create(draft(1))
	s.comment(ticket, document("Hello"), marker(2))
	key := s.fix.Move(ticket.Key)
	moved := s.get(ticket)
	if moved.Key != key || moved.Place.ID == "" || moved.Place.ID == s.place.ID || moved.Marker != ticket.Marker {
		s.Errorf("Get after a move = %+v; want %s in another place, with its marker", moved, key)
	}
	if got := only(moved.Events, trackers.Commented); len(got) != 1 || got[0].Marker != marker(2) {
		s.Errorf("comments after a move = %+v; want ours", got)
	}
	s.wantSame("Get by the old and the new ref", moved, s.get(moved))
}
