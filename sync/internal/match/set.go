package match

import "slices"

// A set holds the hashes of words, in order. Hashes keep Traits small, and finding text out of the index.
type set []uint32

func hash(text string) uint32 {
	h := uint32(2166136261) // FNV-1a
	for i := range len(text) {
		h = (h ^ uint32(text[i])) * 16777619
	}
	return h
}

func newSet(hashes []uint32) set {
	hashes = slices.Clone(hashes)
	slices.Sort(hashes)
	return slices.Compact(hashes)
}

func (s set) has(h uint32) bool {
	_, ok := slices.BinarySearch(s, h)
	return ok
}

func (s set) without(hashes []uint32) set {
	return slices.DeleteFunc(slices.Clone(s), func(h uint32) bool { return slices.Contains(hashes, h) })
}

// shared counts the members of both sets.
func (s set) shared(other set) (n int) {
	for i, j := 0, 0; i < len(s) && j < len(other); {
		switch {
		case s[i] < other[j]:
			i++
		case s[i] > other[j]:
			j++
		default:
			n, i, j = n+1, i+1, j+1
		}
	}
	return n
}

// disjoint says that both sets have members, and none in common.
func (s set) disjoint(other set) bool { return len(s) > 0 && len(other) > 0 && s.shared(other) == 0 }

// crosses says that each set has a member that the other lacks.
func (s set) crosses(other set) bool { return s.shared(other) < min(len(s), len(other)) }

// likeness is the share, in percent, of the two sets' members that are in both.
func (s set) likeness(other set) int {
	return 200 * s.shared(other) / max(1, len(s)+len(other))
}
