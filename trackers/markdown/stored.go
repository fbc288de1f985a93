package markdown

import (
	"bufio"
	"html"
	"slices"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"github.com/yuin/goldmark/text"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/argument"
)

const (
	commentOpen  = "<!-- "
	commentClose = " -->"
	// maxFirstLine is how many bytes of a line FirstLine reads.
	maxFirstLine = 8192
)

// Join returns the text to store: the marker as an HTML comment on the first
// line, then the body. A line that [trackers.IsMarker] refuses is left out.
func Join(markerLine, body string) string {
	if !trackers.IsMarker(markerLine) {
		return body
	}
	return strings.TrimSuffix(commentOpen+markerLine+commentClose+"\n\n"+body, "\n\n")
}

// Split undoes [Join]. Only the very first line can be a marker. The body has
// LF line ends and is trimmed, except for an indent that makes its first line
// code, which [FirstLine] has to see.
func Split(stored string) (markerLine, body string) {
	body = unixLines(stored)
	first, rest, _ := strings.Cut(body, "\n")
	inner, opens := strings.CutPrefix(strings.TrimRight(first, " \t"), commentOpen)
	inner, closes := strings.CutSuffix(inner, commentClose)
	if opens && closes && trackers.IsMarker(inner) {
		markerLine, body = inner, rest
	}
	return markerLine, trim(body)
}

// Rejoin returns the text to store for an edit of some fields: the body that the ticket is to have, under a new seal.
// wanted is as for [trackers.Reseal]. It reports false if the body is a person's and stays. Such a body is
// never sent back, not even for a new seal, since that could overwrite a change made since it was read.
func Rejoin(current trackers.Ticket, edit trackers.Edit, wanted map[trackers.Field]string) (stored string, ours bool) {
	body := current.Values[trackers.Body]
	if slices.Contains(edit.Fields, trackers.Body) {
		body = wanted[trackers.Body]
	} else if !slices.Contains(current.Sealed, trackers.Body) {
		return "", false
	}
	return Join(trackers.Reseal(current, edit, wanted), body), true
}

func trim(body string) string {
	body = strings.TrimRightFunc(body, unicode.IsSpace)
	start := len(body) - len(strings.TrimLeftFunc(body, unicode.IsSpace))
	lineStart := strings.LastIndexByte(body[:start], '\n') + 1
	if margin := body[lineStart:start]; strings.HasPrefix(margin, "    ") || strings.Contains(margin, "\t") {
		return body[lineStart:]
	}
	return body[start:]
}

var lineParser = goldmark.DefaultParser()

// FirstLine returns the first line of body that is not blank, as plain text. It is empty if that line is quoted
// or code, or starts with a code span or HTML, so that a command which is only quoted is not carried out.
func FirstLine(body string) string {
	first, _, _ := strings.Cut(trim(unixLines(body)), "\n")
	source := []byte(strings.ToValidUTF8(first[:min(len(first), maxFirstLine)], ""))
	block := lineParser.Parse(text.NewReader(source)).FirstChild()
	switch block.(type) {
	case *ast.Paragraph, *ast.Heading:
		// A span or a tag that closes on a later line looks like text on this one.
		if first[0] != '`' && first[0] != '<' {
			return plainText(block, source)
		}
	case *ast.List:
		return string(source)
	}
	return ""
}

func plainText(block ast.Node, source []byte) string {
	var escaped strings.Builder
	out := bufio.NewWriter(&escaped)
	_ = ast.Walk(block, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.CodeSpan, *ast.RawHTML, *ast.Image:
			if out.Buffered()+escaped.Len() == 0 {
				return ast.WalkStop, nil
			}
		case *ast.Link:
			if address := argumentAddress(node, source); address != "" {
				goldhtml.DefaultWriter.Write(out, []byte(address))
				return ast.WalkSkipChildren, nil
			}
		case *ast.AutoLink:
			goldhtml.DefaultWriter.RawWrite(out, node.Label(source))
		case *ast.Text:
			if node.IsRaw() {
				goldhtml.DefaultWriter.RawWrite(out, node.Value(source))
			} else {
				goldhtml.DefaultWriter.Write(out, node.Value(source))
			}
		}
		return ast.WalkContinue, nil
	})
	_ = out.Flush() // A strings.Builder does not fail.
	return strings.TrimSpace(strings.ReplaceAll(html.UnescapeString(escaped.String()), "\u200B", ""))
}

// argumentAddress returns a link's address if that, and not its label, is the argument of a command.
func argumentAddress(link *ast.Link, source []byte) string {
	var before []byte
	for node := link.Parent().FirstChild(); node != ast.Node(link); node = node.NextSibling() {
		words, isText := node.(*ast.Text)
		if !isText {
			return ""
		}
		before = append(before, words.Value(source)...)
	}
	address := string(link.Destination)
	if !argument.IsNext(string(before)) || argument.Link(label(link, source), address) != address {
		return ""
	}
	return address
}

// label returns the text inside a link.
func label(link *ast.Link, source []byte) string {
	var words []byte
	_ = ast.Walk(link, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if part, isText := node.(*ast.Text); isText && entering {
			words = append(words, part.Value(source)...)
		}
		return ast.WalkContinue, nil
	})
	return string(words)
}

// unixLines turns CRLF and CR, which end a line in Markdown too, into LF.
func unixLines(s string) string {
	return strings.ReplaceAll(strings.ReplaceAll(s, "\r\n", "\n"), "\r", "\n")
}
