package jira

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/jirasim"
	"github.com/findingsync/findingsync/trackers"
)

// limitReplies makes the client refuse any reply over a size, so that a test needs no 32 MiB of text.
func (s *site) limitReplies(size int) {
	s.gate.Inject(func(*http.Request) sandbox.Fault {
		return func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			reply := httptest.NewRecorder()
			next.ServeHTTP(reply, r)
			if reply.Body.Len() > size {
				w.Header().Set("Content-Length", "999999999")
			}
			w.WriteHeader(reply.Code)
			_, _ = reply.Body.WriteTo(w)
		}
	})
}

func TestStrangersTicketWith1200LongComments(t *testing.T) {
	if testing.Short() {
		t.Skip("it lists 36 MB of text several times")
	}
	s := newSite(t, jirasim.Options{DataCenter: true})
	key, text := s.sim.File(engineer, "SEC", "Build log", ""), strings.Repeat("x", 30_000)
	for range 1200 {
		s.sim.Comment(engineer, key, text)
	}
	place := s.create(drafts(150)...).Place
	s.gate.Take()
	result := s.poll(place, recently())
	s.must(result.Err)
	s.want("changes", len(result.Changes), 151)
	s.wantAtMost(10, "the poll")
}

func TestOurOversizeTicketIsStillKeptInStep(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		all := s.try(drafts(30)...)
		big := all[12].Ticket
		for range 150 {
			s.sim.Comment(engineer, big.Key, strings.Repeat("x", 10_000))
		}
		s.limitReplies(400_000)
		_, err := s.Comment(s.Context(), s.ref(big), prose("Hello"), "findingsync/1 c=1")
		s.must(err)
		_, err = s.Edit(s.Context(), s.ref(big), trackers.Edit{AddLabels: []string{"x"}})
		s.must(err)
		s.must(s.setState(big, trackers.Done))

		read, result := s.get(big), s.poll(big.Place, time.Time{})
		s.must(result.Err)
		s.want("state, events and changes", []any{read.State, len(read.Events), len(result.Changes)}, []any{trackers.Done, 153, 30})
		change := result.Changes[12]
		s.want("change", []any{change.Version, change.Marker, change.MarkedComments}, []any{read.Version, big.Marker, true})
	})
}

func TestOversizeDescriptionOrChangelogFailsOnlyItsTicket(t *testing.T) {
	eachDialect(t, jirasim.Options{}, func(s *site) {
		edited, plain := s.create(draft(1)), s.create(draft(2))
		s.sim.File(engineer, "SEC", "Theirs", strings.Repeat("x", 500_000))
		for range 15 {
			s.sim.AppendBody(engineer, edited.Key, strings.Repeat("x", 2000))
		}
		s.limitReplies(400_000)
		result := s.poll(plain.Place, time.Time{})
		s.must(result.Err)
		s.want("changes", len(result.Changes), 2)

		results, err := s.Get(s.Context(), []trackers.Ref{s.ref(edited), s.ref(plain)})
		s.must(err)
		s.must(results[1].Err)
		if s.opt.DataCenter { // It cannot list a changelog in pages.
			s.wantError(results[0].Err, trackers.Refused, "findingsync unlink")
		} else {
			s.must(results[0].Err)
		}
	})
}
