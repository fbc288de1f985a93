package azure

import (
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/azuresim"
	"github.com/findingsync/findingsync/trackers"
)

func (s *site) feed(name string) trackers.Feed {
	p, err := s.Check(s.Context(), trackers.Probe{Destination: &trackers.Destination{Name: name}})
	s.must(err)
	return trackers.Feed{Place: p.Place}
}

func (s *site) changes(feeds ...trackers.Feed) []trackers.FeedResult {
	s.Helper()
	results, err := s.Changes(s.Context(), feeds)
	s.must(err)
	for _, result := range results {
		s.must(result.Err)
	}
	return results
}

func TestEachProjectGetsItsOwnChanges(t *testing.T) {
	for _, opts := range []azuresim.Options{{}, {QueryNeedsProject: true}} {
		s := newSite(t, azuresim.Agile, opts)
		feeds := []trackers.Feed{s.feed(place), s.feed("Ops")}
		s.sim.AddPlace("Unwatched")
		for _, name := range []string{"Ops", place, "Unwatched"} {
			s.sim.File(person, name, "By hand", "")
		}
		// The old name goes to another project, and the new one would end a string.
		s.sim.RenameProject("Ops", "Bob's")
		s.sim.RenameProject("Unwatched", "Ops")
		for i, result := range s.changes(feeds...) {
			if want := []string{"Web+Shop#2", "Bob's#1"}[i]; len(result.Changes) != 1 || result.Changes[0].Key != want || result.Changes[0].Place.ID != feeds[i].Place.ID {
				t.Errorf("%+v: feed %d has %+v; want %s", opts, i, result.Changes, want)
			}
		}
	}
}

func TestARenameDuringAScanIsNoEmptyProject(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{})
	ticket := s.file()
	s.before(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/wiql") }, func() { s.sim.RenameProject(place, "Store") })
	if results, err := s.Changes(t.Context(), []trackers.Feed{{Place: ticket.Place}}); err == nil && results[0].Err == nil {
		t.Errorf("Changes = %+v; want an error", results)
	}
}

func TestAProjectOfMoreThanOneQueryIsWhole(t *testing.T) {
	s := newSite(t, azuresim.Basic, azuresim.Options{})
	for range 20_001 {
		s.sim.File(person, place, "By hand", "")
	}
	s.feed(place)
	p, _ := s.catalog.project(t.Context(), trackers.Place{Name: place})
	if ids, _, err := s.query(t.Context(), p, inProject(p)); err != nil || len(ids) != 20_001 {
		t.Errorf("%d ids, %v", len(ids), err)
	}
}

type allInFirstRevision struct{}

func (allInFirstRevision) Versions(ids []string) []string {
	return slices.Repeat([]string{"1"}, len(ids))
}

func TestAnImportIsNotReadAgain(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{})
	for range 5 * pageSize {
		s.sim.File(sandbox.Bot, place, "Imported", "")
	}
	s.sim.Close(person, "Web+Shop#700", sandbox.Fixed)
	feed := s.feed(place)
	feed.Since, feed.Known = time.Now().Add(-time.Hour), allInFirstRevision{}
	s.gate.Take()
	changes := s.changes(feed)[0].Changes
	if requests := s.gate.Take().Requests; len(changes) != 1 || changes[0].ID != "700" || requests != 4 {
		t.Errorf("%+v in %d requests", changes, requests)
	}
}

func TestLinkedTicketsAreFoundWithoutReadingEveryComment(t *testing.T) {
	for _, test := range []struct {
		opts  azuresim.Options
		found []string
		most  int
	}{
		{azuresim.Options{}, []string{"Web+Shop#3", "Web+Shop#4"}, 7},
		{azuresim.Options{WordsLag: time.Hour}, []string{"Web+Shop#3"}, 6},
		{azuresim.Options{HistoryTimeout: http.StatusInternalServerError}, []string{"Web+Shop#3", "Web+Shop#4"}, 35},
		{azuresim.Options{NoHistoryQueries: true}, []string{"Web+Shop#3", "Web+Shop#4"}, 35},
	} {
		s := newSite(t, azuresim.Agile, test.opts)
		for range 30 {
			s.sim.Comment(person, s.sim.File(person, place, "By hand", ""), "Hello")
		}
		_, err := s.Comment(t.Context(), trackers.Ref{Key: "Web+Shop#3"}, say("Linked"), "findingsync/1 link")
		s.must(err)
		s.sim.Comment("former-bot", "Web+Shop#4", "findingsync/1 link")
		feed := s.feed(place)
		s.gate.Take()
		var found []string
		for _, change := range s.changes(feed)[0].Changes {
			if change.MarkedComments {
				found = append(found, change.Key)
			}
		}
		if requests := s.gate.Take().Requests; !slices.Equal(found, test.found) || requests > test.most {
			t.Errorf("%+v: found %v in %d requests", test.opts, found, requests)
		}
	}
}

func TestEventsHaveTheirOwnTimesAndNeverOvertake(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		s := newSite(t, azuresim.Agile, azuresim.Options{})
		ticket := s.file()
		time.Sleep(time.Hour)
		closed := time.Now()
		s.sim.Close(person, ticket.Key, sandbox.Fixed)
		time.Sleep(time.Hour)
		s.sim.Comment(person, ticket.Key, "Done")
		s.before(func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/comments") }, func() {
			time.Sleep(time.Second)
			s.sim.Reopen(person, ticket.Key)
			time.Sleep(time.Second)
			s.sim.Comment(person, ticket.Key, "/retest")
		})
		if got := s.get(ticket); len(got.Events) != 2 || !got.Events[0].At.Equal(closed) || got.State != trackers.Done {
			t.Errorf("it is %s after %+v", got.State, got.Events)
		}
		if got := s.get(ticket); len(got.Events) != 4 || got.State != trackers.Open {
			t.Errorf("the next read: it is %s after %+v", got.State, got.Events)
		}
	})
}

func TestListVersionsTakesOneRequest(t *testing.T) {
	eachProcess(t, azuresim.Options{}, func(s *site, _ azuresim.Process) {
		var refs []trackers.Ref
		var want []trackers.Ticket
		for _, state := range []trackers.State{trackers.Open, trackers.Done, trackers.NotPlanned} {
			got := s.set(s.file(), state)
			refs, want = append(refs, refOf(got)), append(want, got)
		}
		s.sim.Delete(s.file().Key)
		s.gate.Take()
		got, err := s.ListVersions(s.Context(), append(refs, trackers.Ref{ID: "4"}))
		same := func(a, b trackers.Ticket) bool {
			return a.ID == b.ID && a.Key == b.Key && a.Place == b.Place && a.Version == b.Version && a.State == b.State
		}
		if requests := s.gate.Take().Requests; err != nil || requests != 1 || !slices.EqualFunc(got, want, same) {
			s.Errorf("%+v, %v in %d requests", got, err, requests)
		}
	})
}

func TestNames(t *testing.T) {
	for into, want := range map[string]string{" Web Shop ": "web shop", "acme/shop": "", "..": "", "_apis": "", "a?b": "", "a\nb": "", "": ""} {
		if got, err := Adapter().Place(into); got != want || (err != nil) != (want == "") {
			t.Errorf("Place(%q) = %q, %v", into, got, err)
		}
	}
	s := newSite(t, azuresim.Agile, azuresim.Options{Root: "/acme"})
	for text, want := range map[string]string{
		"Web Shop#7": "Web+Shop#7", "http://" + host + "/ACME/Web%20Shop/_workitems/edit/7/?view=edit": "Web+Shop#7",
		"http://" + host + "/acme2/Shop/_workitems/edit/7": "", "http://127.0.0.1:2/acme/Shop/_workitems/edit/7": "",
		"acme/shop#7": "", "SEC-7": "", "Shop#9999999999": "",
	} {
		if ref, _ := s.traits.Locate(text); ref.Key != want {
			t.Errorf("Locate(%q) = %+v", text, ref)
		}
	}
	for _, address := range []string{"https://dev.azure.com", "https://dev.azure.com/acme/Shop"} {
		if _, _, err := Adapter().Open(trackers.Connection{URL: address, Settings: &settings{Token: s.token}}); err == nil {
			t.Errorf("%s is taken for an organisation", address)
		}
	}
}
