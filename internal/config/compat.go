package config

import (
	"regexp"
	"strings"
	"time"
)

// This file has the odd input that is accepted for compatibility. Add nothing to it.

// dateLayouts are the forms of a date. Only the first and RFC 3339 are documented.
var dateLayouts = []string{"2006-1-2", "2006/1/2", time.RFC3339, "2006-01-02 15:04:05Z07:00", "2006-01-02T15:04:05", time.DateTime}

// trimEditorMarks removes repeated byte order marks from the start of a file, and Ctrl-Z from its end.
func trimEditorMarks(text string) string {
	return strings.TrimRight(strings.TrimLeft(text, "\uFEFF"), "\x1a")
}

// lineStart matches a line's indentation, dashes and key.
var lineStart = regexp.MustCompile(`(?m)^[ \x{a0}-]*(\w+:[ \x{a0}]+)?`)

// plainIndentation replaces the no-break spaces that YAML copied from a web page is indented with.
func plainIndentation(text string) string {
	return lineStart.ReplaceAllStringFunc(text, strings.NewReplacer("\u00a0", " ").Replace)
}
