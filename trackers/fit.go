package trackers

import "unicode/utf8"

const cutNotice = "[Cut to fit. The full text is on the pentest platform.]"

// Fit returns doc, shortened until fits accepts it. The adapter's fits renders
// a candidate and measures the result, so the limit holds after conversion and
// escaping. The longest sections are cut first, on a character boundary, and
// each cut is announced in the text.
func Fit(doc Document, fits func(Document) bool) Document {
	if fits(doc) {
		return doc
	}
	longest := 0
	for _, section := range doc {
		longest = max(longest, uncutSize(section))
	}
	// A binary search. Because of escaping, a shorter text may render longer, so keep only a candidate that did fit.
	var best Document
	for low, high := 0, longest-1; low <= high; {
		allowance := low + (high-low)/2
		if candidate := cutSections(doc, allowance); fits(candidate) {
			best, low = candidate, allowance+1
		} else {
			high = allowance - 1
		}
	}
	if best == nil {
		return Document{{cutNoticeBlock()}}
	}
	return best
}

func cutNoticeBlock() Block { return Block{Spans: []Span{{Text: cutNotice, Italic: true}}} }

func cutSections(doc Document, allowance int) Document {
	out := make(Document, len(doc))
	for i, section := range doc {
		c := cutter{left: allowance}
		out[i] = c.blocks(section)
		if c.cut {
			out[i] = append(out[i], cutNoticeBlock())
		}
	}
	return out
}

// uncutSize returns the smallest allowance at which blocks are not cut.
func uncutSize(blocks []Block) int {
	const plenty = 1 << 30
	c := cutter{left: plenty}
	c.blocks(blocks)
	return plenty - c.left
}

// cutter copies content until its allowance is used up. Each byte of text costs one, and so does each element.
type cutter struct {
	left int
	cut  bool
}

func copyUntilCut[T any](c *cutter, elements []T, shorten func(T) T) []T {
	var out []T
	for _, element := range elements {
		if c.left <= 0 {
			c.cut = true
			break
		}
		c.left--
		out = append(out, shorten(element))
	}
	return out
}

func (c *cutter) blocks(blocks []Block) []Block {
	return copyUntilCut(c, blocks, func(b Block) Block {
		b.Text = c.text(b.Text)
		b.Spans = c.spans(b.Spans)
		b.Blocks = c.blocks(b.Blocks)
		b.Items = copyUntilCut(c, b.Items, c.blocks)
		b.Rows = copyUntilCut(c, b.Rows, func(row []Cell) []Cell { return copyUntilCut(c, row, c.spans) })
		return b
	})
}

func (c *cutter) spans(spans Cell) Cell {
	return copyUntilCut(c, spans, func(s Span) Span {
		s.Text = c.text(s.Text)
		return s
	})
}

func (c *cutter) text(s string) string {
	if len(s) <= c.left {
		c.left -= len(s)
		return s
	}
	end := c.left
	for end > 0 && !utf8.RuneStart(s[end]) {
		end--
	}
	c.left, c.cut = 0, true
	return s[:end]
}
