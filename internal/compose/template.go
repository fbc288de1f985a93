package compose

import (
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/yuin/goldmark/extension"
	"github.com/yuin/goldmark/parser"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"

	"github.com/findingsync/findingsync/internal/config"
	"github.com/findingsync/findingsync/trackers"
)

// A body template is first filled with placeholders and parsed as Markdown. The real
// values go in afterwards, so that text from a finding cannot change the structure.

var templateParser = newParser(
	parser.WithInlineParsers(
		util.Prioritized(parser.NewCodeSpanParser(), 100),
		util.Prioritized(parser.NewLinkParser(), 200),
		util.Prioritized(parser.NewAutoLinkParser(), 300),
		util.Prioritized(parser.NewEmphasisParser(), 500),
		util.Prioritized(extension.NewStrikethroughParser(), 500),
		util.Prioritized(extension.NewLinkifyParser(), 999),
	),
	parser.WithParagraphTransformers(parser.DefaultParagraphTransformers()...),
)

var (
	// A placeholder is a plain word to Markdown, and still matches after a template changes its case.
	placeholder = regexp.MustCompile(`(?i)zqx(\d{1,6})xqz`)
	// plainValue matches values that have no Markdown syntax, wherever they are put.
	plainValue = regexp.MustCompile(`^(?:\pL[\pL\pN]*(?:[ ._/-][\pL\pN]+)*|\d+)$`)
)

// placeholders has the values behind the placeholders of one filled template.
type placeholders struct {
	// values is indexed by the number in a placeholder. Only the long texts have blocks.
	values []part
}

func (t Ticket) templated() (trackers.Document, error) {
	parts := t.parts()
	for i := range parts {
		if t.Summary {
			parts[i].source = plain(parts[i].blocks)
		}
	}
	fill := func(useReal func(part) bool) (*placeholders, string, error) {
		f := new(placeholders)
		source, err := t.Route.Body.Fill(f.data(t, parts, useReal))
		return f, source, err
	}
	f, source, err := fill(func(part) bool { return false })
	if err != nil {
		return nil, err
	}
	// A template that compares or transforms a value gives another result with placeholders than
	// with the real values. Fill such a template again, with the real values where they are plain.
	if _, want, err := fill(func(part) bool { return true }); err != nil || want != f.expand(source) {
		f, source, err = fill(func(p part) bool {
			return p.blocks == nil && plainValue.MatchString(p.source) && !placeholder.MatchString(p.source)
		})
		if err != nil {
			return nil, err
		}
	}
	c := converter{source: normalize(source), mayLink: t.mayLink}
	var (
		doc     trackers.Document
		section trackers.Section
	)
	f.place(c.blocks(templateParser.Parse(text.NewReader(c.source))),
		func(b trackers.Block) { section = append(section, b) },
		func(long []trackers.Block) { doc, section = append(doc, section, long), nil })
	return slices.DeleteFunc(append(doc, section), func(s trackers.Section) bool { return len(s) == 0 }), nil
}

func (f *placeholders) data(t Ticket, parts [4]part, useReal func(part) bool) config.BodyData {
	standIn := func(p part) string {
		switch {
		case strings.TrimSpace(p.source) == "":
			return ""
		case useReal(p):
			return p.source
		}
		f.values = append(f.values, p)
		return "zqx" + strconv.Itoa(len(f.values)-1) + "xqz"
	}
	short := func(value string) string { return standIn(part{source: oneLine(value)}) }
	s := t.Subject
	data := config.BodyData{
		ID: short(s.ID), Title: short(Title(nil, s)), Severity: short(s.Severity.String()), Score: short(score(s)),
		Vector: short(s.Vector), Address: short(s.Address), Host: short(s.Host), SessionID: short(s.SessionID),
		Description: standIn(parts[0]), PoC: standIn(parts[1]), Impact: standIn(parts[2]), Remediation: standIn(parts[3]),
	}
	data.Project.ID, data.Project.Name = short(s.Project.ID), short(s.Project.Name)
	data.Project.Metadata = make(map[string]string, len(s.Project.Metadata))
	for _, key := range slices.Sorted(maps.Keys(s.Project.Metadata)) {
		// A template that ranges over the metadata inserts its keys too.
		name := key
		if !strings.Contains(t.Route.Body.Source(), key) {
			name = short(key)
		}
		data.Project.Metadata[name] = short(s.Project.Metadata[key])
	}
	return data
}

// mayLink allows a link only to a web address that is written out in full in the template.
func (t Ticket) mayLink(address string) bool {
	return (strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")) &&
		strings.Contains(resolve([]byte(t.Route.Body.Source())), address)
}

// next splits s around its first placeholder. If there is none, value is nil.
func (f *placeholders) next(s string) (before string, value *part, after string) {
	if m := placeholder.FindStringSubmatchIndex(s); m != nil {
		if i, _ := strconv.Atoi(s[m[2]:m[3]]); i < len(f.values) {
			return s[:m[0]], &f.values[i], s[m[1]:]
		}
	}
	return s, nil, ""
}

// expand puts in the values as plain text.
func (f *placeholders) expand(s string) string {
	var out strings.Builder
	for s != "" {
		before, value, after := f.next(s)
		out.WriteString(before)
		if value != nil {
			out.WriteString(value.source)
		}
		s = after
	}
	return out.String()
}

// place replaces the placeholders in a template's blocks. It passes the template's own blocks
// to own, and the blocks of each long text, such as the description, to long.
func (f *placeholders) place(blocks []trackers.Block, own func(trackers.Block), long func([]trackers.Block)) {
	for _, b := range blocks {
		if b.Kind == trackers.Paragraph {
			f.placeParagraph(b.Spans, own, long)
			continue
		}
		b.Text, b.Language = f.expand(b.Text), f.expand(b.Language)
		b.Spans, b.Blocks = f.expandSpans(b.Spans), f.nested(b.Blocks)
		for i, item := range b.Items {
			b.Items[i] = f.nested(item)
		}
		for _, row := range b.Rows {
			for i, cell := range row {
				row[i] = f.expandSpans(cell)
			}
		}
		own(b)
	}
}

func (f *placeholders) nested(blocks []trackers.Block) (out []trackers.Block) {
	f.place(blocks, func(b trackers.Block) { out = append(out, b) }, func(long []trackers.Block) { out = append(out, long...) })
	return out
}

func (f *placeholders) expandSpans(spans []trackers.Span) (out []trackers.Span) {
	for _, span := range spans {
		span.Text = f.expand(span.Text)
		out = appendUnlinked(out, span)
	}
	return out
}

// placeParagraph splits a paragraph at each long text that is not in a code span.
func (f *placeholders) placeParagraph(spans []trackers.Span, own func(trackers.Block), long func([]trackers.Block)) {
	var run []trackers.Span
	flush := func() {
		if strings.TrimSpace(plainSpans(run)) != "" {
			first, last := &run[0], &run[len(run)-1]
			first.Text = strings.TrimLeft(first.Text, " \n")
			last.Text = strings.TrimRight(last.Text, " \n")
			own(trackers.Block{Spans: f.expandSpans(run)})
		}
		run = nil
	}
	for _, span := range spans {
		rest := span.Text
		for at := 0; at < len(rest) && !span.Code; {
			before, value, after := f.next(rest[at:])
			if value == nil || value.blocks == nil {
				at = len(rest) - len(after)
				continue
			}
			span.Text = rest[:at+len(before)]
			run = append(run, span)
			flush()
			long(value.blocks)
			rest, at = after, 0
		}
		span.Text = rest
		run = append(run, span)
	}
	flush()
}
