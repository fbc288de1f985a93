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

// TrimMarker returns the marker of a waiting session that keeps only some findings. Got is the session as just read.
// If it is still ours to start, the marker says when we changed it and how we left it, for a state file that does not know.
func TrimMarker(s *record.Session, got model.Session, refs []marker.RetestRef, at time.Time) marker.Marker {
	m := marker.Marker{Kind: marker.Retest, Refs: refs, Budget: s.Retest.Budget}
	m.Causes = TrimmedClaims(s.Retest, m)
	if s.Retest.Run && len(refs) > 0 {
		got.Scope = Scope(got.Scope, m)
		m.Run, m.At, m.Digest = true, at, keyWithoutMarker(got)
	}
	return m
}

// AsTrimmed reports whether a session has the settings with which the trim in its marker left it.
func AsTrimmed(got model.Session, m marker.Marker) bool {
	return m.Digest == keyWithoutMarker(got)
}

func keyWithoutMarker(got model.Session) string {
	got.Scope, _, _ = marker.Cut(got.Scope, marker.Retest)
	return SettingsKey(got)
}

// HasRun reports whether a halted session's events show that it was started once.
// A platform may give a new session a plan, or a note that it was created.
func HasRun(s *record.Session, events []model.Event) bool {
	return slices.ContainsFunc(events, func(e model.Event) bool {
		late := e.At.IsZero() || e.At.Sub(record.Latest(s.Retest.Written, s.Created)) > settleTime
		return !e.Planned && (late || e.Command != "" && e.Output != "")
	})
}
