package plan

// This file decides what a session's list of findings means.

import (
	"slices"

	"github.com/findingsync/findingsync/internal/marker"
	"github.com/findingsync/findingsync/sync/internal/match"
	"github.com/findingsync/findingsync/sync/internal/record"
)

// ListedFinding is a finding in a session's list, with what was known of it before.
type ListedFinding struct {
	// Stored has only an id if the finding is new.
	Stored *record.Finding
	// NamedSession is the session that the row itself names, or nil if it names none that is known.
	NamedSession *record.Session
	// StoredSession is the session that Stored belongs to, or nil.
	StoredSession *record.Session
}

// BelongsTo tells a session's own finding from an earlier session's that it merely lists, as retests do.
func (l ListedFinding) BelongsTo(s *record.Session) bool {
	switch {
	case s.Retest != nil && slices.ContainsFunc(s.Retest.Refs, func(ref marker.RetestRef) bool { return ref.Finding == l.Stored.ID }):
		return false
	case l.NamedSession != nil:
		return l.NamedSession.ID == s.ID
	}
	return l.StoredSession == nil || l.StoredSession.ID == s.ID || l.Stored.Gone || s.Created.Before(l.StoredSession.Created)
}

// RepeatKeys takes the titles of a session's own findings, and returns the repeat key of each.
// A title that is empty, or that the session uses twice, identifies no issue and gets no key.
func RepeatKeys(s *record.Session, titles []string) []string {
	uses := map[string]int{}
	for _, title := range titles {
		uses[match.FoldTitle(title)]++
	}
	keys := make([]string, len(titles))
	for i, title := range titles {
		if same := match.FoldTitle(title); same != "" && uses[same] == 1 {
			keys[i] = match.RepeatKey(s.Project, s.Address, title)
		}
	}
	return keys
}
