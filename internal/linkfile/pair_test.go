package linkfile

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestReadsAReviewedListOfPairs(t *testing.T) {
	const url = "https://j.example/browse/"
	for name, c := range map[string]struct {
		text string
		want []Pair
	}{
		"bare":            {"SEC-9,SEC-7\nacme/shop#3,<UPPER1>", []Pair{{1, "SEC-9", "SEC-7"}, {2, "acme/shop#3", one}}},
		"bare with title": {"To merge;\n\n;5d1c7a3e;" + url + "SEC-7;sure\n", []Pair{{3, "5d1c7a3e", url + "SEC-7"}}},
		"into first":      {"Into\tFrom\nSEC-7\tSEC-9\n", []Pair{{2, "SEC-9", "SEC-7"}}},
		"reordered and saved": {
			"\uFEFFReview of SEC-1;;\r\n;;\r\nReason;Same as;Ticket\r\nXSS, GET /a, q;SEC-7;SEC-9\r\n;;\r\nReason;Same as;Ticket\r\n",
			[]Pair{{4, "SEC-9", "SEC-7"}},
		},
		"hyperlink":      {`from,into` + "\n" + `=HYPERLINK("` + url + `SEC-9","SEC-9"),'SEC-7`, []Pair{{2, url + "SEC-9", "SEC-7"}}},
		"every row gone": {"ticket;same_as;reason\n;;\n", nil},
		"a changed key beats its URL": {
			"ticket,same_as,url,same_as_url\nSEC-9,SEC-1," + url + "SEC-9," + url + "SEC-12\nSEC-8,SEC-1,,\n",
			[]Pair{{2, url + "SEC-9", "SEC-1"}, {3, "SEC-8", "SEC-1"}},
		},
		"titles that look like a list": {
			"ticket;same_as;title\nSEC-9;SEC-7;x,from,into,\nSEC-8;SEC-7;x,SEC-1,SEC-2,\n",
			[]Pair{{2, "SEC-9", "SEC-7"}, {3, "SEC-8", "SEC-7"}},
		},
	} {
		got, err := ReadPairs(strings.NewReader(ids.Replace(c.text)))
		if diff := cmp.Diff(c.want, got); err != nil || diff != "" {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestRefusesPairsThatItCannotBeSureOf(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "no row has two tickets",
		"SEC-9 SEC-7":                         "no row has two tickets",
		"original,copy\nSEC-7,SEC-9":          `line 1: "original" and "copy" do not say which ticket stays`,
		"finding,ticket\n<1>,SEC-9":           "do not say which ticket stays",
		"SEC-9,SEC-7\nSEC-8,SEC-7,SEC-6":      "line 2: 3 columns hold tickets",
		"SEC-9,7-Mar\nSEC-8,SEC-7":            `line 1: "7-Mar" is no ticket or finding`,
		"ticket,from,into\nSEC-9,SEC-8,SEC-7": `columns 1 ("ticket") and 2 ("from") mean the same`,
		"ticket,same_as\nSEC-9,\nSEC-8,SEC-7": "line 2: column 2 is empty",
		"from,into\nSEC-9,SEC-7,SEC-8":        `line 2: "SEC-8" stands beyond`,

		`SEC-9,=HYPERLINK("https://j.example/browse/A-12","A-1")`: `shows "A-1" but leads to`,
	} {
		if pairs, err := ReadPairs(strings.NewReader(ids.Replace(text))); pairs != nil || err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q: got %v, %v; want an error with %q", text, pairs, err, want)
		}
	}
}

func FuzzReadPairs(f *testing.F) {
	f.Add("title\nticket;same_as;url\nSEC-9;\"SEC-7\";https://j.example/browse/SEC-9\n")
	f.Add(ids.Replace("<1>,=HYPERLINK(\"https://j.example/browse/A-1\",\"A-1\")"))
	f.Fuzz(func(t *testing.T, text string) {
		pairs, err := ReadPairs(strings.NewReader(text))
		line := 0
		for _, pair := range pairs {
			if err != nil || pair.Line <= line || pair.From == "" || pair.Into == "" {
				t.Fatalf("got %v and %v", pair, err)
			}
			line = pair.Line
		}
	})
}
