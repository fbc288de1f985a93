package jira

import (
	"fmt"
	"net/http"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/trackers"
)

func TestFirstImportOf1000Tickets(t *testing.T) {
	onVirtualClock(t, jirasim.Options{}, func(s *site) {
		s.gate.Inject(func(*http.Request) sandbox.Fault { return sandbox.Delay(50 * time.Millisecond) })
		start, place := time.Now(), s.place("SEC")
		s.into.ID = place.ID
		s.must(s.poll(place, time.Time{}).Err)
		for batch := range slices.Chunk(drafts(1000), s.traits.Batch) {
			s.create(batch...)
		}
		s.wantAtMost(38, "the import")
		if waited := time.Since(start); waited > 800*time.Millisecond { // on the virtual clock
			s.Errorf("the import waited %v for replies", waited)
		}
	})
}

func TestIdleChangesAndShallowCheck(t *testing.T) {
	var projects []jirasim.Project
	for i := range 40 {
		projects = append(projects, jirasim.Standard(fmt.Sprintf("P%d", i)))
	}
	onVirtualClock(t, jirasim.Options{}, func(s *site) {
		s.into.ID = s.create(draft(1)).Place.ID
		time.Sleep(time.Hour)
		var feeds []trackers.Feed
		for i, p := range projects {
			feeds = append(feeds, trackers.Feed{Place: s.place(p.Key), Since: time.Now().Add(-time.Duration(i) * time.Second)})
		}
		s.restart()
		s.gate.Take()
		results, err := s.Changes(s.Context(), feeds)
		s.must(err)
		s.want("last result", results[39], trackers.FeedResult{AsOf: time.Now().UTC()})
		s.wantAtMost(2, "an idle Changes")
		_, err = s.Check(s.Context(), trackers.Probe{Destination: &s.into})
		s.must(err)
		s.wantAtMost(0, "a shallow Check")
	}, projects...)
}

func TestOneTicketInAFreshProcess(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		ticket := s.create(draft(1))
		s.restart()
		s.gate.Take()
		s.get(ticket)
		_, err := s.Comment(s.Context(), s.ref(ticket), prose("Fixed"), "findingsync/1 c=1")
		s.must(err)
		s.must(s.setState(ticket, trackers.Done))
		s.wantAtMost(5, "Get, Comment and SetState")

		s.restart()
		s.get(ticket)
		s.wantAtMost(1, "Get")
		_, err = s.Edit(s.Context(), s.ref(ticket), trackers.Edit{Content: draft(2).Content, Fields: []trackers.Field{trackers.Title, trackers.Priority}})
		s.must(err)
		s.wantAtMost(3, "Edit")
	})
}

func TestGetIsBatchedOnCloud(t *testing.T) {
	s := newSite(t, jirasim.Options{})
	var refs []trackers.Ref
	for _, result := range s.try(drafts(100)...) {
		refs = append(refs, s.ref(result.Ticket))
	}
	s.gate.Take()
	results, err := s.Get(t.Context(), refs)
	s.must(err)
	s.want("last marker", results[99].Ticket.Marker, draft(99).Marker)
	s.wantAtMost(2, "Get of 100 tickets")
}

func TestChangesHoldsNoBodies(t *testing.T) {
	if testing.Short() {
		t.Skip("it files 10 MB of text")
	}
	const count, bodyBytes = 500, 20_000
	eachDialect(t, jirasim.Options{}, func(s *site) {
		all := drafts(count)
		for i := range all {
			all[i].Body = prose(strings.Repeat("x", bodyBytes))
		}
		place := s.create(all...).Place
		heap := func() int {
			var stats runtime.MemStats
			runtime.GC()
			runtime.GC() // the second empties the pools
			runtime.ReadMemStats(&stats)
			return int(stats.HeapAlloc)
		}
		before, most := heap(), 0
		s.gate.Inject(func(*http.Request) sandbox.Fault {
			most = max(most, heap()-before)
			return nil
		})
		s.want("changes", len(s.poll(place, recently()).Changes), count)
		if most > count*bodyBytes/3 {
			s.Errorf("the heap grew by %d bytes between pages", most)
		}
	})
}
