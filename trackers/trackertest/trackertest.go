// Package trackertest is the suite that every tracker adapter passes. It checks
// an adapter against the contract of package trackers, against a simulator or a real
// server, on the real clock. It sleeps once, for a second.
package trackertest

import (
	"net/http"
	"testing"

	"github.com/findingsync/findingsync/trackers"
)

// Fixture is an open tracker with an empty destination, and a second person who works there. The functions name
// a ticket by its key, and fail the test themselves if they cannot do their job. Later versions may add fields.
type Fixture struct {
	Tracker trackers.Tracker
	Traits  trackers.Traits
	// Destination is private, has no tickets, and needs no ID.
	Destination trackers.Destination
	// Missing is a well-formed name of a destination that does not exist.
	Missing string
	// WrongCredential is the same server, opened with a credential that it rejects.
	WrongCredential trackers.Tracker

	// Person is the Actor.Login of whoever acts in the functions below. It is
	// not the Tracker's own account.
	Person string
	// File opens a ticket in Destination by hand.
	File func(title, body string) (key string)
	// Close closes a ticket as [trackers.Done] or [trackers.NotPlanned].
	Close  func(key string, as trackers.State)
	Reopen func(key string)
	// Comment posts plain text, and returns an id for EditComment.
	Comment     func(key, text string) (id string)
	EditComment func(key, id, text string)
	SetTitle    func(key, title string)
	// AppendBody adds a paragraph at the end of a ticket's text.
	AppendBody  func(key, text string)
	AddLabel    func(key, label string)
	RemoveLabel func(key, label string)
	Delete      func(key string)

	// Clone copies a ticket with all its text and properties, as Person. It is optional.
	Clone func(key string) (newKey string)
	// Move takes a ticket to another place that the Tracker can read. It is optional.
	Move func(key string) (newKey string)
	// CommentAsVisitor posts plain text as someone who is no team member. It is optional.
	CommentAsVisitor func(key, text string)
	// DuplicateOf returns the key that a ticket is tied to as a duplicate. It is optional.
	DuplicateOf func(key string) (original string)
	// SetGroup makes a group of these logins, or replaces its members, and returns it as an entry of approvers. It is optional.
	SetGroup func(name string, logins ...string) (entry string)
	// Mentions returns the logins and groups that a ticket's last comment notifies, in order. It is optional.
	Mentions func(key string) []string
	// Webhook gives Destination a webhook with a secret, for its tickets and
	// their comments. Each call of next waits for a further delivery. It is optional.
	Webhook func(secret string) (next func() (http.Header, []byte))
	// RunsDuplicate says that the tracker itself carries out a /duplicate that names a ticket, and keeps only which one.
	// Its event then has the original's key however that was typed, and CloseAsDuplicate may leave such an event too.
	RunsDuplicate bool
	// Settle returns when the tracker's lists and searches show every write so
	// far. Leave it nil if they never lag.
	Settle func()
}

// Run runs the suite as subtests of t, one after another. It calls open for
// each of them, and wants a fresh destination every time.
func Run(t *testing.T, open func(t *testing.T) Fixture) {
	t.Helper()
	tests := []struct {
		name string
		run  func(*suite)
	}{
		{"CheckReportsAccountAndPlace", checkReportsAccountAndPlace},
		{"MissingDestination", missingDestination},
		{"WrongCredentialIsNeverAnEmptyResult", wrongCredential},
		{"CreateReturnsWhatWasStored", createReturnsWhatWasStored},
		{"RejectedOptionalValueIsAWarning", rejectedOptionalValue},
		{"HostileTextKeepsMarkerAndSeal", hostileText},
		{"OversizeTextIsCut", oversizeText},
		{"LocateReadsKeysAndURLs", locate},
		{"DeletedTicketIsGone", deletedTicket},
		{"GetFollowsAMove", movedTicket},
		{"EditWritesOnlyWhatItNames", editWritesOnlyWhatItNames},
		{"SealsTellOurTextFromAPersons", seals},
		{"LabelsAreAddedAndRemoved", labels},
		{"SetStateReadsBack", setState},
		{"CloseReopenCloseIsThreeEvents", closeReopenClose},
		{"CommentsAreEvents", comments},
		{"EditedCommentIsMarked", editedComment},
		{"LongHistoryIsWhole", longHistory},
		{"ChangesPagesThroughEveryTicket", changesPages},
		{"ChangesSeesEveryMove", changesSeesEveryChange},
		{"KnownHidesNoChange", knownHidesNoChange},
		{"ListVersionsAgreesWithGet", listVersionsAgreesWithGet},
		{"DetectChangesSeesEveryChange", detectChangesSeesEveryChange},
		{"MarkersOnHandFiledTickets", handFiled},
		{"CloneBelongsToWhoClonedIt", clone},
		{"CommandsKeepTheirArgument", commandArguments},
		{"DuplicateIsTiedToItsOriginal", closeAsDuplicate},
		{"AVisitorIsNoTeamMember", teamMembers},
		{"GroupsKnowTheirMembers", groups},
		{"OnlyAMentionNotifies", mentions},
		{"DeliveriesProveTheSecretAndNameTheTicket", webhooks},
	}
	for _, test := range tests {
		t.Run(test.name, func(t *testing.T) { test.run(newSuite(t, open(t))) })
	}
}
