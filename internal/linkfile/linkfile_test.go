package linkfile

import (
	"encoding/csv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

const (
	one     = "5d1c7a3e-2b64-4f0e-8c19-7e4a9b0d6f21"
	two     = "a07f3c10-4e2d-4b8a-b6c5-1f0e2d3c4b5a"
	session = "0b0e7c52-6f0a-4d43-9a55-3c1d2f6e8a10"
)

var ids = strings.NewReplacer("<1>", one, "<2>", two, "<S>", session, "<UPPER1>", strings.ToUpper(one))

func TestReadsWhatSpreadsheetsSave(t *testing.T) {
	utf16 := func(order unicode.Endianness, bom unicode.BOMPolicy) string {
		text, err := unicode.UTF16(order, bom).NewEncoder().String(ids.Replace("finding\tticket\r\n<1>\tSEC-7\r\n<2>\tacme/shop#12\r\n"))
		if err != nil {
			t.Fatal(err)
		}
		return text
	}
	for name, c := range map[string]struct {
		text          string
		first, second int
	}{
		"no header":         {"<1>,SEC-7\n<2>,acme/shop#12", 1, 2},
		"BOM and CRLF":      {"\uFEFFfinding,ticket\r\n<UPPER1>,SEC-7\r\n<2>,acme/shop#12\r\n", 2, 3},
		"Ctrl-Z":            {"<1>,SEC-7\n<2>,acme/shop#12\x1a\x00", 1, 2},
		"CR":                {"<1>,SEC-7\r<2>,acme/shop#12\r", 1, 2},
		"semicolons":        {"Ticket;Note;Finding ID\nSEC-7;a, b, c;<1>\nacme/shop#12;d, e;<2>\n", 2, 3},
		"pipes":             {"| finding | ticket |\n|---|---|\n| <1> | SEC-7 |\n| <2> | acme/shop#12 |\n", 3, 4},
		"fenced":            {"```csv\n<1>,SEC-7\n<2>,acme/shop#12\n```\n", 2, 3},
		"sep line":          {"sep=~\n<1>~SEC-7\n<2>~acme/shop#12\n", 2, 3},
		"UTF-16":            {utf16(unicode.LittleEndian, unicode.UseBOM), 2, 3},
		"UTF-16 BE, no BOM": {utf16(unicode.BigEndian, unicode.IgnoreBOM), 2, 3},
		"Windows-1252":      {"Befund;Vorgang;Pr\xfcfer\n<1>\xa0;SEC-7;J\xf6rg\n<2>;acme/shop#12;\n", 2, 3},
		"titles and blanks": {"Findings,,\nSession,<S>,\n,,\nfinding,ticket,\n<1>,SEC-7,\n\n,,\n<2>,acme/shop#12,\n", 5, 8},
		"padding, quotes":   {" \"<1>\" , \"SEC-7\" \n=\"<2>\",'acme/shop#12\u200b\n", 1, 2},
		"line in a cell":    {"note,finding,ticket\n\"a \"\"b\"\"\nc\",<1>,SEC-7\n5\" disk,<2>,acme/shop#12\n", 2, 4},
		"joined files":      {"finding,ticket\n<1>,SEC-7\n\uFEFFfinding,ticket\n<2>,acme/shop#12\n", 2, 4},
		"lookalikes":        {"<1>,CWE-89,https://shop.example/item/5,SEC-7\n<2>,CWE-79,https://shop.example/a,acme/shop#12\n", 1, 2},
		"titles as finding": {"Finding,ID,Issue key\nXSS,<1>,SEC-7\nSQLi,<2>,acme/shop#12\n", 2, 3},
		"export": {"session,finding,url,ticket\n<S>,<1>,https://j.example/browse/SEC-7,SEC-7\n<S>,<S>,,\n" +
			"<S>,<2>,https://g.example/acme/shop/issues/12,acme/shop#12\n", 2, 4},
	} {
		t.Run(name, func(t *testing.T) {
			got, err := Read(strings.NewReader(ids.Replace(c.text)))
			if err != nil {
				t.Fatal(err)
			}
			if diff := cmp.Diff([]Row{{c.first, one, "SEC-7"}, {c.second, two, "acme/shop#12"}}, got); diff != "" {
				t.Error(diff)
			}
		})
	}
}

func TestLinksGiveTheirAddress(t *testing.T) {
	const url = "https://j.example/browse/SEC-7"
	for _, text := range []string{
		"<1>," + url,
		`<1>,=HYPERLINK("` + url + `","SEC-7")`,
		`<1>;=hyperlink("` + url + `"; "open")`,
		`<1>,"=HYPERLINK(""` + url + `"",""SEC-7"")"`,
		`=HYPERLINK("https://p.example/<S>","<1>"),=HYPERLINK("` + url + `")`,
		"finding,session,ticket,url\n<1>,<S>,," + url,
	} {
		rows, err := Read(strings.NewReader(ids.Replace(text)))
		if err != nil || len(rows) != 1 || rows[0].Finding != one || rows[0].Ticket != url {
			t.Errorf("%s: got %v, %v", text, rows, err)
		}
	}
}

func TestRefusesWhatItCannotBeSureOf(t *testing.T) {
	for text, wants := range map[string][]string{
		"":                          {"no row has both"},
		"finding,ticket\n":          {"no row has both"},
		"PK\x03\x04":                {"save the sheet as CSV"},
		"<1>,<S>,SEC-7":             {"line 1: the finding could be in column 1", session, "header row"},
		"<1>,SEC-7,SEC-8":           {`column 2 ("SEC-7") or column 3 ("SEC-8")`},
		"session,ticket\n<S>,SEC-7": {"line 2: no column holds findings"},
		"<1> SEC-7":                 {"line 1: no column holds tickets"},
		"5d1c7a3e,7\n<2>,SEC-8":     {`line 1: "5d1c7a3e" is not a finding's id`, `line 1: "7" is not a ticket`},
		"<1>,SEC-7\n<2>;SEC-8":      {"line 2"},
		"<1>,SEC-7\nSEC-8,<2>":      {"could be in column"},

		"finding,ticket\n<1>,\n,SEC-8\n<2>,7-Mar":                 {"line 2: column 2 has no ticket", "line 3: column 1 has no finding", `line 4: "7-Mar"`},
		"finding,ticket\n<1>,SEC-7,SEC-8":                         {`line 2: "SEC-8" stands beyond`},
		"finding,ticket\n<1>,SEC-7 SEC-8":                         {"is not a ticket"},
		"finding,other,ticket\nXSS,<S>,SEC-7":                     {`"XSS" is not a finding's id`},
		"finding,ticket,ticket\n<1>,SEC-7,SEC-8":                  {"could be in column 2"},
		"<1>,SEC-7,\"note\n<2>,SEC-8,\"other\"":                   {"line 1: a quote opens"},
		`<1>,=HYPERLINK("https://j.example/browse/A-12","A-1")`:   {`shows "A-1" but leads to`},
		"finding,ticket\n<1>,https://u:pw@j.example/browse/SEC-7": {`"https://…@j.example`},
	} {
		rows, err := Read(strings.NewReader(ids.Replace(text)))
		for _, want := range wants {
			if rows != nil || err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("%q: got %v, %v; want an error with %q", text, rows, err, want)
			}
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add(ids.Replace("title\nfinding;ticket\n<1>;\"SEC-7\"\n"))
	f.Add(ids.Replace("sep=,\n<1>,=HYPERLINK(\"https://j.example/browse/A-1\",\"A-1\")"))
	f.Fuzz(func(t *testing.T, text string) {
		rows, err := Read(strings.NewReader(text))
		if (err == nil) == (len(rows) == 0) {
			t.Fatalf("got %v and %v", rows, err)
		}
		line := 0
		for _, row := range rows {
			if row.Line <= line || len(row.Finding) != len(one) || row.Ticket == "" {
				t.Fatalf("bad row %v", row)
			}
			line = row.Line
		}
	})
}

// FuzzReadWhatCSVWrites checks that no text in another column changes the rows of a well-formed file.
func FuzzReadWhatCSVWrites(f *testing.F) {
	for i, title := range []string{"plain", "a \"b\", c;\nd", "=SUM(1", ids.Replace("<1>|SEC-9")} {
		f.Add(title, uint8(i))
	}
	f.Fuzz(func(t *testing.T, title string, separator uint8) {
		if !utf8.ValidString(title) || strings.Contains(title, "\x00") {
			t.Skip("a spreadsheet saves only text")
		}
		var file strings.Builder
		w := csv.NewWriter(&file)
		w.Comma = rune(",;\t"[separator%3])
		if err := w.WriteAll([][]string{{"finding", "title", "ticket"}, {one, title, "SEC-7"}, {one, title, "SEC-8"}}); err != nil {
			t.Fatal(err)
		}
		rows, err := Read(strings.NewReader(file.String()))
		if err != nil || len(rows) != 2 || rows[0].Finding != one || rows[0].Ticket != "SEC-7" || rows[1].Ticket != "SEC-8" {
			t.Errorf("%q gave %v, %v", &file, rows, err)
		}
	})
}
