package compose

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/findingsync/findingsync/trackers"
)

// show writes blocks as kind‹content›, and styled spans as style«text».
func show(blocks []trackers.Block) string {
	var out []string
	for _, b := range blocks {
		var parts []string
		for _, item := range b.Items {
			parts = append(parts, show(item))
		}
		for _, row := range b.Rows {
			var cells []string
			for _, cell := range row {
				cells = append(cells, showSpans(cell))
			}
			parts = append(parts, strings.Join(cells, "¦"))
		}
		kind := []string{"p", fmt.Sprint("h", b.Level), "code:" + b.Language, fmt.Sprint("list", b.Start), "quote", "table", "rule"}[b.Kind]
		out = append(out, kind+"‹"+b.Text+showSpans(b.Spans)+show(b.Blocks)+strings.Join(parts, "·")+"›")
	}
	return strings.Join(out, " ")
}

func showSpans(spans []trackers.Span) (out string) {
	for _, s := range spans {
		style := s.URL
		for i, on := range []bool{s.Bold, s.Italic, s.Strike, s.Code} {
			if on {
				style += "bisc"[i : i+1]
			}
		}
		if style == "" {
			out += s.Text
		} else {
			out += style + "«" + s.Text + "»"
		}
	}
	return out
}

func showDocument(doc trackers.Document) string {
	var sections []string
	for _, section := range doc {
		sections = append(sections, show(section))
	}
	return strings.Join(sections, "\n§ ")
}

const request = "POST /login HTTP/1.1\nHost: a.example\nAccept: */*\nContent-Type: text/plain\n\nuser=*a*&b=_c_"

var conversions = [][2]string{
	{"a **b *c*** ~~d~~ `e` _f_\r\ng", "p‹a b«b »bi«c» s«d» c«e» i«f»\ng›"},
	{"**Note:** (*one*), **`x`**-y __two words__", "p‹b«Note:» (i«one»), bc«x»-y b«two words»›"},
	{"## A\n### B\n---\n> q", "h4‹A› h5‹B› rule‹› quote‹p‹q››"},
	{"3. a\n   - b\n4. c", "list3‹p‹a› list0‹p‹b››·p‹c››"},
	{"```sql\nSELECT *\n\nGET / HTTP/1.1\n```\n```GET /a\nb\n```", "code:sql‹SELECT *\n\nGET / HTTP/1.1› code:‹GET /a\nb›"},
	{"| a | b |\n|---|---|\n| `x\\|y` | 1 || id |\n| z |", "table‹a¦b·c«x|y»¦1 || id·z¦›"},
	{`[**the** docs](https://a.example/x_(y) "T") ![i](/p.png)`, `p‹b«the» docs (c«https://a.example/x_(y)» "T") i (c«/p.png»)›`},
	{"see [a][r]\n\n[r]: https://a.example/r", "p‹see [a][r]› p‹[r]: c«https://a.example/r»›"},
	{"(https://a.example/_x_/*y*?q=<b>), <http://b.example>, www.c.example or bob@d.example.",
		"p‹(c«https://a.example/_x_/*y*?q=<b>»), <c«http://b.example»>, c«www.c.example» or c«bob@d.example».›"},
	{"Send:\n<script>\n\nalert(1)\n</script>\nIt runs at once.", "p‹Send:› code:html‹<script>\n\nalert(1)\n</script>› p‹It runs at once.›"},
	{"Send this:\n" + request + "\n\nIt logs us in.", "p‹Send this:› code:http‹" + request + "› p‹It logs us in.›"},
	{"GET /a HTTP/1.1\nHost: a\n\nHTTP/1.1 200 OK\nContent-Type: application/json\n\n{\n  \"a\": 1\n}\nThe reply has it.",
		"code:http‹GET /a HTTP/1.1\nHost: a\n\nHTTP/1.1 200 OK\nContent-Type: application/json\n\n{\n  \"a\": 1\n}› p‹The reply has it.›"},
	{"GET /?q=' OR 1=1-- HTTP/1.1\nHost: a\n\n- all rows", "code:http‹GET /?q=' OR 1=1-- HTTP/1.1\nHost: a› list0‹p‹all rows››"},
	{"POST / HTTP/1.1\nContent-Type: multipart/form-data; boundary=x\n\n--x\n\n# Any text.\n--x--\n\nDone now.",
		"code:http‹POST / HTTP/1.1\nContent-Type: multipart/form-data; boundary=x\n\n--x\n\n# Any text.\n--x--› p‹Done now.›"},
	{"1. Send\n   GET /a HTTP/1.1\n   Host: a\n2. Look", "list1‹p‹Send› code:http‹GET /a HTTP/1.1\nHost: a›·p‹Look››"},
	{"Run\n$ curl -v \\\n  https://a\n* Connected\n> GET /\n\n$ id\nuid=0\n\nSo we are root.",
		"p‹Run› code:shell‹$ curl -v \\\n  https://a\n* Connected\n> GET /\n\n$ id\nuid=0› p‹So we are root.›"},
	{"1. Log in. 2. Open `/a. 3. b` 3. Pay (twice) 4. Wait. 9. Go", "list1‹p‹Log in.›·p‹Open c«/a. 3. b»›·p‹Pay (twice)›·p‹Wait. 9. Go››"},
	{"1. Sort with ORDER BY 2. Send ('a' 2) too.", "list1‹p‹Sort with ORDER BY 2. Send ('a' 2) too.››"},
	{"1. Read part one. 2. is optional\n2. Sign", "list1‹p‹Read part one. 2. is optional›·p‹Sign››"},
	{`Send {"__proto__": {"a": "}\" *b*"}, ...}, not {id} or {"open": 1`, `p‹Send c«{"__proto__": {"a": "}\" *b*"}, ...}», not {id} or {"open": 1›`},
	{"Name it <img src=x onerror=alert`1`> or <script>go(1)</script> for <user>", "p‹Name it c«<img src=x onerror=alert`1`>» or c«<script>go(1)</script>» for <user>›"},
	{"Open /a?b=_c_&d=1, then **GET /e?f** (or /g?h). And/or?not", "p‹Open c«/a?b=_c_&d=1», then b«GET »bc«/e?f» (or c«/g?h»). And/or?not›"},
	{"GET /api/users/<user id> returns /a?key=[REDACTED].", "p‹GET c«/api/users/<user id>» returns c«/a?key=[REDACTED]».›"},
	{`Send it: curl -sX PUT /a -H 'B: c' -d "{\"d\":1}" -F e=@f.png - it is stored.`, `p‹Send it: c«curl -sX PUT /a -H 'B: c' -d "{\"d\":1}" -F e=@f.png» - it is stored.›`},
	{"Run curl -I https://a.example/b, or use curl by hand.", "p‹Run c«curl -I https://a.example/b», or use curl by hand.›"},
	{"GET /a/1' UNION SELECT b||'*',c FROM d-- lists all.\n/e?f=') or 1=1-- - too", "p‹GET c«/a/1' UNION SELECT b||'*',c FROM d--» lists all.\nc«/e?f=') or 1=1-- -» too›"},
	{"Open https://a.example/1' AND 2>1--.  \nNext", "p‹Open c«https://a.example/1' AND 2>1--».\nNext›"},
	{"```\na\n\n\n```", "code:‹a›"},
}

var literals = []string{
	`__proto__ and __class__.__init__ and UN/*a*/ION /**/ SELECT * FROM t`,
	`*)(uid=*))(|(uid=* in ~/a and ~b, 2*3*4, *.a.example or *.b.example`,
	`&lt;b&gt; &#x41; ..\..\win.ini \' \\host\* a["b"](1) [x](1)`,
	"an onerror=alert`1` and ;`id`; @bob #12 <!-- c -->",
	"<script> tags are not escaped.",
	"GET /users/x' OR 'a'='a and /admin/* and/or /. are open.",
	"GET /a' OR 'b'='b lists all. A comment starts with -- too.",
	"one \\\ntwo",
}

func TestMarkdown(t *testing.T) {
	for _, c := range conversions {
		if got := show(Markdown(c[0])); got != c[1] {
			t.Errorf("%q\n got %q\nwant %q", c[0], got, c[1])
		}
	}
}

func TestPayloadsKeepTheirCharacters(t *testing.T) {
	for _, src := range literals {
		if got := show(Markdown(src)); got != "p‹"+src+"›" {
			t.Errorf("%q\n got %q", src, got)
		}
	}
}

// walk visits every block, with its depth.
func walk(blocks []trackers.Block, depth int, visit func(trackers.Block, int)) {
	for _, b := range blocks {
		visit(b, depth)
		walk(b.Blocks, depth+1, visit)
		for _, item := range b.Items {
			walk(item, depth+1, visit)
		}
	}
}

func checkMarkdown(t *testing.T, src string) {
	var text strings.Builder
	walk(Markdown(src), 0, func(b trackers.Block, depth int) {
		if depth > maxNesting || b.Kind == trackers.Heading && (b.Level <= ownLevel || b.Level > 6) {
			t.Fatalf("%.200q: depth %d, level %d", src, depth, b.Level)
		}
		spans := b.Spans
		for _, row := range b.Rows {
			for _, cell := range row {
				spans = append(spans, cell...)
			}
		}
		for _, span := range spans {
			if span.URL != "" || !utf8.ValidString(span.Text) {
				t.Fatalf("%.200q: %+v", src, span)
			}
		}
		text.WriteString(b.Language + b.Text + plainSpans(spans))
	})
	// No language that we name has a Z, so each Z must come through.
	if got, want := strings.Count(text.String(), "Z"), strings.Count(src, "Z"); got != want && len(src) <= maxSource {
		t.Fatalf("%.200q: %d of %d marked letters came through", src, got, want)
	}
}

func TestNothingIsLostOrLinked(t *testing.T) {
	pieces := strings.Split("Z,Z,Z, ,\n,\n,\n\n,*,**,_,~~,`,[,![,],](/Z),](http://Z \"Z\"),|,\n|-|\n,\n-|-\n,\\,> ,- ,1. ,# ,    ,\t,<Z>,{,$ Z,GET /Z HTTP/1.1,a@Z.b,://,\xff,---,&Z;,{\"Z\",},<a Z=Z>, /Z?Z,. 2. , curl -Z, /Z' or Z--", ",")
	random := rand.New(rand.NewPCG(1, 2))
	for range 30000 {
		var src strings.Builder
		for range random.IntN(24) {
			src.WriteString(pieces[random.IntN(len(pieces))])
		}
		checkMarkdown(t, src.String())
	}
}

var pathological = []string{"> ", "- ", "[", "[a](/", " *a", " **a _b ", "` ``", " [a](/b) ", "a@", "a://", "www.a ", "://", "\"a://b\"", "|a", "a|b\n-|-\n", "<pre>\n", "- a\n\n", "a\n", "\\", "#\n", "~~a ", ` {"`, " <a b=", " /a?", "1. a. 2. ", " curl '", " /a' or"}

func TestPathologicalInputIsBounded(t *testing.T) {
	if testing.Short() {
		t.Skip("it is long, and has no concurrency")
	}
	for _, unit := range pathological {
		checkMarkdown(t, strings.Repeat(unit, 64<<10/len(unit))+"Z")
	}
	checkMarkdown(t, strings.Repeat("|a", 5000)+"\n"+strings.Repeat("|-", 5000)+strings.Repeat("\nZ", 5000))
	if got := show(Markdown(strings.Repeat("語", maxSource))); !strings.HasSuffix(got, "語› p‹i«"+cutNotice+"»›") {
		t.Errorf("a long text ends in %q", got[len(got)-100:])
	}
}

func FuzzMarkdown(f *testing.F) {
	for _, c := range conversions {
		f.Add(strings.ReplaceAll(c[0], "a", "Z"))
	}
	f.Fuzz(checkMarkdown)
}

func FuzzSkippingOneLinersChangesNothing(f *testing.F) {
	for _, c := range conversions {
		f.Add(c[0])
	}
	for _, src := range []string{"a \t\nb", "a    \nb", "a \r\r\nb", "a\t\\\nb", "see /a?b' or 1 -- now", "a curl -k /b", "| a |\n|-|\n| b \t\\| |"} {
		f.Add(src)
	}
	f.Fuzz(func(t *testing.T, src string) {
		if len(src) > maxMarks { // Each look for a one-liner counts towards that limit.
			return
		}
		if got, want := show(Markdown(src)), show(parseFinding(oneLinersParser, normalize(src))); got != want {
			t.Errorf("got %q; want %q", got, want)
		}
	})
}

func BenchmarkPathological(b *testing.B) {
	for _, unit := range pathological {
		src := strings.Repeat(unit, maxSource/len(unit))
		b.Run(fmt.Sprintf("%q", unit), func(b *testing.B) {
			for b.Loop() {
				Markdown(src)
			}
		})
	}
}
