// Package marker reads and writes the line that names the cause of a write.
//
// A marker is "findingsync/1", a kind, and key=value words. Markers live in
// users' tickets and on the platform, where they cannot be migrated: a key's
// meaning never changes, and a reader skips keys that it does not know.
package marker

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/model"
)

// Kind says what carries the marker.
type Kind string

// The kinds of marker.
const (
	Ticket     Kind = "ticket" // a ticket's text: it was filed for Finding
	Join       Kind = "join"   // a comment: Finding is a repeat on this ticket
	Link       Kind = "link"   // a comment: Finding was put on this ticket by hand
	Unlink     Kind = "unlink" // a comment: Finding is no longer on this ticket
	Retire     Kind = "retire" // a comment: another ticket takes this one's place
	Edit       Kind = "edit"   // a comment that carries a Revision
	Note       Kind = "note"   // any other comment
	Transition Kind = "move"   // the reason of a finding's transition
	Retest     Kind = "retest" // a retest session's scope
)

// Why is the ground for a Move or a Retire.
type Why string

// The grounds.
const (
	Claimed   Why = "claim"
	Withdrawn Why = "withdraw"
	Reversed  Why = "reopen"
	Decided   Why = "decide"
	Reported  Why = "copy" // the retest reported the finding again
	Followed  Why = "follow"
	Inherited Why = "inherit"
	Expired   Why = "expire"
	Twin      Why = "twin"
	Unlinked  Why = "unlink"
	Refiled   Why = "refile"
)

// Marker is a parsed marker. Which fields are set depends on Kind.
type Marker struct {
	Kind Kind
	// Causes are the keys of the events and history items that the write answers.
	Causes  []string
	Finding string
	// Status is Finding's, as known at At.
	Status model.Status
	// At is, with Status, where the finding's history starts for this ticket; on
	// a Move, the time of its cause; on a Note, the time of the latest thing told.
	At time.Time
	// Fanout is the number of destinations that Finding was routed to.
	Fanout int
	// PlaceKey is the key of the place that the ticket was filed in.
	PlaceKey string
	// Summary says that the ticket was filed without evidence.
	Summary bool
	Revision
	Why Why
	// Lead is the finding whose retest a claimed finding follows.
	Lead string
	// Until is when an accepted risk expires.
	Until time.Time
	Refs  []RetestRef
	// Budget is the key of the route that has a retest budget of its own.
	Budget string
	// Run says that the session was made to be started unattended.
	Run bool
}

// Revision is the version of a finding that a ticket shows.
type Revision struct {
	Content  string         `json:"content,omitempty"`
	Title    string         `json:"title,omitempty"`
	Severity model.Severity `json:"severity,omitempty"`
	Due      time.Time      `json:"due,omitzero"`
}

// RetestRef is one finding in a retest session.
type RetestRef struct {
	Finding string `json:"finding"`
	// Claim is the key of the ticket event that asked for the retest.
	Claim string `json:"claim"`
	// Item is the key of the IN_RETEST history item that the session answers.
	Item string `json:"item"`
}

// Cause returns the first of Causes, or the empty string.
func (m Marker) Cause() string {
	if len(m.Causes) == 0 {
		return ""
	}
	return m.Causes[0]
}

// Key returns the short name, as markers hold it, of whatever parts identify.
func Key(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:8])
}

// Append puts a marker on a line of its own at the end of text.
func Append(text string, m Marker) string { return text + "\n" + m.String() }

// Cut takes the last line that is a marker of the given kind out of text.
func Cut(text string, kind Kind) (rest string, m Marker, found bool) {
	if !strings.Contains(text, prefix) {
		return text, Marker{}, false
	}
	lines := strings.Split(text, "\n")
	for i := len(lines) - 1; i >= 0; i-- {
		if m, ok := Parse(strings.TrimSpace(lines[i])); ok && m.Kind == kind {
			return strings.TrimSpace(strings.Join(append(lines[:i], lines[i+1:]...), "\n")), m, true
		}
	}
	return text, Marker{}, false
}
