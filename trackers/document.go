package trackers

// Document is formatted text, in no tracker's own format. Every string in it is
// untrusted and must be shown literally; only Span.URL may become a link, and Span.Mention a mention.
// A renderer accepts any nesting, and flattens what its tracker cannot show.
type Document []Section

// Section is a run of blocks that [Fit] shortens on its own, so that one long
// part does not push out those after it.
type Section []Block

// BlockKind says which fields of a Block are used.
type BlockKind int

// The kinds of block.
const (
	Paragraph BlockKind = iota // Spans
	Heading                    // Level, Spans
	Code                       // Text, Language
	List                       // Items, Start
	Quote                      // Blocks
	Table                      // Rows, of which the first is the header
	Rule
)

// Block is a paragraph, heading, code block, list, quote, table or rule.
type Block struct {
	Kind  BlockKind
	Level int // 1 to 6
	Spans []Span
	Text  string
	// Language is as untrusted as the rest: use it only if it is on a list of your own.
	Language string
	// Start is the first number of a numbered list, and zero for bullets.
	Start  int
	Items  [][]Block
	Blocks []Block
	Rows   [][]Cell
}

// Cell is a cell of a table.
type Cell []Span

// Span is a run of text in one style. A newline in it is a line break.
type Span struct {
	Text                       string
	Bold, Italic, Strike, Code bool
	// URL makes the span a link. It is never taken from a finding or a ticket;
	// all the same, a renderer links only to http and https.
	URL string
	// Mention makes the span notify someone, in place of its text and style. It is a login or a group from the
	// config's approvers, or the login of such a group's member, and never comes from a finding or a ticket.
	// If it cannot be a mention, Text is shown as usual; the built-in adapters show Mention for an empty Text.
	Mention string
}
