package trackers

import (
	"math/rand/v2"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

// flatten is a renderer whose escaping makes some characters longer than others.
func flatten(blocks []Block) string {
	var out strings.Builder
	spans := func(spans []Span) {
		for _, span := range spans {
			out.WriteString(strings.ReplaceAll(span.Text, "<", "&lt;"))
		}
	}
	for _, block := range blocks {
		out.WriteString(block.Text + flatten(block.Blocks))
		spans(block.Spans)
		for _, item := range block.Items {
			out.WriteString("-" + flatten(item))
		}
		for _, row := range block.Rows {
			for _, cell := range row {
				out.WriteString("|")
				spans(cell)
			}
		}
		out.WriteString("\n")
	}
	return out.String()
}

func rendered(doc Document) string {
	var out strings.Builder
	for _, section := range doc {
		out.WriteString(flatten(section))
	}
	return out.String()
}

func within(limit int) func(Document) bool {
	return func(doc Document) bool { return len(rendered(doc)) <= limit }
}

func prose(text string) Section { return Section{{Spans: []Span{{Text: text}}}} }

func TestFitCutsOnlyPastTheLimit(t *testing.T) {
	doc := Document{prose(strings.Repeat("🔥", 100))}
	size := len(rendered(doc))
	if got := Fit(doc, within(size)); !reflect.DeepEqual(got, doc) {
		t.Errorf("at the limit: %q", rendered(got))
	}
	if got := rendered(Fit(doc, within(size-1))); len(got) >= size || len(got) < size-5 || !strings.HasSuffix(got, "🔥\n"+cutNotice+"\n") {
		t.Errorf("a byte over the limit: %q", got)
	}
}

func TestFitCutsTheLongestSectionsFirst(t *testing.T) {
	doc := Document{prose("Summary"), {{Kind: Code, Text: strings.Repeat("x", 9000)}}, prose(strings.Repeat("y", 5000)), prose("Remediation")}
	got := Fit(doc, within(1000))
	text := rendered(got)
	if !reflect.DeepEqual(got[0], doc[0]) || !reflect.DeepEqual(got[3], doc[3]) || strings.Count(text, cutNotice) != 2 {
		t.Errorf("want both short sections whole and two notices: %q", text)
	}
	if x, y := strings.Count(text, "x"), strings.Count(text, "y"); x < 400 || y < 400 {
		t.Errorf("the long sections keep %d and %d bytes; want about half each", x, y)
	}
}

func TestFitLeavesTheNoticeWhenNothingFits(t *testing.T) {
	if got := rendered(Fit(Document{prose("a"), prose("b")}, within(0))); got != cutNotice+"\n" {
		t.Errorf("got %q", got)
	}
}

func randomBlocks(r *rand.Rand, depth int) []Block {
	text := func() string { return strings.Repeat([]string{"a", "<", "漏", "🔥"}[r.IntN(4)], r.IntN(200)) }
	blocks := make([]Block, r.IntN(4))
	for i := range blocks {
		switch kind := BlockKind(r.IntN(int(Rule) + 1)); {
		case kind == Code:
			blocks[i] = Block{Kind: Code, Text: text()}
		case kind == Table:
			blocks[i] = Block{Kind: Table, Rows: [][]Cell{{{{Text: text()}}, nil}, {{{Text: text()}}}}}
		case kind == Quote && depth > 0:
			blocks[i] = Block{Kind: Quote, Blocks: randomBlocks(r, depth-1)}
		case kind == List && depth > 0:
			blocks[i] = Block{Kind: List, Items: [][]Block{randomBlocks(r, depth-1), randomBlocks(r, depth-1)}}
		default:
			blocks[i] = Block{Spans: []Span{{Text: text()}, {Text: text(), Bold: true}}}
		}
	}
	return blocks
}

func TestFitAlwaysFitsSaysSoAndLeavesItsInput(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for i := range 500 {
		doc := Document{randomBlocks(r, 3), randomBlocks(r, 3), randomBlocks(r, 3)}
		whole, limit := rendered(doc), len(cutNotice)+1+r.IntN(4000)
		got := rendered(Fit(doc, within(limit)))
		if len(got) > limit || !utf8.ValidString(got) || strings.Contains(got, cutNotice) != (len(whole) > limit) || rendered(doc) != whole {
			t.Fatalf("case %d: %d bytes fitted to %d give %q", i, len(whole), limit, got)
		}
	}
}
