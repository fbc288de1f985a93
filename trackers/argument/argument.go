// Package argument recovers the first argument of a command, such as the ticket
// in "/duplicate SEC-7", from what editors and people wrap it in.
package argument

import (
	"regexp"
	"strings"
)

const command = `^\s*/[\w-]+[\s\p{Zs}]*`

var (
	bareCommand   = regexp.MustCompile(command + `$`)
	ticketAddress = regexp.MustCompile(`^https?://\S*(/(issues|work_items)/[0-9]+|(/browse/|/issues/|[?&]selectedIssue=)[A-Za-z]\w*-[0-9]+)([/?&#]\S*)?$`)
	ticketKey     = regexp.MustCompile(`^([A-Za-z]\w*-|[\w.-]+(/[\w.-]+)+#)[0-9]+$`)
	backticks     = regexp.MustCompile(`(` + command + ")`([^`\\s]+)`")
	markdownLink  = regexp.MustCompile(`(` + command + `)\[([^\[\]]*)\]\((https?://[^\s()]+)\)`)
)

// IsNext reports whether a line so far is a command and nothing else.
func IsNext(before string) bool { return bareCommand.MatchString(before) }

// Link returns the text for a link that is a command's first argument. That is the address if it leads to
// a ticket, whose label may be a title or a bare number. A label that is a whole key is what people see, and wins.
func Link(label, address string) string {
	if ticketAddress.MatchString(address) && !ticketKey.MatchString(strings.TrimSpace(label)) {
		return address
	}
	return label
}

// WithoutMarkdown takes backticks or a Markdown link off a command's first argument.
// People type them from habit in trackers that have no Markdown.
func WithoutMarkdown(line string) string {
	if link := markdownLink.FindStringSubmatch(line); link != nil {
		line = link[1] + Link(link[2], link[3]) + line[len(link[0]):]
	}
	return backticks.ReplaceAllString(line, "$1$2")
}
