// Package wiki writes and reads the wiki markup of Jira Data Center.
package wiki

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/jira/internal/plain"
)

const (
	maxDepth   = 5
	codeNotice = "_An invisible character was put into each noformat tag above, so that it does not end the block._"
)

// terminator is what would end a code block. No escape protects it.
var terminator = regexp.MustCompile(`(?i)\{(noformat)`)

// Render renders a document so that all of its text stays text.
func Render(doc trackers.Document) string {
	var w writer
	w.blocks(slices.Concat(doc...), "")
	unescapeLinkedKeys(w.parts)
	return strings.Join(w.parts, "\n\n")
}

// writer collects top-level blocks. Code is safe only at the top level, so
// quotes and lists are written line by line and never as enclosing macros.
type writer struct{ parts []string }

func (w *writer) add(prefix, text string) {
	if text != "" {
		w.parts = append(w.parts, prefix+text)
	}
}

// blocks renders each paragraph after prefix, which is empty or starts a quote.
func (w *writer) blocks(blocks []trackers.Block, prefix string) {
	for _, b := range blocks {
		switch b.Kind {
		case trackers.Heading:
			w.add("h"+strconv.Itoa(min(max(b.Level, 1), 6))+". ", inline(b.Spans, " ", false))
		case trackers.Code:
			w.code(plain.Clean(b.Text))
		case trackers.List:
			w.list(b, prefix)
		case trackers.Quote:
			w.blocks(b.Blocks, "bq. ")
		case trackers.Table:
			w.table(b.Rows)
		case trackers.Rule:
			w.add("", "----")
		default:
			if prefix == "" {
				w.add("", inline(b.Spans, "\n", false))
			} else {
				w.add(prefix, inline(b.Spans, forcedBreak, false))
			}
		}
	}
}

func (w *writer) code(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	safe := terminator.ReplaceAllString(text, "{"+zeroWidthSpace+"$1")
	w.add("", "{noformat}\n"+strings.TrimRight(safe, "\n")+"\n{noformat}")
	if safe != text {
		w.add("", codeNotice)
	}
}

func (w *writer) list(b trackers.Block, prefix string) {
	if fitsListMarkup(b, 1) {
		w.add("", strings.Join(listLines(nil, b, ""), "\n"))
		return
	}
	// A block inside a list ends it and restarts its numbers, so these are written out.
	for i, item := range b.Items {
		lead := trackers.Block{Spans: []trackers.Span{{Text: "• "}}}
		if b.Start > 0 {
			lead.Spans[0].Text = strconv.Itoa(b.Start+i) + ". "
		}
		if len(item) > 0 && item[0].Kind == trackers.Paragraph {
			lead.Spans, item = append(lead.Spans, item[0].Spans...), item[1:]
		}
		w.blocks([]trackers.Block{lead}, prefix)
		w.blocks(item, prefix)
	}
}

// fitsListMarkup reports whether wiki markup can express the list: it counts from
// one, and each item is paragraphs followed by such lists.
func fitsListMarkup(b trackers.Block, depth int) bool {
	if b.Kind != trackers.List || b.Start > 1 || depth > maxDepth {
		return false
	}
	for _, item := range b.Items {
		if slices.ContainsFunc(item[leadingParagraphs(item):], func(b trackers.Block) bool { return !fitsListMarkup(b, depth+1) }) {
			return false
		}
	}
	return true
}

// leadingParagraphs counts the paragraphs at the start of an item.
func leadingParagraphs(item []trackers.Block) int {
	if n := slices.IndexFunc(item, func(b trackers.Block) bool { return b.Kind != trackers.Paragraph }); n >= 0 {
		return n
	}
	return len(item)
}

func listLines(lines []string, b trackers.Block, bullets string) []string {
	if b.Start > 0 {
		bullets += "#"
	} else {
		bullets += "*"
	}
	for _, item := range b.Items {
		var spans []trackers.Span
		n := leadingParagraphs(item)
		for _, paragraph := range item[:n] {
			spans = append(append(spans, paragraph.Spans...), trackers.Span{Text: "\n"})
		}
		// An empty item would merge with the markup around it.
		lines = append(lines, bullets+" "+cmp.Or(inline(spans, forcedBreak, false), zeroWidthSpace))
		for _, inner := range item[n:] {
			lines = listLines(lines, inner, bullets)
		}
	}
	return lines
}

func (w *writer) table(rows [][]trackers.Cell) {
	var lines []string
	for i, row := range rows {
		bar := "|"
		if i == 0 {
			bar = "||"
		}
		cells := make([]string, len(row))
		for j, cell := range row {
			cells[j] = cmp.Or(inline(cell, forcedBreak, true), zeroWidthSpace) // an empty cell would merge with the next
		}
		if len(cells) > 0 {
			lines = append(lines, bar+strings.Join(cells, bar)+bar)
		}
	}
	w.add("", strings.Join(lines, "\n"))
}
