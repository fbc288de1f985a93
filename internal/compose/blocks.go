package compose

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/findingsync/findingsync/trackers"
)

const (
	cutNotice      = "[Cut for length. The full text is on the pentest platform.]"
	redactedMark   = "[REDACTED]"
	redactedNotice = "Secrets were replaced with " + redactedMark + ". The original text is on the pentest platform."
	noCodeNotice   = "[Code and requests are left out here. They are on the pentest platform.]"
)

// Link is an argument of Say. Its URL must not come from a finding, or from what people wrote.
type Link struct{ Text, URL string }

// Say returns a paragraph of our own words. format may use **bold** and `code`.
// Each verb, such as %s or %d, inserts the next argument as literal text, or as a link if it is a [Link].
func Say(format string, args ...any) trackers.Block {
	var span trackers.Span
	spans := make([]trackers.Span, 0, 8) // This stays on the stack.
	flush := func() {
		if span.Text != "" {
			spans = append(spans, span)
		}
		span.Text = ""
	}
	for {
		i := strings.IndexAny(format, "*`%")
		if i < 0 {
			span.Text += format
			flush()
			return trackers.Block{Spans: append([]trackers.Span(nil), spans...)}
		}
		span.Text, format = span.Text+format[:i], format[i:]
		size, verb := 1, strings.IndexAny(format[1:], letterChars+"%")
		switch {
		case format[0] == '`':
			flush()
			span.Code = !span.Code
		case strings.HasPrefix(format, "**") && !span.Code:
			flush()
			span.Bold, size = !span.Bold, 2
		case strings.HasPrefix(format, "%%"):
			span.Text, size = span.Text+"%", 2
		case format[0] == '%' && verb >= 0 && len(args) > 0:
			size = verb + 2
			if link, ok := args[0].(Link); ok {
				flush()
				span.Text, span.URL = link.Text, link.URL
				flush()
				span.URL = ""
			} else {
				span.Text += fmt.Sprintf(format[:size], args[0])
			}
			args = args[1:]
		default:
			span.Text += format[:1]
		}
		format = format[size:]
	}
}

// note returns a remark of our own, in italics to set it apart from a finding's text.
func note(text string) trackers.Block {
	return trackers.Block{Spans: []trackers.Span{{Text: text, Italic: true}}}
}

func code(text, language string) trackers.Block {
	return trackers.Block{Kind: trackers.Code, Text: text, Language: language}
}

// prose parses a finding's Markdown. With summary, it leaves out the code blocks and adds a note that says so.
func prose(src string, summary bool) []trackers.Block {
	blocks := Markdown(src)
	if !summary {
		return blocks
	}
	dropped := false
	blocks = withoutCode(blocks, &dropped)
	if dropped {
		blocks = append(blocks, note(noCodeNotice))
	}
	return blocks
}

func withoutCode(blocks []trackers.Block, dropped *bool) []trackers.Block {
	var out []trackers.Block
	for _, b := range blocks {
		for i, item := range b.Items {
			b.Items[i] = withoutCode(item, dropped)
		}
		b.Blocks = withoutCode(b.Blocks, dropped)
		if b.Kind == trackers.Code {
			*dropped = true
		} else if b.Kind != trackers.Quote || len(b.Blocks) > 0 {
			out = append(out, b)
		}
	}
	return out
}

// plain returns the text of blocks, a line for each.
func plain(blocks []trackers.Block) string {
	var lines []string
	for _, b := range blocks {
		lines = append(lines, b.Text+plainSpans(b.Spans)+plain(b.Blocks))
		for _, item := range b.Items {
			lines = append(lines, plain(item))
		}
		for _, row := range b.Rows {
			cells := make([]string, len(row))
			for i, cell := range row {
				cells[i] = plainSpans(cell)
			}
			lines = append(lines, strings.Join(cells, " | "))
		}
	}
	return strings.Join(lines, "\n")
}

func plainSpans(spans []trackers.Span) string {
	var text strings.Builder
	for _, span := range spans {
		text.WriteString(span.Text)
	}
	return text.String()
}

// prefix returns at most limit bytes of s, ending on a character boundary.
func prefix(s string, limit int) string { return s[:boundaryAt(s, min(limit, len(s)))] }

func boundaryAt(s string, at int) int {
	for least := max(0, at-utf8.UTFMax); at > least && at < len(s) && !utf8.RuneStart(s[at]); {
		at--
	}
	return at
}
