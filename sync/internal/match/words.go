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

type role uint32

const (
	isFiller role = 1 << iota
	isConsequence
	isAuxiliary
	isEffectVerb
	isEffect
	isLocative
	isLogin
	isConjunction
	isPlural
	isPlace
	isOwner
	isParameter
	isOperation
	isRead
	isWrite
	startsCompound
	isDelete
	isDOM
	isStored
	isReflected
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
		isAuxiliary: auxiliaries, isEffectVerb: effectVerbs, isFiller | isEffect: effectWords, isLocative: locatives, isLogin: loginWords,
		isOwner: owners, isParameter: parameterWords, isOperation: operationWords,
		isRead: readVerbs, isWrite: writeVerbs, isDelete: deleteVerbs,
		isDOM: "dom", isStored: storedWords, isReflected: reflectedWords,
	} {
		for text := range strings.FieldsSeq(list) {
			e.of(stem(text)).roles |= r
		}
	}
	for first := range compounds {
		e.of(first).roles |= startsCompound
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

func (w word) isMethod() bool { return isUpper(w.text[0]) && slices.Contains(methods, w.text) }

// meaning is the same for a word and its synonyms.
func (w word) meaning() string {
	if w.synonym != "" {
		return w.synonym
	}
	return w.stem
}

// split returns the words of a text.
func split(text string) []word {
	words := make([]word, 0, len(text)/5+1)
	for at := 0; ; {
		start := skip(text, at, false)
		if start == len(text) {
			return words
		}
		end := skip(text, start, true)
		for end+1 < len(text) && text[end] == '.' && isDigit(text[end-1]) && isDigit(text[end+1]) {
			end = skip(text, end+1, true)
		}
		w := newWord(text[start:end], text[at:start])
		if last := len(words) - 1; last >= 0 && isCompound(words[last], w) {
			words, w = words[:last], newWord(words[last].text+w.text, words[last].gap)
		}
		words = append(words, w)
		at = end
	}
}

func isCompound(first, second word) bool {
	return first.is(startsCompound) && first.stem == strings.ToLower(first.text) && (second.gap == "-" || second.gap == " ") &&
		slices.Contains(compounds[first.stem], strings.ToLower(second.text))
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
	// These would become other words.
	if text == "https" || text == "dos" || text == "production" {
		return text
	}
	if !strings.HasSuffix(text, "ss") {
		cut("s", 2)
	}
	_ = cut("ing", 4) || cut("ion", 4) || cut("ied", 3) || cut("ed", 4) || cut("ie", 3) || cut("e", 4) || cut("y", 3)
	return text
}

// hasHumps says whether a word is a name in camel case, and not a term such as "NoSQL".
func (w word) hasHumps() bool { return w.entry == unknown && nextHump(w.text) < len(w.text) }

func nextHump(text string) int {
	i := 1
	for i < len(text) && (!isUpper(text[i]) || !isLower(text[i-1])) {
		i++
	}
	return i
}

// humps splits a name such as "getUserOrders" into its words.
func humps(w word) (parts []word) {
	if !w.hasHumps() {
		return []word{w}
	}
	for text := w.text; text != ""; {
		end := nextHump(text)
		parts, text = append(parts, newWord(text[:end], "")), text[end:]
	}
	return parts
}

// meanings returns the hashes of the words that are not filler, in the order of the text.
func meanings(words []word) []uint32 {
	hashes := make([]uint32, 0, len(words))
	for _, w := range words {
		switch {
		case w.is(isFiller) || w.isMethod():
		case w.hasHumps():
			hashes = append(hashes, meanings(humps(w))...)
		default:
			hashes = append(hashes, hash(w.meaning()))
		}
	}
	return hashes
}
