// Package adf writes and reads the Atlassian Document Format of Jira Cloud.
package adf

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/jira/internal/plain"
)

// maxDepth is how deep lists nest before they are flattened.
const maxDepth = 5

// maxMentionText bounds the name in a mention, which Jira replaces with the account's own.
const maxMentionText = 128

// Node is a node of a document, or a mark on one.
type Node struct {
	Type    string         `json:"type"`
	Version int            `json:"version,omitempty"`
	Attrs   map[string]any `json:"attrs,omitempty"`
	Content []Node         `json:"content,omitempty"`
	Text    string         `json:"text,omitempty"`
	Marks   []Node         `json:"marks,omitempty"`
}

var languages = strings.Fields(`bash c cpp csharp css diff go graphql html http java javascript json kotlin
	perl php powershell python ruby rust scala shell sql swift typescript xml yaml`)

// accountID matches the form of an account id. An entry that names a group has that form too.
var accountID = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9:_-]{0,127}$`)

// Blocks converts a document to ADF. Its text goes only into text nodes, which Jira never reads as markup.
func Blocks(doc trackers.Document) []Node {
	count := 0
	for _, section := range doc {
		count += len(section)
	}
	out := slices.Grow([]Node(nil), count)
	for _, section := range doc {
		out = blocks(out, section, 0)
	}
	return out
}

// Document returns a whole document: the marker's line, if there is one, and the blocks.
func Document(marker string, content []Node) Node {
	if marker != "" {
		content = append([]Node{{Type: "paragraph", Content: []Node{markerText(marker)}}}, content...)
	}
	return Node{Type: "doc", Version: 1, Content: orEmptyParagraph(content)}
}

// Encode returns the Document as JSON.
func Encode(marker string, content []Node) json.RawMessage {
	raw, _ := json.Marshal(Document(marker, content)) // a Node of ours always encodes
	return raw
}

func markerText(marker string) Node {
	return Node{Type: "text", Text: marker, Marks: []Node{
		{Type: "subsup", Attrs: map[string]any{"type": "sub"}},
		{Type: "textColor", Attrs: map[string]any{"color": plain.MarkerColor}},
	}}
}

// Units estimates what blocks count towards Jira's limit: their text, one for a
// line break, and two for every other node.
func Units(nodes []Node) int {
	n := 0
	for _, node := range nodes {
		switch node.Type {
		case "text":
			n += plain.Units(node.Text)
		case "hardBreak":
			n++
		default:
			n += 2 + Units(node.Content)
		}
	}
	return n
}

// blocks appends to out. Inside a list or a quote, where depth is above zero,
// the schema allows only paragraphs, lists and code.
func blocks(out []Node, in []trackers.Block, depth int) []Node {
	for _, b := range in {
		switch b.Kind {
		case trackers.Heading:
			if depth > 0 {
				out = appendParagraph(out, inline(b.Spans, true))
			} else if content := inline(b.Spans, false); len(content) > 0 {
				out = append(out, Node{Type: "heading", Attrs: map[string]any{"level": min(max(b.Level, 1), 6)}, Content: content})
			}
		case trackers.Code:
			out = append(out, code(b))
		case trackers.List:
			out = list(out, b, depth)
		case trackers.Quote:
			if depth > 0 {
				out = blocks(out, b.Blocks, depth)
			} else if content := blocks(nil, b.Blocks, 1); len(content) > 0 {
				out = append(out, Node{Type: "blockquote", Content: content})
			}
		case trackers.Table:
			out = table(out, b.Rows, depth)
		case trackers.Rule:
			if depth == 0 {
				out = append(out, Node{Type: "rule"})
			}
		default:
			out = appendParagraph(out, inline(b.Spans, false))
		}
	}
	return out
}

func appendParagraph(out, content []Node) []Node {
	if len(content) == 0 {
		return out
	}
	return append(out, Node{Type: "paragraph", Content: content})
}

func orEmptyParagraph(content []Node) []Node {
	if len(content) == 0 {
		return []Node{{Type: "paragraph"}}
	}
	return content
}

func code(b trackers.Block) Node {
	node := Node{Type: "codeBlock"}
	if language := strings.ToLower(b.Language); slices.Contains(languages, language) {
		node.Attrs = map[string]any{"language": language}
	}
	if b.Text != "" {
		node.Content = []Node{{Type: "text", Text: plain.Clean(b.Text)}}
	}
	return node
}

func list(out []Node, b trackers.Block, depth int) []Node {
	if depth >= maxDepth || len(b.Items) == 0 {
		for _, item := range b.Items {
			out = blocks(out, item, depth)
		}
		return out
	}
	node := Node{Type: "bulletList"}
	if b.Start > 0 {
		node = Node{Type: "orderedList", Attrs: map[string]any{"order": min(b.Start, 999_999_999)}}
	}
	for _, item := range b.Items {
		content := blocks(nil, item, depth+1)
		if len(content) == 0 || content[0].Type != "paragraph" {
			content = slices.Insert(content, 0, Node{Type: "paragraph"})
		}
		node.Content = append(node.Content, Node{Type: "listItem", Content: content})
	}
	return append(out, node)
}

func table(out []Node, rows [][]trackers.Cell, depth int) []Node {
	node := Node{Type: "table"}
	for i, row := range rows {
		if depth > 0 {
			var spans []trackers.Span
			for j, cell := range row {
				if j > 0 {
					spans = append(spans, trackers.Span{Text: " | "})
				}
				spans = append(spans, cell...)
			}
			out = appendParagraph(out, inline(spans, i == 0))
			continue
		}
		kind := "tableCell"
		if i == 0 {
			kind = "tableHeader"
		}
		var cells []Node
		for _, cell := range row {
			cells = append(cells, Node{Type: kind, Content: []Node{{Type: "paragraph", Content: inline(cell, false)}}})
		}
		if len(cells) > 0 {
			node.Content = append(node.Content, Node{Type: "tableRow", Content: cells})
		}
	}
	if len(node.Content) > 0 {
		out = append(out, node)
	}
	return out
}

func inline(spans []trackers.Span, bold bool) []Node {
	out := slices.Grow([]Node(nil), len(spans))
	for _, span := range spans {
		span.Text = cmp.Or(span.Text, span.Mention)
		if span.Mention != "" && accountID.MatchString(span.Mention) && !strings.HasPrefix(span.Mention, plain.GroupPrefix) {
			shown := "@" + plain.Line(strings.TrimPrefix(span.Text, "@"), maxMentionText)
			out = append(out, Node{Type: "mention", Attrs: map[string]any{"id": span.Mention, "text": shown}})
			continue
		}
		span.Bold = span.Bold || bold
		style := marks(span)
		for line := range strings.Lines(plain.Clean(span.Text)) {
			line, broken := strings.CutSuffix(line, "\n")
			if line != "" { // one empty text node fails the whole request
				out = append(out, Node{Type: "text", Text: line, Marks: style})
			}
			if broken {
				out = append(out, Node{Type: "hardBreak"})
			}
		}
	}
	return out
}

func marks(span trackers.Span) []Node {
	var out []Node
	if href := plain.Link(span); href != "" {
		out = append(out, Node{Type: "link", Attrs: map[string]any{"href": href}})
	}
	if span.Code { // combines with a link and no other style
		return append(out, Node{Type: "code"})
	}
	if span.Bold {
		out = append(out, Node{Type: "strong"})
	}
	if span.Italic {
		out = append(out, Node{Type: "em"})
	}
	if span.Strike {
		out = append(out, Node{Type: "strike"})
	}
	return out
}
