package markdown

import (
	"strings"
	"unicode/utf8"
)

const ellipsis = "…"

// Title is [Flavor.Title] for [GitHub].
func Title(text string, limit int) string { return GitHub.Title(text, limit) }

// Title returns text as one line of at most limit characters, which ends in an
// ellipsis if it was cut. A title is not Markdown, so a zero-width space breaks
// its mentions and references.
func (v Flavor) Title(text string, limit int) string {
	if limit < 1 {
		return ""
	}
	text = escapeControls(strings.Join(strings.Fields(text), " "))
	if v == GitLab {
		text = breakGitLabReferences(text)
	}
	var out strings.Builder
	for i := range len(text) {
		out.WriteByte(text[i])
		if needsBreak(text[:i+1], text[i+1:]) {
			out.WriteRune('\u200B')
		}
	}
	title := out.String()
	if utf8.RuneCountInString(title) <= limit {
		return title
	}
	return strings.TrimRight(string([]rune(title)[:limit-1]), " \u200B") + ellipsis
}

// needsBreak reports whether a mention, a reference or an emoji's name runs across these two parts of a title.
func needsBreak(before, after string) bool {
	switch before[len(before)-1] {
	case '@', '#', '!', '-':
		return isReference(before, after) && !strings.HasPrefix(after, "\u200B")
	case ':':
		return startsEmoji(after)
	case '/':
		return after != "" && isDigit(after[0]) &&
			(endsFold(before, "/issues/") || endsFold(before, "/pull/") || endsFold(before, "/pulls/"))
	}
	return false
}
