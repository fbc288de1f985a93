package redact

import (
	"regexp"
	"strings"
)

// An attack payload is recognised by its grammar, since a good password has the same special characters.
// Each piece also matches its URL-encoded form.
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
	// payloadTail is how many bytes after a value's end may help to recognise it as a payload.
	payloadTail = 40
)

var (
	payload      = regexp.MustCompile(`(?i)` + reSQL + `|` + reOther)
	payloadAfter = regexp.MustCompile(`(?i)^(?:\\?['"]\)*\s*[-#;|/+%oau]|</|;\s*(?:id|whoami|cat|sleep|ping|nslookup)\b| +(?:or|and|all|select)\b|\.\.)`)
	placeholder  = regexp.MustCompile(`^(?:\$[A-Z_]+|\$[a-z_]+|\$\d|\$\{[\w.]+\}|<[A-Za-z][\w -]*>|\{[A-Za-z_]+\}|%s|\?|\*+|[xX]{3,}|\.\.\.|…|:[a-z_]+` +
		`|(?:YOUR|VICTIM|ATTACKER)_[A-Z_]+|['"]\s*[+.] .*|\\?['"]\+\w+\+.*)$`)
	plainValue = setOf(alnumChars + "_-=/")
)

// value marks the text from start to end as a secret, unless it is a placeholder, code or an attack payload. A
// payload can hold spaces and quotes, so it is looked for up to limit. Long or random text before a
// payload is marked, since it is usually a real session id with the attack appended.
func (sc *scanner) value(start, end, limit int) int {
	s := sc.text
	if start >= end || isPlaceholder(s[start:end]) || !sc.baseline && sc.harmless(start, end) {
		return start
	}
	window := s[start:max(end, min(limit, end+payloadTail))]
	if special := plainValue.skip(window, 0); special <= end-start && mayBePayload(window[special:], end-start-special) {
		from := max(0, special-len("benchmark"))
		if at := payload.FindStringIndex(window[from:min(len(window), special+payloadReach)]); at != nil && start+from+at[0] <= end {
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

// mayBePayload is a quick test that saves running the payload expression on ordinary values. rest starts
// at the value's first special character, and its first inValue bytes belong to the value.
func mayBePayload(rest string, inValue int) bool {
	return inValue > 0 && strings.ContainsAny(rest[:inValue], "'\"%<{$(|;:\\/+ ") || payloadAfter.MatchString(rest[inValue:])
}

func isPlaceholder(v string) bool {
	switch v {
	case redacted, "true", "false", "null", "undefined", "None", "deleted":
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

// openQuote returns the quotation mark at an offset, or "". The mark is \" in JSON that is itself inside a string.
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

// quoted marks the value in the quotation marks that open at an offset.
func (sc *scanner) quoted(at int, mark string) int {
	start := at + len(mark)
	end, _ := closeQuote(sc.text, start, mark)
	return sc.value(start, end, end)
}

// unquotedEnd returns where a value without quotation marks ends. A quotation mark inside a word belongs
// to the value; any other closes a quotation around it.
func (sc *scanner) unquotedEnd(at int, chars *charset) int {
	if last := sc.longValues[chars]; last.start <= at && at < last.end {
		return last.end
	}
	s, start := sc.text, at
	for ; chars.has(s, at); at++ {
		if quotes[s[at]] && !alnums.has(s, at+1) || s[at] == '\\' && escapeEnds.has(s, at+1) || strings.HasPrefix(s[at:], "</") {
			break
		}
	}
	if at-start > payloadReach {
		if sc.longValues == nil {
			sc.longValues = map[*charset]span{}
		}
		sc.longValues[chars] = span{start, at}
	}
	return at
}

var (
	escapeEnds = setOf(`"rn`)
	inWord     = setWithout(" \t\r\n")
	inField    = setWithout(" \t\r\n&")
	inCookie   = setWithout(" \t\r\n;")
)

// unquoted marks a value without quotation marks, unless it is a placeholder such as <your token>.
func (sc *scanner) unquoted(start, end int) int {
	s := sc.text
	limit := inLine.skip(s[:min(len(s), end+payloadReach)], end)
	if strings.HasPrefix(s[start:], "<") {
		if n := strings.IndexByte(s[start:limit], '>'); n > 0 && isPlaceholder(s[start:start+n+1]) {
			return start
		}
	}
	return sc.value(start, end, limit)
}
