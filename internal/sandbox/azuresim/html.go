package azuresim

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/net/html"
)

var (
	htmlComment = regexp.MustCompile(`(?s)<!--.*?-->`)
	// linkable is what the service may turn into a link: an item, a pull request, a person or an address.
	linkable = regexp.MustCompile(`[#!][0-9]+|(?:^|\B)@\w+|https?://[^\s<]+`)
	blocks   = strings.Fields("p div li td th h1 h2 h3 h4 h5 h6 blockquote pre tr hr")
)

// rewriter has what rewriting depends on: the degree, and the address that links lead to.
type rewriter struct {
	degree Rewrite
	root   string
}

// sanitise rewrites HTML as the service is reported to. With links, it also makes links of what looks like them.
func (w rewriter) sanitise(source string, links bool) string {
	var out strings.Builder
	literal := 0 // how many open elements keep their text from becoming links
	hidden := false
	for z := html.NewTokenizer(strings.NewReader(source)); z.Next() != html.ErrorToken; {
		raw := string(z.Raw())
		token := z.Token()
		starts, ends := token.Type == html.StartTagToken, token.Type == html.EndTagToken
		if (starts || ends) && slices.Contains([]string{"a", "code", "pre"}, token.Data) {
			literal += map[bool]int{true: 1, false: -1}[starts]
		}
		switch {
		case (starts || ends) && (token.Data == "script" || token.Data == "style"):
			hidden = starts
		case hidden || token.Type == html.CommentToken:
		case token.Type == html.TextToken && links && literal == 0:
			out.WriteString(w.linkText(token.Data))
		case w.degree == Untouched:
			out.WriteString(raw)
		case token.Type == html.TextToken:
			out.WriteString(w.escape(token.Data))
		default:
			out.WriteString(w.rewriteTag(token))
		}
	}
	return out.String()
}

func (w rewriter) rewriteTag(tag html.Token) string {
	reworked := w.degree == Reworked
	tag.Attr = slices.DeleteFunc(tag.Attr, func(a html.Attribute) bool { return strings.HasPrefix(a.Key, "on") || reworked && a.Key == "style" })
	if reworked && tag.Data == "p" {
		tag.Data = "div"
	}
	switch {
	case tag.Type == html.EndTagToken && tag.Data != "pre" && slices.Contains(blocks, tag.Data):
		return " " + tag.String()
	case reworked && tag.Data == "br":
		return "<br />"
	}
	return tag.String()
}

var escapes = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;", "\u00a0", "&nbsp;")

func (w rewriter) escape(text string) string {
	text = escapes.Replace(text)
	if w.degree != Reworked {
		return text
	}
	var out strings.Builder
	for _, r := range text {
		if r < 0xa0 {
			out.WriteRune(r)
		} else {
			fmt.Fprintf(&out, "&#%d;", r)
		}
	}
	return out.String()
}

func (w rewriter) linkText(text string) string {
	var out strings.Builder
	done := 0
	for _, at := range linkable.FindAllStringIndex(text, -1) {
		word := text[at[0]:at[1]]
		attributes := `href="` + html.EscapeString(word) + `"`
		switch word[0] {
		case '#':
			attributes = fmt.Sprintf(`href="%s/_workitems/edit/%s/" data-vss-mention="version:1.0"`, w.root, word[1:])
		case '!':
			attributes = fmt.Sprintf(`href="%s/_git/pullrequest/%s" data-vss-mention="version:1.0"`, w.root, word[1:])
		case '@':
			attributes = fmt.Sprintf(`href="#" data-vss-mention="version:2.0,%s"`, guid("account "+word[1:]))
		}
		fmt.Fprintf(&out, "%s<a %s>%s</a>", w.escape(text[done:at[0]]), attributes, w.escape(word))
		done = at[1]
	}
	return out.String() + w.escape(text[done:])
}

// typed returns plain text as the web editor sends it.
func typed(text string) string {
	var out strings.Builder
	for line := range strings.SplitSeq(text, "\n") {
		if line == "" {
			out.WriteString("<div><br></div>")
		} else {
			out.WriteString("<div>" + strings.ReplaceAll(escapes.Replace(line), "  ", "&nbsp; ") + "</div>")
		}
	}
	return out.String()
}

// shown returns the text that a browser shows for HTML, with a line for each block. A link's address follows its label.
func shown(source string) string {
	var out strings.Builder
	address := ""
	for z := html.NewTokenizer(strings.NewReader(source)); z.Next() != html.ErrorToken; {
		switch token := z.Token(); {
		case token.Type == html.TextToken:
			out.WriteString(token.Data)
		case token.Data == "a" && token.Type == html.StartTagToken && attribute(token, "data-vss-mention") == "":
			address = attribute(token, "href")
		case token.Data == "a" && address != "":
			if !strings.HasSuffix(out.String(), address) {
				out.WriteString(" (" + address + ")")
			}
			address = ""
		case token.Data == "br" || slices.Contains(blocks, token.Data):
			out.WriteByte('\n')
		}
	}
	var lines []string
	for line := range strings.Lines(out.String()) {
		if line = strings.TrimRight(line, " \n"); line != "" {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "\n")
}

func attribute(tag html.Token, key string) string {
	if found := find(tag.Attr, func(a html.Attribute) bool { return a.Key == key }); found != nil {
		return found.Val
	}
	return ""
}
