package redact

import (
	"slices"
	"strings"
)

// word is a word of a sentence, or a quotation, without the punctuation around it.
type word struct {
	span
	// text is cut at longestSecret.
	text string
	// gap is the spaces and punctuation before the word, and next is where the following gap starts.
	gap  string
	next int
	// quote is the quotation mark that opens the word, if it has one.
	quote string
	// last says that no word after this one belongs to the same sentence.
	last bool
}

var (
	inGap      = setOf(" \t,:=(*|")
	inListGap  = setOf(" \t\r\n-*")
	quotePairs = [][2]string{{"`\"", "\"`"}, {"`'", "'`"}, {`\"`, `\"`}, {`"`, `"`}, {"'", "'"}, {"`", "`"}, {"“", "”"}, {"‘", "’"}}
)

// gapEnd returns where the word after an offset starts. It goes on to another line only for an item of a list.
func gapEnd(s string, at int) int {
	if strings.HasPrefix(s[at:], "):") {
		at++
	}
	at = inGap.skip(s, at)
	if item := inListGap.skip(s, at); strings.HasSuffix(s[at:item], "- ") || strings.HasSuffix(s[at:item], "* ") {
		return item
	}
	for _, arrow := range []string{"> ", "-> ", "→ ", "— "} {
		if strings.HasPrefix(s[at:], arrow) {
			return at + len(arrow)
		}
	}
	if strings.HasPrefix(s[at:], "[") && quotes.has(s, blanks.skip(s, at+1)) {
		return blanks.skip(s, at+1)
	}
	return at
}

// wordAt returns the first word from an offset on. Its text is empty if there is none.
func (r *reader) wordAt(at int) (w word) {
	s := r.text[:min(len(r.text), at+longestSecret)]
	w.start = gapEnd(s, at)
	w.gap = s[at:w.start]
	if i := slices.IndexFunc(quotePairs, func(pair [2]string) bool { return strings.HasPrefix(s[w.start:], pair[0]) }); i >= 0 {
		w.quote = quotePairs[i][0]
		w.start += len(w.quote)
		end, closed := closeQuote(s, w.start, quotePairs[i][1])
		w.end, w.next = end, min(len(s), end+len(quotePairs[i][1]))
		if closed && !blanks.has(s, w.start) && !alnums.has(s, w.next) {
			w.text, w.last = s[w.start:end], strings.HasPrefix(s[w.next:], ".")
		}
		if inWord.skip(s, w.start) < at+longestSecret || closed {
			return w
		}
	}
	chars := inWord
	if strings.HasSuffix(w.gap, "=") {
		chars = inField
	}
	w.end = r.unquotedEnd(w.start, chars)
	if w.next = w.end; w.end-w.start > longestSecret {
		w.text, w.last = r.text[w.start:w.start+longestSecret], true
		return w
	}
	w.text = strings.TrimRight(r.text[w.start:w.end], ".,;:)}*?")
	if w.end = w.start + len(w.text); w.text != "e.g" && w.text != "i.e" {
		w.last, w.next = strings.ContainsAny(r.text[w.end:w.next], ".;?"), w.end
	}
	return w
}

// mark marks a word as a secret, unless it is a placeholder, code or a payload. Of a login, only the password goes.
func (r *reader) mark(w word) {
	i, _ := slices.BinarySearch(r.loginEnds, w.start+1)
	isLogin := i < len(r.loginEnds) && r.loginEnds[i] <= w.end && strings.ContainsAny(w.text, ":/")
	switch {
	case isLogin || strings.Contains(w.text, redacted):
	case w.quote != "":
		r.value(w.start, w.end, w.end)
	default:
		r.unquoted(w.start, w.end)
	}
}

// contextReach is how many bytes back a word such as "credentials" says what a text is about.
const contextReach = 300

// follows reports whether one of some lower-case texts stands in the reach bytes before an offset.
func (r *reader) follows(at, reach int, texts ...string) bool {
	before := r.lower[max(0, at-reach):at]
	return slices.ContainsFunc(texts, func(text string) bool { return strings.Contains(before, text) })
}
