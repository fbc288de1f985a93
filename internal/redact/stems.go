package redact

import (
	"iter"
	"strings"
)

// stems finds any of some lower-case texts in one pass, so that slower rules run only where they may apply.
type stems struct {
	// byStart has the texts by a hash of their first two bytes.
	byStart [1 << 10][]string
}

func startHash(s string, at int) int { return int(s[at]&31)<<5 | int(s[at+1]&31) }

func stemsOf(texts ...string) *stems {
	set := new(stems)
	for _, text := range texts {
		set.byStart[startHash(text, 0)] = append(set.byStart[startHash(text, 0)], text)
	}
	return set
}

// in yields each stem in s with its offset, from first to last.
func (set *stems) in(s string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := range len(s) - 1 {
			for _, stem := range set.byStart[startHash(s, at)] {
				if strings.HasPrefix(s[at:], stem) && !yield(at, stem) {
					return
				}
			}
		}
	}
}

// lowerASCII is like strings.ToLower, but keeps every offset.
func lowerASCII(s string) string {
	lower := []byte(s)
	for i, c := range lower {
		if uppers[c] {
			lower[i] |= 0x20
		}
	}
	return string(lower)
}
