package jira

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/jira/internal/adf"
	"github.com/findingsync/findingsync/trackers/jira/internal/plain"
	"github.com/findingsync/findingsync/trackers/jira/internal/wiki"
)

// Limits, in UTF-16 code units.
const (
	lineLimit = 255
	textLimit = 32_767
	// adfLimit is below textLimit, because Atlassian does not say how much ADF's structure counts towards the limit.
	adfLimit = 30_000
	// lowWikiLimit is for a Data Center whose administrator has lowered the limit.
	lowWikiLimit = 8_000
)

// text is a document that was cut to fit and converted to the site's format: ADF on Cloud, else wiki markup.
type text struct {
	cloud  bool
	blocks []adf.Node
	markup string
}

// render converts doc to the site's format, and cuts it so that it fits below the marker's line.
// shorter chooses the lower limit for a second try, after Jira has rejected the first as too long.
func (s *session) render(doc trackers.Document, marker string, shorter bool) text {
	convert := func(doc trackers.Document) text {
		if s.cloud {
			return text{cloud: true, blocks: adf.Blocks(doc)}
		}
		return text{markup: wiki.Render(doc)}
	}
	if whole := convert(doc); whole.fits(marker, shorter) {
		return whole
	}
	return convert(trackers.Fit(doc, func(cut trackers.Document) bool { return convert(cut).fits(marker, shorter) }))
}

func (t text) fits(marker string, shorter bool) bool {
	switch {
	case t.cloud && shorter:
		return len(adf.Encode(marker, t.blocks)) < textLimit
	case t.cloud:
		return len(marker)+2+adf.Units(t.blocks) <= adfLimit
	case shorter:
		return plain.Units(wiki.Join(marker, t.markup)) <= lowWikiLimit
	}
	return plain.Units(wiki.Join(marker, t.markup)) <= textLimit
}

// encode returns the field's value, with the marker on its first line.
func (t text) encode(marker string) any {
	if t.cloud {
		return adf.Document(marker, t.blocks)
	}
	return wiki.Join(marker, t.markup)
}

func (t text) canonical() string {
	if t.cloud {
		return adf.Canonical(t.blocks)
	}
	return wiki.Canonical(t.markup)
}

func (t text) firstLine() string {
	if t.cloud {
		return adf.FirstLine(t.blocks)
	}
	return wiki.FirstLine(t.markup)
}

// asMarkup reads a stored text, unless that is an ADF document.
func asMarkup(stored json.RawMessage) (markup string, ok bool) {
	ok = len(stored) > 0 && stored[0] == '"' && json.Unmarshal(stored, &markup) == nil
	return markup, ok
}

// parseText splits a stored description or comment into its marker's line and the rest.
func parseText(stored json.RawMessage) (marker string, rest text) {
	if markup, ok := asMarkup(stored); ok {
		marker, rest.markup = wiki.Split(markup)
		return marker, rest
	}
	marker, rest.blocks = adf.Parse(stored)
	rest.cloud = true
	return marker, rest
}

// description is a stored description's marker line, and the canonical form of the rest.
type description struct{ line, body string }

func (i *issue) description() *description {
	if i.parsed == nil {
		line, rest := parseText(i.Fields.Description)
		i.parsed = &description{line, rest.canonical()}
	}
	return i.parsed
}

// markerOf returns the same marker as parseText, without parsing the rest.
func markerOf(stored json.RawMessage) string {
	if markup, ok := asMarkup(stored); ok {
		marker, _ := wiki.Split(markup)
		return marker
	}
	return adf.Marker(stored)
}

// replaceMarker returns a stored description with another marker, and otherwise unchanged.
func replaceMarker(stored json.RawMessage, marker string) any {
	if markup, ok := asMarkup(stored); ok {
		_, rest := wiki.Split(markup)
		return wiki.Join(marker, rest)
	}
	return adf.ReplaceMarker(stored, marker)
}

// seal is trackers.Seal, for content that may have no marker.
func seal(marker string, values map[trackers.Field]string) string {
	if marker == "" {
		return ""
	}
	return trackers.Seal(marker, values)
}

func fitTitle(title string) string { return cmp.Or(plain.Line(title, lineLimit), "(no title)") }

// fitLabels returns the distinct labels, with hyphens in place of spaces, which Jira forbids.
func fitLabels(labels []string) []string {
	var out []string
	for _, label := range labels {
		if label = strings.ReplaceAll(plain.Line(label, lineLimit), " ", "-"); label != "" && !slices.Contains(out, label) {
			out = append(out, label)
		}
	}
	return out
}
