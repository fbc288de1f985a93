package pages

import (
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/findingsync/findingsync/internal/terminal"
)

var templateFuncs = template.FuncMap{
	// The template escapes markup; this spells out what would hide or reorder text.
	"text":     terminal.Clean,
	"short":    short,
	"link":     link,
	"number":   number,
	"count":    count,
	"words":    words,
	"sentence": sentence,
	"figure":   figure,
	"byWhom":   byWhom,
	"date":     date,
	"day":      day,
	"bugPath":  func(id string) string { return "bugs/" + url.PathEscape(id) },
	"stamp":    func(t time.Time) string { return t.UTC().Format("2 Jan 2006, 15:04 UTC") },
	"seconds":  func(s float64) string { return roughDuration(time.Duration(s * float64(time.Second))) },
}

// maxShort is how many characters of a title or a reason stand in a row.
const maxShort = 300

// short is for outside text in a row, where a long one would push the other rows out of sight.
func short(text string) string {
	if cut := fmt.Sprintf("%.*s", maxShort, text); cut != text {
		text = cut + "…"
	}
	return terminal.Clean(text)
}

// sentence gives a text a capital letter.
func sentence(text string) string {
	first, size := utf8.DecodeRuneInString(text)
	if !unicode.IsLower(first) {
		return text
	}
	return string(unicode.ToUpper(first)) + text[size:]
}

// figure writes a report's figure as the report gives it, or a dash where there is nothing to count from.
func figure(value *float64, unit string) string {
	if value == nil {
		return "–"
	}
	if *value == 1 {
		unit = strings.TrimSuffix(unit, "s")
	}
	return strconv.FormatFloat(*value, 'f', -1, 64) + unit
}

func date(t time.Time) string { return t.UTC().Format("2 Jan 2006") }

// day writes a date that is given as text, such as 2026-01-31, in the same way.
func day(text string) string {
	t, err := time.Parse(time.DateOnly, text)
	if err != nil {
		return terminal.Clean(text)
	}
	return date(t)
}

// link returns a tracker's address if it is a plain http or https URL, and otherwise "".
func link(address string) string {
	u, err := url.Parse(address)
	if err != nil || u.Scheme != "https" && u.Scheme != "http" || u.Host == "" || u.User != nil {
		return ""
	}
	return address
}

// number groups the digits of a count.
func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

// words turns a code such as IN_RETEST into "in retest".
func words(code string) string {
	return terminal.Clean(strings.ToLower(strings.ReplaceAll(code, "_", " ")))
}

// roughDuration writes a duration in the largest unit that fits into it at least twice.
func roughDuration(d time.Duration) string {
	const day = 24 * time.Hour
	switch {
	case d >= 2*day:
		return count(int(d/day), "day")
	case d >= 2*time.Hour:
		return count(int(d/time.Hour), "hour")
	case d >= 2*time.Minute:
		return count(int(d/time.Minute), "minute")
	}
	return count(int(d/time.Second), "second")
}

func relative(t, now time.Time) string {
	switch d := now.Sub(t); {
	case d.Abs() < time.Second:
		return "just now"
	case d < 0:
		return "in " + roughDuration(-d)
	default:
		return roughDuration(d) + " ago"
	}
}
