// Package terminal prints text from outside so that it stays text: it cannot
// move the cursor, recolour the screen or reorder what stands around it.
package terminal

import (
	"bufio"
	"fmt"
	"io"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/width"
)

// Clean returns s as one line, with control, escape, direction and other
// invisible characters spelled out as in a Go string: \n, \x1b, \u202e.
func Clean(s string) string { return escape(s, "") }

// CleanText is Clean for text of several lines. It keeps newlines and tabs, and takes CRLF as a newline.
func CleanText(s string) string { return escape(strings.ReplaceAll(s, "\r\n", "\n"), "\n\t") }

func escape(s, keep string) string {
	var out strings.Builder
	out.Grow(len(s))
	for len(s) > 0 {
		r, size := utf8.DecodeRuneInString(s)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&out, `\x%02x`, s[0])
		case isInvisible(r) && !strings.ContainsRune(keep, r):
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		default:
			out.WriteString(s[:size])
		}
		s = s[size:]
	}
	return out.String()
}

func isInvisible(r rune) bool {
	if r < utf8.RuneSelf {
		return unicode.IsControl(r)
	}
	// Zero-width joiners are kept, because emoji and ordinary Persian and Indic words need them.
	return unicode.In(r, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && !unicode.Is(unicode.Join_Control, r)
}

// gap is the space between columns.
const gap = 2

// Table writes rows in aligned columns, each cell cleaned. The header may be
// nil, and rows may differ in length.
func Table(w io.Writer, header []string, rows [][]string) error {
	if len(header) > 0 {
		rows = append([][]string{header}, rows...)
	}
	cleaned := make([][]string, len(rows))
	var widths []int
	for i, row := range rows {
		for column, cell := range row {
			cell = Clean(cell)
			cleaned[i] = append(cleaned[i], cell)
			if column == len(widths) {
				widths = append(widths, 0)
			}
			widths[column] = max(widths[column], displayWidth(cell))
		}
	}
	out := bufio.NewWriter(w) // keeps the first error for Flush
	for _, row := range cleaned {
		var line strings.Builder
		for column, cell := range row {
			line.WriteString(cell)
			if column < len(row)-1 {
				line.WriteString(strings.Repeat(" ", widths[column]-displayWidth(cell)+gap))
			}
		}
		_, _ = out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return out.Flush()
}

// displayWidth is how many columns a terminal uses to draw s.
func displayWidth(s string) int {
	n := 0
	for _, r := range s {
		switch kind := width.LookupRune(r).Kind(); {
		case unicode.In(r, unicode.Mn, unicode.Me, unicode.Cf):
		case kind == width.EastAsianWide || kind == width.EastAsianFullwidth:
			n += 2
		default:
			n++
		}
	}
	return n
}
