// Package richtext writes and reads the HTML of Azure Boards' long fields and comments.
// The service rewrites whatever it stores, so nothing here depends on getting the same bytes back.
package richtext

import (
	"cmp"
	"fmt"
	"html"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/findingsync/findingsync/trackers"
)

// maxBytes is far below the service's million characters, which count after it has rewritten the text.
const maxBytes = 64 << 10

// Render returns a document as HTML, cut to fit. People has the ids of those who may be mentioned, by their Span.Mention.
func Render(doc trackers.Document, people map[string]string) string {
	render := func(doc trackers.Document) string {
		w := writer{people: people}
		for _, section := range doc {
			w.blocks(section)
		}
		return w.String()
	}
	if whole := render(doc); len(whole) <= maxBytes {
		return whole
	}
	return render(trackers.Fit(doc, func(cut trackers.Document) bool { return len(render(cut)) <= maxBytes }))
}

// Join puts a marker's line before a body. The line is visible, because the service strips HTML comments.
// One that [trackers.IsMarker] refuses is left out.
func Join(line, body string) string {
	if !trackers.IsMarker(line) {
		return body
	}
	return `<p style="color:#8a8886;font-size:10px">` + line + "</p>" + body
}

type writer struct {
	strings.Builder
	people map[string]string
}

func (w *writer) element(tag string, content func()) {
	name, _, _ := strings.Cut(tag, " ")
	w.WriteString("<" + tag + ">")
	content()
	w.WriteString("</" + name + ">")
}

func (w *writer) blocks(blocks []trackers.Block) {
	for _, b := range blocks {
		switch b.Kind {
		case trackers.Heading:
			w.element(fmt.Sprint("h", min(max(b.Level, 1), 6)), func() { w.spans(b.Spans) })
		case trackers.Code:
			w.WriteString("<pre><code>" + html.EscapeString(clean(b.Text)) + "</code></pre>")
		case trackers.List:
			w.list(b)
		case trackers.Quote:
			w.element("blockquote", func() { w.blocks(b.Blocks) })
		case trackers.Table:
			w.element("table", func() { w.rows(b.Rows) })
		case trackers.Rule:
			w.WriteString("<hr>")
		default:
			w.element("p", func() { w.spans(b.Spans) })
		}
	}
}

func (w *writer) list(b trackers.Block) {
	tag := "ul"
	if b.Start != 0 {
		tag = fmt.Sprintf(`ol start="%d"`, b.Start)
	}
	w.element(tag, func() {
		for _, item := range b.Items {
			w.element("li", func() { w.blocks(item) })
		}
	})
}

func (w *writer) rows(rows [][]trackers.Cell) {
	tag := "th"
	for _, row := range rows {
		w.element("tr", func() {
			for _, cell := range row {
				w.element(tag, func() { w.spans(cell) })
			}
		})
		tag = "td"
	}
}

func (w *writer) spans(spans []trackers.Span) {
	// Neighbours that get the same tags are written as one, since a reference could run across them.
	var style trackers.Span
	var text strings.Builder
	flush := func() {
		w.styled(style, clean(text.String()))
		text.Reset()
	}
	for _, s := range spans {
		words, id := cmp.Or(s.Text, s.Mention), w.people[s.Mention]
		s.Text, s.Mention, s.URL = "", "", link(s.URL)
		switch {
		case id != "":
			flush()
			fmt.Fprintf(w, `<a href="#" data-vss-mention="version:2.0,%s">@%s</a>`, html.EscapeString(id), html.EscapeString(Line(words, 255)))
		case words != "":
			if s != style {
				flush()
			}
			style = s
			text.WriteString(words)
		}
	}
	flush()
}

// isLinkable reports whether the service could make of a word a link, or a mention of a person, a work item or a pull request.
func isLinkable(word string) bool {
	for i := range len(word) - 1 {
		switch c, next := word[i], word[i+1]; {
		case c == '@', c == '#', c == '!' && next >= '0' && next <= '9', c == ':' && next == '/', c == '\\' && next == '\\':
			return true
		case c == '.' && i >= 3 && strings.EqualFold(word[i-3:i], "www"):
			return true
		}
	}
	return false
}

// prose escapes text, and shows its linkable words as code, which the service leaves alone.
func prose(text string) string {
	var out strings.Builder
	for text != "" {
		end := strings.IndexAny(text, " \t\n")
		if end < 0 {
			end = len(text)
		}
		word := text[:max(end, 1)]
		if text = text[len(word):]; isLinkable(word) {
			out.WriteString("<code>" + html.EscapeString(word) + "</code>")
		} else {
			out.WriteString(html.EscapeString(word))
		}
	}
	return out.String()
}

func (w *writer) styled(style trackers.Span, text string) {
	if text == "" {
		return
	}
	escape := prose
	if style.Code {
		escape = html.EscapeString
	}
	out := strings.ReplaceAll(escape(text), "\n", "<br>")
	wrap := func(wanted bool, tag string) {
		if wanted {
			out = "<" + tag + ">" + out + "</" + tag + ">"
		}
	}
	wrap(style.Code, "code")
	wrap(style.Bold, "b")
	wrap(style.Italic, "i")
	wrap(style.Strike, "strike")
	if style.URL != "" {
		out = `<a href="` + html.EscapeString(style.URL) + `">` + out + "</a>"
	}
	w.WriteString(out)
}

// link returns an address if it is http or https, and otherwise nothing.
func link(address string) string {
	if address == "" {
		return ""
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	return u.String()
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// hides reports whether a character would hide or reorder the text around it.
func hides(r rune) bool {
	if r < '\u061c' || r > '\u2069' {
		return r != '\n' && r != '\t' && unicode.IsControl(r) || r == '\ufeff'
	}
	return unicode.In(r, unicode.Bidi_Control, unicode.Zl, unicode.Zp)
}

// clean makes text valid, ends its lines with LF, and writes as \uXXXX the characters that hide.
func clean(text string) string {
	if utf8.ValidString(text) && !strings.ContainsFunc(text, hides) {
		return text
	}
	var out strings.Builder
	for _, r := range lineEnds.Replace(text) {
		if hides(r) {
			fmt.Fprintf(&out, `\u%04X`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Line returns plain text as one line of at most limit UTF-16 units, which ends in an ellipsis if it was cut.
func Line(text string, limit int) string {
	text = clean(strings.Join(strings.Fields(text), " "))
	units, end := 0, 0
	for i, r := range text {
		if units < limit {
			end = i
		}
		if units += utf16.RuneLen(r); units > limit {
			return text[:end] + "…"
		}
	}
	return text
}

// Escape returns plain text as HTML that shows it.
func Escape(text string) string {
	return Render(trackers.Document{{{Spans: []trackers.Span{{Text: text}}}}}, nil)
}
