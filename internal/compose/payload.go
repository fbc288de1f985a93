package compose

import (
	"regexp"
	"strings"

	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
)

const reJSONText = `"(?:[^"\\]|\\.)*"|[^{}"]`

var (
	// jsonObject only pairs braces, three deep, because authors shorten JSON, as in {"id": 1, ...}.
	jsonObject = regexp.MustCompile(`^\{(?:` + reJSONText + `|\{(?:` + reJSONText + `|\{(?:` + reJSONText + `)*\})*\})*\}`)
	objectKey  = regexp.MustCompile(`^\{ ?["']`)
	htmlTags   = regexp.MustCompile(`^(?:<[a-z]+[ /][^<>]*=[^<>]*>|<script>[^<]*</script>)+(?:</[a-z]+>)*`)
	// urlPath takes no path with a quote or an open bracket, which is most often an injection that goes on after a space.
	urlPath = regexp.MustCompile(`^(/\.?\w(?:[^\s\x60*'"()<>\[\]]|\(\w*\)|<[\w -]+>|\[\w*\])*?)(?:[.,:;!?)\]]|\*\*)*(?:\s|$)`)
)

// payloadParser marks as code a JSON object, an HTML payload or a path that stands
// in a sentence, so that a reader finds it and sees where it ends.
type payloadParser struct{}

func (payloadParser) Trigger() []byte { return []byte("{</") }

func (payloadParser) Parse(_ ast.Node, block text.Reader, pc parser.Context) ast.Node {
	line, _ := block.PeekLine()
	if line[0] == '/' && !strings.ContainsRune(" \n(", block.PrecendingCharacter()) || !stateOf(pc).allowMark() {
		return nil
	}
	line = line[:min(len(line), maxLink)]
	payload := htmlTags.Find(line)
	if objectKey.Match(line) {
		payload = jsonObject.Find(line)
	} else if m := urlPath.FindSubmatch(line); m != nil {
		payload = m[1]
	}
	if payload == nil {
		return nil
	}
	return codeSpan(block, len(payload))
}

// codeSpan takes the next n bytes as code.
func codeSpan(block text.Reader, n int) ast.Node {
	span := ast.NewCodeSpan()
	span.AppendChild(span, literal(block, n))
	return span
}
