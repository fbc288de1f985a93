package match

import (
	"cmp"
	"slices"
	"strings"
)

// A phrase is one choice for one part of a way to name a weakness.
type phrase struct {
	// rest has the stems after the first.
	rest []string
	// row is the weakness's place in the taxonomy, and way numbers the ways of all rows.
	row, way int
	// part is the bit of this phrase's part, and whole has the bits of all the way's parts.
	part, whole uint8
}

// addPhrases files each phrase of the taxonomy under its first stem.
func addPhrases(e entries) {
	way := 0
	for row, w := range taxonomy {
		ways := strings.Split(w.says, ",")
		for number := range strings.FieldsSeq(w.cwe) {
			ways = append(ways, "cwe "+number)
		}
		for _, text := range ways {
			parts := strings.Split(text, "+")
			for i, part := range parts {
				for _, choice := range choices(part) {
					stems := strings.Fields(choice)
					for j := range stems {
						stems[j] = stem(stems[j])
					}
					first := e.of(stems[0])
					first.phrases = append(first.phrases, phrase{stems[1:], row, way, 1 << i, 1<<len(parts) - 1})
				}
			}
			way++
		}
	}
}

func choices(part string) (all []string) {
	for choice := range strings.SplitSeq(part, "|") {
		if long, ok := shorthands[strings.TrimSpace(choice)]; ok {
			all = append(all, choices(long)...)
		} else {
			all = append(all, choice)
		}
	}
	return all
}

// maxWords is how many words of a title or a sentence can name a weakness: one for each bit of mention.words.
const maxWords = 64

const everyWord = 1<<maxWords - 1

// A mention is a weakness that a title or a sentence names.
type mention struct {
	row int
	// words has a bit for each word that names it.
	words uint64
}

// mentions returns the weaknesses that the words with a bit in among name, in the taxonomy's order.
func mentions(words []word, among uint64) []mention {
	type progress struct {
		mention
		way          int
		parts, whole uint8
	}
	words = words[:min(len(words), maxWords)]
	begun := make([]progress, 0, 32)
	for at, w := range words {
		for _, p := range w.phrases {
			if among&(1<<at) == 0 || !startsWith(words[at+1:], p.rest) {
				continue
			}
			i := slices.IndexFunc(begun, func(b progress) bool { return b.way == p.way })
			if i < 0 {
				i = len(begun)
				begun = append(begun, progress{mention: mention{row: p.row}, way: p.way, whole: p.whole})
			}
			begun[i].parts |= p.part
			begun[i].words |= (1<<(len(p.rest)+1) - 1) << at
		}
	}
	var found []mention
	for _, b := range begun {
		if b.parts != b.whole {
			continue
		}
		if i := slices.IndexFunc(found, func(m mention) bool { return m.row == b.row }); i >= 0 {
			found[i].words |= b.words
		} else {
			found = append(found, b.mention)
		}
	}
	// The longer name wins: X-XSS-Protection is not cross-site scripting.
	all := slices.Clone(found)
	found = slices.DeleteFunc(found, func(m mention) bool {
		return slices.ContainsFunc(all, func(o mention) bool {
			return o.words != m.words && o.words&m.words == m.words && adjacent(o.words) && specific(o.weakness())
		})
	})
	slices.SortFunc(found, func(a, b mention) int { return cmp.Compare(a.row, b.row) })
	return found
}

// adjacent says whether the bits are one run.
func adjacent(words uint64) bool { return (words+words&-words)&words == 0 }

func startsWith(words []word, stems []string) bool {
	return len(words) >= len(stems) && slices.EqualFunc(words[:len(stems)], stems, func(w word, s string) bool { return w.stem == s })
}

func (m mention) weakness() *weakness { return &taxonomy[m.row] }

// namedIn returns the specific weaknesses that sentences name, in order.
func namedIn(sentences [][]word) (named []*weakness) {
	for _, words := range sentences {
		for _, m := range mentions(words, everyWord) {
			if w := m.weakness(); specific(w) && !slices.Contains(named, w) {
				named = append(named, w)
			}
		}
	}
	return named
}

// causeAmong returns the first of a description's weaknesses that can be behind a title which names none for sure.
// A title that is vague about one subject, such as "Forged JWT", takes only a cause of its own family.
func (h *heading) causeAmong(named []*weakness) *weakness {
	if specific(h.weakness) {
		return nil
	}
	for _, w := range named {
		if h.weakness == nil || slices.Contains(effects, h.weakness.family) || w.family == h.weakness.family {
			return w
		}
	}
	return nil
}

func (w *weakness) isUmbrella() bool { return umbrellas[w.family] == w.name }

// umbrellaOf returns the weakness that stands for several of a family at once, or nil.
func umbrellaOf(family string) *weakness {
	name, ok := umbrellas[family]
	if !ok {
		return nil
	}
	return &taxonomy[slices.IndexFunc(taxonomy, func(w weakness) bool { return w.name == name })]
}
