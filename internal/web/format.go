package web

import (
	"fmt"
	"html/template"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/findingsync/findingsync/internal/terminal"
)

var pageFuncs = template.FuncMap{
	// The template escapes markup; this spells out what would hide or reorder text.
	"text":    terminal.Clean,
	"link":    link,
	"number":  number,
	"count":   count,
	"words":   words,
	"stamp":   func(t time.Time) string { return t.UTC().Format("2006-01-02 15:04:05 UTC") },
	"seconds": func(s float64) string { return roughDuration(time.Duration(s * float64(time.Second))) },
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
