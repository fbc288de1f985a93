package redact

import (
	"iter"
	"strings"
)

// stems finds any of some lower-case texts in one pass, so that slower rules run only where they may apply.
type stems struct {
	// byStart has the texts by a hash of their first two bytes.
	byStart [startHashes][]string
	// used says which of those have any, in a form that is small enough to stay in the processor's cache.
	used [startHashes]bool
}

const startHashes = 1 << 10

func startHash(s string, at int) int { return int(s[at]&31)<<5 | int(s[at+1]&31) }

func stemsOf(texts ...string) *stems {
	set := new(stems)
	for _, text := range texts {
		hash := startHash(text, 0)
		set.byStart[hash], set.used[hash] = append(set.byStart[hash], text), true
	}
	return set
}

// in yields each stem in s with its offset, from first to last.
func (set *stems) in(s string) iter.Seq2[int, string] {
	return func(yield func(int, string) bool) {
		for at := set.skip(s, 0); at < len(s); at = set.skip(s, at+1) {
			for _, stem := range set.byStart[startHash(s, at)] {
				if strings.HasPrefix(s[at:], stem) && !yield(at, stem) {
					return
				}
			}
		}
	}
}

// skip returns the first offset from at on where a stem may start, or the length of s.
func (set *stems) skip(s string, at int) int {
	for ; at+1 < len(s); at++ {
		if set.used[startHash(s, at)] {
			return at
		}
	}
	return len(s)
}

// lowerASCII is like strings.ToLower, but keeps every offset.
func lowerASCII(s string) string {
	var lower strings.Builder
	lower.Grow(len(s))
	for {
		i := notUppers.skip(s, 0)
		lower.WriteString(s[:i])
		if i == len(s) {
			return lower.String()
		}
		lower.WriteByte(s[i] | 0x20)
		s = s[i+1:]
	}
}

var notUppers = setWithout(upperChars)
