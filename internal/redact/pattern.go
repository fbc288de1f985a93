package redact

import (
	"regexp"
	"regexp/syntax"
	"slices"
	"strings"
	"unicode/utf8"
)

// pattern is a user's regular expression, with what is known about where it can match.
type pattern struct {
	re *regexp.Regexp
	// literal is part of every match, and may be empty. With fold it is in lower case.
	literal string
	fold    bool
	// oneLine says that a match depends on nothing outside its line.
	oneLine bool
}

func compile(source string) (pattern, error) {
	re, err := regexp.Compile(source)
	if err != nil {
		return pattern{}, err
	}
	tree, err := syntax.Parse(source, syntax.Perl)
	if err != nil {
		return pattern{}, err
	}
	p := pattern{re: re, oneLine: withinLine(tree)}
	p.literal, p.fold = requiredLiteral(tree)
	return p, nil
}

func requiredLiteral(re *syntax.Regexp) (literal string, fold bool) {
	switch re.Op {
	case syntax.OpLiteral:
		if slices.ContainsFunc(re.Rune, func(r rune) bool { return r >= utf8.RuneSelf }) {
			return "", false
		}
		if re.Flags&syntax.FoldCase != 0 {
			return strings.ToLower(string(re.Rune)), true
		}
		return string(re.Rune), false
	case syntax.OpConcat, syntax.OpCapture, syntax.OpPlus:
		for _, sub := range re.Sub {
			if l, f := requiredLiteral(sub); len(l) > len(literal) {
				literal, fold = l, f
			}
		}
	}
	return literal, fold
}

func withinLine(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpAnyChar, syntax.OpBeginText, syntax.OpEndText:
		return false
	case syntax.OpLiteral:
		return !slices.Contains(re.Rune, '\n')
	case syntax.OpCharClass:
		for bounds := range slices.Chunk(re.Rune, 2) {
			if bounds[0] <= '\n' && '\n' <= bounds[1] {
				return false
			}
		}
	}
	return !slices.ContainsFunc(re.Sub, func(sub *syntax.Regexp) bool { return !withinLine(sub) })
}

// find runs the expression only where its literal is.
func (p pattern) find(sc *scanner) {
	haystack := sc.text
	if p.fold {
		haystack = lowerASCII(haystack)
	}
	for at := 0; at < len(haystack); {
		hit := strings.Index(haystack[at:], p.literal)
		if hit < 0 {
			return
		}
		start, end := 0, len(haystack)
		if p.oneLine && p.literal != "" {
			start = strings.LastIndexByte(haystack[:at+hit], '\n') + 1
			if i := strings.IndexByte(haystack[at+hit:], '\n'); i >= 0 {
				end = at + hit + i
			}
		}
		for _, match := range p.re.FindAllStringSubmatchIndex(sc.text[start:end], -1) {
			// Where no group took part, as in one arm of an alternation, the whole match goes.
			if slices.ContainsFunc(match[2:], func(i int) bool { return i >= 0 }) {
				match = match[2:]
			}
			for group := range slices.Chunk(match, 2) {
				sc.add(start+group[0], start+group[1])
			}
		}
		at = end
	}
}

// lowerASCII keeps every byte's offset, which strings.ToLower does not.
func lowerASCII(s string) string {
	out := []byte(s)
	for i, c := range out {
		if 'A' <= c && c <= 'Z' {
			out[i] = c + 'a' - 'A'
		}
	}
	return string(out)
}
