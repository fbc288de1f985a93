package markdown_test

import (
	"fmt"
	"html"
	"math/rand/v2"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
)

const ourLink = "https://platform.example/f?a=1&b=2"

var fragments = append(strings.Fields(`@ @octocat @org/team # #1 !1 ! GH- gh-2 1 23 a b word acme/shop www .
	www.evil.example http :// https://evil.example/x a@b.example : :smile: $ $$x$$ [ ] [[ ]] ( ) ![x](y) [x]: ]:
	[^1] [!NOTE] < > <!-- --> <img <details> & &amp; &#64; ; \ * ** _ __ ~ ~~ ~~~ | - --- + = === 1. 1) { } {#id} " '
	漢字 😀 é 。`), " ", " ", " ", "    ", "\t", "\n", "\n\n", "\r", "\r\n", "\x00", "\xff", "\u202E", "\u00A0", "\f",
	"`", "``", "```", "- [ ] ", "| - |", "\n"+strings.Repeat("`", 256)+"\n", "\n"+strings.Repeat("~", 256)+"\n")

// generator makes documents of every shape from the given bits of text.
type generator struct {
	*rand.Rand
	fragments []string
}

func some[T any](g generator, most int, one func() T) []T {
	out := make([]T, g.IntN(most+1))
	for i := range out {
		out[i] = one()
	}
	return out
}

func (g generator) text() string {
	return strings.Join(some(g, 5, func() string { return g.fragments[g.IntN(len(g.fragments))] }), "")
}

func (g generator) spans() trackers.Cell {
	return some(g, 5, func() trackers.Span {
		return trackers.Span{
			Text: g.text(), Bold: g.IntN(4) == 0, Italic: g.IntN(4) == 0, Strike: g.IntN(6) == 0, Code: g.IntN(5) == 0,
			URL: map[int]string{0: ourLink, 1: "javascript:alert(1)"}[g.IntN(12)],
		}
	})
}

func (g generator) blocks(depth int) []trackers.Block {
	return some(g, depth, func() trackers.Block {
		b := trackers.Block{Kind: trackers.BlockKind(g.IntN(9) % 7)}
		switch b.Kind {
		case trackers.Paragraph, trackers.Heading:
			b.Level, b.Spans = g.IntN(8), g.spans()
		case trackers.Code:
			b.Text, b.Language = g.text()+g.text(), []string{"HTTP", "mermaid", g.text()}[g.IntN(3)]
		case trackers.List:
			b.Start = []int{0, 0, 1, 9, 1 << 30}[g.IntN(5)]
			b.Items = some(g, 3, func() []trackers.Block { return g.blocks(depth - 1) })
		case trackers.Quote:
			b.Blocks = g.blocks(depth - 1)
		case trackers.Table:
			b.Rows = some(g, 3, func() []trackers.Cell { return some(g, 3, g.spans) })
		}
		return b
	})
}

func (g generator) document() trackers.Document { return trackers.Document{g.blocks(4), g.blocks(3)} }

// cmark renders with GitHub's parser, HTML allowed.
func cmark(t *testing.T, source string) string {
	t.Helper()
	if _, err := exec.LookPath("cmark-gfm"); err != nil && os.Getenv("CI") != "true" {
		t.Skip("cmark-gfm is not installed")
	}
	cmd := exec.Command("cmark-gfm", strings.Fields("--unsafe -e table -e strikethrough -e autolink -e tasklist -e footnotes")...)
	cmd.Stdin = strings.NewReader(source)
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("run cmark-gfm: %v", err)
	}
	return string(out)
}

// view is what a reader gets: each visible character with its style, and the code.
type view struct{ prose, code strings.Builder }

func (v *view) add(text string, bold, italic, strike, link bool) {
	style := 0
	for bit, on := range []bool{bold, italic, strike, link} {
		if on {
			style |= 1 << bit
		}
	}
	for _, r := range text {
		if !unicode.IsSpace(r) && r != '\u200B' && r != '\uFFFD' {
			fmt.Fprintf(&v.prose, "%c%x ", r, style)
		}
	}
}

var (
	lineEnds  = strings.NewReplacer("\r\n", "\n", "\r", "\n")
	invisible = regexp.MustCompile(`[\x00-\x08\x0B\x0C\x0E-\x1F\x7F-\x9F\x{61C}\x{200E}\x{200F}\x{2028}-\x{202E}\x{2066}-\x{2069}\x{FEFF}]`)
	token     = regexp.MustCompile(`<[^>]*>|[^<]+|<`)
	ourTag    = regexp.MustCompile(`^<(/?)(p|h[1-6]|ul|ol|li|blockquote|table|thead|tbody|tr|th|td|hr|strong|em|del|pre|code|a)` +
		`( start="\d+"| /| class="language-(?:text|http)"| href="` + regexp.QuoteMeta(html.EscapeString(ourLink)) + `")?>$`)
	// secondPass matches what GitHub and Gitea look for after parsing, outside code.
	secondPass = regexp.MustCompile(`(?i)@[a-z0-9]|[#!]\d|gh-\d|://|www\.|\$|:[a-z_]+:|\[\[`)
)

func (v *view) expect(blocks []trackers.Block) {
	spans := func(spans []trackers.Span) {
		for _, s := range spans {
			text := invisible.ReplaceAllStringFunc(s.Text, func(c string) string { return fmt.Sprintf(`\u%04X`, []rune(c)[0]) })
			v.add(text, s.Bold, s.Italic, s.Strike, s.URL == ourLink)
		}
	}
	for _, b := range blocks {
		spans(b.Spans)
		if b.Kind == trackers.Code {
			code := strings.ReplaceAll(strings.ToValidUTF8(lineEnds.Replace(b.Text), "\uFFFD"), "\x00", "\uFFFD")
			v.code.WriteString(strings.TrimSuffix(code, "\n") + "\n")
		}
		v.expect(b.Blocks)
		for _, item := range b.Items {
			v.expect(item)
		}
		for _, row := range b.Rows {
			for _, cell := range row {
				spans(cell)
			}
		}
	}
}

// wantOnlyText fails if anything in source becomes active markup, and returns what a reader sees.
func wantOnlyText(t *testing.T, source string) *view {
	t.Helper()
	var v view
	open := map[string]int{}
	for _, part := range token.FindAllString(cmark(t, source), -1) {
		tag, text := ourTag.FindStringSubmatch(part), html.UnescapeString(part)
		switch {
		case tag != nil && tag[1] == "":
			open[tag[2]]++
		case tag != nil:
			open[tag[2]]--
		case part[0] == '<' || open["code"] == 0 && secondPass.MatchString(text):
			t.Fatalf("%q is live in\n%s", part, source)
		case open["pre"] > 0:
			v.code.WriteString(text)
		default:
			v.add(text, open["strong"] > 0, open["em"] > 0, open["del"] > 0, open["a"] > 0)
		}
	}
	return &v
}

func checkWithCmark(t *testing.T, flavor markdown.Flavor, g generator) {
	t.Helper()
	doc := g.document()
	source := flavor.Render(doc, 1<<24)
	var want view
	for _, section := range doc {
		want.expect(section)
	}
	got := wantOnlyText(t, source)
	if got.prose.String() != want.prose.String() {
		t.Fatalf("text or style changed\n got %s\nwant %s\n%s", &got.prose, &want.prose, source)
	}
	if got.code.String() != want.code.String() {
		t.Fatalf("code changed\n got %q\nwant %q\n%s", &got.code, &want.code, source)
	}
	limit := g.IntN(len(source) + 1)
	cut := flavor.Render(doc, limit)
	if len(cut) > limit || !utf8.ValidString(cut) {
		t.Fatalf("limit %d gave %d bytes: %q", limit, len(cut), cut)
	}
	wantOnlyText(t, cut)
	for _, body := range []string{source, cut} {
		if m, b := markdown.Split(markdown.Join(marker, body)); m != marker || b != body {
			t.Fatalf("%q came back as %q, %q", body, m, b)
		}
	}
}

func TestHostileDocumentsStayInertAndWhole(t *testing.T) {
	for seed := range uint64(400) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			checkWithCmark(t, markdown.GitHub, generator{rand.New(rand.NewPCG(seed, 0)), fragments})
		})
	}
}

// GitLab's parser is a port of GitHub's. What GitLab then acts on is tested with its adapter.
func TestHostileDocumentsStayWholeInGitLabsFlavor(t *testing.T) {
	more := append([]string{"/close", "\n/close\n", "\n/", "\n::", "~a", "%b", "{+"}, fragments...)
	for seed := range uint64(100) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			checkWithCmark(t, markdown.GitLab, generator{rand.New(rand.NewPCG(seed, 0)), more})
		})
	}
}

func FuzzRender(f *testing.F) {
	f.Add(uint64(1), "@a", "`")
	f.Add(uint64(2), `\|`, "<!--")
	f.Fuzz(func(t *testing.T, seed uint64, a, b string) {
		if !utf8.ValidString(a) || !utf8.ValidString(b) {
			t.Skip("halves of characters would join up across spans")
		}
		g := generator{Rand: rand.New(rand.NewPCG(seed, 0))}
		g.fragments = []string{a, b, " ", "\n"}
		for range 6 {
			g.fragments = append(g.fragments, fragments[g.IntN(len(fragments))])
		}
		checkWithCmark(t, markdown.Flavor(seed%2), g)
	})
}
