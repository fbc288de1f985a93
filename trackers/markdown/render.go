// Package markdown writes and reads the Markdown of GitHub, Gitea and GitLab tickets.
//
// All three parse Markdown first and then look for mentions, references and addresses in the resulting text, so a
// backslash does not stop those. They are put into code spans, where they can still be copied and searched
// for.
package markdown

import (
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

const (
	// maxDepth is how far lists and quotes nest before they are flattened.
	maxDepth = 8
	// maxOrdinal is the largest number that can start a list item.
	maxOrdinal = 999_999_999
)

// Flavor is one vendor's Markdown. Flavors differ in what must be kept from acting.
type Flavor int

// The flavors.
const (
	GitHub Flavor = iota // also Gitea's
	GitLab               // has more kinds of reference, and runs a line such as /close as a quick action
)

// Render is [Flavor.Render] for [GitHub].
func Render(doc trackers.Document, limit int) string { return GitHub.Render(doc, limit) }

// Render returns doc as Markdown of at most limit bytes, in the canonical form of [Split]. Nothing
// in it becomes a mention, a reference or a link, except what Span.URL and Span.Mention ask for.
func (v Flavor) Render(doc trackers.Document, limit int) string {
	text := v.document(doc)
	if len(text) > limit {
		text = v.document(trackers.Fit(doc, func(cut trackers.Document) bool { return len(v.document(cut)) <= limit }))
	}
	switch {
	case len(text) <= limit:
		return text
	case len(ellipsis) <= limit:
		return ellipsis
	}
	return ""
}

func (v Flavor) document(doc trackers.Document) string {
	f := container{flavor: v}
	f.blocks(slices.Concat(doc...))
	if strings.HasPrefix(f.out.String(), " ") { // Split would trim the margin off a first fence.
		return zeroWidthSpace + "\n\n" + f.out.String()
	}
	return f.out.String()
}

// container collects the Markdown of the document, a quote or a list item.
type container struct {
	flavor Flavor
	out    strings.Builder
	depth  int
	inItem bool
	// last is the kind of the last block written, and mark its bullet or
	// delimiter if it was a list.
	last trackers.BlockKind
	mark string
}

func (f *container) blocks(blocks []trackers.Block) {
	for _, b := range blocks {
		switch b.Kind {
		case trackers.Heading:
			if text := f.flavor.oneLine(b.Spans, inHeading); text != "" {
				f.add(b.Kind, strings.Repeat("#", min(max(b.Level, 1), 6))+" "+text)
			}
		case trackers.Code:
			code := codeBlock(b.Text, b.Language)
			if f.flavor == GitLab && f.depth == 0 {
				code = withMargin(code)
			}
			f.add(b.Kind, code)
		case trackers.List:
			f.list(b)
		case trackers.Quote:
			f.quote(b.Blocks)
		case trackers.Table:
			f.add(b.Kind, f.flavor.table(b.Rows))
		case trackers.Rule:
			f.add(b.Kind, "___") // Gitea could take "---" for the start of front matter.
		default:
			f.add(trackers.Paragraph, f.flavor.paragraph(b.Spans))
		}
	}
}

func (f *container) add(kind trackers.BlockKind, text string) {
	if text == "" {
		return
	}
	if f.out.Len() > 0 {
		f.out.WriteByte('\n')
		// Bullets may follow an item's text directly, which keeps the list tight.
		tight := f.inItem && f.last == trackers.Paragraph && kind == trackers.List && text[0] == '-'
		if !tight {
			f.out.WriteByte('\n')
		}
	}
	f.out.WriteString(text)
	f.last = kind
}

func (f *container) quote(blocks []trackers.Block) {
	if f.depth >= maxDepth {
		f.blocks(blocks)
		return
	}
	inner := container{flavor: f.flavor, depth: f.depth + 1}
	inner.blocks(blocks)
	if inner.out.Len() > 0 {
		f.add(trackers.Quote, indent(inner.out.String(), "> ", "> "))
	}
}

func (f *container) list(b trackers.Block) {
	if f.depth >= maxDepth || len(b.Items) == 0 {
		for _, item := range b.Items {
			f.blocks(item)
		}
		return
	}
	mark, other := "-", "+"
	if b.Start > 0 {
		mark, other = ".", ")"
	}
	if f.last == trackers.List && f.mark == mark {
		mark = other // With the same mark, two lists would become one.
	}
	items := make([]string, len(b.Items))
	for i, item := range b.Items {
		inner := container{flavor: f.flavor, depth: f.depth + 1, inItem: true}
		inner.blocks(item)
		if inner.out.Len() == 0 {
			inner.out.WriteString("&nbsp;") // A bullet with no text could be parsed as a rule, or as a heading's underline.
		}
		lead := mark + " "
		if b.Start > 0 {
			lead = strconv.Itoa(min(b.Start, maxOrdinal-len(items))+i) + lead
		}
		items[i] = indent(inner.out.String(), lead, strings.Repeat(" ", len(lead)))
	}
	f.add(trackers.List, strings.Join(items, "\n"))
	f.mark = mark
}

// indent puts first before the first line of text, and rest before the others.
func indent(text, first, rest string) string {
	var out strings.Builder
	prefix := first
	for line := range strings.Lines(text) {
		if line == "\n" {
			prefix = strings.TrimRight(prefix, " ")
		}
		out.WriteString(prefix)
		out.WriteString(line)
		prefix = rest
	}
	return out.String()
}

func (v Flavor) table(rows [][]trackers.Cell) string {
	width := 0
	for _, row := range rows {
		width = max(width, len(row))
	}
	if width == 0 {
		return ""
	}
	var out strings.Builder
	for i, row := range rows {
		// The header sets the width; the parser fills up the other rows.
		cells := width
		if i > 0 {
			cells = max(len(row), 1)
			out.WriteByte('\n')
		}
		out.WriteByte('|')
		for c := range cells {
			out.WriteByte(' ')
			if c < len(row) {
				out.WriteString(v.oneLine(row[c], inCell))
			}
			out.WriteString(" |")
		}
		if i == 0 {
			out.WriteString("\n|" + strings.Repeat(" --- |", width))
		}
	}
	return out.String()
}
