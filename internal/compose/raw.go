package compose

import (
	"bytes"
	"regexp"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

// rawBlock is an HTTP message, a shell session, HTML or JSON that nobody put in a fence.
type rawBlock struct {
	ast.BaseBlock
	language string
	indent   int
	// inHeaders is set from an HTTP message's first line to its first blank line.
	// bodyExpected is set from a method or header that announces a body until that body starts.
	inHeaders, bodyExpected bool
	afterBlank              bool
	// continued is set after a command's line that ends in a backslash.
	continued bool
	// endMark, such as "</html>", ends the current body. Until then, blank lines and sentences belong to the block.
	endMark string
}

var kindRawBlock = ast.NewNodeKind("RawBlock")

func (*rawBlock) Kind() ast.NodeKind              { return kindRawBlock }
func (*rawBlock) IsRaw() bool                     { return true }
func (b *rawBlock) Dump(source []byte, level int) { ast.DumpHelper(b, source, level, nil, nil) }

const reMethod = `^(?:GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS|TRACE|CONNECT|PROPFIND) `

var (
	startLine   = regexp.MustCompile(`^(?:[A-Z]{3,10} \S.* HTTP/\d(?:\.\d)?$|HTTP/\d(?:\.\d)? \d{3}\b)`)
	bareRequest = regexp.MustCompile(reMethod + `(?:/|https?://)\S*$`)
	header      = regexp.MustCompile(`^:?[A-Za-z][\w-]*:\s*\S`)
	bodyHeader  = regexp.MustCompile(`(?i)^(?:content-type:|transfer-encoding:|content-length: *[1-9])`)
	boundary    = regexp.MustCompile(`(?i)^content-type:.*boundary="?([^\s";]+)`)
	command     = regexp.MustCompile(`^(?:\$ \S|[\w.-]+@[\w.-]+:\S*[$#] |(?:PS )?[A-Z]:\\[^>]*>` +
		`|(?:curl|wget|sqlmap|nmap|ffuf|nuclei|hydra|nc) +(?:-|["']|https?://))`)
	markup        = regexp.MustCompile(`^<(?:[!?]|/?[A-Za-z][\w-]*(?::[A-Za-z]\w*)?(?:[\s/>]|$))`)
	jsonStart     = regexp.MustCompile(`^(?:\[?\{$|\[?\{\s*".*[,{\[\]}]$)`)
	bodyLine      = regexp.MustCompile(`^(?:[{}\]<"]|\[(?:$|[{"\[\]]|[^\]]*\](?:$|[^(:]))|--+[^\s-]|[\w.%\[\]$-]+=|[0-9a-f]+$|\.\.\.$|\w+:[^\s/]\S*:)`)
	markdownStart = regexp.MustCompile(`^(?:#{1,6} |[-*] |\d{1,3}[.)] |\*\*\w|> |---$)`)
	label         = regexp.MustCompile(`^[A-Z][a-z]+(?: [\w()]+){0,4}:$`)
)

// rawLanguage returns the language of the raw block that a line starts, or "".
func rawLanguage(line []byte) string {
	if len(line) < 2 {
		if string(line) == "{" {
			return "json"
		}
		return ""
	}
	first := line[0]
	switch {
	case startsMessage(line) && !isProse(line):
		return "http"
	case first == '<' && markup.Match(line) && (line[len(line)-1] == '>' || !isSentence(line)):
		return "html"
	case (first == '{' || first == '[') && jsonStart.Match(line):
		return "json"
	case (!isUpper(first) || line[1] < 'a') && command.Match(line[:min(len(line), 120)]) && (first == '$' || !isSentence(line)):
		return "shell"
	}
	return ""
}

func startsMessage(line []byte) bool {
	return len(line) > 1 && isUpper(line[0]) && isUpper(line[1]) && (startLine.Match(line) || bareRequest.Match(line))
}

func isUpper(c byte) bool { return 'A' <= c && c <= 'Z' }

// isSentence reports whether a line is mostly words, and ends as a sentence does.
func isSentence(line []byte) bool {
	if !bytes.ContainsAny(line[len(line)-1:], ".:!?") {
		return false
	}
	words, others := countWords(line)
	return words >= 2 && words > others
}

func countWords(line []byte) (words, others int) {
	for field := range bytes.FieldsSeq(line) {
		if len(bytes.Trim(field, letterChars+".,:;!?'()")) == 0 {
			words++
		} else {
			others++
		}
	}
	return words, others
}

// isProse reports whether a line, which must not be empty, is the author's own sentence or label rather than code.
func isProse(line []byte) bool { return isUpper(line[0]) && (isSentence(line) || label.Match(line)) }

// accepts reports whether a line, which is not blank, belongs to the block.
func (b *rawBlock) accepts(line []byte, indented bool) bool {
	switch {
	case bytes.HasPrefix(line, []byte("```")) || bytes.HasPrefix(line, []byte("~~~")):
		return false
	case b.continued || b.endMark != "" && !b.inHeaders || indented:
		return true
	case b.inHeaders && header.Match(line):
		return true
	case !b.afterBlank:
		// Tool output has sentences and lines that start with > or *, so only a line that introduces something with a colon ends it.
		if b.language == "shell" {
			return !label.Match(line) && (line[len(line)-1] != ':' || !isProse(line))
		}
		return !isProse(line) && !markdownStart.Match(line)
	case rawLanguage(line) == b.language || bodyLine.Match(line) && !isSentence(line):
		return true
	}
	words, _ := countWords(line)
	return b.bodyExpected && !markdownStart.Match(line) && !label.Match(line) && (words < 6 || !isUpper(line[0]))
}

// updateState records what an accepted line means for the lines after it. rest is the source from this line on.
func (b *rawBlock) updateState(line, rest []byte) {
	b.afterBlank = false
	b.continued = b.language == "shell" && line[len(line)-1] == '\\'
	expect := func(endMark string) {
		const reach = 32 << 10
		if b.endMark == "" && bytes.Contains(rest[:min(len(rest), reach)], []byte(endMark)) {
			b.endMark = endMark
		}
	}
	switch {
	case b.endMark != "":
		b.bodyExpected = false
	case startsMessage(line):
		b.inHeaders, b.bodyExpected = true, bytes.HasPrefix(line, []byte("P")) // POST, PUT, PATCH or PROPFIND
	case b.inHeaders:
		if !bodyHeader.Match(line) {
			break
		}
		b.bodyExpected = true
		if m := boundary.FindSubmatch(line); m != nil {
			expect(string(m[1]) + "--")
		}
	default:
		b.bodyExpected = false
		for _, tag := range []string{"<html", "<script", "<style", "<pre"} {
			if bytes.HasPrefix(line, []byte(tag)) {
				expect("</" + tag[1:] + ">")
			}
		}
	}
	if b.endMark != "" && bytes.Contains(line, []byte(b.endMark)) {
		b.endMark = ""
	}
}

// rawParser finds rawBlocks. As a goldmark block parser it also works inside lists and quotes, and never inside a fence.
type rawParser struct{}

var rawTriggers = []byte(letterChars + "$<{[")

func (rawParser) Trigger() []byte             { return rawTriggers }
func (rawParser) CanInterruptParagraph() bool { return true }
func (rawParser) CanAcceptIndentedLine() bool { return false }

func (rawParser) Open(_ ast.Node, reader text.Reader, _ parser.Context) (ast.Node, parser.State) {
	whole, _ := reader.PeekLine()
	line := bytes.TrimSpace(whole)
	language := rawLanguage(line)
	if language == "" {
		return nil, parser.NoChildren
	}
	b := &rawBlock{language: language, indent: indentOf(whole)}
	b.take(reader)
	return b, parser.NoChildren
}

func (rawParser) Continue(node ast.Node, reader text.Reader, _ parser.Context) parser.State {
	b := node.(*rawBlock)
	whole, _ := reader.PeekLine()
	if line := bytes.TrimSpace(whole); len(line) > 0 && !b.accepts(line, indentOf(whole) > b.indent) {
		return parser.Close
	}
	b.take(reader)
	return parser.Continue | parser.NoChildren
}

func (rawParser) Close(ast.Node, text.Reader, parser.Context) {}

func (b *rawBlock) take(reader text.Reader) {
	whole, segment := reader.PeekLine()
	if line := bytes.TrimSpace(whole); len(line) > 0 {
		b.updateState(line, reader.Source()[segment.Start:])
	} else {
		b.afterBlank, b.inHeaders, b.continued = true, false, false
	}
	b.Lines().Append(segment)
	reader.AdvanceToEOL()
}

func indentOf(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t")) }
