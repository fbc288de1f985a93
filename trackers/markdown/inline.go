package markdown

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/findingsync/findingsync/trackers"
)

// zeroWidthSpace is invisible. The parser counts it as punctuation, so emphasis can always start or end next to it.
const zeroWidthSpace = "&ZeroWidthSpace;"

// lineKind is where a line stands, which decides what must be escaped in it.
type lineKind int

const (
	inParagraph lineKind = iota
	inHeading
	inCell
)

func (v Flavor) paragraph(spans []trackers.Span) string {
	var lines []string
	var current []trackers.Span
	flush := func() {
		if text := v.line(current, inParagraph); text != "" {
			lines = append(lines, text)
		}
		current = current[:0]
	}
	for _, span := range spans {
		span = withMention(span)
		for i, text := range strings.Split(unixLines(span.Text), "\n") {
			if i > 0 {
				flush()
			}
			span.Text = text
			current = append(current, span)
		}
	}
	flush()
	return strings.Join(lines, "\n") // In tickets, GitHub and Gitea show a newline as a line break.
}

func (v Flavor) oneLine(spans []trackers.Span, where lineKind) string {
	flat := make([]trackers.Span, len(spans))
	for i, span := range spans {
		span = withMention(span)
		span.Text = strings.ReplaceAll(unixLines(span.Text), "\n", " ")
		flat[i] = span
	}
	return v.line(flat, where)
}

// style is what a run of spans has in common. Code may vary within it.
type style struct {
	bold, italic, strike bool
	url                  string
}

// run is text in one style, with the white space at its ends kept apart
// because a delimiter does not work next to that.
type run struct {
	style
	before, text, after string
	isMention           bool
}

// line renders spans that hold no line break.
func (v Flavor) line(spans []trackers.Span, where lineKind) string {
	runs := v.splitRuns(spans, where)
	var out []byte
	var mentionEnds []int
	for i, r := range runs {
		out = append(out, r.before...)
		switch {
		case r.text == "":
		case r.isMention:
			out = appendMention(out, r.text)
			mentionEnds = append(mentionEnds, len(out))
		case r.url != "":
			if last := len(out) - 1; last >= 0 && out[last] == '!' {
				out = append(out[:last], `\!`...) // or the link would be an image
			}
			if strings.Contains(r.text, "]:") {
				out = append(out, zeroWidthSpace...) // or it could be a link definition
			}
			out = fmt.Appendf(out, "[%s](%s)", r.emphasized(' ', ' '), r.url)
		default:
			previous, next := byte(' '), byte(' ')
			if len(out) > 0 {
				previous = out[len(out)-1]
			}
			if r.after == "" && i+1 < len(runs) {
				next = runs[i+1].firstByte()
			}
			out = append(out, r.emphasized(previous, next)...)
		}
		out = append(out, r.after...)
	}
	text := strings.TrimSpace(string(closeMentions(out, mentionEnds)))
	switch where {
	case inHeading:
		if rest, closes := strings.CutSuffix(text, "#"); closes {
			return rest + `\#`
		}
		return text
	case inCell:
		return strings.ReplaceAll(text, "|", `\|`) // in code spans too
	}
	if v == GitLab && strings.HasPrefix(text, "/") {
		return `\` + text // or it could be a quick action
	}
	return escapeLineStart(text)
}

// firstByte returns the first byte that the run renders to. Any markup counts as an asterisk.
func (r run) firstByte() byte {
	switch {
	case r.before != "":
		return r.before[0]
	case r.style != style{}:
		return '*'
	}
	return r.text[0]
}

// emphasized returns the text in its delimiters, given the bytes around them.
func (r run) emphasized(previous, next byte) string {
	stars := ""
	if r.bold {
		stars = "**"
	}
	if r.italic {
		stars += "*"
	}
	if stars == "" && !r.strike {
		return r.text
	}
	text := stars + r.text + stars
	inside := r.text
	if r.strike {
		inside, text = text, "~~"+text+"~~"
	}
	first, _ := utf8.DecodeRuneInString(inside)
	last, _ := utf8.DecodeLastRuneInString(inside)
	if !delimiterWorks(previous, first) {
		text = zeroWidthSpace + text
	}
	if !delimiterWorks(next, last) {
		text += zeroWidthSpace
	}
	return text
}

// delimiterWorks reports whether an emphasis delimiter is sure to work between these two characters.
func delimiterWorks(outside byte, inside rune) bool {
	if strings.IndexByte(` .,:;!?()"'`, outside) >= 0 {
		return true
	}
	return outside != '*' && outside != '~' && (unicode.IsLetter(inside) || unicode.IsDigit(inside))
}

func (v Flavor) splitRuns(spans []trackers.Span, where lineKind) []run {
	var runs []run
	var current style
	var pieces []piece
	flush := func() {
		if len(pieces) == 0 {
			return
		}
		r := run{style: current}
		text := v.escape(pieces, where, current.url != "")
		rest := strings.TrimLeftFunc(text, unicode.IsSpace)
		r.text = strings.TrimRightFunc(rest, unicode.IsSpace)
		r.before, r.after = text[:len(text)-len(rest)], rest[len(r.text):]
		runs, pieces = append(runs, r), pieces[:0]
	}
	for _, span := range spans {
		if span.Mention != "" {
			flush()
			runs = append(runs, run{text: span.Mention, isMention: true})
		}
		if span.Text == "" {
			continue
		}
		if s := (style{span.Bold, span.Italic, span.Strike, destination(span.URL)}); s != current {
			flush()
			current = s
		}
		pieces = append(pieces, piece{escapeControls(span.Text), span.Code})
	}
	flush()
	return runs
}

// destination returns address as it may stand in a link, or "" if it may not.
func destination(address string) string {
	if address == "" {
		return ""
	}
	u, err := url.Parse(address)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	var out strings.Builder
	for i, c := range []byte(address) {
		switch {
		case c <= ' ' || c > '~' || strings.IndexByte("()<>\\`|\"$", c) >= 0:
			fmt.Fprintf(&out, "%%%02X", c)
		case c == '&' && startsEntity(address[i:]):
			out.WriteString("&amp;")
		default:
			out.WriteByte(c)
		}
	}
	return out.String()
}

// escapeLineStart keeps a paragraph's line from starting another kind of block.
func escapeLineStart(text string) string {
	if text == "" {
		return text
	}
	if strings.IndexByte("#>+-=:|", text[0]) >= 0 {
		return `\` + text
	}
	// Gitea reads even an escaped bracket here, as an alert or as mathematics.
	if rest, found := strings.CutPrefix(text, `\[`); found {
		return "&lbrack;" + rest
	}
	rest := strings.TrimLeft(text, "0123456789")
	if rest != text && rest != "" && (rest[0] == '.' || rest[0] == ')') && (len(rest) == 1 || rest[1] <= ' ') {
		return text[:len(text)-len(rest)] + `\` + rest
	}
	return text
}
