package linkfile

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
)

// record is a row that is not blank.
type record struct {
	line  int
	cells []cell
}

func (r record) cell(i int) cell {
	if i >= len(r.cells) {
		return cell{}
	}
	return r.cells[i]
}

func (r record) hasPair() bool {
	return slices.ContainsFunc(r.cells, isFinding) && slices.ContainsFunc(r.cells, func(c cell) bool { return c.ticket() != "" })
}

// repeats reports whether the row is the header again, as where files were joined end to end. The header may be nil.
func (r record) repeats(header *record) bool {
	return header != nil && slices.EqualFunc(r.cells, header.cells, func(a, b cell) bool { return strings.EqualFold(a.text, b.text) })
}

// beyond describes each finding and ticket that stands past the header's last column. The header may be nil.
func (r record) beyond(header *record) (wrong []string) {
	for i, c := range r.cells {
		if header != nil && i >= len(header.cells) && (isFinding(c) || isTicket(c)) {
			wrong = append(wrong, fmt.Sprintf("%s stands beyond the last column of the header; give it a row of its own", c))
		}
	}
	return wrong
}

var separatorLine = regexp.MustCompile(`(?i)^"?sep=([^\w"\n])"?[,;\t ]*\n`)

// splitBest uses the separator that the file names, or else the one that gives the most usable rows.
func splitBest(text string, scoreOf func(record) int) ([]record, error) {
	if m := separatorLine.FindStringSubmatch(text); m != nil {
		return split(text[len(m[0])-1:], m[1])
	}
	var best []record
	var bestErr error
	bestScore := -1
	for _, separator := range []string{",", ";", "\t", "|"} {
		if separator != "," && !strings.Contains(text, separator) {
			continue
		}
		records, err := split(text, separator)
		score := 0
		for _, rec := range records {
			score += scoreOf(rec)
		}
		if score > bestScore {
			best, bestErr, bestScore = records, err, score
		}
	}
	return best, bestErr
}

// split cuts text into rows and cells. With an error, it returns the rows above the error. It exists
// because encoding/csv either refuses a bare quote, as in =HYPERLINK("…"), or lets an unclosed one swallow
// the rows below.
func split(text, separator string) ([]record, error) {
	var records []record
	for line := 1; text != ""; line++ {
		rec, blank := record{line: line}, true
		for more := true; more; text, more = strings.CutPrefix(text, separator) {
			value, rest, ok := cutCell(text, separator)
			if !ok {
				return records, fmt.Errorf("line %d: a quote opens and is not closed at the end of a cell; close it, or remove it", line)
			}
			c := newCell(value)
			rec.cells = append(rec.cells, c)
			// Markdown's table rules and code fences count as blank rows.
			blank = blank && (strings.Trim(c.text, "-=: `") == "" || c.text == "```csv") && c.link == ""
			line += strings.Count(value, "\n")
			text = rest
		}
		text = strings.TrimPrefix(text, "\n")
		if !blank {
			records = append(records, rec)
		}
	}
	return records, nil
}

var formula = regexp.MustCompile(`^=\s*\pL[\pL_]*\((?:"[^"\n]*"|[^"()\n])*\)`)

// cutCell returns the first cell, and the rest from the next separator or line end on. It fails on an unclosed quote.
func cutCell(text, separator string) (value, rest string, ok bool) {
	padding := strings.ReplaceAll(" \t\u00a0", separator, "")
	text = strings.TrimLeft(text, padding)
	start := 0
	if strings.HasPrefix(text, `"`) {
		end := closingQuote(text)
		if end < 0 {
			return "", "", false
		}
		value, rest = text[1:end], strings.TrimLeft(text[end+1:], padding)
		if rest == "" || rest[0] == '\n' || strings.HasPrefix(rest, separator) {
			return strings.ReplaceAll(value, `""`, `"`), rest, true
		}
		if strings.Contains(value, "\n") {
			return "", "", false
		}
		start = end
	} else if strings.HasPrefix(text, "=") {
		start = len(formula.FindString(text))
	}
	end := strings.IndexAny(text[start:], separator+"\n")
	if end < 0 {
		return text, "", true
	}
	return text[:start+end], text[start+end:], true
}

func closingQuote(text string) int {
	for i := 1; i < len(text); i++ {
		if text[i] == '"' {
			if !strings.HasPrefix(text[i+1:], `"`) {
				return i
			}
			i++
		}
	}
	return -1
}
