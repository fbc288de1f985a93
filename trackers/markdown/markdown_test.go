package markdown_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/markdown"
)

const marker = "findingsync/1 ticket f=42"

func words(text string) []trackers.Span { return []trackers.Span{{Text: text}} }

func para(text string) []trackers.Block { return []trackers.Block{{Spans: words(text)}} }

func report() trackers.Document {
	return trackers.Document{{
		{Kind: trackers.Heading, Level: 2, Spans: words("Proof")},
		{Spans: []trackers.Span{{Text: "Target: ", Bold: true}, {Text: "(https://shop.example/a?b=1), ask @sam. "}, {Text: "More", URL: ourLink}}},
		{Kind: trackers.List, Start: 3, Items: [][]trackers.Block{
			append(para("Log in"), trackers.Block{Kind: trackers.List, Items: [][]trackers.Block{para("as anyone")}}),
			append(para("Send"), trackers.Block{Kind: trackers.Code, Language: "HTTP", Text: "GET / HTTP/1.1\r\n\r\n\t<b>"}),
		}},
		{Kind: trackers.Quote, Blocks: para("one\ntwo")},
		{Kind: trackers.Rule},
		{Kind: trackers.Table, Rows: [][]trackers.Cell{{words("Key")}, {words("a|b"), words("c")}}},
	}}
}

func TestRenderDrawsBlocksNatively(t *testing.T) {
	want := strings.ReplaceAll(`## Proof

**Target:** ('https://shop.example/a?b=1'), ask '@sam'. [More](`+ourLink+`)

3. Log in
   - as anyone
4. Send

   '''http
   GET / HTTP/1.1

   	<b>
   '''

> one
> two

___

| Key |  |
| --- | --- |
| a\|b | c |`, "'", "`")
	if got := markdown.Render(report(), 1000); got != want {
		t.Errorf("got\n%s\nwant\n%s", got, want)
	}
}

func TestOrdinaryTextIsNotEscaped(t *testing.T) {
	for _, text := range []string{
		"CVSS:3.1/AV:N/AC:L/PR:N/UI:N/S:U/C:H/I:H/A:H", "7.5 (high)", "0b9c1f2e-77aa-4c1d-9e55-0123456789ab", "fnd_01HX",
		`CVE-2021-44228 in C:\Windows, R&D, C# and a > b!`, "2026-01-02T12:30:45Z", "/accept-risk until 2027-01-01 why", "漢字 😀",
	} {
		if got := markdown.Render(trackers.Document{para(text)}, 1000); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestExtremesStayWhole(t *testing.T) {
	var ticks string
	for n := range 90 {
		ticks += strings.Repeat("`", n) + "é"
	}
	deep := []trackers.Block{{Spans: []trackers.Span{{Text: ticks + "@a", Code: true}}}}
	for range 500 {
		deep = []trackers.Block{{Kind: trackers.List, Items: [][]trackers.Block{{{Kind: trackers.Quote, Blocks: deep}}}}}
	}
	var want view
	want.expect(deep)
	if got := wantOnlyText(t, markdown.Render(trackers.Document{deep}, 5000)); got.prose.String() != want.prose.String() {
		t.Errorf("got %s", &got.prose)
	}
}

func TestRenderHoldsEveryLimit(t *testing.T) {
	doc := trackers.Document{para(strings.Repeat("漢😀<", 30)), {{Kind: trackers.Code, Text: strings.Repeat("😀字", 30)}}}
	whole := markdown.Render(doc, 1<<20)
	if got := markdown.Render(doc, len(whole)); got != whole {
		t.Errorf("cut although it fits exactly: %q", got)
	}
	for limit := range len(whole) {
		got := markdown.Render(doc, limit)
		announced := strings.Contains(got, "Cut to fit") || limit < 60 && got == "…" || limit < 3
		if len(got) > limit || !utf8.ValidString(got) || !announced || limit > 200 && len(got) < limit-70 {
			t.Fatalf("limit %d gave %d bytes: %q", limit, len(got), got)
		}
	}
}

func TestTitle(t *testing.T) {
	for _, c := range []struct {
		text  string
		limit int
		want  string
	}{
		{" XSS in\r\n<b> at https://shop.example ", 99, "XSS in <b> at https://shop.example"},
		{"@a #1 !2 GH-3 :x: C# o/r/issues/4", 99, "@^a #^1 !^2 GH-^3 :^x: C# o/r/issues/^4"},
		{"a\u202Eb\x00", 99, `a\u202Eb\u0000`},
		{"漢字😀", 3, "漢字😀"},
		{"漢字😀!", 3, "漢字…"},
		{"ab", 0, ""},
	} {
		if got := strings.ReplaceAll(markdown.Title(c.text, c.limit), "\u200B", "^"); got != c.want {
			t.Errorf("Title(%q, %d) = %q, want %q", c.text, c.limit, got, c.want)
		}
	}
}

func TestSplitTakesAMarkerOnlyFromTheFirstLine(t *testing.T) {
	line := "<!-- " + marker + " -->"
	if got, body := markdown.Split(line + "\r\n\r\n a\r\nb \n"); got != marker || body != "a\nb" {
		t.Errorf("got %q, %q", got, body)
	}
	for _, stored := range []string{"a\n" + line, "\n" + line, "> " + line, line + " a", "<!-- other -->", marker} {
		if got, body := markdown.Split(stored); got != "" || body != strings.TrimSpace(stored) {
			t.Errorf("Split(%q) = %q, %q", stored, got, body)
		}
	}
	if got := markdown.Join("x --> <img>", "a"); got != "a" {
		t.Errorf("joined a line that is no marker: %q", got)
	}
}

func TestFirstLine(t *testing.T) {
	for body, want := range map[string]string{
		"\r\n  /retest now \r\nmore": "/retest now",
		"**/retest**":                "/retest",
		"# /retest":                  "/retest",
		"- /retest":                  "- /retest",
		"~~/retest~~":                "~~/retest~~",
		"/a `<b>\\_` \\* &amp; <b>c": `/a <b>\_ * & c`,
		"> /retest":                  "",
		"```\n/retest\n```":          "",
		"~~~ /retest":                "",
		"\n    /retest":              "",
		" \t/retest":                 "",
		"`/retest`":                  "",
		"*`/retest`*":                "",
		"<b>/retest</b>":             "",
		"<!--\n/retest\n-->":         "",
		"![/retest](x)":              "",
		" ":                          "",
	} {
		_, canonical := markdown.Split(body)
		if got, split := markdown.FirstLine(body), markdown.FirstLine(canonical); got != want || split != want {
			t.Errorf("FirstLine(%q) = %q, after Split %q, want %q", body, got, split, want)
		}
	}
}

func TestFirstLineKeepsACommandsArgument(t *testing.T) {
	const address = "https://git.example/acme/shop/issues/7"
	for argument, want := range map[string]string{
		"#7":                        "#7",
		"`acme/shop#7`":             "acme/shop#7",
		"<" + address + ">":         address,
		address + "#issuecomment-3": address + "#issuecomment-3",
		"[#7](" + address + ")":     address,
		"[the **login** bug](" + address + "?a=1&b=2) again": address + "?a=1&b=2 again",
		"[`acme/shop#8`](" + address + ")":                   "acme/shop#8",
		"[f-1](https://platform.example/findings/1)":         "f-1",
		"see [the bug](" + address + ")":                     "see the bug",
	} {
		if got := markdown.FirstLine("/duplicate " + argument); got != "/duplicate "+want {
			t.Errorf("%q reads %q; want %q", argument, got, want)
		}
	}
}

func TestAKeyIsWrittenWhole(t *testing.T) {
	const key, address = "acme/my_shop#7", "https://git.example/acme/my_shop/issues/7"
	doc := trackers.Document{{{Spans: []trackers.Span{{Text: "See "}, {Text: key, URL: address}, {Text: ". Write "}, {Text: "/duplicate " + key, Code: true}}}}}
	if got, want := markdown.Render(doc, 1000), "See [`"+key+"`]("+address+"). Write `/duplicate "+key+"`"; got != want {
		t.Errorf("got %q; want %q", got, want)
	}
}

func TestAMentionStandsApartFromItsNeighbours(t *testing.T) {
	for _, test := range []struct{ before, mention, after, want string }{
		{"Ask ", "ann", ", please", "Ask @ann, please"},
		{"(", "@acme/sec-ops", ").", "(@acme/sec-ops)."},
		{"x", "@ann_corp", "/team", "x @ann_corp /team"},
		{"", "ann", ".evil", "@ann .evil"},
		{"", "ann\n@bob", "", "ann\n`@bob`"},
		{"", "acme/team", "", "acme/team"},
		{"", "@_a_", "", "`@_a_`"},
	} {
		doc := trackers.Document{{{Spans: []trackers.Span{{Text: test.before}, {Mention: test.mention}, {Text: test.after}}}}}
		if got := markdown.Render(doc, 1000); got != test.want {
			t.Errorf("got %q; want %q", got, test.want)
		}
	}
}

func FuzzLines(f *testing.F) {
	for _, text := range fragments {
		f.Add(text+text, uint8(9))
	}
	live := regexp.MustCompile(`(?i)@\w|[#!]\d|gh-\d|\p{Cc}`)
	f.Fuzz(func(t *testing.T, text string, limit uint8) {
		title := markdown.Title(text, int(limit))
		if utf8.RuneCountInString(title) > int(limit) || !utf8.ValidString(title) || live.MatchString(title) {
			t.Errorf("Title(%q, %d) = %q", text, limit, title)
		}
		found, body := markdown.Split(text)
		if found != "" && !strings.HasPrefix(text, "<!-- "+found) {
			t.Errorf("found %q in %q", found, text)
		}
		if again, same := markdown.Split(markdown.Join(marker, body)); again != marker || same != body {
			t.Errorf("%q is not canonical: it came back as %q", body, same)
		}
		markdown.FirstLine(text) // must not panic
		if markdown.FirstLine("> "+text) != "" {
			t.Errorf("read a quotation of %q", text)
		}
	})
}

func BenchmarkRender(b *testing.B) {
	doc := append(report(), para(strings.Repeat("The search form passes its input to the database unchecked. ", 30)))
	for b.Loop() {
		markdown.Render(doc, 65536)
	}
}
