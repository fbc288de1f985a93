package wiki

import (
	"regexp"
	"strings"

	"github.com/findingsync/findingsync/trackers/argument"
	"github.com/findingsync/findingsync/trackers/jira/internal/plain"
)

var (
	colorTag = regexp.MustCompile(`\{color(:[^}]*)?\}`)
	// markerStyle is the rest of what editors may leave on a marker's line.
	markerStyle = strings.NewReplacer("{~}", "", "~", "", `\`, "", "&nbsp;", " ", "&#45;", "-", "&#37;", "%")
	strikeStart = regexp.MustCompile(`[^A-Za-z0-9]-`)

	quotedOrCode     = regexp.MustCompile(`^(?i:bq\.|>|\{\{|\{(quote|code|noformat|panel)[:}])`)
	heading          = regexp.MustCompile(`^h[1-6]\.\s*`)
	emphasis         = regexp.MustCompile(`(^|\s)[*_+]+([^\s*_+](?:[^*+]*?[^\s*_+\\])?)[*_+]+($|[\s.,:;])`)
	link             = regexp.MustCompile(`(^|[^\\])\[(?:([^\[\]|]+)\|[^\[\]]+|(https?://[^\[\]|]+))\]`)
	markupCharacters = regexp.MustCompile(`\\([` + strings.ReplaceAll(regexp.QuoteMeta(escapable), "-", `\-`) + `])|\{[*_+]\}|\{\{\{\}|\{\}\}\}|\{\{|\}\}|\x{200b}`)
	// firstLink is what comes before a line's first link, and then its label and address, or the key in [SEC-7].
	firstLink = regexp.MustCompile(`^([^\[]*)\[(?:([^\[\]|]*)\|([^\[\]|]+)(?:\|[^\[\]]*)?|([A-Z][A-Z0-9_]*-[0-9]+))\]`)
)

// Join puts a marker, small and grey, on the line before a text.
func Join(marker, text string) string {
	if marker == "" {
		return text
	}
	line := "{color:" + plain.MarkerColor + "}~" + marker + "~{color}"
	if strikeStart.MatchString(marker) { // a hyphen would strike text through, and cannot be escaped inside a style
		line = strings.ReplaceAll(marker, "-", `\-`)
	}
	if text == "" {
		return line
	}
	return line + "\n\n" + text
}

// Split returns the marker on a text's first line, if there is one, and the text without that line.
func Split(text string) (marker, rest string) {
	line, rest, _ := strings.Cut(strings.TrimLeft(text, " \t\r\n\u00a0"), "\n")
	if !strings.Contains(line, "findingsync/") {
		return "", text
	}
	if marker = plain.Marker(markerStyle.Replace(colorTag.ReplaceAllString(line, ""))); marker == "" {
		return "", text
	}
	return marker, strings.TrimLeft(rest, "\r\n")
}

// Canonical returns a form of text that is the same before and after Jira has stored it.
func Canonical(text string) string {
	return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n"))
}

// FirstLine returns the first line that is not blank as plain text. It is empty
// if that line is quoted or code.
func FirstLine(text string) string {
	line, _, _ := strings.Cut(strings.TrimSpace(text), "\n")
	line = strings.TrimSpace(heading.ReplaceAllString(colorTag.ReplaceAllString(line, ""), ""))
	line = emphasis.ReplaceAllString(line, "$1$2$3")
	if quotedOrCode.MatchString(line) {
		return ""
	}
	line, _, _ = strings.Cut(line, forcedBreak)
	line = argument.WithoutMarkdown(line)
	if found := firstLink.FindStringSubmatch(line); found != nil && argument.IsNext(found[1]) {
		line = found[1] + argument.Link(found[2]+found[4], found[3]) + line[len(found[0]):]
	}
	return strings.TrimSpace(markupCharacters.ReplaceAllString(link.ReplaceAllString(line, "$1$2$3"), "$1"))
}
