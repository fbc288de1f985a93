package compose

import (
	"bytes"
	"regexp"
	"unicode"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

// reArgument is a shell word that no sentence would have: a quotation, an address, a path or a variable.
const reArgument = `'[^'\n]*'|"(?:[^"\\\n]|\\.)*"|(?:https?://|[/$@])[^\s\x60]*[^\s\x60.,:;)]`

var (
	// curlCommand ends before the first plain word that is not the value of an option known to take one.
	curlCommand = regexp.MustCompile(`^curl(?: +(?:-[a-zA-Z]*[XdHFbuo] +[\w@][^\s\x60]*\w|--?[a-zA-Z][\w-]*|` + reArgument + `))+`)
	// injectedPath is a path or URL with an SQL injection, from its quote to the comment that ends it in the same sentence.
	injectedPath = regexp.MustCompile(`^(?:https?:/)?/[^\s'\x60]+'\)* ?(?i:union|or|and|order by|;)(?:\.*[^. \x60\n]| )*?\.*--(?: -)?`)
)

// oneLinerParser marks as one piece of code a curl command or an injected path that stands in a
// sentence. They hold spaces, and with only their addresses marked a reader cannot tell what to copy.
type oneLinerParser struct{}

// needsOneLiners reports whether oneLinerParser can change how a text is parsed: the text may have a
// one-liner, or has a line that ends in blanks, which goldmark trims only from where it last stopped.
func needsOneLiners(source []byte) bool {
	for line := range bytes.Lines(source) {
		injected := bytes.IndexByte(line, '\'') >= 0 && bytes.Contains(line, []byte("--"))
		if injected || bytes.Contains(line, []byte("curl ")) || len(line) > 1 && util.IsSpace(line[len(line)-2]) {
			return true
		}
	}
	return false
}

// Trigger has a space, which to goldmark also means the start of a line.
func (oneLinerParser) Trigger() []byte { return []byte(" /") }

func (oneLinerParser) Parse(parent ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, segment := block.PeekLine()
	rest := bytes.TrimPrefix(line, []byte(" "))
	gap := len(line) - len(rest)
	var pattern *regexp.Regexp
	switch {
	case bytes.HasPrefix(rest, []byte("curl ")):
		pattern = curlCommand
	case bytes.HasPrefix(rest, []byte("http")), bytes.HasPrefix(rest, []byte("/")):
		pattern = injectedPath
	}
	if pattern == nil || gap == 0 && !unicode.IsSpace(block.PrecendingCharacter()) || !stateOf(pc).allowMark() {
		return nil
	}
	found := pattern.Find(rest[:min(len(rest), maxLink)])
	if found == nil {
		return nil
	}
	if gap > 0 {
		ast.MergeOrAppendTextSegment(parent, segment.WithStop(segment.Start+gap))
		block.Advance(gap)
	}
	return codeSpan(block, len(found))
}
