// Package plain has the rules for text that both of Jira's formats share.
package plain

import (
	"fmt"
	"net/url"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/findingsync/findingsync/trackers"
)

// MarkerColor is the grey, from Jira's own palette, in which a marker is drawn.
const MarkerColor = "#97a0af"

// GroupPrefix starts an entry of the config's approvers that names a group. Jira cannot mention one.
const GroupPrefix = "group:"

// Clean turns every line ending into LF, and invalid UTF-8 and control
// characters other than the tab into U+FFFD.
func Clean(s string) string {
	if isPlainASCII(s) {
		return s
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\r' || r == '\u2028' || r == '\u2029':
			return '\n'
		case r != '\n' && r != '\t' && unicode.IsControl(r):
			return unicode.ReplacementChar
		}
		return r
	}, strings.ReplaceAll(s, "\r\n", "\n"))
}

// isPlainASCII reports whether s has only printable ASCII, tabs and LFs, as most text does.
func isPlainASCII(s string) bool {
	for _, c := range []byte(s) {
		if (c < ' ' || c > '~') && c != '\n' && c != '\t' {
			return false
		}
	}
	return true
}

// Units is the length of s as Jira counts it, in UTF-16 code units.
func Units(s string) int {
	n := 0
	for _, r := range s {
		n += utf16.RuneLen(r)
	}
	return n
}

// Line makes s one line of at most limit units, which ends in an ellipsis if it was cut.
func Line(s string, limit int) string {
	s = strings.Join(strings.Fields(Clean(s)), " ")
	if Units(s) <= limit {
		return s
	}
	for i, r := range s {
		if limit -= utf16.RuneLen(r); limit < 1 {
			s = s[:i]
			break
		}
	}
	return s + "…"
}

// Link returns the address that a span links to, with everything that could be
// markup percent-encoded. It is empty unless the address is http or https.
func Link(span trackers.Span) string {
	if span.URL == "" {
		return ""
	}
	u, err := url.Parse(span.URL)
	if err != nil || u.Host == "" || u.Scheme != "http" && u.Scheme != "https" {
		return ""
	}
	var out []byte
	for _, c := range []byte(u.String()) {
		if c <= ' ' || c >= '~' || strings.IndexByte("\"<>[]{}|\\^`!*", c) >= 0 {
			out = fmt.Appendf(out, "%%%02X", c)
		} else {
			out = append(out, c)
		}
	}
	return string(out)
}

// Marker returns the marker that a line of text holds, or the empty string. It
// ignores the spacing that editors add.
func Marker(line string) string {
	if !strings.Contains(line, "findingsync/") {
		return ""
	}
	line = strings.Join(strings.Fields(strings.ReplaceAll(line, "\u200b", "")), " ")
	if !trackers.IsMarker(line) {
		return ""
	}
	return line
}
