package markdown

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
)

// accountName is a login, an organisation or a team. Its underscores stand inside words, where they are not emphasis.
const accountName = `[A-Za-z0-9]+(?:(?:_+|[.-]+)[A-Za-z0-9]+)*-?`

var (
	mentionable = regexp.MustCompile(`^(?:@?` + accountName + `|@` + accountName + `/` + accountName + `)$`)
	// endsMention matches the text that both GitHub and Gitea let follow a mention.
	endsMention = regexp.MustCompile(`^(?:\)|[.,:;!?]?(?: |$))`)
)

// withMention returns a span that has either a valid mention, as @login or @org/team, or only text.
func withMention(span trackers.Span) trackers.Span {
	if span.Mention != "" && mentionable.MatchString(span.Mention) {
		return trackers.Span{Mention: "@" + strings.TrimPrefix(span.Mention, "@")}
	}
	span.Text, span.Mention = cmp.Or(span.Text, span.Mention), ""
	return span
}

// appendMention keeps a mention apart from the text before it, which would hide it.
func appendMention(out []byte, text string) []byte {
	if last := len(out) - 1; last >= 0 && out[last] != ' ' && out[last] != '(' {
		out = append(out, ' ')
	}
	return append(out, text...)
}

// closeMentions puts a space at each of the offsets where what follows could hide a mention, or make it someone else's.
func closeMentions(out []byte, ends []int) []byte {
	for _, end := range slices.Backward(ends) {
		if !endsMention.Match(out[end:min(end+2, len(out))]) {
			out = slices.Insert(out, end, ' ')
		}
	}
	return out
}
