package adf

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/findingsync/findingsync/trackers"
)

const sampleMarker = "findingsync/1 test n=1"

// sampleDescription returns the stored description of a finding with about 4 KB of text.
func sampleDescription() json.RawMessage {
	sentence := "The search parameter is placed in a query without being escaped. "
	prose := trackers.Block{Spans: []trackers.Span{
		{Text: strings.Repeat(sentence, 3)}, {Text: "GET /search?q=", Code: true}, {Text: sentence, Bold: true}, {Text: sentence},
	}}
	row := []trackers.Cell{{{Text: "Severity"}}, {{Text: "High"}}}
	doc := trackers.Document{{{Kind: trackers.Table, Rows: [][]trackers.Cell{row, row, row, row, row}}}}
	for range 4 {
		doc = append(doc, trackers.Section{
			{Kind: trackers.Heading, Level: 2, Spans: []trackers.Span{{Text: "Description"}}},
			prose,
			{Kind: trackers.List, Items: [][]trackers.Block{{prose}}},
			{Kind: trackers.Code, Language: "http", Text: strings.Repeat("GET /search?q=\"1\" HTTP/1.1\n", 11)},
		})
	}
	return Encode(sampleMarker, Blocks(doc))
}

func TestMarkerAndParseReadOnlyTheFirstLineThatIsNotBlank(t *testing.T) {
	const (
		marked = `{"type":"paragraph","content":[{"type":"text","text":"` + sampleMarker + `"}]}`
		empty  = `{"type":"paragraph","content":[{"type":"text","text":" "}]}`
	)
	for raw, want := range map[string]string{
		`{"type":"doc","version":1,"content":[` + marked + `]}`:          sampleMarker,
		`{ "content": [ ` + marked + ` ], "type": "doc" }`:               sampleMarker,
		`{"content":[` + empty + `,` + marked + `]}`:                     sampleMarker,
		`{"content":[{"type":"rule"},` + marked + `]}`:                   "",
		`{"content":[{"type":"blockquote","content":[` + marked + `]}]}`: "",
		`{"content":[` + empty + `],"text":"` + sampleMarker + `"}`:      "",
		`{"text":"` + sampleMarker + `"}`:                                "",
		`null`:                                                           "",
	} {
		parsed, _ := Parse(json.RawMessage(raw))
		if got := Marker(json.RawMessage(raw)); got != want || parsed != want {
			t.Errorf("%s: Marker found %q and Parse %q; want %q", raw, got, parsed, want)
		}
	}
}

func BenchmarkParse(b *testing.B) {
	raw := sampleDescription()
	b.SetBytes(int64(len(raw)))
	for b.Loop() {
		if marker, _ := Parse(raw); marker != sampleMarker {
			b.Fatalf("the marker is %q", marker)
		}
	}
}

func BenchmarkMarker(b *testing.B) {
	raw := sampleDescription()
	b.SetBytes(int64(len(raw)))
	for b.Loop() {
		if marker := Marker(raw); marker != sampleMarker {
			b.Fatalf("the marker is %q", marker)
		}
	}
}
