package match

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A word is a run of letters and digits. A dot between digits, as in a version or an address, is part of it.
type word struct {
	// text is as it was written, and stem is in lower case without its ending.
	text, stem string
	// gap is what stands between the word and the one before.
	gap string
	*entry
}

// An entry is what the vocabulary and the taxonomy know of a stem.
type entry struct {
	roles role
	// synonym is the stem that stands for this one, if any.
	synonym string
	// phrases are those of the taxonomy that start with the stem.
	phrases []phrase
}

type role uint16

const (
	isFiller role = 1 << iota
	isConsequence
	isConjunction
	isPlural
	isPlace
	isParameter
	isOperation
	isRead
	isWrite
	isStored
	isReflected
	// isTerm marks a word of the taxonomy, so that "md5" and "2fa" are not taken for identifiers.
	isTerm
)

var (
	lexicon = newLexicon()
	unknown = &entry{}
)

// entries holds the entry of each known stem.
type entries map[string]*entry

func (e entries) of(stem string) *entry {
	if e[stem] == nil {
		e[stem] = &entry{}
	}
	return e[stem]
}

func newLexicon() entries {
	e := entries{}
	for r, list := range map[role]string{
		isFiller: filler, isConsequence: consequences, isConjunction: conjunctions, isPlural: plurals, isPlace: places,
		isParameter: parameterWords, isOperation: operationWords,
		isRead: readVerbs, isWrite: writeVerbs, isStored: storedWords, isReflected: reflectedWords,
	} {
		for text := range strings.FieldsSeq(list) {
			e.of(stem(text)).roles |= r
		}
	}
	for line := range strings.Lines(synonyms) {
		set := strings.Fields(line)
		for _, text := range set {
			e.of(stem(text)).synonym = stem(set[0])
		}
	}
	addPhrases(e)
	return e
}

func (w word) is(r role) bool { return w.roles&r != 0 }

// meaning is the same for a word and its synonyms.
func (w word) meaning() string {
	if w.synonym != "" {
		return w.synonym
	}
	return w.stem
}

// split returns the words of a text.
func split(text string) []word {
	words := make([]word, 0, len(text)/6+1)
	for at := 0; ; {
		start := skip(text, at, false)
		if start == len(text) {
			return words
		}
		end := skip(text, start, true)
		for end+1 < len(text) && text[end] == '.' && isDigit(text[end-1]) && isDigit(text[end+1]) {
			end = skip(text, end+1, true)
		}
		words = append(words, newWord(text[start:end], text[at:start]))
		at = end
	}
}

func newWord(text, gap string) word {
	w := word{text: text, gap: gap, stem: stem(strings.ToLower(text))}
	if w.entry = lexicon[w.stem]; w.entry == nil {
		w.entry = unknown
	}
	return w
}

// skip returns where the run of letters and digits, or of everything else, ends.
func skip(text string, at int, letters bool) int {
	for at < len(text) {
		c, size := text[at], 1
		letter := isLetter(c) || isDigit(c)
		if c >= utf8.RuneSelf {
			var r rune
			r, size = utf8.DecodeRuneInString(text[at:])
			letter = unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark)
		}
		if letter != letters {
			break
		}
		at += size
	}
	return at
}

func isDigit(c byte) bool  { return '0' <= c && c <= '9' }
func isUpper(c byte) bool  { return 'A' <= c && c <= 'Z' }
func isLower(c byte) bool  { return 'a' <= c && c <= 'z' }
func isLetter(c byte) bool { return isUpper(c) || isLower(c) }

func hasDigit(text string) bool { return strings.ContainsAny(text, "0123456789") }

// stem cuts the English endings off a word in lower case. The result need not be a word.
func stem(text string) string {
	cut := func(ending string, keep int) bool {
		ok := len(text) >= len(ending)+keep && strings.HasSuffix(text, ending)
		if ok {
			text = text[:len(text)-len(ending)]
		}
		return ok
	}
	// "https" is not the plural of "http".
	if !strings.HasSuffix(text, "ss") && text != "https" {
		cut("s", 2)
	}
	_ = cut("ing", 4) || cut("ion", 4) || cut("ied", 3) || cut("ed", 4) || cut("ie", 3) || cut("e", 4) || cut("y", 3)
	return text
}

// humps splits a name such as "getUserOrders" into its words.
func humps(w word) []word {
	var parts []word
	start := 0
	for i := 1; i < len(w.text); i++ {
		if isLower(w.text[i-1]) && isUpper(w.text[i]) {
			parts = append(parts, newWord(w.text[start:i], ""))
			start = i
		}
	}
	if start == 0 || w.entry != unknown {
		return []word{w}
	}
	return append(parts, newWord(w.text[start:], ""))
}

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

// meanings returns the hashes of the words that are not filler, in the order of the text.
func meanings(words []word) []uint32 {
	hashes := make([]uint32, 0, len(words))
	for _, w := range words {
		for _, part := range humps(w) {
			if !part.is(isFiller) {
				hashes = append(hashes, hash(part.meaning()))
			}
		}
	}
	return hashes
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
