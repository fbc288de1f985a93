package richtext

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/yuin/goldmark"
	goldhtml "github.com/yuin/goldmark/renderer/html"
	"golang.org/x/net/html"
	"golang.org/x/net/html/atom"

	"github.com/findingsync/findingsync/trackers"
	"github.com/findingsync/findingsync/trackers/argument"
)

// Stored is a long field or a comment, as the service returned it.
type Stored struct {
	Source string
	// Markdown is set if a person wrote it in Markdown, or converted it.
	Markdown bool
}

// line is a line of text as a browser would show it.
type line struct {
	text string
	// quoted says that it is in a quote, or starts with code or an image.
	quoted bool
}

// Marker returns the first line if that is a marker, and otherwise nothing.
func (s Stored) Marker() string {
	if !strings.Contains(s.Source, "findingsync") {
		return ""
	}
	marker, _ := s.split(1)
	return marker
}

// FirstLine returns the first line after any marker, as [trackers.Event.Text] has it.
func (s Stored) FirstLine() string {
	if _, lines := s.split(2); len(lines) > 0 && !lines[0].quoted {
		return boardsKey.ReplaceAllString(argument.WithoutMarkdown(lines[0].text), "$1$2")
	}
	return ""
}

// Canonical returns what follows the marker, in a form that the service's rewriting does not change: the text
// without white space, and the addresses of images. Converting a field to Markdown changes it, like any other edit.
func (s Stored) Canonical() string {
	if s.Markdown {
		return "markdown:" + s.Source
	}
	var out strings.Builder
	_, lines := s.split(-1)
	for _, l := range lines {
		out.WriteString(strings.ReplaceAll(l.text, " ", ""))
	}
	return out.String()
}

// split reads so many lines, or all for -1, and takes a marker off them.
func (s Stored) split(limit int) (marker string, rest []line) {
	lines := readLines(s.html(), limit)
	if len(lines) > 0 && trackers.IsMarker(lines[0].text) {
		return lines[0].text, lines[1:]
	}
	return "", lines
}

// maxMarkdown is how much Markdown is read. Only its first lines are ever needed.
const maxMarkdown = 16 << 10

// The HTML from converter is only read here, and never sent.
var converter = goldmark.New(goldmark.WithRendererOptions(goldhtml.WithHardWraps(), goldhtml.WithUnsafe()))

func (s Stored) html() string {
	if !s.Markdown {
		return s.Source
	}
	var out strings.Builder
	_ = converter.Convert([]byte(s.Source[:min(len(s.Source), maxMarkdown)]), &out) // A strings.Builder does not fail.
	return out.String()
}

var (
	// boardsKey matches a command whose argument is written AB#12, as people do in commit messages.
	boardsKey   = regexp.MustCompile(`(?i)^(/duplicate (?:of )?)AB(#[0-9]+)`)
	itemAddress = regexp.MustCompile(`(/[0-9a-fA-F-]{36})?/_workitems/edit/([0-9]+)(?:[/?#]|$)`)
)

// reader gathers lines. It works on tokens and not on a tree, so that no depth of nesting can stop it.
type reader struct {
	lines        []line
	text         strings.Builder
	begun        bool
	quoted       bool
	quotes, code int
	// argument stands for the link that is open, if that is a command's argument and names a work item.
	argument string
}

func readLines(source string, limit int) []line {
	var r reader
	for z := html.NewTokenizer(strings.NewReader(source)); len(r.lines) != limit; {
		switch kind := z.Next(); kind {
		case html.ErrorToken:
			r.endLine()
			return r.lines
		case html.TextToken:
			if r.argument == "" {
				r.write(string(z.Text()), r.code > 0)
			}
		case html.StartTagToken, html.EndTagToken, html.SelfClosingTagToken:
			r.tag(z.Token())
		}
	}
	return r.lines
}

func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\u200b' }

func (r *reader) write(text string, literal bool) {
	if !r.begun {
		if text = strings.TrimLeftFunc(text, isBlank); text == "" {
			return
		}
		r.begun, r.quoted = true, literal || r.quotes > 0
	}
	r.text.WriteString(text)
}

func (r *reader) endLine() {
	if r.begun {
		words := strings.Fields(strings.ReplaceAll(r.text.String(), "\u200b", ""))
		r.lines = append(r.lines, line{strings.Join(words, " "), r.quoted})
	}
	r.text.Reset()
	r.begun, r.argument = false, ""
}

func (r *reader) tag(tag html.Token) {
	step := map[html.TokenType]int{html.StartTagToken: 1, html.EndTagToken: -1}[tag.Type]
	switch tag.DataAtom {
	case atom.Code, atom.Tt, atom.Kbd, atom.Samp, atom.Script, atom.Style:
		r.code = max(r.code+step, 0)
	case atom.Blockquote, atom.Pre:
		r.endLine()
		r.quotes = max(r.quotes+step, 0)
	case atom.Br, atom.P, atom.Div, atom.Li, atom.Ul, atom.Ol, atom.Table, atom.Tr, atom.Td, atom.Th, atom.Hr, atom.H1, atom.H2, atom.H3, atom.H4, atom.H5, atom.H6:
		r.endLine()
	case atom.Img:
		r.write("[image "+attribute(tag, "src")+"]", true)
	case atom.A:
		r.argument = ""
		if step > 0 && r.text.Len() < 100 && argument.IsNext(r.text.String()) {
			r.argument = namedItem(tag)
			r.text.WriteString(r.argument)
		}
	}
}

// namedItem returns the work item that a link leads to, or nothing. The editor's own links have the project that
// is open, and often by its id, so of those only the number counts.
func namedItem(link html.Token) string {
	address := attribute(link, "href")
	switch found := itemAddress.FindStringSubmatch(address); {
	case found == nil:
		return ""
	case found[1] != "" || attribute(link, "data-vss-mention") != "":
		return "#" + found[2]
	}
	return strings.ReplaceAll(address, " ", "%20")
}

func attribute(tag html.Token, key string) string {
	for _, a := range tag.Attr {
		if a.Key == key {
			return a.Val
		}
	}
	return ""
}
