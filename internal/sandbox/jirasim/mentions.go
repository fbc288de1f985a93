package jirasim

import (
	"encoding/json"
	"fmt"
	"regexp"
	"slices"
)

// wikiToken matches, from the left, a code block, an escaped character, or a mention with its user name.
var wikiToken = regexp.MustCompile(`(?s)\{noformat\}.*?\{noformat\}|\{code[^}]*\}.*?\{code\}|\\.|\[~([^\]\n]+)\]`)

// Mentions implements sandbox.Desk. A name that merely follows an @ notifies nobody.
func (s *Server) Mentions(key, commentID string) (names []string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	comments := s.mustIssue(key).comments
	at := slices.IndexFunc(comments, func(m comment) bool { return m.id == commentID })
	must(at >= 0, "no comment %s on %s", commentID, key)
	add := func(name string) {
		if name != "" && !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	var doc object
	if json.Unmarshal(comments[at].Body, &doc) == nil {
		eachMention(doc, func(attrs object) { add(fmt.Sprint(attrs["id"])) })
		return names
	}
	for _, token := range wikiToken.FindAllStringSubmatch(plainText(comments[at].Body), -1) {
		add(token[1])
	}
	return names
}

// eachMention visits the attributes of each mention in a valid ADF node.
func eachMention(node object, visit func(attrs object)) {
	if node["type"] == "mention" {
		visit(node["attrs"].(object))
	}
	content, _ := node["content"].([]any)
	for _, child := range content {
		eachMention(child.(object), visit)
	}
}
