package redact

import (
	"regexp"
	"strings"
)

// A payload is told by its grammar and not by its characters, because a good
// password has those too. Each piece also matches its URL-encoded form.
const (
	reQuote = `(?:\\?['"]|%27|%22)(?:\)|%29)*`
	reGap   = `(?:\s|\+|%20|/\*\*/)`
	reSQL   = reQuote + reGap + `*(?:(?:or|and|\|\|)` + reGap + `*(?:[(\d]|%28|` + reQuote + `\w*` + reQuote + reGap + `*(?:=|%3d|like)|true\b|\w+` + reGap + `*(?:[=(]|%3d|%28))` +
		`|(?:;|%3b)` + reGap + `*(?:select|drop|insert|update|delete|exec|waitfor)\b|union\b|order` + reGap + `+by` +
		`|;?--(?:$|[\s+&'"]|%20))|` + reQuote + `(?:#|%23)(?:$|[\s&'"])` +
		`|` + reGap + `(?:or|and)` + reGap + `+\d+(?:=|%3d)\d|union` + reGap + `+(?:all|select)|(?:sleep|benchmark)(?:\(|%28)\d`
	reOther = `(?:<|%3c)(?:/|%2f)?(?:script|img|svg|iframe|\?php|!entity)|\{\{.*\}\}|%7b%7b|\$\{(?:jndi|\d)|\$\([a-z]+[ )]` +
		`|(?:\.\.(?:/|\\|%2f)){2}|\*\)\(|\{\\?"\$[a-z]+|\bO:\d+:|%0d%0a|[;|]\s*(?:id|whoami|cat|sleep|ping|nslookup)(?:$|[\s+;|&]|%20)`
	// payloadReach is how far past a value's start a payload is looked for.
	payloadReach = 256
	// payloadTail is how much of what follows a value may show that it is one.
	payloadTail = 40
)

var (
	payload      = regexp.MustCompile(`(?i)` + reSQL + `|` + reOther)
	payloadAfter = regexp.MustCompile(`(?i)^(?:\\?['"]\)*\s*[-#;|/+%oau]|</|;\s*(?:id|whoami|cat|sleep|ping|nslookup)\b| +(?:or|and|all|select)\b|\.\.)`)
	placeholder  = regexp.MustCompile(`^(?:\$[A-Z_]+|\$[a-z_]+|\$\d|\$\{[\w.]+\}|<[A-Za-z][\w -]*>|\{[A-Za-z_]+\}|%s|\?|\*+|[xX]{3,}|\.\.\.|…|:[a-z_]+` +
		`|(?:YOUR|VICTIM|ATTACKER)_[A-Z_]+|['"]\s*[+.] .*|\\?['"]\+\w+\+.*)$`)
	plainValue = setOf(alnumChars + "_-=/")
)

// value takes the secret between two offsets, unless it only stands for one or
// is an attack. A payload has spaces and quotes, so it may run on to limit. A
// long lead before it is a real session that the attack rides on, and goes.
func (sc *scanner) value(start, end, limit int) int {
	s := sc.text
	if start >= end || isPlaceholder(s[start:end]) {
		return start
	}
	window := s[start:max(end, min(limit, end+payloadTail))]
	if odd := plainValue.skip(window, 0); odd <= end-start && mayBePayload(window[odd:], end-start-odd) {
		from := max(0, odd-len("benchmark"))
		if at := payload.FindStringIndex(window[from:min(len(window), odd+payloadReach)]); at != nil && start+from+at[0] <= end {
			lead := from + at[0]
			if lead >= 16 || looksRandom(window[:lead]) {
				sc.add(start, start+lead)
			}
			return start + lead
		}
	}
	sc.add(start, end)
	return end
}

// mayBePayload spares the usual cookie or form field the large expression. rest
// starts at the first odd byte, and left of its bytes are still the value.
func mayBePayload(rest string, left int) bool {
	return left > 0 && strings.ContainsAny(rest[:left], "'\"%<{$(|;:\\/+ ") || payloadAfter.MatchString(rest[left:])
}

func isPlaceholder(v string) bool {
	switch v {
	case standIn, "true", "false", "null", "undefined", "None", "deleted":
		return true
	}
	return len(v) <= 64 && placeholder.MatchString(v)
}

// looksRandom tells a credential from a word, a number or a piece of code.
func looksRandom(v string) bool {
	v = v[:min(len(v), payloadReach)]
	if len(v) < 6 || strings.ContainsAny(v, "([") || strings.Contains(v, "://") {
		return false
	}
	if strings.ContainsAny(v, letterChars) && strings.ContainsAny(v, digitChars+"!@#$%^") {
		return true
	}
	return len(v) >= 20 && bearerChars.skip(v, 0) == len(v) && !strings.Contains(v, ".")
}

// openQuote returns the quotation mark at an offset, with the backslash that it
// has in JSON inside a string, or "".
func openQuote(s string, at int) string {
	switch {
	case quotes.has(s, at):
		return s[at : at+1]
	case strings.HasPrefix(s[at:], `\"`):
		return `\"`
	}
	return ""
}

// closeQuote returns the offset of the mark that ends a quotation, or of the line's end.
func closeQuote(s string, at int, mark string) (end int, closed bool) {
	for ; inLine.has(s, at); at++ {
		if strings.HasPrefix(s[at:], mark) {
			return at, true
		}
		if s[at] == '\\' && inLine.has(s, at+1) {
			at++
		}
	}
	return at, false
}

// quoted takes the value in the quotation marks that open at an offset.
func (sc *scanner) quoted(at int, mark string) int {
	start := at + len(mark)
	end, _ := closeQuote(sc.text, start, mark)
	return sc.value(start, end, end)
}

// bareEnd returns where a value without quotation marks ends. A quotation mark
// inside a word belongs to it; any other closes what the value stands in.
func (sc *scanner) bareEnd(at int, chars *charset) int {
	if last := sc.measured[chars]; last.start <= at && at < last.end {
		return last.end
	}
	s, start := sc.text, at
	for ; chars.has(s, at); at++ {
		if quotes[s[at]] && !alnums.has(s, at+1) || s[at] == '\\' && escapeEnds.has(s, at+1) || strings.HasPrefix(s[at:], "</") {
			break
		}
	}
	if at-start > payloadReach {
		if sc.measured == nil {
			sc.measured = map[*charset]span{}
		}
		sc.measured[chars] = span{start, at}
	}
	return at
}

var (
	escapeEnds = setOf(`"rn`)
	inWord     = setWithout(" \t\r\n")
	inField    = setWithout(" \t\r\n&")
	inCookie   = setWithout(" \t\r\n;")
)

// bare takes a value without quotation marks, or the <placeholder> in its stead.
func (sc *scanner) bare(start, end int) int {
	s := sc.text
	limit := inLine.skip(s[:min(len(s), end+payloadReach)], end)
	if strings.HasPrefix(s[start:], "<") {
		if n := strings.IndexByte(s[start:limit], '>'); n > 0 && isPlaceholder(s[start:start+n+1]) {
			return start
		}
	}
	return sc.value(start, end, limit)
}
