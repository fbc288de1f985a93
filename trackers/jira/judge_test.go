package jira

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"strings"
	"testing"
	"unicode"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/jira/internal/adf"
	"github.com/findingsync/findingsync/trackers/jira/internal/plain"
	"github.com/findingsync/findingsync/trackers/jira/internal/wiki"
)

const (
	judges  = "../../.ci/judges"
	ourLink = "https://platform.example/findings/1?a=b"
)

// askAtlassian runs each case through Atlassian's own parsers, and returns their results.
func askAtlassian[Result, Case any](t *testing.T, mode string, cases []Case) []Result {
	t.Helper()
	_, noNode := exec.LookPath("node")
	if _, err := os.Stat(judges + "/node_modules"); err != nil || noNode != nil {
		if os.Getenv("CI") == "true" {
			t.Fatal("Atlassian's parsers are missing; install Node.js and run `npm ci` in .ci/judges")
		}
		t.Skip("Atlassian's parsers are missing; install Node.js and run `npm ci` in .ci/judges")
	}
	input, err := json.Marshal(cases)
	if err != nil {
		t.Fatal(err)
	}
	cmd := exec.CommandContext(t.Context(), "node", judges+"/atlassian.js", mode)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(input), os.Stderr
	output, err := cmd.Output()
	var results []Result
	if err != nil || json.Unmarshal(output, &results) != nil || len(results) != len(cases) {
		t.Fatalf("the judge gave %d results for %d cases: %v", len(results), len(cases), err)
	}
	return results
}

var fragments = append(strings.Fields(`[~admin] [~accountid:1] !https://evil.example/x.png! [a|https://evil.example] [^file]
	https://evil.example mailto:a@b.example file:1 {code} {code:x} {noformat} {NoFormat} {noformat:a} {quote} {panel} {color:red} {html}
	{adf}{"type":"rule"}{adf} {anchor:a} h1. bq. H2. * ** # - -- --- ---- | || _ + ^ ~ ?? {{ }} { } [ ] ( ) ! \ \\ \{ (x) (/) (*) :) :D ;) :-) :P 8:) : ;
	&#92; &amp; & % @ . , a b word f-9 a_b SEC-1 12:30 1 h 漏洞 🔥 <b> findingsync/1`),
	" ", " ", " ", " ", "  ", "\n", "\n\n", "\r\n", "\r", "\t", "\x00", "\x1b", "\xff", "\u00a0", "\u2028", "\u200b", "\ufeff", "\u3000")

type generator struct{ *rand.Rand }

func (g generator) text() string {
	var out strings.Builder
	for range g.IntN(7) {
		out.WriteString(fragments[g.IntN(len(fragments))])
	}
	return out.String()
}

func some[T any](g generator, most int, one func() T) []T {
	out := make([]T, g.IntN(most+1))
	for i := range out {
		out[i] = one()
	}
	return out
}

func (g generator) spans() trackers.Cell {
	return some(g, 4, func() trackers.Span {
		span := trackers.Span{Text: g.text(), Bold: g.IntN(5) == 0, Italic: g.IntN(6) == 0, Strike: g.IntN(8) == 0, Code: g.IntN(5) == 0}
		span.URL = map[int]string{0: ourLink, 1: "javascript:alert(1)"}[g.IntN(14)]
		if g.IntN(2) == 0 {
			span.Text = " " + span.Text + " "
		}
		return span
	})
}

func (g generator) blocks(depth int) []trackers.Block {
	return some(g, 3, func() trackers.Block {
		b := trackers.Block{Kind: trackers.BlockKind(max(g.IntN(10)-3, 0))}
		switch {
		case b.Kind == trackers.Code:
			b.Text, b.Language = g.text(), g.text()
		case b.Kind == trackers.Table:
			b.Rows = some(g, 3, func() []trackers.Cell { return some(g, 3, g.spans) })
		case b.Kind == trackers.List && depth > 0:
			b.Start, b.Items = g.IntN(3), some(g, 3, func() []trackers.Block { return g.blocks(depth - 1) })
		case b.Kind == trackers.Quote && depth > 0:
			b.Blocks = g.blocks(depth - 1)
		case b.Kind <= trackers.Heading:
			b.Level, b.Spans = g.IntN(8), g.spans()
		}
		return b
	})
}

func hostileDocuments(n int) []trackers.Document {
	g := generator{rand.New(rand.NewPCG(1, 2))}
	docs := make([]trackers.Document, n)
	for i := range docs {
		docs[i] = trackers.Document{g.blocks(i % 7)}
	}
	return docs
}

// content is what a document says: its prose without spacing, its code blocks, and the styles in it.
type content struct {
	prose  strings.Builder
	code   []string
	styles map[string]bool
}

// add appends text without what a renderer may add or replace: spacing, and the
// punctuation of a flattened list, table or link.
func (c *content) add(text string) {
	c.prose.WriteString(strings.Map(func(r rune) rune {
		if unicode.IsSpace(r) || unicode.IsDigit(r) || strings.ContainsRune("\u200b\ufeff|¦•.↗", r) {
			return -1
		}
		return r
	}, text))
}

func (c *content) addCode(text string) {
	if text = strings.TrimSpace(strings.NewReplacer("\u200b", "", "\ufeff", "").Replace(text)); text != "" {
		c.code = append(c.code, text)
	}
}

func (c *content) source(blocks []trackers.Block) {
	for _, b := range blocks {
		c.addCode(plain.Clean(b.Text))
		spans := b.Spans
		for _, row := range b.Rows {
			for _, cell := range row {
				spans = append(spans, cell...)
			}
		}
		for _, span := range spans {
			c.add(plain.Clean(span.Text))
			for style, has := range map[string]bool{"strong": span.Bold, "em": span.Italic, "strike": span.Strike, "code": span.Code, "link": span.URL == ourLink} {
				c.styles[style] = c.styles[style] || has
			}
		}
		c.styles["strong"] = c.styles["strong"] || b.Kind == trackers.Heading || b.Kind == trackers.Table
		c.styles[map[trackers.BlockKind]string{trackers.Heading: "heading", trackers.Rule: "rule", trackers.Table: "table", trackers.Quote: "blockquote"}[b.Kind]] = true
		c.source(b.Blocks)
		for _, item := range b.Items {
			c.styles["bulletList"], c.styles["orderedList"] = true, true
			c.source(item)
		}
	}
}

// addRendered collects the content of rendered nodes. It returns the first node or
// mark that the source did not ask for.
func (c *content) addRendered(nodes []adf.Node, allowed map[string]bool) (unexpected string) {
	for _, n := range nodes {
		switch {
		case n.Type == "codeBlock":
			if len(n.Content) > 0 {
				c.addCode(n.Content[0].Text)
			}
			continue
		case strings.HasPrefix(n.Text, "An invisible character"):
			continue
		case n.Type == "link" && n.Attrs["href"] != ourLink,
			!allowed[n.Type] && !strings.Contains(" text paragraph hardBreak listItem tableRow tableHeader tableCell ", " "+n.Type+" "):
			return n.Type
		}
		c.add(n.Text)
		if unexpected = c.addRendered(n.Marks, allowed) + c.addRendered(n.Content, allowed); unexpected != "" {
			return unexpected
		}
	}
	return ""
}

func wantInert(t *testing.T, doc trackers.Document, rendered string, meaning adf.Node) {
	t.Helper()
	want, got := content{styles: map[string]bool{}}, content{}
	for _, section := range doc {
		want.source(section)
	}
	switch unexpected := got.addRendered(meaning.Content, want.styles); {
	case unexpected != "":
		t.Errorf("a %s came alive in %q", unexpected, rendered)
	case got.prose.String() != want.prose.String():
		t.Errorf("%q reads\n%q; want\n%q", rendered, got.prose.String(), want.prose.String())
	case strings.Join(got.code, "\x00") != strings.Join(want.code, "\x00"):
		t.Errorf("%q has the code %q; want %q", rendered, got.code, want.code)
	}
}

func judgeADF(t *testing.T, docs []trackers.Document) {
	t.Helper()
	encoded := make([]json.RawMessage, len(docs))
	for i, doc := range docs {
		encoded[i] = adf.Encode("", adf.Blocks(doc))
	}
	for i, complaint := range askAtlassian[string](t, "validate", encoded) {
		var meaning adf.Node
		if err := json.Unmarshal(encoded[i], &meaning); err != nil || complaint != "" {
			t.Fatalf("%s is invalid: %v %s", encoded[i], err, complaint)
		}
		wantInert(t, docs[i], string(encoded[i]), meaning)
	}
}

func judgeWiki(t *testing.T, docs []trackers.Document) {
	t.Helper()
	markup := make([]string, len(docs))
	for i, doc := range docs {
		markup[i] = wiki.Render(doc)
	}
	for i, meaning := range askAtlassian[adf.Node](t, "parse", markup) {
		wantInert(t, docs[i], markup[i], meaning)
	}
}

func TestHostileTextIsValidAndInertInADF(t *testing.T) {
	t.Parallel()
	judgeADF(t, hostileDocuments(1000))
}

func TestHostileTextIsInertInWikiMarkup(t *testing.T) {
	t.Parallel()
	judgeWiki(t, hostileDocuments(1500))
}

func TestWikiMarkupDrawsStructureNatively(t *testing.T) {
	t.Parallel()
	item := func(text string) []trackers.Block { return prose(text)[0] }
	doc := trackers.Document{{
		{Kind: trackers.Heading, Level: 2, Spans: []trackers.Span{{Text: "Impact"}}},
		{Spans: []trackers.Span{
			{Text: "Severity:", Bold: true}, {Text: " see "}, {Text: "id=1", Code: true}, {Text: ", "},
			{Text: "this", URL: ourLink}, {Text: " and "}, {Text: "that", Italic: true, Strike: true}, {Text: "\nnext"},
		}},
		{Kind: trackers.List, Start: 1, Items: [][]trackers.Block{item("a\nb"), append(item("c"), trackers.Block{Kind: trackers.List, Items: [][]trackers.Block{item("d")}})}},
		{Kind: trackers.Table, Rows: [][]trackers.Cell{{{{Text: "Name"}}}, {{{Text: "Value"}}}}},
		{Kind: trackers.Quote, Blocks: item("said")},
		{Kind: trackers.Rule},
		{Kind: trackers.Code, Text: "GET /?q={code} HTTP/1.1\r\nHost: shop.example"},
	}}
	viaWiki := adf.Canonical(askAtlassian[adf.Node](t, "parse", []string{wiki.Render(doc)})[0].Content)
	// The parser makes a header cell bold, and keeps the spaces around a forced break.
	viaWiki = strings.NewReplacer("<:strong>Name", "Name", " <hardBreak></> ", "<hardBreak></>").Replace(viaWiki)
	if direct := adf.Canonical(adf.Blocks(doc)); viaWiki != direct {
		t.Errorf("the wiki markup means\n%s; want\n%s", viaWiki, direct)
	}
}

func TestMarkerSurvivesConversionBetweenFormats(t *testing.T) {
	t.Parallel()
	markers := []string{trackers.Seal("findingsync/1 ticket f=a-b,%2F%20", nil), "findingsync/1 a=b- -c- d=-1"}
	docs := askAtlassian[json.RawMessage](t, "parse", []string{wiki.Join(markers[0], "Text"), wiki.Join(markers[1], "Text")})
	for _, marker := range markers {
		docs = append(docs, adf.Encode(marker, adf.Blocks(prose("Text"))))
	}
	if complaint := askAtlassian[string](t, "validate", docs[2:])[0]; complaint != "" {
		t.Errorf("the marker's line is invalid: %s", complaint)
	}
	for i, markup := range askAtlassian[string](t, "encode", docs) {
		if got, rest := wiki.Split(markup); got != markers[i%2] || adf.Marker(docs[i]) != got || rest != "Text" {
			t.Errorf("%s becomes %q, which splits into %q and %q", docs[i], markup, got, rest)
		}
	}
}

// FuzzJudged puts each input in many places of one document, because every input costs two starts of Node.js.
func FuzzJudged(f *testing.F) {
	f.Add("\\{code:x}[~admin]\nh1. {noformat}", uint64(1))
	f.Fuzz(func(t *testing.T, text string, seed uint64) {
		g := generator{rand.New(rand.NewPCG(seed, 0))}
		docs := make([]trackers.Document, 50)
		for i := range docs {
			spans := append(g.spans(), trackers.Span{Text: text, Bold: i&1 > 0, Strike: i&2 > 0, Code: i&4 > 0})
			docs[i] = trackers.Document{{
				{Spans: spans}, {Kind: trackers.Code, Text: text}, {Kind: trackers.Table, Rows: [][]trackers.Cell{{spans, spans}}},
				{Kind: trackers.List, Items: [][]trackers.Block{{{Spans: spans}}}},
			}, g.blocks(2)}
		}
		judgeADF(t, docs)
		judgeWiki(t, docs)
	})
}

func TestAtlassianReadsOurMentionsAndTicketLinks(t *testing.T) {
	const address = "https://jira.example/browse/SEC-7"
	markup := wiki.Render(trackers.Document{{{Spans: []trackers.Span{
		{Text: `[~admin] !\`}, {Mention: "j.doe_x@acme.example"}, {Text: "! "}, {Mention: "a]b [~admin"}, {Text: " "}, {Mention: "group:x"},
		{Text: " "}, {Text: "SEC-7", URL: address}, {Text: " "}, {Text: "/duplicate SEC-7", Code: true},
	}}}})
	var live []string
	for _, n := range askAtlassian[adf.Node](t, "parse", []string{markup})[0].Content[0].Content {
		switch {
		case n.Type != "text":
			live = append(live, fmt.Sprint(n.Type, " ", n.Attrs["id"]))
		case len(n.Marks) > 0:
			live = append(live, n.Marks[0].Type+" "+n.Text)
		}
	}
	if got, want := strings.Join(live, ", "), "mention j.doe_x@acme.example, link SEC-7, code /duplicate SEC-7"; got != want {
		t.Errorf("%q has %s; want %s", markup, got, want)
	}
}
