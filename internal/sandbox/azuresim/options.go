package azuresim

import "time"

// Options has a switch for each thing that Microsoft leaves open, or that is only reported.
// The zero value is Azure DevOps Services as it is believed to be.
type Options struct {
	// Root is the path of the organisation or collection, such as "/acme". It is empty on ORG.visualstudio.com.
	Root string
	// MaxVersion is the newest API version, such as "7.0" or "6.0" on a server. Empty is "7.1".
	MaxVersion string
	// Preview71 has version 7.1 only as a preview, as a server may that came out before its release.
	Preview71 bool
	// BareLogins names accounts without a domain, as a server with local accounts may.
	BareLogins bool

	// BadToken is how an unknown token is answered.
	BadToken BadToken
	// ReadOnlyToken and NoProjectScope each take a scope from every token.
	ReadOnlyToken, NoProjectScope bool
	// NoUserData leaves out the header X-VSS-UserData.
	NoUserData bool
	// NoNewTags takes the permission "Create tag definition" from the API's users.
	NoNewTags bool

	// QueryNeedsProject refuses a query whose address names no project.
	QueryNeedsProject bool
	// NoHistoryQueries refuses the operators EVER and CONTAINS WORDS.
	NoHistoryQueries bool
	// HistoryTimeout, if set, is the status with which a query that has either is given up as too slow.
	HistoryTimeout int
	// QueryLag is how long a query takes to see a change. CONTAINS WORDS takes WordsLag longer.
	QueryLag, WordsLag time.Duration
	// FieldsWithExpand lets a batch read have both.
	FieldsWithExpand bool
	// PageSize caps a page of updates, comments, projects, teams or members. Zero is 200.
	PageSize int

	// Conflict409 answers a stale revision with 409, and not 412.
	Conflict409 bool
	// IgnoreUnknownFields drops a field that the type lacks, and does not refuse the write.
	IgnoreUnknownFields bool
	// CutTitles shortens a title that is too long, and does not refuse it.
	CutTitles bool
	// NoUpdateDryRuns refuses validateOnly on an update. BareDryRuns tries the rules, but answers with the item as it is stored.
	NoUpdateDryRuns, BareDryRuns bool
	// ExactTags keeps the case and order of tags.
	ExactTags bool

	// Customised makes each workflow like one that was edited: any state leads to any other, with a generic reason.
	Customised bool
	// IgnoreReasons takes the default in place of a reason that the transition lacks, and does not refuse it.
	IgnoreReasons bool
	// KeepResolvedReason leaves that field as it is when an item is reopened.
	KeepResolvedReason bool
	// AnyFirstState lets an item be created in any state.
	AnyFirstState bool

	// Rewrite is what becomes of HTML.
	Rewrite Rewrite
	// NoFieldFormats leaves out multilineFieldsFormat, which only the description of version 7.2 has.
	NoFieldFormats bool
	// NoAutoLinks leaves "#12", "@name" and addresses in the text of a comment as they are.
	NoAutoLinks bool
	// MarkdownComments has people comment in Markdown.
	MarkdownComments bool
	// CommentIDAsInExamples calls a comment's id commentId.
	CommentIDAsInExamples bool
	// QuietCommentEdits lets a comment be edited without a new revision.
	QuietCommentEdits bool
	// CopyDropsText leaves the long fields out of a copy.
	CopyDropsText bool

	// HookItemInID has workitem.updated name its item in resource.id, as the other events do.
	HookItemInID bool
}

// BadToken is a way to answer a token that is unknown.
type BadToken int

// The ways.
const (
	// Suppressible is 401 if the request has X-TFS-FedAuthRedirect: Suppress, and else as SignInPage.
	Suppressible BadToken = iota
	// SignInPage is 203 with a web page, and 401 for a PATCH.
	SignInPage
	// SignInRedirect is 302.
	SignInRedirect
	// Stranger serves reads as to someone who is not signed in, and who sees only public projects.
	Stranger
)

// Rewrite is how much the service changes HTML. It always strips comments and scripts.
type Rewrite int

// The degrees.
const (
	// Sanitised writes the tree out again, with a space before the end of each block.
	Sanitised Rewrite = iota
	// Untouched changes nothing else.
	Untouched
	// Reworked also drops styles, turns paragraphs into divs, and writes other characters than ASCII as numbers.
	Reworked
)

// Position is one switch, away from its default.
type Position struct {
	Name  string
	Apply func(*Options)
}

// Positions lists the switches under which everything must still work.
func Positions() []Position {
	return []Position{
		{"a collection's path", func(o *Options) { o.Root = "/tfs/Main" }},
		{"API 7.0", func(o *Options) { o.MaxVersion = "7.0" }},
		{"API 6.0", func(o *Options) { o.MaxVersion = "6.0" }},
		{"7.1 is a preview", func(o *Options) { o.Preview71 = true }},
		{"a sign-in page", func(o *Options) { o.BadToken = SignInPage }},
		{"a sign-in redirect", func(o *Options) { o.BadToken = SignInRedirect }},
		{"strangers are served", func(o *Options) { o.BadToken = Stranger }},
		{"no user data", func(o *Options) { o.NoUserData = true }},
		{"queries need a project", func(o *Options) { o.QueryNeedsProject = true }},
		{"no history queries", func(o *Options) { o.NoHistoryQueries = true }},
		{"words lag", func(o *Options) { o.WordsLag = time.Hour }},
		{"fields with expand", func(o *Options) { o.FieldsWithExpand = true }},
		{"small pages", func(o *Options) { o.PageSize = 2 }},
		{"conflicts are 409", func(o *Options) { o.Conflict409 = true }},
		{"unknown fields are ignored", func(o *Options) { o.IgnoreUnknownFields = true }},
		{"titles are cut", func(o *Options) { o.CutTitles = true }},
		{"exact tags", func(o *Options) { o.ExactTags = true }},
		{"customised workflows", func(o *Options) { o.Customised = true }},
		{"reasons are ignored", func(o *Options) { o.IgnoreReasons = true }},
		{"the resolved reason stays", func(o *Options) { o.KeepResolvedReason = true }},
		{"any first state", func(o *Options) { o.AnyFirstState = true }},
		{"untouched HTML", func(o *Options) { o.Rewrite = Untouched }},
		{"reworked HTML", func(o *Options) { o.Rewrite = Reworked }},
		{"no automatic links", func(o *Options) { o.NoAutoLinks = true }},
		{"Markdown comments", func(o *Options) { o.MarkdownComments = true }},
		{"commentId", func(o *Options) { o.CommentIDAsInExamples = true }},
		{"quiet comment edits", func(o *Options) { o.QuietCommentEdits = true }},
		{"copies have no text", func(o *Options) { o.CopyDropsText = true }},
		{"hooks name the item in id", func(o *Options) { o.HookItemInID = true }},
	}
}
