package redact

import (
	"regexp"
	"slices"
	"strings"
)

// charset is a set of bytes.
type charset [256]bool

func setOf(chars string) *charset {
	var set charset
	for i := range len(chars) {
		set[chars[i]] = true
	}
	return &set
}

func setWithout(chars string) *charset {
	set := setOf(chars)
	for i := range set {
		set[i] = !set[i]
	}
	return set
}

// skip returns the offset of the first byte from at on that is not in the set.
func (set *charset) skip(s string, at int) int {
	for at < len(s) && set[s[at]] {
		at++
	}
	return at
}

// back returns the offset at which the bytes of the set that end at an offset start.
func (set *charset) back(s string, at int) int {
	for set.has(s, at-1) {
		at--
	}
	return at
}

// has reports whether s has a byte at this offset, and it is in the set.
func (set *charset) has(s string, at int) bool { return at >= 0 && at < len(s) && set[s[at]] }

const (
	digitChars  = "0123456789"
	upperChars  = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	letterChars = upperChars + "abcdefghijklmnopqrstuvwxyz"
	alnumChars  = letterChars + digitChars
)

var (
	digits    = setOf(digitChars)
	uppers    = setOf(upperChars)
	lowers    = setOf(letterChars[len(upperChars):])
	letters   = setOf(letterChars)
	alnums    = setOf(alnumChars)
	blanks    = setOf(" \t")
	quotes    = setOf("\"'`")
	nameChars = setOf(alnumChars + "_-")
	inLine    = setWithout("\r\n")
)

// scanner finds the secrets in a text. A rule for secrets of a fixed form or with a name is a method
// that is called at a character where its kind of secret may start. It marks what it finds with add. Most
// return the offset at which the pass continues, so that long values are read only once.
type scanner struct {
	text  string
	found []span
	// baseline limits the rules to those of Redactor.Baseline.
	baseline bool
	// longValues remembers the last long unquoted value for each set of characters. Names inside it have
	// values that end where it does, so measuring each again would take quadratic time.
	longValues map[*charset]span
}

func (sc *scanner) add(start, end int) {
	if start < end {
		sc.found = append(sc.found, span{start, end})
	}
}

func (sc *scanner) scan() {
	s := sc.text
	for i := 0; i < len(s); {
		c, next := s[i], i+1
		switch {
		case alnums[c]:
			next = alnums.skip(s, next)
			if digits[c] {
				next = max(next, sc.card(i))
			}
			next = max(next, sc.token(i))
		case c == ':' && strings.HasPrefix(s[i:], "://"):
			sc.userinfo(i + len("://"))
		case c == ':' || c == '=':
			next = max(next, sc.assignment(i))
		case c == '-':
			next = max(next, sc.privateKey(i), sc.option(i))
		case c == '<':
			sc.element(i)
		case c == '%' && digits.has(s, i+1) && alnums.has(s, i+2):
			next = i + 3 // a token may start right after an escape
		case c == '\\' && i+1 < len(s) && strings.IndexByte("nrt", s[i+1]) >= 0:
			sc.token(i + 2)
		}
		i = next
	}
	if !sc.baseline {
		readContext(sc)
	}
}

// pattern marks the matches of a user's regular expression, or only its groups if it has any.
func (sc *scanner) pattern(re *regexp.Regexp) {
	for _, match := range re.FindAllStringSubmatchIndex(sc.text, -1) {
		// If no group took part, as in one arm of an alternation, the whole match is the secret.
		if slices.ContainsFunc(match[2:], func(i int) bool { return i >= 0 }) {
			match = match[2:]
		}
		for group := range slices.Chunk(match, 2) {
			sc.add(group[0], group[1])
		}
	}
}
