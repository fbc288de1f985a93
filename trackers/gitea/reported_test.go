package gitea

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/trackers"
)

func anImportIsListedOnce(s *site) {
	feed := trackers.Feed{Place: trackers.Place{Name: s.repo}, Since: time.Now().Add(-time.Minute)}
	const count = pageSize + 2
	first := s.File(person, s.repo, "First", "")
	for i := range count - 1 {
		s.File(person, s.repo, fmt.Sprint("Bug ", i), "")
	}
	var requests int
	var ahead time.Duration
	s.through(func(req *http.Request) *http.Response {
		requests++
		resp, err := http.DefaultTransport.RoundTrip(req)
		s.must(err)
		resp.Header.Set("Date", time.Now().Add(ahead).UTC().Format(http.TimeFormat))
		return resp
	})
	poll := func(when string, want int) {
		s.Helper()
		requests = 0
		results, err := s.tracker.Changes(s.Context(), []trackers.Feed{feed})
		s.must(err)
		s.must(results[0].Err)
		if feed.Token = results[0].Token; len(results[0].Changes) != want {
			s.Errorf("%s: %d changes, want %d", when, len(results[0].Changes), want)
		}
	}
	ahead = -time.Minute
	poll("while changes may be uncommitted", count)
	ahead = time.Minute
	poll("after that", count)
	if poll("once they are reported", 0); requests != 3 {
		s.Errorf("that took %d requests", requests)
	}

	var reported stretch
	s.must(json.Unmarshal([]byte(feed.Token), &reported))
	reported.Issues--
	feed.Token = reported.token()
	poll("if one came late", count)

	time.Sleep(time.Second) // Gitea's times are whole seconds.
	s.File(person, s.repo, "Later", "")
	poll("after a new issue", 1)
	poll("once that is reported", 0)
	time.Sleep(time.Second)
	s.Close(person, first, sandbox.Fixed)
	poll("after one has left the stretch", count+1)
}
