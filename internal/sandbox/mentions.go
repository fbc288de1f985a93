package sandbox

import (
	"regexp"
	"slices"
	"strings"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/text"
	"github.com/yuin/goldmark/util"
)

var markdownMention = regexp.MustCompile(`(?:^|[^\w@])@([A-Za-z0-9](?:[\w.-]*[\w-])?(?:/\w(?:[\w.-]*[\w-])?)?)`)

// MarkdownMentions returns what [Desk.Mentions] does, for a comment in Markdown. Like GitHub, it parses
// first and then searches the text outside code, so that neither a backslash nor an entity hides a mention.
func MarkdownMentions(body string) (mentions []string) {
	source := []byte(body)
	var prose []byte
	_ = ast.Walk(goldmark.DefaultParser().Parse(text.NewReader(source)), func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		words, isText := node.(*ast.Text)
		if isText && entering {
			prose = append(prose, util.ResolveEntityNames(util.ResolveNumericReferences(util.UnescapePunctuations(words.Value(source))))...)
		} else if !isText || words.SoftLineBreak() || words.HardLineBreak() {
			prose = append(prose, ' ')
		}
		if node.Kind() == ast.KindCodeSpan {
			return ast.WalkSkipChildren, nil
		}
		return ast.WalkContinue, nil
	})
	for _, found := range markdownMention.FindAllSubmatch(prose, -1) {
		name := string(found[1])
		if strings.Contains(name, "/") {
			name = "@" + name
		}
		if !slices.Contains(mentions, name) {
			mentions = append(mentions, name)
		}
	}
	return mentions
}

// LastMentions returns whom a ticket's last comment notifies.
func LastMentions(desk Desk, key string) []string {
	comments := desk.Ticket(key).Comments
	return desk.Mentions(key, comments[len(comments)-1].ID)
}

// Comment returns the ticket's comment with an id, and panics if there is none.
func (t Ticket) Comment(id string) Comment {
	at := slices.IndexFunc(t.Comments, func(c Comment) bool { return c.ID == id })
	if at < 0 {
		panic("sandbox: no comment " + id + " on " + t.Key)
	}
	return t.Comments[at]
}
