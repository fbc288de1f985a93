// Package marker reads and writes markers. A marker is a line that findingsync
// adds to what it writes, and that says why it was written. Reading markers back
// prevents a second write after a crash, and rebuilds a lost state file.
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

// Kind says what a marker is attached to, and what it means there.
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

// Why is the reason for a write.
type Why string

// The reasons. Those from Twin on say why a finding left a ticket or came onto it; the others are for a Transition.
const (
	Claimed   Why = "claim"    // someone asked for a retest, such as by closing the ticket as fixed
	Withdrawn Why = "withdraw" // that request was taken back
	Reversed  Why = "reopen"   // someone reopened the ticket of a settled finding
	Decided   Why = "decide"   // an approver decided the status
	Reported  Why = "copy"     // the retest reported the finding again
	Followed  Why = "follow"   // the finding takes the verdict that Lead got
	Inherited Why = "inherit"  // a repeat takes the decision made on Lead
	Expired   Why = "expire"   // an accepted risk ran out
	Twin      Why = "twin"     // the ticket is a second one for the same finding
	Unlinked  Why = "unlink"   // an operator ran unlink
	Refiled   Why = "refile"   // an operator ran refile
	Merged    Why = "merge"    // a person said that two tickets are one bug
	Split     Why = "split"    // a person said that the finding is another bug
)

// The reasons for a Note.
const (
	Answered  Why = "answer"  // it replies to someone who is no approver
	Requested Why = "request" // it announces that person's request for a decision
	Approved  Why = "approve" // an approver had Request carried out
	Denied    Why = "deny"    // an approver turned Request down
	Lapsed    Why = "lapse"   // Request can no longer be carried out
	Extended  Why = "extend"  // the deadline moves from Due to Until, for as long as the severity is at most Severity
	TimedOut  Why = "timeout" // a claim has waited too long for its deployment
)

// Marker is a parsed marker. Which fields are set depends on Kind.
type Marker struct {
	Kind Kind
	// Causes are the keys of the ticket events and history items that led to the write.
	// On a Retest they are the claims that bought it, and whose findings have all been trimmed out of Refs.
	Causes  []string
	Finding string
	// Status is the status that Finding had at the time At.
	Status model.Status
	// At is a time. Together with Status, it is where the finding's history starts for this ticket. On a
	// Transition it is the time of the cause. On a Note it is the time of the latest change that the
	// comment reports. On an Unlink it is when the finding got that status. On a Retest it is when we trimmed the scope.
	At time.Time
	// Fanout is the number of destinations that Finding was routed to.
	Fanout int
	// Trackers is how many trackers those destinations are in, or zero if they are all in one.
	Trackers int
	// PlaceKey is the key of the place that the ticket was filed in.
	PlaceKey string
	// StableKey, on a Link to a person's ticket, is what the keys of that ticket's events are made from.
	// A Ticket has it if Finding had left an earlier one. Otherwise that key is made of Finding and PlaceKey.
	StableKey string
	// Summary says that the ticket was filed without evidence.
	Summary bool
	// CommandSet, on a ticket or a comment, numbers the ticket commands that its writer knew. The first release left it zero.
	CommandSet int
	// Like, on a Ticket, is a finding whose ticket this one may duplicate.
	Like string
	// Wording is the first finding of the wording that Finding has, unless that is the ticket's own.
	Wording string
	// Repeat is Finding's repeat key. On a Join, it says that further repeats join with no comment of their own.
	Repeat string
	// WasQuiet, on a Join, says that an earlier Join stood for Finding from At until this one.
	WasQuiet bool
	// Serves is the place that Finding was routed to, if it was merged into a ticket in another.
	Serves string
	Revision
	Why Why
	// Lead is another finding on the same ticket, whose retest or decision this finding follows.
	// Where a split calls off a finding's retest, it is the one that is tested instead.
	// On a split, it is the newest repeat that stays, and LastSeen is when that was found.
	Lead string
	// Request is the key of the comment that asked for a decision. Where a Note announces it, Digest is a
	// hash of its words, At is its time, and Status and Until are what it asks for.
	// On a Retest that we trimmed, Digest is a hash of the session's settings as we left them.
	Request, Digest string
	// Until is when an accepted risk expires, or the deadline that an extension gives.
	Until time.Time
	Refs  []RetestRef
	// Budget is the key of the route that has a retest budget of its own.
	Budget string
	// Run says that the retest session was created to start without a person.
	Run bool
	// Released, on a Note, is when a claim stopped waiting for its deployment.
	Released time.Time
}

// Revision is the version of a finding that a ticket shows.
type Revision struct {
	Content  string         `json:"content,omitempty"`
	Title    string         `json:"title,omitempty"`
	Severity model.Severity `json:"severity,omitempty"`
	Due      time.Time      `json:"due,omitzero"`
	// Seen counts the ticket's findings, and LastSeen is when the newest was found. Both are zero until a repeat joins with no comment.
	Seen     int       `json:"times,omitempty"`
	LastSeen time.Time `json:"last,omitzero"`
}

// RetestRef is one finding in a retest session.
type RetestRef struct {
	Finding string `json:"finding"`
	// Claim is the key of the ticket event that asked for the retest.
	Claim string `json:"claim"`
	// Item is the key of the IN_RETEST history item that the session was created for.
	Item string `json:"item"`
}

// Cause returns the first of Causes, or the empty string.
func (m Marker) Cause() string {
	if len(m.Causes) == 0 {
		return ""
	}
	return m.Causes[0]
}

// Key returns a short hash of parts, which is how a marker names an event, a history item or a place.
func Key(parts ...string) string {
	hash := sha256.New()
	var piece [512]byte // A part can be a whole text, which is not to be copied to the heap.
	for i, part := range parts {
		if i > 0 {
			hash.Write([]byte{0})
		}
		for part != "" {
			n := copy(piece[:], part)
			hash.Write(piece[:n])
			part = part[n:]
		}
	}
	return hex.EncodeToString(hash.Sum(piece[:0])[:8])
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
