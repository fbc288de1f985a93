package compose

import (
	"bytes"
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// The inline parsers for findings accept only what a person would have meant as formatting, so that payloads keep their characters.

const (
	// maxMarks is how many characters such as * and ` may count as formatting in one text. Matching them takes quadratic time at worst.
	maxMarks = 4000
	maxLink  = 2048
)

// inlineState is what the inline parsers share while they parse one text.
type inlineState struct {
	marks int
	link  *linkStart
}

var inlineKey = parser.NewContextKey()

func stateOf(pc parser.Context) *inlineState {
	return pc.ComputeIfAbsent(inlineKey, func() any { return new(inlineState) }).(*inlineState)
}

func (s *inlineState) allowMark() bool {
	s.marks++
	return s.marks <= maxMarks
}

// literal takes the next n bytes as plain text.
func literal(block text.Reader, n int) ast.Node {
	_, segment := block.PeekLine()
	block.Advance(n)
	return ast.NewTextSegment(segment.WithStop(segment.Start + n))
}

func runLength(line []byte) int {
	n := 1
	for n < len(line) && line[n] == line[0] {
		n++
	}
	return n
}

// codeSpanParser keeps the backticks of payloads such as alert`1` and ;`id` as text.
type codeSpanParser struct{ parser.InlineParser }

func (p codeSpanParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, _ := block.PeekLine()
	run := runLength(line)
	if run > 4 || !stateOf(pc).allowMark() {
		return literal(block, run)
	}
	if strings.ContainsRune(alnumChars+";|&=$", block.PrecendingCharacter()) {
		word := line[run:min(len(line), run+maxLink)]
		if i := bytes.IndexAny(word, "` "); i >= 0 && word[i] == '`' {
			run += i + runLength(word[i:])
		}
		return literal(block, run)
	}
	return p.InlineParser.Parse(parent, block, pc)
}

// emphasisParser keeps the *, _ and ~ of payloads such as /*a*/, __proto__, *)(uid=* and ~/.ssh as text.
type emphasisParser struct{ parser.InlineParser }

var doubleUnderscoreName = regexp.MustCompile(`^__[A-Za-z]\w*?__`)

func (p emphasisParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, _ := block.PeekLine()
	run, before, after := runLength(line), block.PrecendingCharacter(), '\n'
	if run < len(line) {
		after, _ = utf8.DecodeRune(line[run:])
	}
	opens := isWordEdge(before, `([">`) && (run > 1 && after != '/' || strings.ContainsRune(alnumChars+"`\"[_*~", after) || after >= utf8.RuneSelf)
	closes := isWordEdge(after, `.,;:!?)]"'-`) && !strings.ContainsRune("=/(", before) || run > 1 && !strings.ContainsRune("=/(", before)
	if run > 3 || line[0] == '~' && run != 2 || !opens && !closes || !stateOf(pc).allowMark() {
		return literal(block, run)
	}
	if name := doubleUnderscoreName.Find(line[:min(len(line), 64)]); name != nil {
		return literal(block, len(name))
	}
	node := p.InlineParser.Parse(parent, block, pc)
	if delimiter, ok := node.(*parser.Delimiter); ok {
		delimiter.CanOpen, delimiter.CanClose = delimiter.CanOpen && opens, delimiter.CanClose && closes
	}
	return node
}

// isWordEdge reports whether a word may start or end beside r. Any non-ASCII character counts, since some scripts have no spaces.
func isWordEdge(r rune, punctuation string) bool {
	return unicode.IsSpace(r) || r >= utf8.RuneSelf || strings.ContainsRune(punctuation, r) || strings.ContainsRune("*_~", r)
}

// linkStart and linkEnd stand around the text of a link or an image.
type (
	linkStart struct {
		ast.BaseInline
		marker []byte
		end    *linkEnd
		closed bool // false if the end turned out to be inside a code span
	}
	linkEnd struct {
		ast.BaseInline
		at, size       int
		address, title []byte
	}
)

var (
	kindLinkStart = ast.NewNodeKind("LinkStart")
	kindLinkEnd   = ast.NewNodeKind("LinkEnd")
)

func (*linkStart) Kind() ast.NodeKind              { return kindLinkStart }
func (*linkEnd) Kind() ast.NodeKind                { return kindLinkEnd }
func (n *linkStart) Dump(source []byte, level int) { ast.DumpHelper(n, source, level, nil, nil) }
func (n *linkEnd) Dump(source []byte, level int)   { ast.DumpHelper(n, source, level, nil, nil) }

// linkParser accepts a link only if the parentheses hold something like an address, so that a["b"](1) keeps its brackets.
type linkParser struct{}

var inlineLink = regexp.MustCompile(`^(!?\[)[^\[\]]*(\]\(((?:[A-Za-z][A-Za-z0-9+.-]*:|[/#.]|www\.)(?:[^\s()]|\([^\s()]*\))*)( +"[^"]*")?\))`)

func (linkParser) Trigger() []byte { return []byte("![]") }

func (linkParser) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, segment := block.PeekLine()
	state := stateOf(pc)
	if line[0] == ']' {
		if state.link == nil || state.link.end.at != segment.Start {
			return nil
		}
		state.link.closed = true
		block.Advance(state.link.end.size)
		return state.link.end
	}
	if strings.ContainsRune(alnumChars+"])", block.PrecendingCharacter()) || !state.allowMark() {
		return nil
	}
	m := inlineLink.FindSubmatchIndex(line[:min(len(line), maxLink)])
	if m == nil {
		return nil
	}
	end := &linkEnd{at: segment.Start + m[4], size: m[5] - m[4], address: line[m[6]:m[7]], title: line[m[7] : m[5]-1]}
	state.link = &linkStart{marker: line[:m[3]], end: end}
	block.Advance(m[3])
	return state.link
}
