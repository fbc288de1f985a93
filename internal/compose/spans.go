package compose

import (
	"strings"

	"github.com/yuin/goldmark/ast"
	extast "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/util"

	"github.com/findingsync/findingsync/trackers"
)

// spanWriter joins neighbouring text of one style.
type spanWriter struct {
	*converter
	done  []trackers.Span
	style trackers.Span
}

func (c *converter) spans(parent ast.Node) []trackers.Span {
	w := spanWriter{converter: c, done: c.spare[:0]}
	w.children(parent, trackers.Span{})
	w.flush()
	c.spare = w.done
	return append([]trackers.Span(nil), w.done...)
}

func (w *spanWriter) write(style trackers.Span, text []byte) {
	if style != w.style {
		w.flush()
		w.style = style
	}
	w.pending = append(w.pending, text...)
}

func (w *spanWriter) flush() {
	span := w.style
	span.Text = string(w.pending)
	if w.mayLink != nil && !span.Code {
		span.Text = resolve(w.pending)
	}
	w.done, w.pending = appendUnlinked(w.done, span), w.pending[:0]
}

func resolve(text []byte) string {
	return string(util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(text))))
}

func (w *spanWriter) children(parent ast.Node, outer trackers.Span) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		style := outer
		switch n := n.(type) {
		case *ast.Text:
			w.text(n, style)
		case *ast.CodeSpan:
			style.Code = true
			w.children(n, style)
		case *ast.Emphasis:
			style.Bold, style.Italic = style.Bold || n.Level == 2, style.Italic || n.Level == 1
			w.children(n, style)
		case *extast.Strikethrough:
			style.Strike = true
			w.children(n, style)
		case *linkStart:
			if !n.closed {
				w.write(style, n.marker)
			}
		case *linkEnd:
			w.address(style, n.address, n.title)
		case *ast.Link:
			w.link(n, style, resolve(n.Destination))
		case *ast.Image:
			w.link(n, style, resolve(n.Destination))
		case *ast.AutoLink:
			if address := string(n.URL(w.source)); w.mayLink(address) {
				style.URL = address
			} else {
				style.Code = true
			}
			w.write(style, n.Label(w.source))
		}
	}
}

func (w *spanWriter) text(n *ast.Text, style trackers.Span) {
	w.write(style, n.Segment.Value(w.source))
	// A backslash that ends a finding's line more often continues a command than breaks the line.
	if stop := n.Segment.Stop; n.HardLineBreak() && w.mayLink == nil && stop < len(w.source) && w.source[stop] == '\\' {
		w.write(style, []byte(`\`))
	}
	if n.SoftLineBreak() || n.HardLineBreak() {
		w.write(style, []byte("\n"))
	}
}

// link writes a link from a body template. One that is not allowed becomes text with its address.
func (w *spanWriter) link(n ast.Node, style trackers.Span, address string) {
	if n.HasChildren() && w.mayLink(address) {
		style.URL = address
		w.children(n, style)
		return
	}
	w.children(n, style)
	w.address(style, []byte(address), nil)
}

// address writes a link's address as code in parentheses, in place of a live link.
func (w *spanWriter) address(style trackers.Span, address, title []byte) {
	asCode := style
	asCode.Code = true
	w.write(style, []byte(" ("))
	w.write(asCode, address)
	w.write(style, title)
	w.write(style, []byte(")"))
}

// appendUnlinked appends a span with its URLs and e-mail addresses marked as code, so that no tracker turns them into links.
func appendUnlinked(out []trackers.Span, span trackers.Span) []trackers.Span {
	for rest := span.Text; rest != ""; {
		start, end := len(rest), len(rest)
		if !span.Code && span.URL == "" {
			start, end = findAddress(rest)
		}
		if start > 0 {
			span.Text = rest[:start]
			out = append(out, span)
		}
		if start < end {
			address := span
			address.Text, address.Code = rest[start:end], true
			out = append(out, address)
		}
		rest = rest[end:]
	}
	return out
}

const (
	letterChars = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
	alnumChars  = letterChars + "0123456789"
)

// findAddress returns the bounds of the first URL or e-mail address. If there is none, both are len(s).
func findAddress(s string) (start, end int) {
	for i := 1; i < len(s)-1; i++ {
		switch {
		case s[i] == ':' && strings.HasPrefix(s[i:], "://"):
			start = len(strings.TrimRight(s[:i], alnumChars))
			if end = urlEnd(s, start); start < i && end > i+len("://") {
				return start, end
			}
			i = max(i, end)
		case s[i] == '.' && i >= 3 && strings.EqualFold(s[i-3:i], "www") && isAlnum(s[i+1]) && (i == 3 || !isAlnum(s[i-4])):
			return i - 3, urlEnd(s, i-3)
		case s[i] == '@':
			start = len(strings.TrimRight(s[:i], alnumChars+"._+-%"))
			domain := s[i+1 : len(s)-len(strings.TrimLeft(s[i+1:], alnumChars+".-"))]
			if domain = strings.TrimRight(domain, ".-"); start < i && strings.Contains(domain, ".") {
				return start, i + 1 + len(domain)
			}
		}
	}
	return len(s), len(s)
}

// urlEnd returns where the URL at start ends: at the next space, since a payload may hold any other
// character. Final punctuation, and the close of a bracket or quote around the URL, are left out.
func urlEnd(s string, start int) int {
	stops := " \t\n"
	if start > 0 {
		if i := strings.IndexByte(`<"'`, s[start-1]); i >= 0 {
			stops += `>"'`[i : i+1]
		}
	}
	url := s[start:]
	if i := strings.IndexAny(url, stops); i >= 0 {
		url = url[:i]
	}
	url = strings.TrimRight(url, ".,:;!?")
	if strings.HasSuffix(url, ")") && strings.Count(url, ")") > strings.Count(url, "(") {
		url = url[:len(url)-1]
	}
	return start + len(url)
}

func isAlnum(c byte) bool { return '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' }
