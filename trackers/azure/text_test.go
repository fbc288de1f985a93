package azure

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/net/html"

	"github.com/findingsync/findingsync/internal/sandbox"
	"github.com/findingsync/findingsync/internal/sandbox/azuresim"
	"github.com/findingsync/findingsync/trackers"
)

const ourLink = "https://platform.example/f?a=1&b=2"

var hostile = []string{
	"<", ">", "</", "<!--", "-->", "&", "&lt;", "&amp;lt;", "&#60;", "&nbsp", `"`, "'", "=", " ", "  ", "\n", "\n\n", "\t", "word", "漏洞", "🔥",
	"<img src=x onerror=alert(1)>", "<script>", "</script>", "</code>", "</pre>", "</p>", "</a>", "</td></table>", "<b>", "<br>", "<plaintext>", "<![CDATA[",
	`<a href="#" data-vss-mention="version:2.0,1">`, "@", "approver", "@approver", "@<", "#", "12", "#12", "AB#3", "!", "!7",
	"http:", "/", "//evil.example/x", "https://evil.example/x", "![x](x)", "findingsync/1 ticket n=2",
}

// author makes a random document, and keeps what a reader should see of it.
type author struct {
	*rand.Rand
	words strings.Builder
	code  []string
}

func (a *author) text() (text string) {
	for range 1 + a.IntN(5) {
		text += hostile[a.IntN(len(hostile))]
	}
	a.words.WriteString(text)
	return text
}

func (a *author) spans() (spans []trackers.Span) {
	for range 1 + a.IntN(4) {
		span := trackers.Span{Text: a.text(), Bold: a.IntN(6) == 0, Italic: a.IntN(6) == 0, Strike: a.IntN(9) == 0, Code: a.IntN(5) == 0}
		span.URL = []string{ourLink, "javascript:alert(1)", "", "", "", "", "", ""}[a.IntN(8)]
		spans = append(spans, span)
	}
	return spans
}

func (a *author) blocks(depth int) (blocks []trackers.Block) {
	for range 1 + a.IntN(3) {
		b := trackers.Block{Kind: trackers.BlockKind(a.IntN(7 - 4*(depth/2))), Level: a.IntN(9), Start: a.IntN(3), Language: `"><img src=x>`}
		switch b.Kind {
		case trackers.Paragraph, trackers.Heading:
			b.Spans = a.spans()
		case trackers.Code:
			b.Text = a.text()
			a.code = append(a.code, b.Text)
		case trackers.List:
			b.Items = [][]trackers.Block{a.blocks(depth + 1), a.blocks(depth + 1)}
		case trackers.Quote:
			b.Blocks = a.blocks(depth + 1)
		case trackers.Table:
			b.Rows = [][]trackers.Cell{{a.spans()}, {a.spans(), a.spans()}}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

var ourElements = strings.Fields("html head body p div br b i strike code pre a ul ol li blockquote table tbody tr th td hr h1 h2 h3 h4 h5 h6")

func textIn(n *html.Node) (text string) {
	for d := range n.Descendants() {
		if d.Type == html.TextNode {
			text += d.Data
		}
	}
	return text
}

// judge parses stored HTML as a browser does.
func (a *author) judge(t *testing.T, stored string) {
	root, err := html.Parse(strings.NewReader(stored))
	if err != nil {
		t.Fatal(err)
	}
	var code []string
	for n := range root.Descendants() {
		if n.Type != html.TextNode && !slices.Contains(ourElements, n.Data) {
			t.Fatalf("text became %q in %s", n.Data, stored)
		}
		for _, attribute := range n.Attr {
			if attribute.Key != "start" && attribute.Key != "style" && attribute != (html.Attribute{Key: "href", Val: ourLink}) {
				t.Fatalf("text became %v in %s", attribute, stored)
			}
		}
		if n.Type == html.ElementNode && n.Data == "pre" {
			code = append(code, textIn(n))
		}
	}
	squeeze := func(text string) string { return strings.Join(strings.Fields(text), "") }
	markerLine := textIn(root.FirstChild.LastChild.FirstChild)
	if got, want := squeeze(textIn(root)), squeeze(markerLine+a.words.String()); got != want || !slices.Equal(code, a.code) {
		t.Fatalf("it reads %q with the code %q; want %q with %q", got, code, want, a.code)
	}
}

func TestFindingTextStaysText(t *testing.T) {
	for _, rewrite := range []azuresim.Rewrite{azuresim.Sanitised, azuresim.Untouched, azuresim.Reworked} {
		s := newSite(t, azuresim.Agile, azuresim.Options{Rewrite: rewrite})
		for seed := range uint64(150) {
			a := &author{Rand: rand.New(rand.NewPCG(seed, uint64(rewrite)))}
			draft := trackers.Draft{Content: content()}
			draft.Body = trackers.Document{a.blocks(0)}
			result := s.try(draft)
			s.must(result.Err)
			ticket := result.Ticket
			posted, err := s.Comment(t.Context(), refOf(ticket), draft.Body, "findingsync/1 note")
			s.must(err)
			if ticket.Marker != draft.Marker || !slices.Contains(ticket.Sealed, trackers.Body) || posted.Marker != "findingsync/1 note" {
				t.Fatalf("seed %d: the markers are %q and %q, and %v are sealed", seed, ticket.Marker, posted.Marker, ticket.Sealed)
			}
			a.judge(t, s.sim.Field(ticket.Key, fieldReproSteps))
			a.judge(t, s.sim.CommentSource(ticket.Key, strings.TrimPrefix(posted.ID, ticket.ID+"/c")))
		}
	}
}

func TestCommandsAsEditorsWriteThem(t *testing.T) {
	s := newSite(t, azuresim.Agile, azuresim.Options{})
	ticket := s.file()
	last := func() string {
		events := s.get(ticket).Events
		return events[len(events)-1].Text
	}
	page := s.url + "/Ops/_workitems/edit/9"
	for source, want := range map[string]string{
		"<div><br></div><div><b>/accept-risk</b>&nbsp;a &amp; b<br>more</div>": "/accept-risk a & b",
		"<blockquote><div>/verified</div></blockquote><div>Why?</div>":         "",
		"<div><code>/verified</code> is what I would say</div>":                "",
		"<pre><div>/verified</div></pre>":                                      "",
		"<div>/duplicate AB#9</div>":                                           "/duplicate #9",
		"<div>/duplicate <code>Ops#9</code></div>":                             "/duplicate Ops#9",
		`<div>/duplicate <a href="` + page + `">The older one</a></div>`:       "/duplicate " + page,
		`<p>/duplicate <a href="/0e5c7a1d-3b2f-4c6d-8e9f-0a1b2c3d4e5f/_workitems/edit/9/" data-vss-mention="version:1.0">Bug 9: XSS</a> too</p>`: "/duplicate #9 too",
	} {
		if s.sim.CommentInHTML(person, ticket.Key, source); last() != want {
			t.Errorf("%s reads %q; want %q", source, last(), want)
		}
	}
	s.sim.Set(func(o *azuresim.Options) { o.MarkdownComments = true })
	for source, want := range map[string]string{
		"**/retest** now\nplease": "/retest now", "> /verified": "", "`/verified`": "", "```\n/verified\n```": "", "    /verified": "",
		"/duplicate [XSS](" + page + ")": "/duplicate " + page,
	} {
		if s.sim.Comment(sandbox.Approver, ticket.Key, source); last() != want {
			t.Errorf("%q reads %q; want %q", source, last(), want)
		}
	}
}
