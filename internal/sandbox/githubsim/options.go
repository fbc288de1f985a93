package githubsim

import "time"

// Paging is the form of the issue list's Link header.
type Paging int

// The forms of paging.
const (
	CursorAndPage Paging = iota // after and page, no last link: github.com
	CursorOnly                  // after alone
	PageNumbers                 // page alone, with a last link and no limit on depth
)

// Options holds the switches. The zero value is a well-behaved github.com. Most switches select
// another possible behaviour where GitHub documents none.
type Options struct {
	// Prefix is "/api/v3" for an Enterprise Server, which sends no rate headers
	// unless EnforceLimits is set.
	Prefix string
	// Origin is the scheme and host in API links; by default those of the request.
	Origin string
	// FormDeliveries gives the webhook the content type that GitHub's settings page offers first, in place of JSON.
	FormDeliveries bool
	// Sunset ends API version 2022-11-28: replies announce it, and afterwards are 410.
	Sunset time.Time

	// ListLag makes a repository's lists of issues, comments and events show it
	// as it was so long ago. HistoryLag does so for the lists of one issue.
	ListLag, HistoryLag time.Duration
	Paging              Paging
	DeepPage            int  // the first page number refused without a cursor; by default 100
	ListCap             int  // where repository-wide comments and events stop; by default 30,000
	SinceExclusive      bool // since excludes items updated in that very second
	ReverseEvents       bool // an issue's events come newest first, a repository's oldest first

	CommentsKeepUpdatedAt     bool // a new comment does not move its issue's updated_at
	LabelsKeepUpdatedAt       bool // a change of labels does not move the issue's updated_at
	CommentEditsMoveUpdatedAt bool // an edit of a comment moves its issue's updated_at
	LateCommentStamps         bool // a new comment's updated_at is a second after its created_at
	NoGraphQL                 bool // the GraphQL API is 404, as behind a proxy that passes only REST

	GraphQLLag      time.Duration // GraphQL shows a repository's issues as they were so long ago
	GraphQLPoints   int           // GraphQL's hourly quota, under EnforceLimits; by default 5,000
	GraphQLPatience int           // a query's repositories after so many are over its resource limits

	// CustomProperties gives repositories a custom property with several values, and shows
	// them inside issues, cross-references and an installation's token too.
	CustomProperties bool
	OddMembers       bool // members that have nothing to do with an issue's state or text have other types
	OddRows          bool // each page of a list has a further row that is null, or no real item

	NoClosedByInLists bool // closed_by is absent from lists
	NullClosedBy      bool // closed_by is null everywhere
	NullCloseReason   bool // "completed" shows as null, as on very old closures

	DropUnknownLabels      bool // creating an issue does not create its labels
	RefuseCommaLabels      bool // a comma makes a label's name invalid
	RefuseAddedAssignees   bool // adding an unassignable login is 422, not skipped
	MilestoneWithoutPush   bool // a milestone is kept even without push access
	IgnoreUnknownMilestone bool // an unknown milestone or type is dropped, not 422

	LargeBodies         bool // comments and edits may have 262,144 bytes, not 65,536 characters
	SilentOversizePatch bool // an edit that is too long gives 200 and keeps the old body
	TrimBodies          bool // outer white space is not stored
	WebEditorCRLF       bool // text that a person saves has CRLF line ends throughout

	TransferKeepsID          bool // a transferred issue keeps its id
	TransferRenumbersHistory bool // its comments and events get new ids
	TransferWrites307        bool // writes to its old address give 307, not 301
	TransferEmptyLocation    bool // its old comments and events give 301 with no Location, not 404
	IssuesOffListGone        bool // with issues off the list is 410, not pull requests only
	LockStopsApps            bool // an App cannot comment on a locked issue

	InternalNotPrivate    bool      // an internal repository says private: false
	UnreliablePermissions bool      // a repository's permissions are all false
	CustomRoles           bool      // every role is a custom one, with a name of its own and the stock role as its base
	NoMembersPermission   bool      // tokens lack the organisation's permission to read members
	BotLookupFails        bool      // /users/{slug}[bot] is 404
	ReadOnlyTokens        bool      // tokens lack the permission to write issues; an App's keeps what it had when it was made
	ClassicScopes         []string  // if not nil, personal tokens are classic ones with these scopes
	BotLookupForbidden    bool      // /users/{slug}[bot] is 403
	TokenExpiry           time.Time // when personal tokens end; a header announces it

	// EnforceLimits applies GitHub's primary and secondary rate limits.
	EnforceLimits      bool
	LimitsAnswer429    bool // a rate limit gives 429, not 403
	NoRetryAfter       bool // a secondary limit does not say how long to wait
	EditsCreateContent bool // every write counts as creating content, not only a POST
	Free304            bool // a 304 does not count against the secondary limits either
}
