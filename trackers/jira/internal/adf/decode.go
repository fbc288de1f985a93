package adf

import (
	"encoding/json"
	"strings"
	"unicode/utf8"
)

// decode reads a document as encoding/json does. That takes a sixth of an import's
// time over the many small nodes, so the form in which Jira writes is read directly.
func decode(raw json.RawMessage) (doc Node, ok bool) {
	if s := (scanner{rest: string(raw)}); s.node(&doc, 0) && s.rest == "" {
		return doc, true
	}
	var other Node
	err := json.Unmarshal(raw, &other)
	return other, err == nil
}

// firstBlock reads no more of a document than that, if it is in the form in which Jira writes.
func firstBlock(raw json.RawMessage) (first Node, ok bool) {
	s := scanner{rest: string(raw)}
	for ok = s.take("{"); ok && !s.take(`"content":[`); {
		ok = s.take(`"type":"doc",`) || s.take(`"version":1,`)
	}
	ok = ok && s.node(&first, 0)
	return first, ok
}

// scanner reads compact JSON with only the members of a Node.
// Its methods report false for anything else, valid or not.
type scanner struct {
	rest string
	// open has the nodes of the lists that are being read, so that each list is allocated once.
	open []Node
}

// deepest bounds the scanner's recursion.
const deepest = 100

func (s *scanner) take(prefix string) (found bool) {
	s.rest, found = strings.CutPrefix(s.rest, prefix)
	return found
}

func (s *scanner) node(n *Node, depth int) bool {
	for ok := depth < deepest && s.take("{"); ok; ok = ok && s.take(",") {
		switch {
		case s.take(`"type":`):
			ok = s.text(&n.Type)
		case s.take(`"text":`):
			ok = s.text(&n.Text)
		case s.take(`"content":`):
			ok = s.nodes(&n.Content, depth)
		case s.take(`"marks":`):
			ok = s.nodes(&n.Marks, depth)
		case s.take(`"attrs":`):
			n.Attrs, ok = s.attrs(n.Attrs)
		case s.take(`"version":1`):
			n.Version = 1
		default:
			ok = false
		}
		if ok && s.take("}") {
			return true
		}
	}
	return false
}

func (s *scanner) nodes(into *[]Node, depth int) bool {
	if *into != nil || !s.take("[") {
		return false
	}
	start := len(s.open)
	for !s.take("]") {
		var n Node
		if len(s.open) > start && !s.take(",") || !s.node(&n, depth+1) {
			return false
		}
		s.open = append(s.open, n)
	}
	*into, s.open = append([]Node{}, s.open[start:]...), s.open[:start]
	return true
}

func (s *scanner) attrs(attrs map[string]any) (map[string]any, bool) {
	decoder := json.NewDecoder(strings.NewReader(s.rest))
	if decoder.Decode(&attrs) != nil {
		return nil, false
	}
	s.rest = s.rest[decoder.InputOffset():]
	return attrs, true
}

func (s *scanner) text(into *string) bool {
	if !strings.HasPrefix(s.rest, `"`) {
		return false
	}
	verbatim := true
	for i := 1; i < len(s.rest); i++ {
		switch c := s.rest[i]; {
		case c == '"':
			quoted := s.rest[:i+1]
			if *into, s.rest = quoted[1:i], s.rest[i+1:]; verbatim && utf8.ValidString(quoted) {
				return true
			}
			var unescaped string
			err := json.Unmarshal([]byte(quoted), &unescaped)
			*into = unescaped
			return err == nil
		case c == '\\':
			verbatim, i = false, i+1
		case c < ' ':
			return false
		}
	}
	return false
}
