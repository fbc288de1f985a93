// Package compose turns findings and evidence into documents that any tracker
// can draw. What comes from a finding ends up as literal text, never as a link.
package compose

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/findingsync/findingsync/trackers"
)

const (
	// maxSource is how many bytes of a text are parsed: several times what any tracker accepts.
	maxSource     = 256 << 10
	maxNesting    = 8
	maxTableCells = 10_000
	// ownLevel is the level of our headings. Those of a finding go below it.
	ownLevel = 3
)

// The parsers of findings. Looking for one-liners makes goldmark stop at every space, so most texts go without.
var findingParser, oneLinersParser = newFindingParser(), newFindingParser(util.Prioritized(oneLinerParser{}, 250))

// newFindingParser returns a parser that leaves HTML and link definitions as plain text.
func newFindingParser(inline ...util.PrioritizedValue) parser.Parser {
	return newParser(parser.WithBlockParsers(util.Prioritized(rawParser{}, 50)), parser.WithInlineParsers(append(inline,
		util.Prioritized(codeSpanParser{parser.NewCodeSpanParser()}, 100),
		util.Prioritized(linkParser{}, 200),
		util.Prioritized(payloadParser{}, 300),
		util.Prioritized(emphasisParser{parser.NewEmphasisParser()}, 500),
		util.Prioritized(emphasisParser{extension.NewStrikethroughParser()}, 500),
	)...))
}

func newParser(options ...parser.Option) parser.Parser {
	return parser.NewParser(append(options,
		parser.WithBlockParsers(
			util.Prioritized(parser.NewSetextHeadingParser(), 100),
			util.Prioritized(parser.NewThematicBreakParser(), 200),
			util.Prioritized(depthLimit{parser.NewListParser()}, 300),
			util.Prioritized(parser.NewListItemParser(), 400),
			util.Prioritized(parser.NewCodeBlockParser(), 500),
			util.Prioritized(parser.NewATXHeadingParser(), 600),
			util.Prioritized(parser.NewFencedCodeBlockParser(), 700),
			util.Prioritized(depthLimit{parser.NewBlockquoteParser()}, 800),
			util.Prioritized(parser.NewParagraphParser(), 1000),
		),
		parser.WithParagraphTransformers(util.Prioritized(smallTables{extension.NewTableParagraphTransformer()}, 200)),
	)...)
}

// depthLimit opens no list or quote deeper than maxNesting. A deeper bullet or ">" stays text.
type depthLimit struct{ parser.BlockParser }

func (s depthLimit) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		if n.Kind() == ast.KindListItem || n.Kind() == ast.KindBlockquote {
			depth++
		}
	}
	if depth >= maxNesting {
		return nil, parser.NoChildren
	}
	return s.BlockParser.Open(parent, reader, pc)
}

// smallTables leaves a table as text if padding its short rows would make a huge number of cells.
type smallTables struct{ parser.ParagraphTransformer }

func (s smallTables) Transform(node *ast.Paragraph, reader text.Reader, pc parser.Context) {
	lines, pipes := node.Lines(), 0
	for i := range lines.Len() {
		line := lines.At(i)
		pipes = max(pipes, bytes.Count(line.Value(reader.Source()), []byte("|")))
	}
	if cells := (pipes + 1) * lines.Len(); pipes > 0 && cells <= min(maxTableCells, 2*(lines.At(lines.Len()-1).Stop-lines.At(0).Start)) {
		s.ParagraphTransformer.Transform(node, reader, pc)
	}
}

// Markdown parses a finding's untrusted Markdown. A character that could be either formatting
// or part of an attack payload is kept: entities and backslashes are not resolved, and HTML,
// HTTP messages and shell sessions become code blocks.
func Markdown(src string) []trackers.Block {
	kept := prefix(src, maxSource)
	source, markdown := normalize(kept), findingParser
	if needsOneLiners(source) {
		markdown = oneLinersParser
	}
	blocks := parseFinding(markdown, source)
	if len(kept) < len(src) {
		blocks = append(blocks, note(cutNotice))
	}
	return blocks
}

func parseFinding(markdown parser.Parser, source []byte) []trackers.Block {
	c := converter{source: source, topLevel: 6}
	root := markdown.Parse(text.NewReader(source))
	for n := root.FirstChild(); n != nil; n = n.NextSibling() {
		if heading, ok := n.(*ast.Heading); ok {
			c.topLevel = min(c.topLevel, heading.Level)
		}
	}
	return c.blocks(root)
}

// normalize returns valid UTF-8 with LF line ends and a final newline, without which goldmark can drop the last character.
func normalize(src string) []byte {
	if !utf8.ValidString(src) { // This is several times quicker than the look that ToValidUTF8 takes.
		src = strings.ToValidUTF8(src, "\uFFFD")
	}
	src = strings.TrimSuffix(strings.ReplaceAll(src, "\r\n", "\n"), "\n")
	return append(append(make([]byte, 0, len(src)+1), src...), '\n')
}

// converter turns goldmark's tree into blocks.
type converter struct {
	source []byte
	// topLevel is the level of a finding's biggest heading.
	topLevel int
	// mayLink says whether an address may become a link. It is set for a body template, and nil for a finding's text.
	mayLink func(address string) bool
	// pending is a spanWriter's text of one style, and spare is room for its spans. They are kept here so that all paragraphs share their memory.
	pending []byte
	spare   []trackers.Span
}

func (c *converter) blocks(parent ast.Node) []trackers.Block {
	out := slices.Grow([]trackers.Block(nil), parent.ChildCount())
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		var b trackers.Block
		switch n := n.(type) {
		case *ast.Paragraph, *ast.TextBlock:
			b.Spans = c.spans(n)
		case *ast.Heading:
			b = trackers.Block{Kind: trackers.Heading, Level: n.Level, Spans: c.spans(n)}
			if c.mayLink == nil {
				b.Level = min(6, ownLevel+1+max(0, n.Level-c.topLevel))
			}
		case *ast.FencedCodeBlock:
			b = c.fenced(n)
		case *ast.CodeBlock:
			b = code(c.lines(n), "")
		case *rawBlock:
			b = code(c.lines(n), n.language)
		case *ast.List:
			b = c.list(n)
		case *ast.Blockquote:
			b = trackers.Block{Kind: trackers.Quote, Blocks: c.blocks(n)}
		case *extast.Table:
			b = c.table(n)
		case *ast.ThematicBreak:
			b.Kind = trackers.Rule
		}
		if b.Kind == trackers.Rule || b.Text != "" || len(b.Spans)+len(b.Items)+len(b.Blocks)+len(b.Rows) > 0 {
			out = append(out, b)
		}
	}
	return out
}

func (c *converter) lines(n ast.Node) string {
	return strings.TrimRight(string(n.Lines().Value(c.source)), "\n")
}

func (c *converter) fenced(n *ast.FencedCodeBlock) trackers.Block {
	b := code(c.lines(n), "")
	if n.Info == nil {
		return b
	}
	// Text after the opening fence that is not a language's name is the first line of the code.
	info := string(n.Info.Segment.Value(c.source))
	if b.Text != "" && len(info) <= 20 && strings.Trim(info, alnumChars+"+#-_") == "" {
		b.Language = info
	} else {
		b.Text = strings.TrimSuffix(info+"\n"+b.Text, "\n")
	}
	return b
}

func (c *converter) list(n *ast.List) trackers.Block {
	b := trackers.Block{Kind: trackers.List}
	if n.IsOrdered() {
		b.Start = max(1, n.Start)
	}
	for item := n.FirstChild(); item != nil; item = item.NextSibling() {
		b.Items = append(b.Items, c.blocks(item))
	}
	if n.IsOrdered() && len(b.Items) == 1 && c.mayLink == nil {
		b.Items = splitSteps(b.Items[0], b.Start+1, n.Marker)
	}
	return b
}

func (c *converter) table(n *extast.Table) trackers.Block {
	b := trackers.Block{Kind: trackers.Table}
	for row := n.FirstChild(); row != nil; row = row.NextSibling() {
		var cells []trackers.Cell
		for cell := row.FirstChild(); cell != nil; cell = cell.NextSibling() {
			spans := c.spans(cell)
			if cell.NextSibling() == nil && cell.Lines().Len() > 0 {
				spans = append(spans, c.afterLastCell(cell.Lines().At(0).Stop)...)
			}
			for i := range spans {
				spans[i].Text = strings.ReplaceAll(spans[i].Text, `\|`, "|")
			}
			cells = append(cells, spans)
		}
		b.Rows = append(b.Rows, cells)
	}
	return b
}

// afterLastCell returns what follows a row's last cell, which Markdown would drop. It
// is most often the rest of a payload that has a pipe in it.
func (c *converter) afterLastCell(at int) []trackers.Span {
	line, _, _ := bytes.Cut(c.source[at:], []byte("\n"))
	rest := strings.TrimRight(strings.TrimSuffix(strings.TrimRight(string(line), " \t"), "|"), " \t")
	return appendUnlinked(nil, trackers.Span{Text: rest})
}
