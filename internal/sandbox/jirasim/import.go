package jirasim

import (
	"maps"
	"slices"
	"strconv"
	"time"

	"github.com/findingsync/findingsync/internal/sandbox"
)

// Import implements sandbox.Importer. Search shows the result at once.
func (s *Server) Import(how sandbox.Import) {
	defer s.lockForChange()()
	var projectIDs, eventIDs []*string
	for _, p := range s.projects {
		projectIDs = append(projectIDs, &p.id)
	}
	for _, is := range s.issues {
		is.rewrite()
		for i := range is.comments {
			eventIDs = append(eventIDs, &is.comments[i].id)
		}
		for i := range is.history {
			eventIDs = append(eventIDs, &is.history[i].id)
		}
	}
	sandbox.Renumber(how.Places, projectIDs, s.nextSerial)
	sandbox.Renumber(how.Events, eventIDs, s.nextSerial)
	for _, p := range s.projects {
		s.ids[named{"project", p.Key}] = p.id
	}
	switch how.Tickets {
	case sandbox.Fresh: // Deleted stand-ins keep the old ids out of use.
		var unused []*issue
		for _, is := range s.issues {
			unused = append(unused, &issue{version: is.version, deleted: true})
		}
		s.issues = append(unused, s.issues...)
	case sandbox.Reversed:
		slices.Reverse(s.issues)
	case sandbox.Kept:
	}
	for i, is := range s.issues {
		is.number = firstIssueID + i
		is.id = strconv.Itoa(is.number)
	}
}

// rewrite gives an issue a version of its own, whose comments and history may be changed in place.
func (is *issue) rewrite() {
	is.version = is.draft()
	is.comments, is.history, is.before, is.lag = slices.Clone(is.comments), slices.Clone(is.history), nil, 0
}

// ShiftTimes moves the times at which issues, comments and changes were made, as when a site is imported on a server in another time zone.
func (s *Server) ShiftTimes(by time.Duration) {
	defer s.lockForChange()()
	for _, is := range s.issues {
		is.rewrite()
		is.created = is.created.Add(by)
		for i, m := range is.comments {
			is.comments[i].created, is.comments[i].updated = m.created.Add(by), m.updated.Add(by)
		}
		for i, e := range is.history {
			is.history[i].at = e.at.Add(by)
		}
	}
}

// SwapStatusIDs gives each of two shared statuses the other's id, also in changelogs, as an import may.
func (s *Server) SwapStatusIDs(a, b string) {
	defer s.lockForChange()()
	one, other := named{"status", a}, named{"status", b}
	s.ids[one], s.ids[other] = s.ids[other], s.ids[one]
	for _, is := range s.issues {
		is.rewrite()
		for i, e := range is.history {
			is.history[i].items = each(e.items, func(it item) item {
				if it.field == "status" {
					it.from, it.to = s.id("status", it.fromString), s.id("status", it.toString)
				}
				return it
			})
		}
	}
}

// BackUp returns a function that puts the site's issues back as they are now. The ids and keys given out since are then given out again.
func (s *Server) BackUp() (restore func()) {
	defer s.lockForChange()()
	issues, byKey, journal, serial := slices.Clone(s.issues), maps.Clone(s.byKey), slices.Clone(s.journal), s.serial
	saved := each(issues, func(is *issue) issue { return *is })
	counters := map[*project]int{}
	for _, p := range s.projects {
		counters[p] = p.counter
	}
	return func() {
		defer s.lockForChange()()
		s.issues, s.byKey, s.journal, s.serial = issues, byKey, journal, serial
		for i, is := range issues {
			*is = saved[i]
		}
		for _, p := range s.projects {
			p.counter = counters[p]
		}
	}
}

// RemoveMarker takes away an issue's text and properties, and so any marker.
func (s *Server) RemoveMarker(actor, key string) {
	s.editAs(actor, key, func(v *version) { v.values["description"], v.properties = s.typedText("Rewritten."), nil })
}
