package gitlabsim

// Options holds the switches. The zero value is GitLab as far as it is known. Most
// switches select another possible behaviour where GitLab documents none.
type Options struct {
	// Prefix is the path under which a self-managed server is served, such as "/gitlab".
	Prefix string

	PlainMessages bool // the message of a validation error is a string, not an object
	ForbidsHidden bool // what an account may not read is 403, not 404
	InvitedRoles  bool // all access comes through an invited group, and shows in neither of a project's permissions
	NoTokenInfo   bool // /personal_access_tokens/self is 404
	NoGraphQL     bool // the GraphQL API is 404, as behind a proxy that passes only REST
	NoEditors     bool // GraphQL does not know a note's lastEditedBy

	ExclusiveAfter bool // updated_after and created_after exclude that very moment
	MaxOffset      int  // the offset past which a list is 405; by default 50,000
	// SparsePages puts rows that the caller may not read into every list. They are taken out
	// after paging, so the first page is empty and the others are short.
	SparsePages bool

	ThrottleAll      bool // an edit, a close and a reopening only touch updated_at, as a note does
	ThrottleLabels   bool // labels only touch it, even when their editor differs from the last
	DeletionTouches  bool // deleting a note touches it
	LateNoteStamps   bool // a new note's updated_at is a little after its created_at
	ReopenedAsOpened bool // a reopening's event says "opened"
	DistinctIDs      bool // notes and the two kinds of event share one sequence of ids, so that none collide
	ReverseEvents    bool // state and label events come newest first
	NullEvents       bool // label events include one whose label is deleted, and whose user is null
	StateNotes       bool // closes and labels also leave a system note
	NoFirstLabels    bool // the labels of a new issue leave no events

	NoMoveNote      bool // a move leaves no "moved to" note
	MoveCleansUp    bool // the original of a move loses its notes and labels
	MoveCopiesClose bool // the copy's events are taken late, and so include the mover's close

	RefusesRepeats bool // closing a closed issue, or reopening an open one, is 400
	CutsTitles     bool // a title that is too long is cut, not refused
	FoldsLabels    bool // the names of labels ignore case
	ScopedLabels   bool // a::b displaces a::c, as on a paid tier
	PlainTitles    bool // titles resolve no references
	// OldExtractor finds quick actions as older versions did: with one regular
	// expression, which knows only plain fences of three backticks.
	OldExtractor bool

	IgnoresConfidential bool // no account has the right to make an issue confidential
	StripsComments      bool // HTML comments are not stored

	// EnforceLimits applies GitLab.com's limits on new issues and notes.
	EnforceLimits bool
	BareLimits    bool // a 429 has no headers, and a body of plain text
}
