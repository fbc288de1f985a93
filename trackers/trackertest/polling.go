package trackertest

import (
	"time"

	"github.com/findingsync/findingsync/trackers"
)

// Known implements [trackers.Known], with the versions by id.
type Known map[string]string

// Versions implements [trackers.Known].
func (k Known) Versions(ids []string) []string {
	versions := make([]string, len(ids))
	for i, id := range ids {
		versions[i] = k[id]
	}
	return versions
}

func (s *suite) settle() {
	if s.fix.Settle != nil {
		s.fix.Settle()
	}
}

func knownHidesNoChange(s *suite) {
	start, _ := s.changes(time.Time{}, "")
	same, closed, unknown := s.create(draft(1)), s.create(draft(2)), s.create(draft(3))
	known := Known{same.ID: same.Version, closed.ID: closed.Version}
	s.fix.Close(closed.Key, trackers.Done)
	s.settle()
	results, err := s.fix.Tracker.Changes(s.Context(), []trackers.Feed{{Place: same.Place, Since: start.AsOf.Add(-overlap), Known: known}})
	if err != nil || len(results) != 1 || results[0].Err != nil {
		s.Fatalf("Changes = %+v, %v", results, err)
	}
	changes := map[string]trackers.Change{}
	for _, change := range results[0].Changes {
		changes[change.ID] = change
	}
	s.wantChange(changes, closed)
	s.wantChange(changes, unknown)
}

func listVersionsAgreesWithGet(s *suite) {
	lister := optional[trackers.VersionLister](s)
	same, closed, deleted := s.create(draft(1)), s.create(draft(2)), s.create(draft(3))
	s.fix.Comment(same.Key, "Hello")
	s.fix.Close(closed.Key, trackers.NotPlanned)
	s.fix.Delete(deleted.Key)
	s.settle()
	read := map[string]trackers.Ticket{same.ID: s.get(same), closed.ID: s.get(closed)}
	listed, err := lister.ListVersions(s.Context(), []trackers.Ref{s.ref(deleted), s.ref(same), s.ref(closed)})
	if err != nil {
		s.Fatalf("ListVersions: %v", err)
	}
	for _, got := range listed {
		if want := read[got.ID]; got.ID != want.ID || got.Key != want.Key || got.Place.ID != want.Place.ID || got.Version != want.Version || got.State != want.State {
			s.Errorf("ListVersions has %+v, and Get %+v", got, want)
		}
	}
}

func detectChangesSeesEveryChange(s *suite) {
	detector := optional[trackers.ChangeDetector](s)
	ticket := s.create(draft(1))
	last, _ := s.changes(time.Time{}, "")
	for _, change := range []func(){
		func() { s.fix.Comment(ticket.Key, "Hello") },
		func() { s.fix.AddLabel(ticket.Key, "retest") },
		func() { s.fix.Close(ticket.Key, trackers.Done) },
	} {
		last, _ = s.changes(last.AsOf.Add(-overlap), last.Token)
		change()
		s.settle()
		states, err := detector.DetectChanges(s.Context(), []trackers.Feed{{Place: ticket.Place, Since: last.AsOf.Add(-overlap), Token: last.Token}})
		if err != nil || len(states) != 1 || states[0] == trackers.FeedUnchanged {
			s.Errorf("after a change, DetectChanges = %v, %v", states, err)
		}
	}
}
