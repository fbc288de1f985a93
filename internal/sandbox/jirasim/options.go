package jirasim

import "time"

// Options configure a site. The zero value is a well-behaved Jira Cloud. Each switch selects a
// behaviour that differs between sites, or that Atlassian does not document.
type Options struct {
	DataCenter  bool
	ContextPath string         // such as /jira
	CloudID     string         // also serves the API under /ex/jira/<CloudID>
	BaseURL     string         // for links; by default the address of the latest request
	Zone        *time.Location // every account's time zone, used for timestamps and for dates in JQL
	German      bool           // errors and the usual names are translated; changelogs are not

	// Search.
	IndexLag        time.Duration // search shows issues as they were this long ago
	Flicker         time.Duration // a newly indexed issue shows for this long, then vanishes for as long
	PageSize        int           // caps every page of every list
	EmptyPages      bool          // Cloud: an empty page with a new token precedes each real one
	RepeatToken     bool          // Cloud: the second page names itself as the next
	DuplicateRows   bool          // Cloud: a page begins with the last issue of the page before
	NoIsLast        bool          // isLast is left out
	NullLastToken   bool          // Cloud: the last page has a null token instead of none
	TruncateSearch  int           // Cloud: results end after so many issues, with a warning
	StrictJQL       bool          // Cloud: unknown fields, values, keys and ids give 400
	SkipDeadIDs     bool          // Data Center: an unknown id, unlike a key, is no error
	RoundEpoch      bool          // epoch milliseconds in JQL are cut to the minute
	ResultWindow    int           // Data Center: how many results of a search can be paged through; by default 10,000
	EmptyPastWindow bool          // Data Center: pages past ResultWindow are empty instead of giving 500
	SearchArchived  bool          // archived issues stay in search

	// Reading.
	StaleBulkFetch      bool     // bulkfetch lags as search does
	SmallBulkFetch      bool     // bulkfetch takes 100 issues whatever the fields, as before August 2026
	BulkFetchFails      []string // ids that bulkfetch lists under issueErrors
	FailingFields       []string // Cloud: fields left out silently, or 500 with failFast
	EmbedOldestComments bool     // Cloud: a truncated list of comments keeps the oldest, not the newest
	LateCommentStamps   bool     // a new comment's updated time is 5 ms after its created time
	NoCommentProperties bool     // expand=properties is ignored on comments
	Hidden403           bool     // Data Center: an issue that exists, and that the caller may not see, gives 403 instead of 404
	NoHistoryAuthor     bool
	AppFields           bool // screens have optional fields of apps, whose options have numbers as ids, or are bare strings
	OddMembers          bool // statuses, users, fields and changelogs have members of types that the API does not promise
	// Garbled has, by an issue's key and then by member, JSON to show in place of the real value. A member is "id",
	// "fields" or a field's id. GarbledInLists limits that to searches and bulk reads.
	Garbled        map[string]map[string]string
	GarbledInLists bool

	// Writing.
	ReverseBulk           bool // bulk create lists its successes last first
	IgnoreProperties      bool // properties in a create, edit or transition are dropped
	PropertyMovesUpdated  bool
	CloneDropsProperties  bool
	NormalizeText         bool // stored ADF gains local ids, and its mentions the accounts' names; wiki text is trimmed and gets CRLF
	CountADFAsJSON        bool // the length limit applies to a document's JSON
	TextLimit             int  // by default 32,767
	LengthErrorInMessages bool // CONTENT_LIMIT_EXCEEDED comes with no field
	RefuseNotifyUsers     bool // Cloud: notifyUsers=false needs an administrator, as on Data Center
	ArchivedWrite403      bool // a write to an archived issue gives 403 instead of 400
	TransitionConflicts   int  // so many transitions are refused, as if another were in progress
	WrongTransition500    bool // a transition that is not available gives 500 instead of 400
	EditNeedsFields       bool // an edit with properties alone is refused

	// Links.
	NoLinking bool       // linking is switched off
	LinkTypes []LinkType // by default Blocks, Duplicate and Relates

	// Workflow validators.
	TransitionsNeedComment bool // every transition has a screen, and is refused without a comment
	CommentErrorInMessages bool // that refusal names no field
	CommentOnScreen        bool // that comment is listed as a required field
	ResendRequired         bool // a transition's required field must be sent even if the issue has a value

	// Authentication.
	NoLoginReason   bool     // a bad token runs as anonymous with no header that says so
	NoAccountHeader bool     // Cloud: no header names the caller
	RejectBadTokens bool     // a bad token gives 401 instead of running as anonymous
	ScopedTokens    bool     // Cloud: tokens count only under /ex/jira/<CloudID>
	MissingScopes   []string // Cloud: read:jira-work, write:jira-work, read:jira-user or manage:jira-configuration
	LoginRedirect   bool     // a single sign-on proxy sends every request to its page
	NoPasswords     bool     // Data Center: Basic is turned off

	// Permissions.
	GatewayNeedsLogin bool // Cloud: under /ex/jira/<CloudID>, an anonymous caller gets 401 for everything
	Permission401     bool // a missing permission to write gives 401
	NoBrowseUsers     bool // API callers lack the permission Browse users and groups
	GroupsNeedAdmin   bool // only an administrator may list a group's members, as is usual on Data Center
	UserSearch401     bool // nobody may search for assignable users, which gives 401

	// Rate limits.
	BurstLimits       bool // Cloud: the limits per endpoint and per issue apply
	HourlyPoints      int  // Cloud: the quota of points
	TenantQuota       bool // the quota is the site's, not the app's
	RequestsPerMinute int  // Data Center: each account's rate limit
	NoRetryAfter      bool // a 429 says nothing about how long to wait
}

// pageSize returns size, capped by PageSize if that is set.
func (o *Options) pageSize(size int) int {
	if o.PageSize > 0 {
		return min(size, o.PageSize)
	}
	return size
}
