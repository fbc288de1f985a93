package plan

// This file tells what a person did to a waiting retest session from what the platform does to it by itself.

import (
	"slices"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/internal/model"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// settleTime is how long after a write of ours the platform may go on changing a session by itself.
const settleTime = time.Minute

// IsEcho reports whether a retest session's time of change is explained by our own last write to it.
func IsEcho(s *record.Session, updated time.Time) bool {
	return updated.Sub(record.Latest(s.Retest.Written, s.Created)) <= settleTime
}

// StartInDoubt reports whether a halted session has changed since a start that got no answer. That may be an echo, or
// the start and a person's halt, which need not leave an event. A second start must never follow a halt, so a person decides.
func StartInDoubt(s *record.Session) bool {
	r := s.Retest
	return r.Starting != nil && s.Status == model.Halted && s.Updated.Sub(record.Latest(r.Written, s.Created)) > time.Second
}

// SettingsKey returns a hash of what a person can edit in a session, or nothing if its scope is not known.
// It reveals an edit that comes too soon for IsEcho to notice.
func SettingsKey(s model.Session) string {
	if s.Scope == "" {
		return ""
	}
	return marker.Key(append(strings.Fields(s.Scope), s.Address, s.ProjectID, s.TimeLimit.String())...)
}

// HasRun reports whether a halted session's events show that it was started once.
// A platform may give a new session a plan, or a note that it was created.
func HasRun(s *record.Session, events []model.Event) bool {
	return slices.ContainsFunc(events, func(e model.Event) bool {
		late := e.At.IsZero() || e.At.Sub(record.Latest(s.Retest.Written, s.Created)) > settleTime
		return !e.Planned && (late || e.Command != "" && e.Output != "")
	})
}
