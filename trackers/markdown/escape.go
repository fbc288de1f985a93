package markdown

import (
	"fmt"
	"strings"
	"unicode"
)

// piece is literal text, to be shown as prose or as code.
type piece struct {
	text string
	code bool
}

// escape renders pieces of one style. Neighbours are joined first, so that a
// mention cannot be put together from harmless halves.
func (v Flavor) escape(pieces []piece, where lineKind, inLink bool) string {
	var protected []piece
	for _, p := range coalesce(pieces) {
		if p.code {
			protected = append(protected, p)
		} else {
			protected = v.protectWords(protected, p.text)
		}
	}
	var out strings.Builder
	for _, p := range coalesce(protected) {
		if p.code {
			out.WriteString(codeSpan(p.text))
		} else {
			writeProse(&out, p.text, where, inLink)
		}
	}
	return out.String()
}

// coalesce joins neighbours of one kind, in place.
func coalesce(pieces []piece) []piece {
	out := pieces[:0]
	for i := 0; i < len(pieces); {
		p, end := pieces[i], i+1
		for end < len(pieces) && pieces[end].code == p.code {
			end++
		}
		if end > i+1 {
			var joined strings.Builder
			for _, part := range pieces[i:end] {
				joined.WriteString(part.text)
			}
			p.text = joined.String()
		}
		out, i = append(out, p), end
	}
	return out
}

// protectWords appends text to pieces, with each word that needsCodeSpan as code. A
// word is a run of visible ASCII, since some scripts have no spaces.
func (v Flavor) protectWords(pieces []piece, text string) []piece {
	done := 0
	for start := 0; start < len(text); start++ {
		end := start
		for end < len(text) && text[end] > ' ' && text[end] <= '~' {
			end++
		}
		if word := text[start:end]; needsCodeSpan(word) || v == GitLab && hasGitLabReference(word, text[end:]) {
			// The sentence's own punctuation stays outside.
			word = strings.TrimLeft(word, `("'`)
			from := end - len(word)
			word = strings.TrimRight(word, `.,;!?`)
			if from > start {
				word = strings.TrimRight(word, `)"'`)
			}
			if from > done {
				pieces = append(pieces, piece{text: text[done:from]})
			}
			pieces, done = append(pieces, piece{word, true}), from+len(word)
		}
		start = end
	}
	if done < len(text) {
		pieces = append(pieces, piece{text: text[done:]})
	}
	return pieces
}

// needsCodeSpan reports whether GitHub or Gitea might find in word a mention, a
// reference, an address, an emoji's name, mathematics or one of Gitea's [[short links]].
func needsCodeSpan(word string) bool {
	for i := range len(word) {
		rest := word[i+1:]
		switch word[i] {
		case '$':
			return true
		case '[':
			if strings.HasPrefix(rest, "[") {
				return true
			}
		case '.':
			if endsFold(word[:i], "www") {
				return true
			}
		case ':':
			if strings.HasPrefix(rest, "//") || startsEmoji(rest) {
				return true
			}
		case '@', '#', '!', '-':
			if isReference(word[:i+1], rest) {
				return true
			}
		}
	}
	return false
}

// isReference reports whether the last character of before, with the text after it,
// starts a mention or a reference, such as @name, #1, !1 or GH-1.
func isReference(before, after string) bool {
	if after == "" {
		return false
	}
	switch before[len(before)-1] {
	case '@':
		return after[0] != ' '
	case '#', '!':
		return isDigit(after[0])
	}
	return isDigit(after[0]) && endsFold(before, "gh-")
}

// startsEmoji reports whether the text after a colon could be the rest of a name like :smile:. Names that
// start with two digits do not count, apart from :100: and :1234:, so that times of day stay as they are.
func startsEmoji(s string) bool {
	n := 0
	for n < len(s) && (isAlphanumeric(s[n]) || s[n] == '_' || s[n] == '+' || s[n] == '-') {
		n++
	}
	if n == 0 || n == len(s) || s[n] != ':' {
		return false
	}
	return n == 1 || !isDigit(s[0]) || !isDigit(s[1]) || s[:n] == "100" || s[:n] == "1234"
}

// writeProse writes text with every character escaped that Markdown would read as markup.
func writeProse(out *strings.Builder, text string, where lineKind, inLink bool) {
	for i := range len(text) {
		c, special := text[i], false
		wordFollows := i+1 < len(text) && isAlphanumeric(text[i+1])
		switch c {
		case '<':
			out.WriteString("&lt;")
			continue
		case '`', '*', '~', '[':
			special = true
		case ']':
			special = inLink
		case '{', '}':
			special = where == inHeading // Gitea takes attributes from a heading's end.
		case '\\':
			special = !wordFollows
		case '_':
			special = !wordFollows || i == 0 || !isAlphanumeric(text[i-1])
		case '&':
			special = startsEntity(text[i:])
		}
		if special {
			out.WriteByte('\\')
		}
		out.WriteByte(c)
	}
}

// startsEntity reports whether s, which starts with an ampersand, could be decoded.
func startsEntity(s string) bool {
	n := 1
	for n < len(s) && (isAlphanumeric(s[n]) || s[n] == '#') {
		n++
	}
	return n > 1 && n < len(s) && s[n] == ';'
}

// escapeControls writes control characters, and those that change the direction of text, as \uXXXX.
func escapeControls(text string) string {
	text = strings.ToValidUTF8(text, "\uFFFD")
	if !strings.ContainsFunc(text, isControl) {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if isControl(r) {
			fmt.Fprintf(&out, `\u%04X`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

func isControl(r rune) bool {
	if r <= '~' {
		return r < ' ' && r != '\t'
	}
	return unicode.IsControl(r) || r == '\u2028' || r == '\u2029' || r == '\uFEFF' || unicode.Is(unicode.Bidi_Control, r)
}

func endsFold(s, suffix string) bool {
	return len(s) >= len(suffix) && strings.EqualFold(s[len(s)-len(suffix):], suffix)
}

func isDigit(c byte) bool { return c >= '0' && c <= '9' }

func isAlphanumeric(c byte) bool { return isDigit(c) || c|0x20 >= 'a' && c|0x20 <= 'z' }
