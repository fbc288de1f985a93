package wiki

import (
	"cmp"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/jira/internal/plain"
)

const (
	// zeroWidthSpace is invisible, and breaks up markup that has no escape.
	zeroWidthSpace = "\u200b"
	forcedBreak    = ` \\ `
	escapable      = `-#*_+?^~|%{}[]()!@`
	// maxUserName is not part of userName, since so many repeats of all letters would compile to 10 MB.
	maxUserName = 255
)

var (
	blockStart    = regexp.MustCompile(`^(\s*)(?i:h[0-9]|bq)\.`)
	entity        = regexp.MustCompile(`^&[A-Za-z0-9]{1,31};`)
	blanks        = regexp.MustCompile(`[\t\p{Zs}]{2,}|[^\P{Zs} ]|\t`)
	userName      = regexp.MustCompile(`^[\pL\pN_][\pL\pN_.@+' -]*$`)
	dropZeroWidth = strings.NewReplacer(zeroWidthSpace, "", "\ufeff", "")
)

// inline renders spans, with lineBreak between their lines. Blank lines are left out.
func inline(spans []trackers.Span, lineBreak string, inCell bool) string {
	lines := [][]trackers.Span{nil}
	for _, span := range spans {
		if span.Mention != "" && userName.MatchString(span.Mention) && utf8.RuneCountInString(span.Mention) <= maxUserName {
			lines[len(lines)-1] = append(lines[len(lines)-1], trackers.Span{Text: "[~" + span.Mention + "]", Mention: span.Mention})
			continue
		}
		span.Text, span.Mention, span.URL = cmp.Or(span.Text, span.Mention), "", plain.Link(span)
		for i, text := range strings.Split(dropZeroWidth.Replace(plain.Clean(span.Text)), "\n") {
			if i > 0 {
				lines = append(lines, nil)
			}
			span.Text = text
			if inCell {
				// Even an escaped bar ends a cell.
				span.Text = strings.ReplaceAll(text, "|", "¦")
			}
			if text != "" {
				lines[len(lines)-1] = append(lines[len(lines)-1], span)
			}
		}
	}
	var out []string
	for _, line := range lines {
		if text := renderLine(line); text != "" {
			out = append(out, text)
		}
	}
	return strings.Join(out, lineBreak)
}

// renderLine escapes each run of unstyled text as a whole, so that neighbouring spans cannot combine into markup.
func renderLine(spans []trackers.Span) string {
	var out, run strings.Builder
	afterStyle := false
	for i, span := range spans {
		if span.Mention != "" { // inline has made its text the markup
			out.WriteString(escape(run.String()) + span.Text)
			run.Reset()
			afterStyle = true
			continue
		}
		core := strings.TrimSpace(span.Text)
		if core == "" || !span.Bold && !span.Italic && !span.Strike && !span.Code && span.URL == "" {
			run.WriteString(span.Text)
			continue
		}
		before, after, _ := strings.Cut(span.Text, core)
		run.WriteString(before)
		next := after
		if next == "" && i+1 < len(spans) {
			next = spans[i+1].Text
		}
		// A style works only on whole words. Inside a word, its asterisks or underscores would show.
		opens := run.Len() == 0 && !afterStyle || strings.HasSuffix(run.String(), " ") || strings.HasSuffix(run.String(), "(")
		closes := next == "" || strings.IndexByte(" .,:;)!?", next[0]) >= 0
		if span.URL == "" && (!opens || !closes || !stylable(span, core)) {
			run.WriteString(core + after)
			continue
		}
		out.WriteString(escape(run.String()))
		out.WriteString(styled(span, core))
		run.Reset()
		run.WriteString(after)
		afterStyle = true
	}
	return strings.TrimSpace(out.String() + escape(run.String()))
}

// stylable reports whether text stays literal inside its style. Jira parses bold,
// italic and struck text twice, and the first pass removes the escapes.
func stylable(span trackers.Span, text string) bool {
	return span.Code || !strings.Contains(escape(text), `\`) &&
		(!span.Italic || !strings.Contains(text, "_")) && (!span.Strike || !strings.Contains(text, "-"))
}

func styled(span trackers.Span, text string) string {
	escaped := escape(text)
	switch {
	case span.URL == text:
		return "[" + span.URL + "]"
	case span.URL != "" && (escaped == text || isTicketLink(text, span.URL)):
		return "[" + text + "|" + span.URL + "]"
	case span.URL != "": // a link's text is parsed twice, like a style's
		return escaped + " [↗|" + span.URL + "]"
	}
	text = escaped
	if span.Code {
		// An escaped brace next to the real ones could still be taken for a part of them.
		if strings.HasPrefix(text, `\`) {
			text = zeroWidthSpace + text
		}
		if strings.IndexByte(escapable, text[len(text)-1]) >= 0 {
			text += zeroWidthSpace
		}
		return "{{" + text + "}}"
	}
	if !span.Strike {
		text = strings.TrimSuffix(text, zeroWidthSpace)
	}
	if span.Strike {
		text = "-" + text + "-"
	}
	if span.Italic {
		text = "_" + text + "_"
	}
	if span.Bold {
		text = "*" + text + "*"
	}
	return text
}

// escape makes one line of text literal. Three things cannot be escaped, and get a zero-width
// space after them: a backslash, which would cancel the next escape; a colon or semicolon, which
// starts links and emoticons; and the brace of a macro, which a table runs even if it is escaped.
func escape(s string) string {
	if strings.Contains(s, "  ") || strings.ContainsFunc(s, func(r rune) bool { return r == '\t' || r > '~' }) { // a cheap test first, as the regexp is slow
		s = blanks.ReplaceAllString(s, " ")
	}
	var out strings.Builder
	if lead := blockStart.FindStringSubmatch(s); lead != nil { // "h1." or "bq." also works at the start of a style or a link
		out.WriteString(lead[1] + zeroWidthSpace)
		s = s[len(lead[1]):]
	}
	at := func(i int) byte {
		if i < 0 || i >= len(s) {
			return 0
		}
		return s[i]
	}
	capitals := false // the word so far could be a project key
	for i := range len(s) {
		c, before, after := s[i], at(i-1), at(i+1)
		inWord := alphanumeric(before) && alphanumeric(after)
		harmless := inWord && (c == '_' || c == '-' && (!capitals || !digit(after)))
		if !harmless && strings.IndexByte(escapable, c) >= 0 {
			out.WriteByte('\\')
		}
		out.WriteByte(c)
		separates := after == ' ' || digit(before) && digit(after)
		if c == '\\' || c == '{' && alphanumeric(after) || (c == ':' || c == ';') && !separates || c == '&' && entity.MatchString(s[i:]) {
			out.WriteString(zeroWidthSpace)
		}
		capitals = 'A' <= c && c <= 'Z' || capitals && (digit(c) || c == '_')
	}
	return out.String()
}

func digit(c byte) bool { return '0' <= c && c <= '9' }

func alphanumeric(c byte) bool { return digit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }
