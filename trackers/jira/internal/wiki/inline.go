package wiki

import (
	"regexp"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/jira/internal/plain"
)

const (
	// invisible, the zero-width space, breaks up markup that has no escape.
	invisible   = "\u200b"
	forcedBreak = ` \\ `
	escapable   = `-#*_+?^~|%{}[]()!@`
)

var (
	blockStart = regexp.MustCompile(`^(?i:h[0-9]|bq)\.`)
	entity     = regexp.MustCompile(`^&[A-Za-z0-9]{1,31};`)
	blanks     = regexp.MustCompile(`[\t\p{Zs}\x{feff}]{2,}|[\t\x{a0}\x{1680}\x{2000}-\x{200a}\x{202f}\x{205f}\x{3000}\x{feff}]`)
)

// inline draws spans, with lineBreak between their lines. Blank lines are left out.
func inline(spans []trackers.Span, lineBreak string, inCell bool) string {
	lines := [][]trackers.Span{nil}
	for _, span := range spans {
		span.URL = plain.Link(span)
		for i, text := range strings.Split(plain.Clean(span.Text), "\n") {
			if i > 0 {
				lines = append(lines, nil)
			}
			if span.Text = text; inCell || span.URL != "" {
				// Even an escaped bar ends a cell, or a link's text.
				span.Text = strings.ReplaceAll(text, "|", "¦")
			}
			if text != "" {
				lines[len(lines)-1] = append(lines[len(lines)-1], span)
			}
		}
	}
	var out []string
	for _, line := range lines {
		if text := drawLine(line); blockStart.MatchString(text) {
			out = append(out, invisible+text)
		} else if text != "" {
			out = append(out, text)
		}
	}
	return strings.Join(out, lineBreak)
}

// drawLine escapes each run of unstyled text as a whole, so that markup cannot
// be pieced together from neighbouring spans.
func drawLine(spans []trackers.Span) string {
	var out, run strings.Builder
	afterStyle := false
	for i, span := range spans {
		core := strings.TrimSpace(strings.ReplaceAll(span.Text, "\ufeff", " "))
		if core == "" || !span.Bold && !span.Italic && !span.Strike && !span.Code && span.URL == "" {
			run.WriteString(span.Text)
			continue
		}
		before, after, _ := strings.Cut(strings.ReplaceAll(span.Text, "\ufeff", " "), core)
		run.WriteString(before)
		next := after
		if next == "" && i+1 < len(spans) {
			next = spans[i+1].Text
		}
		// A style takes effect only between words; inside one, its signs would show.
		opens := run.Len() == 0 && !afterStyle || strings.HasSuffix(run.String(), " ") || strings.HasSuffix(run.String(), "(")
		closes := next == "" || strings.IndexByte(" .,:;)!?", next[0]) >= 0
		if span.URL == "" && (!opens || !closes) {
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

func styled(span trackers.Span, text string) string {
	if span.URL != "" {
		return "[" + escape(strings.NewReplacer("[", "(", "]", ")").Replace(text)) + "|" + span.URL + "]"
	}
	text = escape(text)
	// An escaped sign next to the real one could still be taken for a part of it.
	if strings.HasPrefix(text, `\`) {
		text = invisible + text
	}
	if strings.IndexByte(escapable, text[len(text)-1]) >= 0 {
		text += invisible
	}
	if span.Code {
		return "{{" + text + "}}"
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

// escape makes one line of text literal. A backslash has no escape and disarms
// the next one, and colons and semicolons start links and emoticons, so an
// invisible character follows those.
func escape(s string) string {
	s = blanks.ReplaceAllString(s, " ")
	var out strings.Builder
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
		if c == '\\' || (c == ':' || c == ';') && !separates || c == '&' && entity.MatchString(s[i:]) {
			out.WriteString(invisible)
		}
		capitals = 'A' <= c && c <= 'Z' || capitals && (digit(c) || c == '_')
	}
	return out.String()
}

func digit(c byte) bool { return '0' <= c && c <= '9' }

func alphanumeric(c byte) bool { return digit(c) || 'a' <= c|0x20 && c|0x20 <= 'z' }
